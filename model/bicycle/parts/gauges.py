"""Figures of the whole ride so far. They are gathered at each of the solver's own steps, so they see every stone,
whatever the communication step.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from sympy import sqrt

from singletrack.model.bicycle.part import Part
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.contact.wheel_shape import TINY
from singletrack.model.mechanics import comfort
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, element, larger, let
from singletrack.model.symbolic.records import Output, Record, WholeOutput, symbol

if TYPE_CHECKING:
    from singletrack.model.bicycle.solving.motion import Motion


BOTTOMED, RECOVERED = 0.97, 0.85
"""Shares of the travel. Passing the first is a bottom-out, and the next needs a return to the second."""


class Gauge(Part):
    """Its running sums are nobody else's business, so they are kept in a buffer and not as variables."""

    length: int

    def buffers(self) -> Mapping[Expression, int]:
        return {self._buffer: self.length}

    @property
    def _buffer(self) -> Expression:
        buffer: Expression = symbol(f"{self.name}.{type(self).__name__.lower()}")
        return buffer

    @property
    def sums(self) -> Vector:
        return vector(*(element(self._buffer, index) for index in range(self.length)))


class Clock(Gauge):
    length = 2
    time = Output("s", "Ridden since the start", group="gauges")
    air_time = Output("s", "So far, with both wheels off the ground", group="gauges")

    def mean(self, integral: Scalar) -> Expression:
        return integral / (self.sums[0] + TINY)

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        rear, front = motion.bicycle.wheels
        return [choose(IDEAL | (rear.contact.depth > 0) | (front.contact.depth > 0), 0, 1)]

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        assign(self.sums, self.sums + vector(1, *observed) * step)
        return {}

    def report(self, motion: "Motion") -> None:
        self.time, self.air_time = self.sums


CLOCK = Clock("ride")


class TravelGauge(Gauge):
    """On the `fork` or on the `rear_wheel`."""

    length = 5
    mean_travel = Output("m", "Over the ride so far", group="gauges")
    peak_travel = Output("m", "So far", group="gauges")
    rms_rate = Output("m/s", "Of the travel, over the ride so far", group="gauges")
    bottom_outs = WholeOutput(f"How often the suspension has passed {BOTTOMED:.0%} of its travel", group="gauges")

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        fork, rear = motion.bicycle.parts.fork, motion.bicycle.parts.rear_suspension
        if self.name == "fork":
            return [*fork.plunge, fork.plunge.position / fork.max_travel]
        return [*rear.rise, rear.linkage.stroke.value / rear.max_stroke]

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        (travel, rate, share), (travels, peak, squared_rates, count, was_down) = observed, self.sums
        is_down = let("is_down", choose(share > choose(was_down > 0, RECOVERED, BOTTOMED), 1, 0))
        count += larger(is_down - was_down, 0)
        assign(
            self.sums,
            vector(travels + travel * step, larger(peak, travel), squared_rates + rate**2 * step, count, is_down),
        )
        return {}

    def report(self, motion: "Motion") -> None:
        travels, self.peak_travel, squared_rates, self.bottom_outs, _ = self.sums
        self.mean_travel, self.rms_rate = CLOCK.mean(travels), sqrt(CLOCK.mean(squared_rates))


class LoadGauge(Gauge):
    """On the wheel of its name."""

    length = 2
    load_variation = Output("1", "Standard deviation of the normal force over its mean, so far", group="gauges")

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        (wheel,) = (wheel for wheel in motion.bicycle.wheels if wheel.name == self.name)
        return [wheel.tyre.force[2] + motion.rolling_forces[wheel][2]]

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        (load,) = observed
        assign(self.sums, self.sums + vector(load, load**2) * step)
        return {}

    def report(self, motion: "Motion") -> None:
        mean, square = (let("mean", CLOCK.mean(integral)) for integral in self.sums)
        self.load_variation = sqrt(larger(square - mean**2, 0) / (mean**2 + TINY))


class ComfortGauge(Gauge):
    """Its sums are the weighted energy, whether it has begun, the first acceleration, and then the filters' states."""

    weightings = comfort.HORIZONTAL, comfort.HORIZONTAL, comfort.VERTICAL
    length = 5 + 3 * sum(map(len, weightings))
    discomfort = Output("m/s2", "RMS of pelvis.a* so far, weighted as in ISO 2631-1", group="gauges")

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        return list(motion.specific_force(motion.bicycle.pelvis))

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        """The filters see the change since the start, or gravity would set them ringing."""
        sums = iter(self.sums)
        energy, has_begun, first = next(sums), next(sums), vector(*islice(sums, 3))
        assign(first, vector(*(choose(has_begun > 0, then, now) for then, now in zip(first, observed, strict=True))))
        assign(has_begun, 1)
        for sections, signal in zip(self.weightings, vector(*observed) - first, strict=True):
            states = [vector(*islice(sums, 3)) for _ in sections]
            assign(energy, energy + comfort.weighted(sections, states, signal, step) ** 2 * step)
        return {}

    def report(self, motion: "Motion") -> None:
        self.discomfort = sqrt(CLOCK.mean(self.sums[0]))


class Gauges(Record):
    clock, comfort = CLOCK, ComfortGauge("ride")
    fork, rear_suspension = TravelGauge("fork"), TravelGauge("rear_wheel")
    front_tyre, rear_tyre = LoadGauge("front_wheel"), LoadGauge("rear_wheel")
