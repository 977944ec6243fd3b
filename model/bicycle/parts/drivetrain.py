"""Cranks, chain and freewheel. They have no mass, so all that the chain does reacts on the frame."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sympy import cos, exp, floor, log

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.multibody import Spatial, wrench
from singletrack.model.mechanics.springs import unilateral_force
from singletrack.model.mechanics.vectors import Y
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar
from singletrack.model.symbolic.procedure import assign, choose, larger, let, mutable, refuse_if, smaller, when
from singletrack.model.symbolic.records import UNWATCHED, Input, Output, Parameter, Point, State, Switch, Whole

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


TAKE_UP = 100.0
"""The rate, in 1/s, at which the freewheel's play settles at either of its ends."""


class Drivetrain(Part):
    chain = Switch(True, "Drive by a chain and freewheel instead of a torque between frame and wheel")
    bottom_bracket = Point(0.44, 0.34, "Crank axle")
    chainring_radius = Parameter(0.0647, "m", (0.01, 0.2), "Pitch radius: 2.02 mm a tooth")
    sprocket_radius = Parameter(0.0364, "m", (0.01, 0.2), "Pitch radius of the gear, with gear at 0", tunable=True)
    gears = Whole(12, (2, 30), "Sprockets on the cassette, in even ratios")
    largest_sprocket_radius = Parameter(0.103, "m", (0.01, 0.2), "Of gear 1")
    smallest_sprocket_radius = Parameter(0.0202, "m", (0.01, 0.2), "Of the highest gear")
    ripple = Parameter(0.8, "1", (0.0, 1.0), "In a gear, how far the torque swings about its mean", tunable=True)
    engagement = Parameter(0.087, "rad", (0.0, 7.0), "How far the sprocket turns before the pawls bite, on average")
    leg_stiffness = Parameter(150.0, "N.m/rad", (0.0, 1e4), "With which the legs hold the cranks while coasting")
    leg_damping = Parameter(8.0, "N.m.s/rad", (0.0, 1e3), "Of the legs at the cranks")
    pedal_torque = Input(
        "N.m", (-5e3, 5e3), "Driving torque at the rear wheel; a chain passes no negative one", name="pedal_torque"
    )
    gear = Input(
        "1", (0.0, 30.0), "From 1, the lowest; pedal_torque is then a mean, and pulses. 0 is none", name="gear"
    )
    crank = State("rad", "Rotation of the cranks", scale=UNWATCHED, name="crank_angle")
    windup = State("rad", "Of the sprocket against the held cranks; negative is play", scale=UNWATCHED)

    crank_angle = Output(
        "rad", "Forward from level; the cranks rest while there is no pedal torque", group="motion", name="crank_angle"
    )
    cadence = Output("rad/s", "Of the cranks", name="cadence")
    kickback = Output("rad", "How far the chain has pulled the resting cranks back", group="motion")
    chain_tension = Output("N", "Of the top run")

    def prepare(self, bicycle: "Bicycle") -> None:
        refuse_if(
            self.bottom_bracket[0] < self.chainring_radius + self.sprocket_radius,
            "drivetrain.bottom_bracket_x is too close to the rear axle for the chainring and the sprocket",
        )

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        return {self.windup: -self.engagement}

    def act(self, bicycle: "Bicycle") -> None:
        frame, wheel, swingarm = bicycle.frame, bicycle.rear_wheel, bicycle.swingarm
        sprocket, pedalling = self._sprocket(), self._pedalling()
        self._reduction = let("reduction", sprocket / self.chainring_radius)
        per_torque = let("per_torque", choose(self.chain, 1 / sprocket, 0))
        run = bicycle.parts.rear_suspension.top_run(bicycle, sprocket)
        shortening = (run.direction.dot(swingarm.joint.direction) + run.ratio) * swingarm.joint.rate
        overrun = let("overrun", shortening * per_torque + (wheel.spin - frame.spin).dot(Y))
        kick = self._kick(bicycle, overrun, pedalling > 0)

        torque = let("drive", pedalling + kick)
        self.tension = let("tension", torque * per_torque)
        drive = wrench(let("chain", run.direction * self.tension), wheel.position, Y * torque).named("drive")
        wheel.apply(drive)
        frame.apply(Spatial(-drive.linear, -drive.angular))
        swingarm.effort += self.tension * run.ratio
        bicycle.integrate(self.crank, choose(pedalling > 0, overrun * self._reduction, 0))
        bicycle.power_input += torque * overrun
        bicycle.limb_power += kick * overrun

    def _sprocket(self) -> Expression:
        radius = mutable("sprocket", self.sprocket_radius)
        with when(self.gear >= 0.5):
            place = (smaller(floor(self.gear + 0.5), self.gears) - 1) / (self.gears - 1)
            spread = log(self.smallest_sprocket_radius / self.largest_sprocket_radius)
            assign(radius, self.largest_sprocket_radius * exp(spread * place))
        return radius

    def _pedalling(self) -> Expression:
        """The legs push hardest when the cranks are level."""
        torque = mutable("pedalling", choose(self.chain, larger(self.pedal_torque, 0), self.pedal_torque))
        with when((self.gear >= 0.5) & (torque > 0)):
            assign(torque, torque * (1 + self.ripple * cos(2 * self.crank)))
        return torque

    def _kick(self, bicycle: "Bicycle", overrun: Scalar, is_pedalling: Condition) -> Scalar:
        """The torque of a chain that the suspension pulls faster than the wheel turns. `overrun` is how fast the wheel
        outruns a sprocket whose cranks are held. Legs turn freely with a wheel that rolls backwards."""
        loosening = overrun + 2 * larger(-bicycle.rear_wheel.joint.rate, 0)
        coasting = larger(-loosening, -TAKE_UP * (self.windup + self.engagement))
        self._has_legs = self.chain & ~bicycle.parts.pelvis.is_rigid
        rate = let("windup_rate", choose(self._has_legs, choose(is_pedalling, -TAKE_UP * self.windup, coasting), 0))
        bicycle.integrate(self.windup, rate, fastest=choose(self._has_legs, TAKE_UP, 0))
        stiffness, damping = self.leg_stiffness * self._reduction**2, self.leg_damping * self._reduction**2
        bicycle.follow(choose(self.windup > 0, damping / bicycle.parts.rear_wheel.Iyy, 0))
        return unilateral_force(self.windup, rate, stiffness, damping)

    def report(self, motion: "Motion") -> None:
        kickback = let("kickback", larger(self.windup, 0) * self._reduction)
        self.crank_angle, self.kickback = self.crank - kickback, kickback
        self.cadence, self.chain_tension = motion.rates[self.crank], self.tension
