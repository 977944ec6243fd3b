"""The line to ride, in plan view: the path, smoothed, with its tightest corners widened. Points are x + iy."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from singletrack.model.analysis.state_space import Array

Points = NDArray[np.complex128]
_Rows = TypeVar("_Rows", Array, Points)

SPACING = 0.25
SMOOTHING = 0.75
"""In metres: about what a bicycle's length evens out."""
TIGHTEST_RADIUS = 1.75
MOST_WIDENINGS = 20
REJOINING = 4.0
"""The distance, in metres, over which a widened corner finds back to the path."""


class Line(NamedTuple):
    points: Points
    """`SPACING` apart."""
    source: Array
    """The distance along the path of the point that each came from."""


def smoothed(rows: _Rows, width: float = SMOOTHING) -> _Rows:
    """By a Gaussian, with the smoothed remainder added back, so that an arc keeps its radius and a hill its height."""
    once = blurred(rows, width)
    return once + blurred(rows - once, width)


def blurred(rows: _Rows, width: float) -> _Rows:
    result: _Rows = gaussian_filter1d(rows, width / SPACING, mode="nearest", truncate=5)
    return result


def line_along(points: Points, distances: Array) -> Line:
    """The path must go on for some way beyond the part that matters, since the ends are spoilt."""
    line = _evenly(Line(points, distances))
    for _ in range(MOST_WIDENINGS):
        heading = np.unwrap(np.angle(np.diff(line.points)))
        if np.abs(np.diff(blurred(heading, SPACING))).max() * TIGHTEST_RADIUS < 1.03 * SPACING:
            break
        # Near a tight corner, take the shape of a line that turns no faster than it may, and the place of the path.
        steps = SPACING * np.exp(1j * _rate_limited(heading, SPACING / TIGHTEST_RADIUS))
        departure = np.append(0, np.cumsum(steps - np.diff(line.points)))
        line = _evenly(line._replace(points=line.points + departure - blurred(departure, REJOINING)))
    return _evenly(line._replace(points=smoothed(line.points)))


def envelope_below(values: Array, rate: float) -> Array:
    """The highest sequence below the values that changes by at most `rate` a row."""
    ramp = rate * np.arange(len(values))
    forward, backward = np.minimum.accumulate(values - ramp), np.minimum.accumulate((values + ramp)[::-1])[::-1]
    return np.asarray(np.minimum(np.minimum(forward + ramp, backward - ramp), values))


def _rate_limited(values: Array, rate: float) -> Array:
    return (envelope_below(values, rate) - envelope_below(-values, rate)) / 2


def _evenly(line: Line) -> Line:
    """Along a cubic through four neighbours: straight pieces would leave ripples in the curvature."""
    points, count = line.points, len(line.points)
    along = np.append(0, np.cumsum(np.abs(np.diff(points))))
    position = np.interp(np.arange(0, along[-1], SPACING), along, np.arange(count))
    row = np.clip(position.astype(int), 1, count - 3)
    share = position - row
    before, here, after, beyond = (points[row + n] for n in (-1, 0, 1, 2))
    bend = (2 - share) * (before - 2 * here + after) + (1 + share) * (here - 2 * after + beyond)
    between = here + share * (after - here) - share * (1 - share) * bend / 6
    return Line(between, np.interp(position, np.arange(count), line.source))
