"""The outputs that belong to the whole bicycle."""

from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.geometry import GEOMETRY
from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.vectors import (
    Z,
)
from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.definition import HALTED
from singletrack.model.symbolic.procedure import choose, let
from singletrack.model.symbolic.records import (
    Flag,
    Output,
)

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.motion import Motion


class Readings(Part):
    speed = Output("m/s", "Forward speed of the rear hub, along the ground", group="motion")
    energy = Output("J", "Kinetic, gravitational from z = 0, and elastic", group="reactions")
    power_input = Output(
        "W", "Of steering, pedalling, leaning, the roll torque and the wind", group="reactions", name="power.input"
    )
    power_loss = Output("W", "In dampers, stops, brakes, tyres and the air", group="reactions", name="power.loss")
    fallen = Flag("The bicycle has fallen, and its state is frozen", group="motion")

    def report(self, motion: "Motion") -> None:
        bicycle, bodies = motion.bicycle, motion.bicycle.tree.bodies
        lifted = sum(body.inertia.mass * bicycle.placement.to_world(body.centre)[2] for body in bodies)
        driving = sum(motion.effort(body) * body.joint.rate for body in bodies if body.joint.driven is not None)
        self.speed = _speed(bicycle)
        self.energy = bicycle.tree.kinetic_energy() + GEOMETRY.gravity * lifted + bicycle.stored_energy
        self.power_input, self.power_loss = bicycle.power_input + driving, bicycle.power_loss
        self.fallen = HALTED > 0


def _speed(bicycle: "Bicycle") -> Scalar:
    """Along the ground under the rear wheel; on rough ground, whose slope is noise, along the line of both wheels."""
    (rear, front), velocity = bicycle.wheels, bicycle.rear_wheel.velocity
    line = let("line", front.body.position - rear.body.position - Z * (front.radius - rear.radius))
    along_wheels = (velocity[0] * line[0] + velocity[2] * line[2]) / sqrt(line[0] ** 2 + line[2] ** 2)
    return choose(bicycle.on_rough_ground, along_wheels, velocity.dot(rear.contact.on_lie.forward))
