"""A wheel against the ground, whichever way the contact is found. Results are in the frame's axes."""

from typing import Any

from sympy import Matrix, Or, sqrt, zeros

from singletrack.model.contact.ground import HAS_GRID, HAS_WAVES, TERRAIN, WAVE_CURVATURE, friction_at, height_at
from singletrack.model.contact.rough_contact import Footprint, footprint, lie_of_land
from singletrack.model.contact.smooth_contact import tangent_contact
from singletrack.model.contact.wheel_parameters import IDEAL, WheelParameters
from singletrack.model.contact.wheel_shape import TINY, Tangency, normal_of, tangency
from singletrack.model.mechanics.multibody import Body, Spatial, wrench
from singletrack.model.mechanics.vectors import ZERO, Placement, Y
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, larger, let, mutable, otherwise, when

GUESS_RECOVERY = 50.0
"""The rate, in 1/s, at which the stored guess of the slope forgets an error."""


def tightness(radius: Scalar) -> Expression:
    """The sine waves' curvature as a share of a wheel's."""
    return WAVE_CURVATURE * radius


def is_rough(radius: Scalar) -> Condition:
    """Whether a tyre may touch at several places at once."""
    return ~IDEAL & (HAS_GRID | (tightness(radius) > 0.1))


class Contact:
    def __init__(
        self, body: Body, wheel: WheelParameters, placement: Placement, rough: Condition, settling: bool = False
    ) -> None:
        """While settling, rough ground counts as a plane with the lie of the land, on which the wheel rests."""
        self.body, self.wheel, self.placement = body, wheel, placement
        self.axle = body.rotation * Y
        self.shape, self.world_hub = wheel.shape, placement.to_world(body.position)
        self.world_axle = placement.turned_to_world(self.axle)
        guess = Matrix([wheel.slope_x, wheel.slope_y])

        self.slope = mutable("slope", Matrix([TERRAIN.slope_x, TERRAIN.slope_y]))
        self.clearance = mutable("clearance", 1)
        response, ground_point = mutable("response", zeros(2)), mutable("ground_point", ZERO)
        with when(rough):
            assign(self.slope, lie_of_land(self.world_hub)[0])
        with otherwise():
            with when(Or(HAS_WAVES, HAS_GRID)):
                found = tangent_contact(self.shape, self.world_hub, self.world_axle, guess)
                for target, value in zip((self.slope, ground_point, response, self.clearance), found, strict=True):
                    assign(target, value)
            with otherwise():
                assign(ground_point, Matrix([*self.world_hub[:2], height_at(self.world_hub)]))
        self.lie = normal_of(self.slope)
        """The ground's normal in world axes, without its roughness."""
        self.on_lie = tangency(self.shape, self.axle, placement.turned_to_frame(self.lie))

        self.depth = mutable(
            "depth", self.lie.dot(ground_point - self.world_hub) - self.on_lie.arm.dot(self.on_lie.normal)
        )
        """How far the tyre is deflected; negative in flight."""
        self.energy_per_stiffness = mutable("energy", larger(self.depth, 0) ** 2 / 2)
        self.offset = mutable("offset", self.lie * choose(IDEAL, 0, larger(self.depth, 0)))
        self.couple = mutable("couple", ZERO)
        """The moment per newton of load that several contacts have beyond that of their sum."""
        self.hardening = mutable("hardening", 1)
        self.touch = Tangency(**{name: mutable(name, value) for name, value in vars(self.on_lie).items()})
        with when(rough):
            if settling:
                assign(self.depth, self.footprint(slack=wheel.radius).deepest)
            else:
                self._take(self.footprint())

        self.point = let("contact", body.position + self.touch.arm)
        self.slip = let("slip", self.touch.axes.T * body.velocity_at(self.point))
        """Velocity of the tyre's material at the contact: forward, left, and away from the ground."""
        self.speed = let("speed", body.velocity.dot(self.touch.forward))
        self._follow_ground(response, guess)

    def footprint(self, slack: Scalar = 0) -> Footprint:
        return Footprint(*footprint(self.shape, self.world_hub, self.world_axle, self.lie, slack))

    def world_point(self) -> Vector:
        return let("point", self.placement.to_world(self.body.position + self.on_lie.arm) + self.offset)

    def friction(self) -> Scalar:
        return friction_at(self.world_point())

    def load(self, force: Vector, moment: Vector = ZERO) -> Spatial:
        """The wrench of a force in the contact's own axes, and of a moment in the frame's."""
        return wrench(let("ground_force", self.touch.axes * force), self.point, moment)

    def slip_acceleration(self, gravity: Vector) -> Vector:
        """The rate of `slip` for a rolling wheel, while the tree's accelerations are zero and so it falls freely."""
        body, touch = self.body, self.touch
        turn = let("turn", self._normal_rate - body.spin.cross(touch.normal))
        migration = let("migration", touch.migration(turn))
        acceleration = let("acceleration", body.acceleration_at(self.point) + body.spin.cross(migration) + gravity)
        return let("slip_acceleration", touch.axes.T * acceleration)

    def _take(self, found: Footprint) -> None:
        assign(self.depth, sqrt(found.force.dot(found.force)))
        assign(self.energy_per_stiffness, found.energy)
        assign(self.offset, found.offset)
        with when(self.depth > 0):
            per_depth = let("per_depth", 1 / (self.depth + TINY))
            touch = tangency(self.shape, self.axle, self.placement.turned_to_frame(found.force * per_depth))
            for name, value in vars(touch).items():
                assign(getattr(self.touch, name), value)
            assign(
                self.couple, self.placement.turned_to_frame(found.moment) * per_depth - touch.arm.cross(touch.normal)
            )
            assign(self.hardening, larger(found.hardening, 1))

    def _follow_ground(self, response: Any, guess: Vector) -> None:
        body, touch = self.body, self.on_lie
        rolling = body.velocity_at(body.position + touch.arm) - touch.migration(body.spin.cross(touch.normal))
        slope_rate = let("slope_rate", response * self.placement.turned_to_world(let("rolling", rolling))[:2, 0])
        self.guess_rate = slope_rate + GUESS_RECOVERY * (self.slope - guess)
        tilt = let("tilt", Matrix([*slope_rate, 0]) * self.lie[2])
        self._normal_rate = self.placement.turned_to_frame(let("normal_rate", self.lie * self.lie.dot(tilt) - tilt))
