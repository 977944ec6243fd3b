"""The rider's upper body, which leans as it is asked to."""

import math
from typing import TYPE_CHECKING

from singletrack.model.bicycle.parts.rigid_body import Reaction, RigidBody
from singletrack.model.mechanics.joints import hinge
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.vectors import X
from singletrack.model.symbolic.procedure import let
from singletrack.model.symbolic.records import Freedom, Input, Output, Parameter, Point

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


class Torso(RigidBody):
    pivot = Point(0.27, 1.08, "Hinge of the torso")
    lean_bandwidth = Parameter(12.0, "rad/s", (0.1, 100.0), "How quickly the torso follows lean_command")
    command = Input(
        "rad", (-math.pi / 2, math.pi / 2), "Torso angle asked for, to the right of the frame", name="lean_command"
    )
    lean = Freedom("rad", "The lean angle", name="lean")

    angle = Output("rad", "Torso to the right of the frame", group="motion", name="lean_angle")
    rate = Output("rad/s", "Rate of the lean angle", group="motion", name="lean_rate")
    reaction = Reaction("saddle", "torso")

    def __init__(self) -> None:
        what = "the rider's upper body"
        super().__init__("torso", what, mass=45.0, com=(0.44, 1.34), Ixx=2.0, Iyy=2.0, Izz=1.1, Ixz=-0.6)

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        """The lean follows its command as a critically damped oscillator, whatever torque that takes."""
        bandwidth, (angle, rate) = self.lean_bandwidth, self.lean
        acceleration = let("lean", bandwidth * (bandwidth * (self.command - angle) - 2 * rate))
        bicycle.follow(bandwidth)
        return bicycle.attach(self, parent, hinge(self.pivot, X, self.lean, driven=acceleration))

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        self.angle, self.rate = self.lean
        self.reaction.show(motion.reactions[self.body], self.body)
