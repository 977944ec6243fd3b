"""A wheel against the ground, whichever way the contact is found. Results are in the frame's axes."""

from sympy import zeros

from singletrack.model.contact.branching import branched
from singletrack.model.contact.footing import Footing, PlacedWheel, Plane, plane_footing, single_contact
from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES, WAVE_CURVATURE, friction_at
from singletrack.model.contact.rough_contact import Footprint, footprint, resting_footing, rough_footing
from singletrack.model.contact.smooth_contact import smooth_footing
from singletrack.model.contact.wheel_parameters import IDEAL, WheelParameters
from singletrack.model.contact.wheel_shape import Tangency
from singletrack.model.mechanics.multibody import Body, Spatial, wrench
from singletrack.model.mechanics.vectors import ZERO, Placement, Y, vector
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import let

GUESS_RECOVERY = 50.0
"""The rate, in 1/s, at which the stored guess of the slope forgets an error."""
ROUGH_TIGHTNESS = 0.1
"""Waves that curve over this share as tightly as the wheel count as rough: a leaning wheel may touch them twice."""

_NO_TANGENCY = Tangency(ZERO, ZERO, ZERO, 0, 0, ZERO, 0, 0)
_NO_FOOTING = Footing(zeros(2, 1), ZERO, _NO_TANGENCY, _NO_TANGENCY, zeros(1)[0], 0, ZERO)


def tightness(radius: Scalar) -> Expression:
    """The sine waves' curvature as a share of a wheel's."""
    return WAVE_CURVATURE * radius


def is_rough(radius: Scalar) -> Condition:
    """Whether a tyre may touch at several places at once."""
    return ~IDEAL & (HAS_GRID | (tightness(radius) > ROUGH_TIGHTNESS))


class Contact:
    def __init__(
        self,
        body: Body,
        wheel: WheelParameters,
        placement: Placement,
        rough: Condition,
        settling: bool = False,
        plane: Plane | None = None,
    ) -> None:
        """While settling, the wheel rests on rough ground as if that were its mean plane."""
        self.body, self.wheel, self.placement = body, wheel, placement
        self.axle, self.world_hub = body.rotation * Y, placement.to_world(body.position)
        self._placed = PlacedWheel(
            wheel.shape, self.world_hub, placement.turned_to_world(self.axle), self.axle, placement
        )
        self._guess = vector(wheel.slope_x, wheel.slope_y)
        self.plane = plane
        self.footing = footing = (
            single_contact(self._placed, plane.slope, plane.point) if plane else self._on_terrain(rough, settling)
        )
        self.touch, self.depth, self.clearance = footing.touch, footing.depth, footing.clearance

        self.point = let("contact", body.position + self.touch.arm)
        self.slip = let("slip", self.touch.axes.T * body.velocity_at(self.point))
        """Velocity of the tyre's material at the contact: forward, left, and away from the ground."""
        self.speed = let("speed", body.velocity.dot(self.touch.forward))

    def _on_terrain(self, rough: Condition, settling: bool) -> Footing:
        return branched(
            _NO_FOOTING,
            (rough, lambda: (resting_footing if settling else rough_footing)(self._placed)),
            (HAS_WAVES | HAS_GRID, lambda: smooth_footing(self._placed, self._guess)),
            (True, lambda: plane_footing(self._placed)),
        )

    def footprint(self) -> Footprint:
        """As if the ground were rough."""
        placed = self._placed
        return Footprint(*footprint(placed.shape, placed.hub, placed.world_axle, self.footing.mean_normal, 0))

    def world_point(self) -> Vector:
        on_tyre = self.placement.to_world(self.body.position + self.footing.on_mean_plane.arm)
        return let("point", on_tyre + self.footing.offset)

    def friction(self) -> Scalar:
        return self.plane.friction if self.plane else friction_at(self.world_point())

    def load(self, force: Vector, moment: Vector = ZERO) -> Spatial:
        """The wrench of a force in the contact's own axes, and of a moment in the frame's."""
        return wrench(let("ground_force", self.touch.axes * force), self.point, moment)

    def guess_rate(self) -> Vector:
        """Of the stored slope, from which the next search for the contact starts."""
        return self._slope_rate() + GUESS_RECOVERY * (self.footing.slope - self._guess)

    def slip_acceleration(self, gravity: Vector) -> Vector:
        """The rate of `slip` for a rolling wheel, while the tree's accelerations are zero and so it falls freely."""
        body, touch, normal = self.body, self.touch, self.footing.mean_normal
        tilt = let("tilt", vector(*self._slope_rate(), 0) * normal[2])
        normal_rate = self.placement.turned_to_frame(let("normal_rate", normal * normal.dot(tilt) - tilt))
        migration = let("migration", touch.migration(let("turn", normal_rate - body.spin.cross(touch.normal))))
        acceleration = let("acceleration", body.acceleration_at(self.point) + body.spin.cross(migration) + gravity)
        return let("slip_acceleration", touch.axes.T * acceleration)

    def _slope_rate(self) -> Vector:
        body, touch = self.body, self.footing.on_mean_plane
        rolling = body.velocity_at(body.position + touch.arm) - touch.migration(body.spin.cross(touch.normal))
        over_ground = self.placement.turned_to_world(let("rolling", rolling))[:2, 0]
        return let("slope_rate", self.footing.slope_gradient * over_ground)
