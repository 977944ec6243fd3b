"""Joints of one coordinate."""

from typing import NamedTuple

from singletrack.model.mechanics.vectors import ZERO
from singletrack.model.symbolic.algebra import Condition, Scalar, Vector
from singletrack.model.symbolic.records import Coordinate


class Joint(NamedTuple):
    """How a body has moved on its parent, in the parent's axes. A prime is a derivative by the coordinate."""

    anchor: Vector
    position: Scalar = 0
    rate: Scalar = 0
    turn: tuple[Vector, Scalar] | None = None
    """The axis about which the body has turned, and the angle."""
    shift: Vector = ZERO
    axis: Vector = ZERO
    """Angular velocity per rate."""
    direction: Vector = ZERO
    """Velocity of the anchor per rate."""
    axis_prime: Vector = ZERO
    direction_prime: Vector = ZERO
    driven: Scalar | None = None
    """The coordinate's acceleration, if that is prescribed instead of solved for."""
    locked: Condition | None = None
    """When the coordinate is held at zero."""
    rotor: bool = False


def hinge(
    anchor: Vector, axis: Vector, angle: Coordinate, *, driven: Scalar | None = None, locked: Condition | None = None
) -> Joint:
    return Joint(anchor, *angle, turn=(axis, angle.position), axis=axis, driven=driven, locked=locked)


def slide(anchor: Vector, direction: Vector, travel: Coordinate, *, locked: Condition | None = None) -> Joint:
    return Joint(anchor, *travel, shift=direction * travel.position, direction=direction, locked=locked)


def axle(anchor: Vector, axis: Vector, angle: Coordinate) -> Joint:
    """A hinge under a body that is symmetric about it, so that its angle does not matter to the motion."""
    return Joint(anchor, *angle, turn=(axis, angle.position), axis=axis, rotor=True)
