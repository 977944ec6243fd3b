"""The frame's torsion at the head tube, and the fork's bending to the side: what lets a bicycle wobble.

Each is a sprung hinge about the line of the middle plane that is square to the steer axis.

    frame ─ twist ─ head tube ─ steer axis ─ handlebar ─ bend ─ crown ─ slide ─ fork
"""

from typing import TYPE_CHECKING

from sympy import zeros

from singletrack.model.bicycle.geometry import STEER_AXIS, STEER_FOOT
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.fork import Fork
from singletrack.model.bicycle.parts.steering import Steering
from singletrack.model.mechanics.joints import hinge
from singletrack.model.mechanics.multibody import Body, Mass
from singletrack.model.mechanics.springs import linear_damper, linear_spring
from singletrack.model.mechanics.vectors import Y
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import refuse_if
from singletrack.model.symbolic.records import Coordinate, Freedom, Output, Parameter

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion

FLEX_AXIS = Y.cross(STEER_AXIS)
"""Forward and a little up, so that a positive flex tilts to the right, as roll does."""


class Flex(Part):
    """The torsion is that of one carbon road frame (Zedler's test, 2007, at second hand); all else is an estimate."""

    torsion_stiffness = Parameter(5500.0, "N.m/rad", (100.0, 1e7), "Of the frame, at the head tube")
    bending_stiffness = Parameter(10000.0, "N.m/rad", (100.0, 1e7), "Of the fork and its wheel sideways, at the crown")
    damping = Parameter(0.005, "s", (0.0, 0.05), "Damping of either, with the rider's, divided by its stiffness")
    head_distance = Parameter(0.46, "m", (0.0, 2.0), "From the front axle up the steer axis to mid head tube")
    crown_distance = Parameter(0.37, "m", (0.0, 2.0), "From the front axle up the steer axis to the fork's crown")
    twist = Freedom("rad", "The head tube's tilt on the frame", settles=0.02)
    bend = Freedom("rad", "The fork's tilt on its steerer", settles=0.02)

    twist_angle = Output("rad", "The head tube's tilt to the right of the frame", group="motion")
    bend_angle = Output("rad", "The fork's tilt to the right of its steerer", group="motion")

    head_tube: Body
    crown: Body

    def equip(self, bicycle: "Bicycle") -> None:
        flex = self

        class OnHeadTube(Steering):
            def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
                flex.head_tube = _hinged(bicycle, "head_tube", parent, flex.head_distance, flex.twist)
                return super().mount(bicycle, flex.head_tube)

        class OnCrown(Fork):
            def mount(self, bicycle: "Bicycle", parent: Body) -> Body:
                flex.crown = _hinged(bicycle, "crown", parent, flex.crown_distance, flex.bend)
                return super().mount(bicycle, flex.crown)

        bicycle.parts.steering, bicycle.parts.fork = OnHeadTube(), OnCrown()

    def prepare(self, bicycle: "Bicycle") -> None:
        refuse_if(
            self._steerer_inertia(bicycle) <= 0,
            "flex needs a handlebar with some inertia: nothing else lies between the frame's twist and the fork's bend",
        )

    def act(self, bicycle: "Bicycle") -> None:
        # The fastest motion rocks the handlebar alone, against both springs at once.
        squared_rate = (self.torsion_stiffness + self.bending_stiffness) / self._steerer_inertia(bicycle)
        for body, angle, stiffness in (
            (self.head_tube, self.twist, self.torsion_stiffness),
            (self.crown, self.bend, self.bending_stiffness),
        ):
            spring = linear_spring(angle.position, stiffness).plus(linear_damper(angle.rate, stiffness * self.damping))
            bicycle.resist(body, spring, mobility=squared_rate / stiffness)

    def report(self, motion: "Motion") -> None:
        self.twist_angle, self.bend_angle = self.twist.position, self.bend.position

    def _steerer_inertia(self, bicycle: "Bicycle") -> Scalar:
        return FLEX_AXIS.dot(bicycle.parts.steering.handlebar.distribution().inertia * FLEX_AXIS)


def _hinged(bicycle: "Bicycle", name: str, parent: Body, distance: Scalar, angle: Coordinate) -> Body:
    """A body with no mass, on a hinge this far up the steer axis from the front axle."""
    anchor: Vector = STEER_FOOT + STEER_AXIS * (STEER_AXIS.dot(bicycle.parts.front_wheel.hub - STEER_FOOT) + distance)
    return bicycle.tree.attach(name, parent, hinge(anchor, FLEX_AXIS, angle), Mass(0, anchor, zeros(3)))
