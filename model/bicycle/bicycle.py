"""The bicycle: which parts it has, and how they hang together. Each part is a file in `parts/`.

    ground ─ free ─ frame ─┬─ slides along x and z ─ pelvis ─ hinge about x, driven ─ torso
                           ├─ steer axis ─ handlebar ─ slide ─ fork ─ axle ─ front wheel
                           └─ linkage ─ swingarm ─ axle ─ rear wheel

Gravity is left out: the tree is solved in free fall, and the frame's acceleration is what an accelerometer reads.
"""

from collections.abc import Callable, Sequence

from singletrack.model.bicycle.geometry import GEOMETRY, INITIAL
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.air import Air
from singletrack.model.bicycle.parts.brakes import Brakes
from singletrack.model.bicycle.parts.drivetrain import Drivetrain
from singletrack.model.bicycle.parts.fork import Fork
from singletrack.model.bicycle.parts.frame import Frame
from singletrack.model.bicycle.parts.gauges import Gauges
from singletrack.model.bicycle.parts.motors import Motor
from singletrack.model.bicycle.parts.pelvis import Pelvis
from singletrack.model.bicycle.parts.readings import Readings
from singletrack.model.bicycle.parts.rear_suspension import RearSuspension
from singletrack.model.bicycle.parts.rigid_body import Solid
from singletrack.model.bicycle.parts.steering import Steering
from singletrack.model.bicycle.parts.supports import Supports
from singletrack.model.bicycle.parts.torso import Torso
from singletrack.model.bicycle.parts.wheel import Wheel
from singletrack.model.contact.contact import is_rough
from singletrack.model.contact.ground import height_at
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.mechanics.joints import Joint
from singletrack.model.mechanics.linkage_graph import Graph
from singletrack.model.mechanics.machine import Machine
from singletrack.model.mechanics.multibody import Body
from singletrack.model.mechanics.vectors import Placement, Z
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import choose, larger
from singletrack.model.symbolic.records import DeclarationError, Record


class StandardParts(Record):
    def __init__(self, linkage: Graph | None) -> None:
        super().__init__()
        self.frame = Frame()
        self.pelvis = Pelvis()
        self.torso = Torso()
        self.supports = Supports()
        self.steering = Steering()
        self.fork = Fork()
        self.rear_suspension = RearSuspension(linkage)
        self.rear_wheel = Wheel("rear", hub_x=0, mass=2.4, Ixx=0.095, Iyy=0.185)
        self.front_wheel = Wheel("front", hub_x=GEOMETRY.wheelbase, mass=2.0, Ixx=0.09, Iyy=0.175)
        self.drivetrain = Drivetrain()
        self.brakes = Brakes()
        self.steer_motor = Motor("steer_motor")
        self.front_motor = Motor("front_motor")
        self.rear_motor = Motor("rear_motor")
        self.air = Air("aero")
        self.readings = Readings("")
        self.gauges = Gauges()


class Bicycle(Machine):
    placement: Placement
    air_velocity: Vector
    """Of the frame through the air."""

    def __init__(self, extras: Sequence[Part] = (), linkage: Graph | None = None) -> None:
        super().__init__()
        self.parts, self.extras = StandardParts(linkage), extras
        self.ground_height: Callable[[Vector], Scalar] = height_at
        self.start_lift: Scalar = INITIAL.height
        for extra in extras:
            extra.equip(self)
        self.parts.pelvis.fit(self.parts)
        self.limb_power: Scalar = 0
        self.wheels = self.parts.rear_wheel, self.parts.front_wheel
        self.largest_radius = larger(self.parts.rear_wheel.radius, self.parts.front_wheel.radius)
        self.on_rough_ground = is_rough(self.largest_radius)

    def assemble(self) -> None:
        """Derives the machine at one state."""
        parts = self.parts
        self.frame = parts.frame.mount(self)
        self.pelvis = parts.pelvis.mount(self, self.frame)
        self.torso = parts.torso.mount(self, self.pelvis)
        self.handlebar = parts.steering.mount(self, self.frame)
        self.fork = parts.fork.mount(self, self.handlebar)
        self.front_wheel = parts.front_wheel.mount(self, self.fork)
        self.swingarm = parts.rear_suspension.mount(self, self.frame)
        self.rear_wheel = parts.rear_wheel.mount(self, self.swingarm)

        self.up = self.placement.turned_to_frame(Z)
        self.gravity = -self.up * GEOMETRY.gravity
        for part in self.all_parts():
            part.act(self)
        for solid in self.solids():
            if getattr(solid, "body", None) not in self.tree.bodies:
                raise DeclarationError(solid, f"{solid.name} is never attached")

    def attach(self, solid: Solid, parent: Body, joint: Joint) -> Body:
        solid.body = self.tree.attach(solid.name, parent, joint, solid.distribution())
        return solid.body

    def all_parts(self) -> list[Part]:
        found = (record for owner in (self.parts, *self.extras) for record in owner.records())
        return [record for record in dict.fromkeys(found) if isinstance(record, Part)]

    def solids(self) -> list[Solid]:
        return [part for part in self.all_parts() if isinstance(part, Solid)]

    def suspension_mobility(self, unsprung_mass: Scalar) -> Scalar:
        """One over the mass that a spring moves between the frame and a wheel, which ideal rolling holds still."""
        frame = self.parts.frame
        sprung_mass = choose(self.parts.pelvis.is_rigid, frame.mass, frame.rigid_share().mass)
        return choose(IDEAL, 0, 1 / unsprung_mass) + 1 / sprung_mass
