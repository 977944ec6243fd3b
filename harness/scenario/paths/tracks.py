"""From the points of a GPS log to a line that a bicycle could have ridden.

Each step takes and gives rows of x and y in metres, with any further columns carried along.
"""

import cmath
import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, median_filter

from singletrack.harness.scenario.paths.line import FASTEST, check_length, distances_along
from singletrack.model.analysis.state_space import Array

TIGHTEST_RADIUS = 3.0
_STEP = 0.5
_LOOK_AHEAD = 4.0
"""More than the tightest radius, so that the pursuit cannot circle its target for ever."""
_SMALLEST_SPIKE, _LONGEST_FIRST_LEG = 20.0, 3000.0
_PAUSE_WINDOW, _PAUSE_SPEED = 30.0, 0.3
"""A log that covers less ground than this over so many seconds has stood still. Walkers uphill are faster."""
_DENSE_SPACING = 25.0
"""Points that are further apart than this show the route's corners rather than the receiver's noise."""


def rideable(rows: Array, time: Array | None, place: str) -> Array:
    kept = ~_spikes(rows[:, :2], time)
    rows = rows[kept] if time is None else _without_pauses(rows[kept], time[kept])
    noise = _noise(rows[:, :2])
    rows = _without_dithering(rows, radius=min(max(3 * noise, 2.0), 12.0))
    along = distances_along(rows[:, :2])
    check_length(along[-1], place)
    # Wide enough to average several points of a noisy log, and to round the corners of a sparse one.
    width = min(max(6 * noise, min(float(np.median(np.diff(along))) / 3, 3.0), 1.0), 15.0, along[-1] / 8)
    rows = _evenly(rows)
    rows[:, :2] = _smoothed(rows[:, :2], width)
    rows = _evenly(rows)
    heading = np.unwrap(np.arctan2(*np.diff(rows[:, :2], axis=0).T[::-1]))
    if np.abs(np.diff(heading)).max(initial=0) > _STEP / TIGHTEST_RADIUS:
        rows = _pursued(rows)
        rows[:, :2] = _smoothed(rows[:, :2], 1.5)
    return rows


def _spikes(points: Array, time: Array | None) -> NDArray[np.bool_]:
    """Fixes that leap away from their neighbours and back, or a first one from before the receiver had its lock."""
    spikes = np.zeros(len(points), bool)
    if len(points) < 8:
        return spikes
    along = distances_along(points)
    usual_gap = median_filter(np.diff(along, append=along[-1]), 15, mode="mirror")
    away = np.hypot(*(points - median_filter(points, (7, 1), mode="mirror")).T)
    far = away > np.maximum(_SMALLEST_SPIKE, 5 * usual_gap)
    for start, stop in np.flatnonzero(np.diff(far, prepend=False, append=False)).reshape(-1, 2):
        run, before, after = slice(start, stop), max(start - 1, 0), min(stop, len(points) - 1)
        leap = along[after] - along[before]
        if start and stop < len(points):
            spikes[run] = leap > 3 * math.dist(points[before], points[after])
        else:
            spikes[run] = leap > (_LONGEST_FIRST_LEG if time is None else FASTEST * (time[after] - time[before]))
    return spikes


def _without_pauses(rows: Array, time: Array) -> Array:
    before, after = (
        np.column_stack([np.interp(time + shift, time, rows[:, axis]) for axis in (0, 1)])
        for shift in (-_PAUSE_WINDOW / 2, _PAUSE_WINDOW / 2)
    )
    moving = np.hypot(*(after - before).T) > _PAUSE_SPEED * _PAUSE_WINDOW
    # A point far from both its neighbours is a corner of a sparse log, however slowly it was passed.
    gaps = np.diff(distances_along(rows[:, :2]))
    moving[1:-1] |= np.minimum(gaps[:-1], gaps[1:]) > _DENSE_SPACING / 2
    moving[[0, -1]] = True
    return np.asarray(rows[moving] if moving.sum() > 2 else rows)


def _noise(points: Array) -> float:
    """The standard deviation of a fix. Third differences vanish on a steady curve, and only their part across the
    track counts, since that along it is a change of speed."""
    points = points[np.append(True, np.diff(distances_along(points)) > 0)]
    place = points[:, 0] + 1j * points[:, 1]
    span = place[3:] - place[:-3]
    across = (np.diff(place, 3) * np.exp(-1j * np.angle(span))).imag[np.abs(span) < 3 * _DENSE_SPACING]
    median_per_deviation = 0.6745 * math.sqrt(1 + 9 + 9 + 1)
    return float(np.median(np.abs(across))) / median_per_deviation if len(across) > 10 else 0.0


def _without_dithering(rows: Array, radius: float) -> Array:
    """All that is logged between first and last coming within `radius` of a point becomes one, unless the track has
    been well away meanwhile."""
    places, firsts, first = (rows[:, 0] + 1j * rows[:, 1]).tolist(), [], 0
    while first < len(places):
        firsts.append(first)
        last = first
        for later in range(first + 1, len(places)):
            away = abs(places[later] - places[first])
            if away > 5 * radius:
                break
            if away < radius:
                last = later
        first = last + 1
    means = np.add.reduceat(rows, firsts) / np.diff([*firsts, len(rows)])[:, None]
    if radius <= 2:  # the log is clean, so its own ends are the best guess
        means = np.vstack([rows[0], means[1:-1], rows[-1]])
    return np.asarray(means)


def _evenly(rows: Array) -> Array:
    along = distances_along(rows[:, :2])
    even = np.linspace(0, along[-1], max(round(along[-1] / _STEP), 4) + 1)
    return np.column_stack([np.interp(even, along, column) for column in rows.T])


def _smoothed(points: Array, width: float) -> Array:
    """By a Gaussian, with the smoothed residual added back so that bends keep their radius."""
    margin = math.ceil(8 * width / _STEP)
    padded = np.pad(points, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    smooth = gaussian_filter1d(padded, width / _STEP, axis=0)
    return np.asarray((smooth + gaussian_filter1d(padded - smooth, width / _STEP, axis=0))[margin:-margin])


def _pursued(rows: Array) -> Array:
    """The trace of a point that chases the track and can turn only so tightly. Where the log turns on the spot, it
    swings round in a loop."""
    targets = (rows[:, 0] + 1j * rows[:, 1]).tolist()
    lead, onward = round(_LOOK_AHEAD / _STEP), cmath.rect(_STEP, cmath.phase(targets[-1] - targets[-3]))
    targets += [targets[-1] + count * onward for count in range(1, lead + 1)]
    place, heading, target = targets[0], cmath.phase(targets[lead] - targets[0]), 0
    trace, chased = [], []
    while target < len(targets):
        sight = (targets[target] - place) * cmath.rect(1, -heading)
        if abs(sight) < _LOOK_AHEAD:
            target += 1
            continue
        trace.append((place.real, place.imag))
        chased.append(target)
        curvature = 2 * sight.imag / abs(sight) ** 2 if sight.real > 0 else math.copysign(math.inf, sight.imag)
        turn = _STEP * min(max(curvature, -1 / TIGHTEST_RADIUS), 1 / TIGHTEST_RADIUS)
        place += cmath.rect(_STEP, heading + turn / 2)
        heading += turn
    if len(trace) < 5:
        return rows
    return np.column_stack([trace, rows[(np.array(chased) - lead).clip(0, len(rows) - 1), 2:]])
