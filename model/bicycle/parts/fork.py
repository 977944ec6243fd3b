"""The telescopic fork, which slides along the steer axis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from singletrack.model.bicycle.geometry import STEER_AXIS
from singletrack.model.bicycle.optional.dyno import measured_damper
from singletrack.model.bicycle.parts.rigid_body import Reaction, RigidBody
from singletrack.model.mechanics.joints import slide
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.strut import Strut
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import choose
from singletrack.model.symbolic.records import Freedom, Output, Parameter

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


class Fork(RigidBody):
    strut = Strut(
        "fork", stiffness=9500, preload=0.005, compression_damping=350, rebound_damping=600, knee_speed=0.3,
        stop_stiffness=5e5, bumper_force=2e3, air={"transfer_stroke": 0.003},
    )  # fmt: skip
    max_travel = Parameter(0.15, "m", (0.005, 0.4), "Travel between the end stops")
    plunge = Freedom("m", "Shortening of the fork", settles=0.05, name="fork_travel")

    travel = Output("m", "Shortening from the design pose", group="motion")
    rate = Output("m/s", "Rate of the travel", group="motion")
    force = Output("N", "Push of spring, damper and stops, or of the lockout")
    reaction = Reaction("fork", "fork")

    def __init__(self) -> None:
        what = "the sliding part of the fork"
        super().__init__("fork", what, mass=1.4, com=(1.11, 0.54), Ixx=0.025, Iyy=0.024, Izz=0.008, Ixz=0.007)

    def prepare(self, bicycle: "Bicycle") -> None:
        super().prepare(bicycle)
        self.strut.prepare(self.max_travel)

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        return {self.plunge.position: choose(self.strut.locked, 0, self.max_travel / 5)}

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        joint = slide(bicycle.parts.front_wheel.hub, STEER_AXIS, self.plunge, locked=self.strut.locked)
        return bicycle.attach(self, parent, joint)

    def act(self, bicycle: "Bicycle") -> None:
        self._resistance = self.strut.resistance(*self.plunge, self.max_travel).plus(
            measured_damper(bicycle, "fork", self.plunge.rate)
        )
        mobility = bicycle.suspension_mobility(self.mass + bicycle.parts.front_wheel.mass)
        bicycle.resist(self.body, self._resistance, mobility=choose(self.strut.locked, 0, mobility))

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        bicycle = motion.bicycle
        self.travel, self.rate = self.plunge
        self.force = choose(self.strut.locked, -motion.effort(self.body), self._resistance.force)
        headset = bicycle.handlebar.locate(bicycle.parts.steering.headset)
        self.reaction.show(motion.reactions[self.body], self.body, about=headset)
