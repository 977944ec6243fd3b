"""Springs, dampers and stops, each along one coordinate."""

from typing import NamedTuple

from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.procedure import choose, clamp, larger, let

STOP_DAMPING = 0.001
"""A stop's damping divided by its stiffness, in seconds."""


class Resistance(NamedTuple):
    """A force against a coordinate, and what the energy balance and the choice of step need to know of it."""

    force: Scalar
    energy: Scalar
    loss: Scalar
    stiffness: Scalar
    damping: Scalar

    def plus(self, other: "Resistance") -> "Resistance":
        return Resistance(*(a + b for a, b in zip(self, other, strict=True)))


def unilateral_force(depth: Scalar, rate: Scalar, stiffness: Scalar, damping: Scalar) -> Scalar:
    """A spring and damper that act once pressed. The damper never outweighs the spring, so the force neither jumps
    at first touch nor pulls."""
    elastic = let("elastic", stiffness * larger(depth, 0))
    return let("unilateral_force", elastic + clamp(damping * rate, -elastic, elastic))


def stops(
    position: Scalar, rate: Scalar, low: Scalar, high: Scalar, stiffness: Scalar, damping_time: Scalar = STOP_DAMPING
) -> Resistance:
    beyond = let("beyond", position - clamp(position, low, high))
    side = let("side", choose(beyond < 0, -1, 1))
    force = side * unilateral_force(side * beyond, side * rate, stiffness, stiffness * damping_time)
    engaged = let("engaged", choose(side * beyond > 0, stiffness, 0))
    loss = (force - stiffness * beyond) * rate
    return Resistance(force, stiffness * beyond**2 / 2, loss, engaged, engaged * damping_time)


def linear_damper(rate: Scalar, damping: Scalar) -> Resistance:
    return Resistance(damping * rate, 0, damping * rate**2, 0, damping)


def linear_spring(extension: Scalar, stiffness: Scalar) -> Resistance:
    return Resistance(stiffness * extension, stiffness * extension**2 / 2, 0, stiffness, 0)
