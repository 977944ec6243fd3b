"""A tree of rigid bodies, each on a joint of one coordinate.

Every vector is in the axes of the root body, and every moment is about its origin. In one common frame, inertias
and wrenches of a subtree simply add up. The root is either fixed, or free with six speeds: the acceleration of its
origin and its angular acceleration. Bodies and joints are given in the design pose, where all axes are parallel.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sympy import Matrix, eye, zeros

from singletrack.model.mechanics.joints import Joint
from singletrack.model.mechanics.vectors import ZERO, rotation_about
from singletrack.model.symbolic.algebra import Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import let


class Spatial(NamedTuple):
    """A motion (velocity at the origin, angular velocity) or a wrench (force, moment about the origin)."""

    linear: Vector
    angular: Vector

    def plus(self, other: "Spatial", times: Scalar = 1) -> "Spatial":
        return Spatial(self.linear + other.linear * times, self.angular + other.angular * times)

    def dot(self, other: "Spatial") -> Scalar:
        return self.linear.dot(other.linear) + self.angular.dot(other.angular)

    def moment_about(self, position: Vector) -> Vector:
        return let("moment", self.angular - position.cross(self.linear))

    def named(self, name: str) -> "Spatial":
        return Spatial(let(name, self.linear), let(name, self.angular))


def wrench(force: Vector, at: Vector, moment: Vector = ZERO) -> Spatial:
    return Spatial(force, at.cross(force) + moment)


class Inertia(NamedTuple):
    """Mass, and its first and second moments about the origin."""

    mass: Scalar
    first: Vector
    second: Tensor

    def plus(self, other: "Inertia") -> "Inertia":
        return Inertia(self.mass + other.mass, self.first + other.first, self.second + other.second)

    def named(self, name: str) -> "Inertia":
        return Inertia(let(name, self.mass), let(name, self.first), let(name, self.second))

    def times(self, motion: Spatial) -> Spatial:
        return Spatial(
            self.mass * motion.linear + motion.angular.cross(self.first),
            self.second * motion.angular + self.first.cross(motion.linear),
        )


@dataclass
class Mass:
    mass: Scalar
    centre: Vector
    inertia: Tensor
    """About the centre."""


@dataclass(eq=False)
class Body:
    """A body in motion. Its accelerations are those that remain when the tree's own are zero."""

    name: str
    parent: "Body | None"
    joint: Joint
    rotation: Tensor
    position: Vector
    """Of the joint's anchor, as are `velocity` and `acceleration`."""
    velocity: Vector
    acceleration: Vector
    spin: Vector
    spin_acceleration: Vector
    motions: dict[int, Spatial] = field(default_factory=dict)
    """For each speed of its own joint, by number: the motion per unit of that speed."""
    effort: Scalar = 0
    """The force or torque that acts along its joint."""
    unit_motion: Spatial = field(init=False)
    """Per unit of its joint's rate."""
    centre: Vector = field(init=False)
    inertia: Inertia = field(init=False)
    own_inertia: Tensor = field(init=False)
    demand: Spatial = field(init=False)
    """The wrench that its motion takes, less the wrenches applied to it."""

    @property
    def speed(self) -> int:
        """The number of its joint's speed."""
        return min(self.motions)

    def joint_inertia(self) -> Scalar:
        """Of this body alone, as its joint feels it."""
        return self.unit_motion.dot(self.inertia.times(self.unit_motion))

    def locate(self, point: Vector) -> Vector:
        """Where a point of the design pose is now."""
        return let(f"{self.name}_point", self.position + self.rotation * let("arm", point - self.joint.anchor))

    def velocity_at(self, position: Vector) -> Vector:
        return let(f"{self.name}_velocity", self.velocity + self.spin.cross(let("arm", position - self.position)))

    def acceleration_at(self, position: Vector) -> Vector:
        arm = let("arm", position - self.position)
        turning = self.spin_acceleration.cross(arm) + self.spin.cross(let("swing", self.spin.cross(arm)))
        return let(f"{self.name}_acceleration", self.acceleration + turning)

    def apply(self, load: Spatial) -> None:
        self.demand = self.demand.plus(load, -1)

    def lineage(self) -> Iterator["Body"]:
        """This body, its parent, and so on to the root."""
        yield self
        if self.parent:
            yield from self.parent.lineage()


