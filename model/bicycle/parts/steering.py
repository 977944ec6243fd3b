"""The handlebar and the upper fork, which turn on the steer axis between two stops."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from singletrack.model.bicycle.geometry import INITIAL, STEER_AXIS, STEER_FOOT
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.rigid_body import Reaction, RigidBody
from singletrack.model.mechanics.joints import hinge
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.springs import Resistance, linear_damper, stops
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, clamp, let, smaller
from singletrack.model.symbolic.records import Freedom, Input, Output, Parameter, State

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion

STICKING_RATE = 125.0
"""In rad/s, of the steering on its stuck bearings: far above any wobble, yet no faster than the tyres. It lets the bar
give way by about 0.6 mrad for each N·m of friction."""
BUMPER_TRAVEL = 0.05
"""In rad. Beyond it the stop's rubber is squeezed flat, and the fork meets the frame."""
METAL_STIFFNESS = 1e5
"""Of that meeting, in N·m/rad: an estimate that holds a crash within a few degrees."""
METAL_RATIO = 200.0
"""A stop that is set softer than usual has a softer end too, so that a stiffness of 0 is no stop at all."""


class Steering(Part):
    damping = Parameter(0.3, "N.m.s/rad", (0.0, 1e3), "Steering damper, or the rider's arms", tunable=True)
    friction = Parameter(0.0, "N.m", (0.0, 1e3), "Dry friction of the bearings and cables", tunable=True)
    stop_angle = Parameter(1.3, "rad", (0.05, math.pi), "Where the steering meets its stop")
    stop_stiffness = Parameter(
        500.0, "N.m/rad", (0.0, 1e6), "Of the stop's first 0.05 rad, after which it is hard; 0 is no stop"
    )
    torque = Input("N.m", (-1e3, 1e3), "Between frame and handlebar, to the left", name="steer_torque")
    steer = Freedom("rad", "The steer angle", name="steer")
    presliding = State("rad", "How far the dry friction has given way without sliding")

    angle = Output("rad", "To the left", group="motion", name="steer_angle")
    rate = Output("rad/s", "Rate of the steer angle", group="motion", name="steer_rate")
    acceleration = Output("rad/s2", "Second derivative of the steer angle", name="steer_acceleration")
    reaction = Reaction("headset", "handlebar")

    def __init__(self) -> None:
        super().__init__("steering")
        what = "the handlebar and the upper fork"
        self.handlebar = RigidBody(
            "handlebar", what, mass=2.2, com=(0.9, 0.97), Ixx=0.09, Iyy=0.05, Izz=0.06, Ixz=0.015
        )

    @property
    def headset(self) -> Vector:
        """The point of the steer axis nearest to the handlebar's centre of mass."""
        return STEER_FOOT + STEER_AXIS * STEER_AXIS.dot(self.handlebar.com - STEER_FOOT)

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        return {self.steer.position: INITIAL.steer, self.steer.rate: INITIAL.steer_rate}

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        return bicycle.attach(self.handlebar, parent, hinge(self.headset, STEER_AXIS, self.steer))

    def act(self, bicycle: "Bicycle") -> None:
        bumper = stops(*self.steer, -self.stop_angle, self.stop_angle, self.stop_stiffness)
        end = self.stop_angle + BUMPER_TRAVEL
        metal = stops(*self.steer, -end, end, smaller(self.stop_stiffness * METAL_RATIO, METAL_STIFFNESS))
        inertia = let("inertia", self.inertia(bicycle))
        losses = linear_damper(self.steer.rate, self.damping).plus(self._dry_friction(bicycle, inertia))
        bicycle.resist(self.handlebar.body, bumper.plus(metal).plus(losses), mobility=1 / inertia)
        bicycle.drive(self.handlebar.body, self.torque)

    def _dry_friction(self, bicycle: "Bicycle", inertia: Scalar) -> Resistance:
        """A critically damped spring in series with a slider. Under `friction` it holds, so it neither creeps as a
        steep damper would, nor chatters as a sign would."""
        stiffness, damping = inertia * STICKING_RATE**2, 2 * inertia * STICKING_RATE
        elastic = let("elastic", stiffness * self.presliding)
        torque = let("friction", clamp(elastic + damping * self.steer.rate, -self.friction, self.friction))
        giving = let("giving", (torque - elastic) / damping)
        bicycle.integrate(self.presliding, giving, fastest=STICKING_RATE / 2)
        return Resistance(
            force=torque,
            energy=elastic * self.presliding / 2,
            loss=torque * self.steer.rate - elastic * giving,
            stiffness=choose(self.friction > 0, stiffness, 0),
            damping=choose(self.friction > 0, damping, 0),
        )

    def inertia(self, bicycle: "Bicycle") -> Scalar:
        """Of all that steers, about the steer axis, in the design pose."""
        total: Scalar = 0
        for solid in bicycle.solids():
            if hasattr(solid, "body") and self.handlebar.body in solid.body.lineage():
                mass = solid.distribution()
                arm = (mass.centre - STEER_FOOT).cross(STEER_AXIS)
                total += STEER_AXIS.dot(mass.inertia * STEER_AXIS) + mass.mass * arm.dot(arm)
        return total

    def report(self, motion: "Motion") -> None:
        self.angle, self.rate = self.steer
        self.acceleration = motion.rates[self.steer.rate]
        self.reaction.show(motion.reactions[self.handlebar.body], self.handlebar.body)
