"""Springs, dampers and stops, each along one coordinate."""

from typing import NamedTuple

from sympy import log

from singletrack.model.symbolic.algebra import Scalar
from singletrack.model.symbolic.procedure import choose, clamp, larger, let
from singletrack.model.symbolic.records import Parameter, Record, Switch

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


class Strut(Record):
    """A spring, a damper and two end stops in one: a fork's or a shock's."""

    locked = Switch(False, "Locked at zero travel")
    stiffness = Parameter(1e4, "N/m", (100.0, 1e7), "Spring rate at zero travel")
    preload = Parameter(0.0, "m", (0.0, 0.2), "Shortening of the spring at zero travel")
    progression = Parameter(0.0, "1", (0.0, 0.9), "Share of the air swept at full travel; 0 is a coil")
    compression_damping = Parameter(0.0, "N.s/m", (0.0, 1e6), "Low-speed compression", tunable=True)
    high_speed_compression = Parameter(
        1.0, "1", (0.0, 10.0), "Slope above the knee, as a share of compression_damping", tunable=True
    )
    rebound_damping = Parameter(0.0, "N.s/m", (0.0, 1e6), "Low-speed rebound", tunable=True)
    high_speed_rebound = Parameter(
        1.0, "1", (0.0, 10.0), "Slope above the knee, as a share of rebound_damping", tunable=True
    )
    knee_speed = Parameter(0.1, "m/s", (1e-3, 10.0), "Where the high-speed slopes begin", tunable=True)
    stop_stiffness = Parameter(1e6, "N/m", (1e4, 1e9), "Stiffness of both end stops")

    def resistance(self, stroke: Scalar, rate: Scalar, longest: Scalar) -> Resistance:
        ends = stops(stroke, rate, 0, longest, self.stop_stiffness)
        return self._spring(stroke, longest).plus(self._damper(rate)).plus(ends)

    def _spring(self, stroke: Scalar, longest: Scalar) -> Resistance:
        """A coil, stiffened by Boyle's law as the stroke sweeps its share of an air chamber."""
        inside = let("inside", clamp(stroke, 0, longest))
        swept = let("swept", inside * self.progression / longest)
        pressure = let("pressure", 1 / (1 - swept))
        air = let("air", inside * swept * pressure)
        series = sum(swept**power / (power + 2) for power in range(1, 7))
        air_work = inside**2 * choose(swept < 0.01, series, -(log(1 - swept) + swept) / swept**2 - 0.5)
        coil = let("coil", stroke + self.preload)
        energy = self.stiffness * (coil**2 / 2 + air_work + air * (stroke - inside))
        return Resistance(self.stiffness * (coil + air), energy, 0, self.stiffness * pressure**2, 0)

    def _damper(self, rate: Scalar) -> Resistance:
        low = let("low_speed", choose(rate > 0, self.compression_damping, self.rebound_damping))
        high = let("high_speed", choose(rate > 0, self.high_speed_compression, self.high_speed_rebound))
        slow = let("slow", clamp(rate, -self.knee_speed, self.knee_speed))
        force = let("damper", low * (slow + high * (rate - slow)))
        steepest = larger(
            self.compression_damping * larger(self.high_speed_compression, 1),
            self.rebound_damping * larger(self.high_speed_rebound, 1),
        )
        return Resistance(force, 0, force * rate, 0, steepest)
