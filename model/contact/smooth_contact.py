"""Where a wheel touches ground that is flatter than the wheel: at the one point where the two are tangent.

The tyre's point follows in closed form from the ground's slope, so Newton's method only has to find the slope.
All vectors are in world axes.
"""

from typing import Any

from sympy import Matrix, eye, sqrt, zeros

from singletrack.model.contact.ground import patch_at
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.contact.wheel_shape import normal_of, tangency
from singletrack.model.symbolic.algebra import Scalar, Vector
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


@subroutine
def tangent_contact(shape: Vector, hub: Vector, axle: Vector, guess: Vector) -> tuple[Vector, Vector, Any, Scalar]:
    """The slope at the contact, the point of the ground there, the change of slope per metre of rolling, and the
    clearance: 1 on a plane, and 0 where the ground is hollowed as tightly as the wheel is curved."""
    slope, point = mutable("slope", guess), mutable("point", zeros(3, 1))
    response, clearance = mutable("response", zeros(2)), mutable("clearance")
    with repeat("iteration", MOST_ITERATIONS):
        touch = tangency(shape, axle, normal_of(slope))
        normal, forward, left = touch.normal, touch.forward[:2, 0], touch.left[:2, 0]
        probe = let("probe", hub + touch.arm)
        ground = patch_at(probe)
        travel = touch.rolling_radius * forward * forward.T + touch.crown_radius * left * left.T
        travel = let("travel_per_slope", travel * normal[2])
        jacobian = let("jacobian", eye(2) - ground.curvature * travel)
        determinant, mean = let("determinant", jacobian.det()), let("mean", jacobian.trace() / 2)
        assign(clearance, mean - sqrt(larger(mean**2 - determinant, 0)))
        # Near a double contact Newton's step has no bound, so the slope is then simply taken as it is found.
        trust = let("trust", choose(clearance > choose(IDEAL, LEAST_CLEARANCE / 4, 0.3), 1, 0))
        inverse = let(
            "inverse", jacobian.adjugate() * let("scale", choose(trust > 0, 1 / determinant, 0)) + eye(2) * (1 - trust)
        )
        # A deflected tyre touches where the normal through its point meets the ground, not straight above it.
        sunk = let("sunk", -smaller((probe[2] - ground.height) * normal[2], 0) * normal[:2, 0])
        change = let("change", inverse * let("mismatch", ground.slope + ground.curvature * sunk - slope))
        shift = let("shift", sunk + travel * change * trust)
        rise = shift.dot(ground.slope + ground.curvature * shift / 2)
        assign(point, Matrix([probe[0] + shift[0], probe[1] + shift[1], ground.height + rise]))
        assign(response, inverse * ground.curvature)
        assign(slope, slope + change)
        leave_if(change.dot(change) < SLOPE_TOLERANCE**2, converged=True)
    return slope, point, response, clearance
