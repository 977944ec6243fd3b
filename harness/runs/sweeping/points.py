"""The points of a sweep: a whole grid, or a random sample."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from singletrack.model.errors import SingletrackError

MOST_RIDES = 1_000_000
Point = dict[str, Any]


class Range(NamedTuple):
    """`count` evenly spaced values for a grid; with none, any value between the ends, for a random sample."""

    low: float | str
    high: float | str
    count: int | None = None  # type: ignore[assignment]


class Interval(NamedTuple):
    """What a random sample draws from, with both ends."""

    low: float
    high: float
    whole: bool = False


def spaced(low: float, high: float, count: int) -> list[float]:
    _check_count(count)
    return list(np.linspace(low, high, count).tolist())


class Points:
    """They are made as they are needed, so a million take no memory."""

    def __init__(self, vary: Mapping[str, Interval | Iterable[Any]], samples: int | None, seed: int) -> None:
        self.axes = {name: axis_of(name, values) for name, values in vary.items()}
        self._samples, self._seed = samples, seed
        if seed < 0:
            raise SingletrackError(f"the seed is {seed}; it must not be negative")
        if seed and samples is None:
            raise SingletrackError("--seed is for the random points of --samples; the rider's noise has rider.seed")
        if samples is None and any(isinstance(axis, Interval) for axis in self.axes.values()):
            raise SingletrackError("a range with no count needs --samples; for a grid, write LOW:HIGH:COUNT")
        self.count = math.prod(map(len, self.axes.values())) if samples is None else samples
        _check_count(self.count if vary else 0)

    def __iter__(self) -> Iterator[Point]:
        random, axes = np.random.default_rng(self._seed), self.axes.values()

        def draw(axis: Sequence[Any]) -> Any:
            if not isinstance(axis, Interval):
                return axis[int(random.integers(len(axis)))]
            if axis.whole:
                return math.floor(random.uniform(axis.low, axis.high + 1))
            return random.uniform(axis.low, axis.high)

        grid = self._samples is None
        points: Iterable[Any] = itertools.product(*axes) if grid else (map(draw, axes) for _ in range(self.count))
        return (dict(zip(self.axes, point, strict=True)) for point in points)

    def extremes(self) -> list[Point]:
        """With every axis at its beginning, in its middle, and at its end."""

        def at(axis: Sequence[Any], share: float) -> Any:
            if isinstance(axis, Interval):
                value = axis.low + share * (axis.high - axis.low)
                return round(value) if axis.whole else value
            return axis[round(share * (len(axis) - 1))]

        return [{name: at(axis, share) for name, axis in self.axes.items()} for share in (0, 0.5, 1)]


def axis_of(name: str, values: Interval | Iterable[Any]) -> Sequence[Any]:
    if isinstance(values, Interval):
        return values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise SingletrackError(f"--vary {name}: give a list of values, not {values!r}")
    listed = [
        value.item() if isinstance(value, np.generic) else value for value in itertools.islice(values, MOST_RIDES + 1)
    ]
    _check_count(len(listed))
    return listed


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_RIDES:
        raise SingletrackError(f"the sweep has {count:,} rides; it must have from 1 to {MOST_RIDES:,}")
