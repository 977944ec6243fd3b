"""Axes, rotations, and where a body is in the world."""

from dataclasses import dataclass

from sympy import Matrix, Quaternion, cos, eye, sin

from singletrack.model.symbolic.algebra import Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import let


def vector(*entries: Scalar) -> Vector:
    column: Vector = Matrix(entries)
    return column


X, Y, Z, ZERO = vector(1, 0, 0), vector(0, 1, 0), vector(0, 0, 1), vector(0, 0, 0)


def point(x: Scalar, z: Scalar) -> Vector:
    """In the middle plane."""
    return vector(x, 0, z)


def rotation_about(axis: Vector, angle: Scalar) -> Tensor:
    cosine, sine = let("cosine", cos(angle)), let("sine", sin(angle))
    along = let("along", axis * axis.T)
    across = let("across", eye(3) - along)
    turn = Matrix([[0, -axis[2], axis[1]], [axis[2], 0, -axis[0]], [-axis[1], axis[0], 0]])
    rotation: Tensor = let("rotation", along + across * cosine + turn * sine)
    return rotation


def turned_quaternion(quaternion: Vector, axis: Vector, angle: Scalar) -> Vector:
    """After a further turn about one of its own axes."""
    turn = Quaternion(let("cosine", cos(angle / 2)), *(axis * let("sine", sin(angle / 2))))
    return let("quaternion", vector(*(Quaternion(*quaternion) * turn).args))


@dataclass
class Placement:
    """Where the root of a tree is in the world."""

    origin: Vector
    attitude: Tensor

    def to_world(self, position: Vector) -> Vector:
        return let("world", self.origin + self.attitude * position)

    def turned_to_world(self, direction: Vector) -> Vector:
        return let("world", self.attitude * direction)

    def turned_to_frame(self, direction: Vector) -> Vector:
        return let("in_frame", self.attitude.T * direction)
