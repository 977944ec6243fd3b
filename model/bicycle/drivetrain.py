"""The chain pulls along its top run. Cranks and chain have no mass, so all that it does reacts on the frame."""

from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.multibody import Spatial, wrench
from singletrack.model.mechanics.vectors import Y
from singletrack.model.symbolic.procedure import choose, larger, let, refuse_if
from singletrack.model.symbolic.records import UNWATCHED, Input, Output, Parameter, Point, State, Switch

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.motion import Motion


class Drivetrain(Part):
    chain = Switch(True, "Drive by a chain and freewheel instead of a torque between frame and wheel")
    bottom_bracket = Point(0.44, 0.34, "Crank axle")
    chainring_radius = Parameter(0.0647, "m", (0.01, 0.2), "Pitch radius: 2.02 mm a tooth")
    sprocket_radius = Parameter(0.0364, "m", (0.01, 0.2), "Pitch radius of the gear", tunable=True)
    pedal_torque = Input(
        "N.m", (-5e3, 5e3), "Driving torque at the rear wheel; a chain passes no negative one", name="pedal_torque"
    )
    crank = State("rad", "Rotation of the cranks", scale=UNWATCHED, name="crank_angle")
    crank_angle = Output(
        "rad", "Forward; the cranks rest while there is no pedal torque", group="motion", name="crank_angle"
    )

    def prepare(self, bicycle: "Bicycle") -> None:
        refuse_if(
            self.bottom_bracket[0] < self.chainring_radius + self.sprocket_radius,
            "drivetrain.bottom_bracket_x is too close to the rear axle for the chainring and the sprocket",
        )

    def act(self, bicycle: "Bicycle") -> None:
        frame, wheel, swingarm = bicycle.frame, bicycle.rear_wheel, bicycle.swingarm
        span = let("span", frame.locate(self.bottom_bracket) - wheel.position)
        taper, squared = self.chainring_radius - self.sprocket_radius, let("squared", span.dot(span))
        run = let("top_run", (span * let("run", sqrt(squared - taper**2)) + span.cross(Y) * taper) / squared)
        pull = let("pull", run * choose(self.chain, 1 / self.sprocket_radius, 0))
        torque = let("drive", choose(self.chain, larger(self.pedal_torque, 0), self.pedal_torque))
        drive = wrench(let("tension", pull * torque), wheel.position, Y * torque).named("drive")
        wheel.apply(drive)
        frame.apply(Spatial(-drive.linear, -drive.angular))

        axle_motion = swingarm.joint.direction * swingarm.joint.rate
        turning = let("driven_rate", pull.dot(axle_motion) + (wheel.spin - frame.spin).dot(Y))
        bicycle.integrate(self.crank, choose(torque > 0, turning * self.sprocket_radius / self.chainring_radius, 0))
        bicycle.power_input += torque * turning

    def report(self, motion: "Motion") -> None:
        self.crank_angle = self.crank
