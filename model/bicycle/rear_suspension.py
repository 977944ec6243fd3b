"""The swingarm, which carries the rear axle along the linkage's path, and the shock that it compresses."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sympy import Eq, sqrt

from singletrack.model.bicycle.layout import LINKS
from singletrack.model.bicycle.linkage import AXLE_LINK, EYE_LINKS, LAYOUT, STORAGE, Linkage, tabulate
from singletrack.model.bicycle.rigid_body import Reaction, RigidBody
from singletrack.model.mechanics.multibody import Body, Spatial, wrench
from singletrack.model.mechanics.springs import Strut
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import choose, let
from singletrack.model.symbolic.records import (
    Freedom,
    Output,
    Outputs,
    Record,
)

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.motion import Motion


class LinkPose(Record):
    joint = Outputs(
        "m", "Its joint with the link before it, in the frame's design axes", axes="xz", group="poses", name="{}."
    )
    angle = Output("rad", "Rotation about y from the design pose", group="poses")


class RearSuspension(RigidBody):
    layout = LAYOUT
    strut = Strut(
        "shock", stiffness=90e3, preload=0.001, compression_damping=2500, rebound_damping=5000, stop_stiffness=4e6
    )
    rise = Freedom(
        "m", "Rise of the rear axle", settles=0.05, name="rear_travel",
    )  # fmt: skip

    angle = Output("rad", "Rotation of the axle carrier, in compression", group="motion")
    rate = Output("rad/s", "Rate of that angle", group="motion")
    stroke = Output("m", "Shortening from the design pose", group="motion", name="shock.stroke")
    stroke_rate = Output("m/s", "Rate of the stroke", group="motion", name="shock.rate")
    force = Output("N", "Push of spring, damper and stops, or of the lockout", name="shock.force")
    travel = Output("m", "Rise of the axle along the frame's z axis", group="motion", name="rear_wheel.travel")
    travel_rate = Output("m/s", "Rate of that rise", group="motion", name="rear_wheel.travel_rate")
    axle_x = Output("m", "Advance of the axle along the frame's x axis", group="motion", name="rear_wheel.axle_x")
    reaction = Reaction("swingarm_pivot", "swingarm")
    lower_link, coupler, rocker = (LinkPose(link) for link in LINKS[1:])

    def __init__(self) -> None:
        what = "the axle carrier, with all links"
        super().__init__("swingarm", what, mass=1.6, com=(0.24, 0.42), Ixx=0.015, Iyy=0.04, Izz=0.04, Ixz=-0.005)

    def storage(self) -> Mapping[Expression, int]:
        return STORAGE

    def prepare(self, bicycle: "Bicycle") -> None:
        super().prepare(bicycle)
        tabulate(self.strut.locked)

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        return {self.rise.position: choose(self.strut.locked, 0, LAYOUT.max_stroke / 2)}

    def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
        self.linkage = Linkage(self.rise.position)
        return bicycle.attach(self, parent, self.linkage.joint(self.rise, self.strut.locked))

    def act(self, bicycle: "Bicycle") -> None:
        stroke = self.linkage.stroke
        self._stroke_rate = let("stroke_rate", stroke.slope * self.rise.rate)
        self._resistance = self.strut.resistance(stroke.value, self._stroke_rate, LAYOUT.max_stroke)
        mobility = choose(self.strut.locked, 0, bicycle.suspension_mobility(bicycle.parts.rear_wheel.mass))
        bicycle.resist(self.body, self._resistance, ratio=stroke.slope, mobility=mobility)

    def report(self, motion: "Motion") -> None:
        super().report(motion)
        linkage, frame = self.linkage, motion.bicycle.frame
        self.angle, self.rate = linkage.carrier.value, linkage.carrier.slope * self.rise.rate
        self.stroke, self.stroke_rate = linkage.stroke.value, self._stroke_rate
        self.travel, self.travel_rate = self.rise
        self.axle_x = linkage.axle_x.value
        for link, pose in zip((self.lower_link, self.coupler, self.rocker), linkage.link_poses().values(), strict=True):
            link.joint, link.angle = pose[:2], pose[2]

        lockout = (motion.bicycle.parts.brakes.effort_on_linkage() - motion.effort(self.body)) / linkage.stroke.slope
        force = let("shock_force", choose(self.strut.locked, lockout, self._resistance.force))
        self.force = force
        through_pivot = motion.reactions[self.body].plus(self._shock_on_swingarm(frame), -force)
        self.reaction.show(through_pivot, self.body, about=frame.locate(LAYOUT.main_pivot))

    def _shock_on_swingarm(self, frame: Body) -> Spatial:
        """Per newton, for a shock between the frame and the axle carrier itself. Any other acts through the links."""
        eye = self.body.locate(LAYOUT.second_eye)
        line = let("line", eye - frame.locate(LAYOUT.first_eye))
        direct = Eq(EYE_LINKS[0], 0) & Eq(EYE_LINKS[1], AXLE_LINK)
        return wrench(line * let("scale", choose(direct, 1 / sqrt(line.dot(line)), 0)), eye)
