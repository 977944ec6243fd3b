"""The variables that every body has: its mass, its pose, and the load in the joint that carries it."""

from typing import TYPE_CHECKING

from sympy import Matrix, sqrt

from singletrack.model.bicycle.part import Part
from singletrack.model.mechanics.multibody import Body, Mass, Spatial
from singletrack.model.symbolic.algebra import Vector
from singletrack.model.symbolic.procedure import refuse_if
from singletrack.model.symbolic.records import Outputs, Parameter, Point, Record

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion

MEASUREMENT_SLACK = 1.1
"""No principal moment exceeds the sum of the other two, but measured ones do, by a few percent."""
LARGEST_GYRATION = 2.0
"""No part of a bicycle has a radius of gyration beyond this many metres."""


class Solid(Part):
    """Anything that has a mass and a place in the tree."""

    centre = Outputs("m", "Centre of mass", group="poses", name="{}.")
    attitude = Outputs("1", "Quaternion of the rotation from the design pose", axes="wxyz", group="poses", name="{}.q")
    body: Body
    """Once it is attached."""

    def distribution(self) -> Mass:
        raise NotImplementedError

    def prepare(self, bicycle: "Bicycle") -> None:
        mass = self.distribution()
        message = f"{self.name}.Iyy is impossibly large for {self.name}.mass; inertias are in kg·m²"
        refuse_if(mass.inertia[1, 1] > mass.mass * LARGEST_GYRATION**2, message)

    def report(self, motion: "Motion") -> None:
        self.centre = motion.bicycle.placement.to_world(self.body.locate(self.distribution().centre))
        self.attitude = motion.quaternion(self.body)


class RigidBody(Solid):
    """Symmetric about the middle plane. Inertias are about its centre of mass, in the axes of the design pose."""

    mass = Parameter(0.0, "kg", (0.0, 500.0), "Mass of {what}")
    com = Point(0.0, 0.0, "Centre of mass")
    Ixx = Parameter(0.0, "kg.m2", (0.0, 200.0), "Moment of inertia about x")
    Iyy = Parameter(0.0, "kg.m2", (0.0, 200.0), "Moment of inertia about y")
    Izz = Parameter(0.0, "kg.m2", (0.0, 200.0), "Moment of inertia about z")
    Ixz = Parameter(0.0, "kg.m2", (-100.0, 100.0), "Entry of the inertia tensor, −∫xz dm")

    def distribution(self) -> Mass:
        inertia = Matrix([[self.Ixx, 0, self.Ixz], [0, self.Iyy, 0], [self.Ixz, 0, self.Izz]])
        return Mass(self.mass, self.com, inertia)

    def prepare(self, bicycle: "Bicycle") -> None:
        in_plane, spread = self.Ixx + self.Izz, sqrt((self.Ixx - self.Izz) ** 2 + 4 * self.Ixz**2)
        refuse_if(
            (self.Ixz**2 > self.Ixx * self.Izz)
            | (self.Iyy > MEASUREMENT_SLACK * in_plane)
            | (spread > self.Iyy + (MEASUREMENT_SLACK - 1) * in_plane),
            f"{self.name}.Ixx, Iyy, Izz and Ixz are an impossible inertia: no principal moment can be negative "
            "or exceed the sum of the other two",
        )
        super().prepare(bicycle)


class Reaction(Record):
    """The load of a parent on its child, in the parent's axes."""

    force = Outputs("N", "Force on the {what}, parent's axes", group="reactions", name="reaction.{}.f")
    moment = Outputs("N.m", "Moment on the {what}, parent's axes", group="reactions", name="reaction.{}.m")

    def show(self, load: Spatial, child: Body, about: Vector | None = None) -> None:
        """The moment is about the joint's anchor, or the point given."""
        assert child.parent
        load, to_parent = load.named("reaction"), child.parent.rotation.T
        self.force = to_parent * load.linear
        self.moment = to_parent * load.moment_about(child.position if about is None else about)
