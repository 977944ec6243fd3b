"""Springs, dampers and stops, each along one coordinate."""

from typing import Any, NamedTuple

from sympy import log

from singletrack.model.symbolic.procedure import Scalar, choose, clamp, larger, let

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


def cushion(depth: Scalar, rate: Scalar, stiffness: Scalar, damping: Scalar) -> Scalar:
    """A spring and damper that act once pressed. The damper never outweighs the spring, so the force neither jumps
    at first touch nor pulls."""
    elastic = let("elastic", stiffness * larger(depth, 0))
    return let("cushion", elastic + clamp(damping * rate, -elastic, elastic))


def stops(position: Scalar, rate: Scalar, low: Scalar, high: Scalar, stiffness: Scalar) -> Resistance:
    beyond = let("beyond", position - clamp(position, low, high))
    side = let("side", choose(beyond < 0, -1, 1))
    force = side * cushion(side * beyond, side * rate, stiffness, stiffness * STOP_DAMPING)
    engaged = let("engaged", choose(side * beyond > 0, stiffness, 0))
    loss = (force - stiffness * beyond) * rate
    return Resistance(force, stiffness * beyond**2 / 2, loss, engaged, engaged * STOP_DAMPING)


def linear_damper(rate: Scalar, damping: Scalar) -> Resistance:
    return Resistance(damping * rate, 0, damping * rate**2, 0, damping)


def suspension(unit: Any, stroke: Scalar, rate: Scalar, longest: Scalar) -> Resistance:
    """A fork or a shock with the parameters `unit`."""
    ends = stops(stroke, rate, 0, longest, unit.stop_stiffness)
    return _spring(unit, stroke, longest).plus(_damper(unit, rate)).plus(ends)


def _spring(unit: Any, stroke: Scalar, longest: Scalar) -> Resistance:
    """A coil, stiffened by Boyle's law as the stroke sweeps its share of an air chamber."""
    inside = let("inside", clamp(stroke, 0, longest))
    swept = let("swept", inside * unit.progression / longest)
    pressure = let("pressure", 1 / (1 - swept))
    air = let("air", inside * swept * pressure)
    series = sum(swept**power / (power + 2) for power in range(1, 7))
    air_work = inside**2 * choose(swept < 0.01, series, -(log(1 - swept) + swept) / swept**2 - 0.5)
    coil = let("coil", stroke + unit.preload)
    energy = unit.stiffness * (coil**2 / 2 + air_work + air * (stroke - inside))
    return Resistance(unit.stiffness * (coil + air), energy, 0, unit.stiffness * pressure**2, 0)


def _damper(unit: Any, rate: Scalar) -> Resistance:
    low = let("low_speed", choose(rate > 0, unit.compression_damping, unit.rebound_damping))
    high = let("high_speed", choose(rate > 0, unit.high_speed_compression, unit.high_speed_rebound))
    slow = let("slow", clamp(rate, -unit.knee_speed, unit.knee_speed))
    force = let("damper", low * (slow + high * (rate - slow)))
    steepest = larger(
        unit.compression_damping * larger(unit.high_speed_compression, 1),
        unit.rebound_damping * larger(unit.high_speed_rebound, 1),
    )
    return Resistance(force, 0, force * rate, 0, steepest)
