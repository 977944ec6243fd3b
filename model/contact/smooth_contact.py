"""Where a wheel touches ground that is flatter than the wheel: at the one point where the two are tangent.

The tyre's point follows in closed form from the ground's slope, so Newton's method only has to find the slope.
All vectors are in world axes.
"""

from sympy import eye, sqrt, zeros

from singletrack.model.contact.footing import Footing, PlacedWheel, single_contact
from singletrack.model.contact.ground import patch_at
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.contact.wheel_shape import normal_of, tangency
from singletrack.model.mechanics.vectors import ZERO, vector
from singletrack.model.symbolic.algebra import Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    larger,
    leave_if,
    let,
    mutable,
    repeat,
    smaller,
    subroutine,
)

MOST_ITERATIONS = 30
SLOPE_TOLERANCE = choose(IDEAL, 1e-9, 1e-5)
"""The last change of slope. It is applied too, so what remains is near its square."""
LEAST_CLEARANCE = 0.05
"""Ideal rolling is refused on ground that leaves less."""
NEWTON_CLEARANCE = choose(IDEAL, LEAST_CLEARANCE / 4, 0.3)
"""Near a double contact Newton's step has no bound, so under this clearance the slope is taken as it is found. Ideal
rolling needs the exact step for as long as it can go on at all."""


def smooth_footing(wheel: PlacedWheel, slope_guess: Vector) -> Footing:
    slope, point, slope_gradient, clearance = _tangent_point(wheel.shape, wheel.hub, wheel.world_axle, slope_guess)
    return single_contact(wheel, slope, point)._replace(slope_gradient=slope_gradient, clearance=clearance)


@subroutine
def _tangent_point(shape: Vector, hub: Vector, axle: Vector, guess: Vector) -> tuple[Vector, Vector, Tensor, Scalar]:
    """The slope at the contact, the point of the ground there, and a `Footing`'s slope gradient and clearance."""
    slope, point = mutable("slope", guess), mutable("point", ZERO)
    slope_gradient, clearance = mutable("slope_gradient", zeros(2)), mutable("clearance")
    with repeat("iteration", MOST_ITERATIONS):
        touch = tangency(shape, axle, normal_of(slope))
        normal, forward, left = touch.normal, touch.forward[:2, 0], touch.left[:2, 0]
        probe = let("probe", hub + touch.arm)
        ground = patch_at(probe)

        # A change of slope moves the point over the tyre, and so to where the ground's slope is another.
        radii = touch.rolling_radius * forward * forward.T + touch.crown_radius * left * left.T
        travel_per_slope = let("travel_per_slope", radii * normal[2])
        jacobian = let("jacobian", eye(2) - ground.curvature * travel_per_slope)
        determinant, mean = let("determinant", jacobian.det()), let("mean", jacobian.trace() / 2)
        assign(clearance, mean - sqrt(larger(mean**2 - determinant, 0)))  # its smaller eigenvalue
        by_newton = clearance > NEWTON_CLEARANCE
        scale = let("scale", choose(by_newton, 1 / determinant, 0))
        inverse = let("inverse", jacobian.adjugate() * scale + eye(2) * choose(by_newton, 0, 1))

        # A deflected tyre touches where the normal through its point meets the ground, not straight above it.
        sunk = let("sunk", -smaller((probe[2] - ground.height) * normal[2], 0) * normal[:2, 0])
        change = let("change", inverse * let("mismatch", ground.slope + ground.curvature * sunk - slope))
        shift = let("shift", sunk + (travel_per_slope * change).applyfunc(lambda move: choose(by_newton, move, 0)))
        rise = shift.dot(ground.slope + ground.curvature * shift / 2)
        assign(point, vector(probe[0] + shift[0], probe[1] + shift[1], ground.height + rise))
        assign(slope_gradient, inverse * ground.curvature)
        assign(slope, slope + change)
        leave_if(change.dot(change) < SLOPE_TOLERANCE**2, converged=True)
    return slope, point, slope_gradient, clearance
