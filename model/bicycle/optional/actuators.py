"""Optional actuators: motors and brakes that lag, a steer servo, and a push from outside."""

import math
from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.optional.mounting import Mounted
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.brakes import Brakes
from singletrack.model.bicycle.parts.motors import Motor
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.procedure import choose, clamp, larger, let
from singletrack.model.symbolic.records import RATE_SCALE, Input, Output, Parameter, State

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


_LAGS = (1e-4, 10.0)


class LaggedMotor(Motor):
    """Its command is held within its limits, and its torque follows that with a first-order lag."""

    lag = Parameter(0.01, "s", _LAGS, "Time constant of the torque", tunable=True)
    max_torque = Parameter(1e3, "N.m", (0.0, 1e3), "Either way", tunable=True)
    max_power = Parameter(1e5, "W", (0.0, 1e5), "In driving; it brakes with any", tunable=True)
    given = State("N.m", "Torque of the motor", scale=RATE_SCALE, name="{}.torque")
    torque = Output("N.m", "That the motor gives", group="motion", name="{}.applied_torque")

    def equip(self, bicycle: "Bicycle") -> None:
        setattr(bicycle.parts, self.name, self)

    def act(self, bicycle: "Bicycle") -> None:
        body = self.driven(bicycle)
        wanted = let("wanted", clamp(self.command, -self.max_torque, self.max_torque))
        power = let("power", wanted * body.joint.rate)
        allowed = choose(power > self.max_power, self.max_power / body.joint.rate, wanted)
        bicycle.integrate(self.given, (allowed - self.given) / self.lag, fastest=1 / self.lag)
        bicycle.drive(body, self.given)

    def report(self, motion: "Motion") -> None:
        self.torque = self.given


class LaggedBrakes(Brakes):
    lag = Parameter(0.03, "s", _LAGS, "Time constant with which both brakes close and open", tunable=True)
    front_clamp = State("N.m", "The most that the front brake holds now", scale=RATE_SCALE)
    rear_clamp = State("N.m", "The most that the rear brake holds now", scale=RATE_SCALE)

    def equip(self, bicycle: "Bicycle") -> None:
        bicycle.parts.brakes = self

    def act(self, bicycle: "Bicycle") -> None:
        for state, command in ((self.front_clamp, self.front), (self.rear_clamp, self.rear)):
            bicycle.integrate(state, (command - state) / self.lag, fastest=1 / self.lag)

    def limits(self, bicycle: "Bicycle") -> tuple[Expression, Expression]:
        return larger(self.rear_clamp, 0), larger(self.front_clamp, 0)


class SteerServo(Part):
    """Steers to an angle, by proportional and derivative control of a limited torque."""

    command = Input("rad", (-math.pi, math.pi), "The steer angle asked for", name="{}.angle")
    stiffness = Parameter(200.0, "N.m/rad", (0.0, 1e5), "Torque per error", tunable=True)
    damping = Parameter(10.0, "N.m.s/rad", (0.0, 1e3), "Torque per steer rate", tunable=True)
    max_torque = Parameter(20.0, "N.m", (0.0, 1e3), "Either way", tunable=True)
    torque = Output("N.m", "That the servo gives", name="{}.applied_torque")

    def act(self, bicycle: "Bicycle") -> None:
        steering = bicycle.parts.steering
        (angle, rate), inertia = steering.steer, steering.inertia(bicycle)
        wanted = self.stiffness * (self.command - angle) - self.damping * rate
        self._torque = let("servo", clamp(wanted, -self.max_torque, self.max_torque))
        bicycle.drive(bicycle.handlebar, self._torque)
        bicycle.follow(larger(sqrt(self.stiffness / inertia), self.damping / inertia))

    def report(self, motion: "Motion") -> None:
        self.torque = self._torque


class Push(Mounted):
    fx, fy, fz = (Input("N", (-1e5, 1e5), f"A push from outside, along the body's {axis} axis") for axis in "xyz")

    def act(self, bicycle: "Bicycle") -> None:
        body, place = self.mounting(bicycle)
        bicycle.push(body, body.rotation * vector(self.fx, self.fy, self.fz), at=place)
