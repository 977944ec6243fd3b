"""When each component steps, where they do not all share one rate."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from singletrack.harness.cosim.system import System
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

SHORTEST_TICK = 1e-6
MOST_TICKS_IN_PERIOD = 100
"""In the shortest period. More would mean that periods such as 0.01 and 0.00333 s were meant to divide each other."""


class Rate(NamedTuple):
    span: float
    every: int
    """Ticks from one of its steps to the next."""
    published: int
    """The tick of its period after which its outputs are read."""


class Clock(NamedTuple):
    tick: float
    """The longest time of which the step and every component's period are multiples."""
    ticks_in_step: int
    rates: Mapping[str, Rate]

    @property
    def is_simple(self) -> bool:
        return self.ticks_in_step == 1 and all(rate.every == 1 for rate in self.rates.values())


def clock(system: System, step: float) -> Clock:
    """The plant steps at every tick, and a component with no period of its own once a step."""
    periods = {
        name: period
        for name, component in system.components.items()
        if (period := system.sample_times.get(name) or component.own_step)
    }
    ratios = [Fraction(period / step).limit_denominator(round(step / SHORTEST_TICK)) for period in periods.values()]
    ticks = math.lcm(*(ratio.denominator for ratio in ratios))
    tick = step / ticks
    for name, period in periods.items():
        too_fine = tick < max(SHORTEST_TICK, min(step, *periods.values()) / MOST_TICKS_IN_PERIOD) * (1 - 1e-9)
        if not math.isclose(round(period / tick) * tick, period) or (too_fine and not _divides(period, step)):
            raise SingletrackError(
                f"{name} steps every {period:g} s, which does not fit the step of {step:g} s; "
                "make one a multiple of the other"
            )
    rates = {}
    for name in system.components:
        span = periods.get(name, tick if name == system.plant else step)
        every = round(span / tick)
        # A controller's outputs act at once. Those of a model hold for the end of its step, and wait for it.
        rates[name] = Rate(span, every, every - 1 if name in periods and name not in system.sample_times else 0)
    return Clock(tick, ticks, rates)


def step_times(start_time: float, step: float, first: int, count: int) -> Array:
    """They are multiples of the step, rounded so that they print as such."""
    return (start_time + np.arange(first, first + count, dtype=float) * step).round(10)


def _divides(one: float, other: float) -> bool:
    ratio = max(one, other) / min(one, other)
    return math.isclose(ratio, round(ratio))
