"""What each method of contact finds: how a wheel stands on the ground. Here too is the simplest, that of a plane."""

from typing import NamedTuple

from sympy import zeros

from singletrack.model.contact.ground import TERRAIN, height_at
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.contact.wheel_shape import Tangency, normal_of, tangency
from singletrack.model.mechanics.vectors import ZERO, Placement, vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import choose, larger, let


class PlacedWheel(NamedTuple):
    shape: Vector
    hub: Vector
    """In the world."""
    world_axle: Vector
    axle: Vector
    """In the frame's axes."""
    placement: Placement

    def tangent_to(self, world_normal: Vector) -> Tangency:
        """In the frame's axes."""
        return tangency(self.shape, self.axle, self.placement.turned_to_frame(world_normal))


class Footing(NamedTuple):
    slope: Vector
    """Of the mean plane, which is the ground under the wheel without its roughness."""
    mean_normal: Vector
    """Of that plane, in world axes."""
    on_mean_plane: Tangency
    touch: Tangency
    """Where the resultant of all contacts acts."""
    depth: Expression
    """How far the tyre is deflected; negative in flight."""
    energy_per_stiffness: Scalar
    offset: Vector
    """From the tyre's point on the mean plane to the contact point on the ground, in world axes."""
    couple: Vector = ZERO
    """The moment per newton of load that several contacts have beyond that of their resultant."""
    hardening: Scalar = 1
    """How much stiffer the tyre is here than on a plane."""
    slope_gradient: Tensor = zeros(2)
    """The change of `slope` per metre of rolling."""
    clearance: Scalar = 1
    """1 on a plane, and 0 where the ground is hollowed as tightly as the wheel is curved."""


class Plane(NamedTuple):
    """Ground that is given for one wheel, in place of the terrain."""

    point: Vector
    slope: Vector
    friction: Scalar


def plane_footing(wheel: PlacedWheel) -> Footing:
    below_hub = vector(wheel.hub[0], wheel.hub[1], height_at(wheel.hub))
    return single_contact(wheel, vector(TERRAIN.slope_x, TERRAIN.slope_y), below_hub)


def single_contact(wheel: PlacedWheel, slope: Vector, ground_point: Vector) -> Footing:
    """On the plane of this slope through this point."""
    normal = normal_of(slope)
    touch = wheel.tangent_to(normal)
    depth = let("depth", normal.dot(ground_point - wheel.hub) - touch.arm.dot(touch.normal))
    return Footing(
        slope=slope,
        mean_normal=normal,
        on_mean_plane=touch,
        touch=touch,
        depth=depth,
        energy_per_stiffness=larger(depth, 0) ** 2 / 2,
        offset=normal * choose(IDEAL, 0, larger(depth, 0)),
    )