class Tree:
    def __init__(self, name: str, mass: Mass, free: Spatial | None = None, origin: Vector | None = None) -> None:
        """The origin is by default the root's centre of mass. `free` is its motion; with none, it is fixed."""
        motion = free or Spatial(ZERO, ZERO)
        self.root = Body(
            name,
            None,
            Joint(mass.centre if origin is None else origin),
            eye(3),
            ZERO,
            motion.linear,
            ZERO,
            motion.angular,
            ZERO,
        )
        if free:
            self.root.motions = {n: Spatial(eye(6)[:3, n], eye(6)[3:, n]) for n in range(6)}
        self.bodies = [self.root]
        self.size = len(self.root.motions)
        _weigh(self.root, mass)

    def attach(self, name: str, parent: Body, joint: Joint, mass: Mass) -> Body:
        turn, rate = parent.rotation, joint.rate
        position = parent.locate(joint.anchor + joint.shift)
        axis, direction = let(f"{name}_axis", turn * joint.axis), let(f"{name}_direction", turn * joint.direction)
        turning, sliding = let("turning", axis * rate), let("sliding", direction * rate)
        bending = 2 * parent.spin.cross(sliding) + turn * joint.direction_prime * rate**2
        winding = parent.spin.cross(turning) + turn * joint.axis_prime * rate**2 + axis * (joint.driven or 0)
        turned = rotation_about(*joint.turn) if joint.turn and not joint.rotor else eye(3)
        body = Body(
            name,
            parent,
            joint,
            rotation=let(f"{name}_rotation", turn * turned),
            position=position,
            velocity=let(f"{name}_velocity", parent.velocity_at(position) + sliding),
            acceleration=let(f"{name}_acceleration", parent.acceleration_at(position) + bending),
            spin=let(f"{name}_spin", parent.spin + turning),
            spin_acceleration=let(f"{name}_spin_acceleration", parent.spin_acceleration + winding),
        )
        body.unit_motion = Spatial(let("motion", direction + position.cross(axis)), axis)
        if joint.driven is None:
            body.motions[self.size] = body.unit_motion
            self.size += 1
        _weigh(body, mass)
        self.bodies.append(body)
        return body

    def mass_matrix(self) -> Any:
        """By composite bodies: a joint's column is the momentum of all that it carries."""
        matrix = zeros(self.size)
        carried = {body: body.inertia for body in self.bodies}
        for body in reversed(self.bodies):
            inertia = carried[body].named("carried")
            for column, motion in body.motions.items():
                if body.joint.rotor:
                    momentum = Spatial(ZERO, body.own_inertia * motion.angular)
                else:
                    momentum = inertia.times(motion)
                for row, value in enumerate(self.efforts_of(body, momentum.named("momentum"))[: column + 1]):
                    matrix[row, column] = matrix[column, row] = value
            if body.parent:
                carried[body.parent] = carried[body.parent].plus(inertia)
        return matrix

    def forces(self) -> Vector:
        """The right side of mass_matrix × accelerations = forces."""
        forces: Vector = zeros(self.size, 1)
        for body, total in self._sum_inwards({body: body.demand for body in self.bodies}).items():
            for number, motion in body.motions.items():
                forces[number] = let("force", body.effort - motion.dot(total))
        return forces

    def efforts_of(self, body: Body, load: Spatial) -> Vector:
        """What a wrench on a body does to each speed. For a unit force, this is a row of a Jacobian."""
        efforts: Vector = zeros(self.size, 1)
        for ancestor in body.lineage():
            for number, motion in ancestor.motions.items():
                efforts[number] = let("effort", motion.dot(load))
        return efforts

    def gained(self, accelerations: Vector) -> dict[Body | None, Spatial]:
        """What the tree's own accelerations add to each body's."""
        gained: dict[Body | None, Spatial] = {None: Spatial(ZERO, ZERO)}
        for body in self.bodies:
            total = gained[body.parent]
            for number, motion in body.motions.items():
                total = total.plus(motion, accelerations[number])
            gained[body] = total.named("gained")
        return gained

    def reactions(self, gained: Mapping[Body | None, Spatial]) -> dict[Body, Spatial]:
        """The wrench of each parent on its child, the joint's effort included."""
        return self._sum_inwards({body: body.demand.plus(body.inertia.times(gained[body])) for body in self.bodies})

    def kinetic_energy(self) -> Scalar:
        doubled: Scalar = 0
        for body in self.bodies:
            velocity = body.velocity_at(body.centre)
            doubled += body.inertia.mass * velocity.dot(velocity) + body.spin.dot(body.own_inertia * body.spin)
        return doubled / 2

    def _sum_inwards(self, wrenches: dict[Body, Spatial]) -> dict[Body, Spatial]:
        for body in reversed(self.bodies):
            wrenches[body] = wrenches[body].named(f"{body.name}_subtree")
            if body.parent:
                wrenches[body.parent] = wrenches[body.parent].plus(wrenches[body])
        return wrenches


def _symmetric(matrix: Tensor) -> Tensor:
    """The upper half mirrored, so that equal entries are computed once."""
    mirrored: Tensor = Matrix(3, 3, lambda row, column: matrix[min(row, column), max(row, column)])
    return mirrored


def _weigh(body: Body, mass: Mass) -> None:
    name = body.name
    if body.joint.rotor:
        axis = body.rotation * body.joint.axis
        polar = body.joint.axis.dot(mass.inertia * body.joint.axis)
        diametral = (mass.inertia.trace() - polar) / 2
        own = diametral * eye(3) + let("polar", (polar - diametral) * axis) * axis.T
    else:
        own = let("half_turned", body.rotation * mass.inertia) * body.rotation.T
    body.own_inertia = own = let(f"{name}_inertia", _symmetric(own))
    body.centre = centre = body.locate(mass.centre)
    first = let(f"{name}_first_moment", mass.mass * centre)
    body.inertia = Inertia(mass.mass, first, _symmetric(own + first.dot(centre) * eye(3) - first * centre.T))
    force = let(f"{name}_force", mass.mass * body.acceleration_at(centre))
    moment = own * body.spin_acceleration + body.spin.cross(let(f"{name}_momentum", own * body.spin))
    body.demand = wrench(force, centre, moment)
