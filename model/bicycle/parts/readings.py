"""The outputs that belong to the whole bicycle."""

from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.geometry import GEOMETRY
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.frame import STATE
from singletrack.model.bicycle.solving.falls import Margins
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics.vectors import ZERO, Z, vector
from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.definition import HALTED, HALTING_EVENT
from singletrack.model.symbolic.procedure import choose, let
from singletrack.model.symbolic.records import UNWATCHED, Flag, Output, Outputs, State, WholeOutput

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


FALL_CAUSES = ("none", *Margins._fields)
LOOK_AHEAD, DROP_LENGTH = 0.2, 0.3
"""A rider needs this many seconds to get ready for a drop, which is ground that falls away within so many metres."""


class Readings(Part):
    speed = Output("m/s", "Forward speed of the rear hub, along the ground", group="motion")
    energy = Output("J", "Kinetic, gravitational from z = 0, and elastic", group="reactions")
    power_input = Output("W", "Of the rider, the motors, pushes and the wind", group="reactions", name="power.input")
    power_loss = Output("W", "In dampers, stops, brakes, tyres and the air", group="reactions", name="power.loss")
    fallen = Flag("The bicycle has fallen, and its state is frozen", group="motion")
    fall_cause = WholeOutput(
        "Why: " + ", ".join(f"{number} {cause}" for number, cause in enumerate(FALL_CAUSES)),
        choices=FALL_CAUSES,
        group="motion",
    )
    mass_centre = Outputs("m", "Centre of mass of bicycle and rider", group="reactions", name="mass_centre.")
    work = State(
        "J", "Done by arms and legs in moving the body and holding the cranks", scale=UNWATCHED, name="limbs.work"
    )
    limb_work = Output("J", "Done by arms and legs, but for pedalling and leaning", group="motion", name="limbs.work")
    drop_ahead = Output(
        "m", f"How far the ground falls within {DROP_LENGTH} m, {LOOK_AHEAD} s ahead of the front hub",
        name="ground.drop_ahead",
    )  # fmt: skip

    def act(self, bicycle: "Bicycle") -> None:
        bicycle.integrate(self.work, bicycle.limb_power)

    def report(self, motion: "Motion") -> None:
        bicycle, bodies = motion.bicycle, motion.bicycle.tree.bodies
        mass = sum(body.inertia.mass for body in bodies)
        centre = bicycle.placement.to_world(sum((body.inertia.first for body in bodies), ZERO) / mass)
        self.speed = _speed(bicycle)
        self.energy = bicycle.tree.kinetic_energy() + GEOMETRY.gravity * mass * centre[2] + bicycle.stored_energy
        self.power_input, self.power_loss = motion.power_input(), bicycle.power_loss
        self.mass_centre, self.limb_work = centre, self.work
        self.fallen, self.fall_cause = HALTED > 0, HALTING_EVENT
        self.drop_ahead = _drop_ahead(bicycle)


def _drop_ahead(bicycle: "Bicycle") -> Scalar:
    velocity = vector(STATE.vx, STATE.vy, 0)
    place = let("place", bicycle.placement.to_world(bicycle.front_wheel.position) + velocity * LOOK_AHEAD)
    onward = velocity * let("per_speed", DROP_LENGTH / sqrt(velocity.dot(velocity) + TINY))
    return bicycle.ground_height(place) - bicycle.ground_height(place + onward)


def _speed(bicycle: "Bicycle") -> Scalar:
    """Along the ground under the rear wheel; on rough ground, whose slope is noise, along the line of both wheels."""
    (rear, front), velocity = bicycle.wheels, bicycle.rear_wheel.velocity
    line = let("line", front.body.position - rear.body.position - Z * (front.radius - rear.radius))
    along_wheels = (velocity[0] * line[0] + velocity[2] * line[2]) / sqrt(line[0] ** 2 + line[2] ** 2)
    return choose(bicycle.on_rough_ground, along_wheels, velocity.dot(rear.contact.footing.on_mean_plane.forward))
