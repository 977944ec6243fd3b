"""A smooth line through waypoints, evenly resampled, and the table file in which the rider gets it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.fmu.table_file import read_table, write_table
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.tables import PATH_COLUMNS, PATH_KIND, PathHeader

SPACING = 0.25
LONGEST = 200_000.0
FASTEST = 30.0
MOST_STRAY = 0.45
"""How far the line may be from the straight between two waypoints, in metres."""
_SAME_POINT, _CLOSES_WITHIN = 1e-3, 0.1


@dataclass(frozen=True)
class Line:
    points: Array
    heading: Array
    curvature: Array
    speed: Array
    """Zero throughout if none was asked for."""
    spacing: float
    lap: float
    """The length of the loop with which it ends, or 0."""
    stops: bool
    elevation: Array | None

    def write(self, path: Path) -> None:
        header = PathHeader(PATH_KIND, len(self.points), self.spacing, self.lap, self.stops)
        write_table(path, header, [np.column_stack([self.points, self.heading, self.curvature, self.speed])])


def read_path(table: Path) -> tuple[PathHeader, Array]:
    header, numbers = read_table(table)
    return PathHeader(*header[: len(PathHeader._fields)]), np.array(numbers, float).reshape(-1, len(PATH_COLUMNS))


def distances_along(points: Array) -> Array:
    return np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))


def check_length(length: float, place: str) -> None:
    if not 2 <= length <= LONGEST:
        hint = "; columns in degrees are named lat and lon" if 0 < length < 1 else ""
        raise SingletrackError(
            f"{place}: the path is {length:g} m long; it must be from 2 m to {LONGEST / 1e3:g} km{hint}"
        )


def line_through(
    points: Array, place: str, speed: Array | None = None, elevation: Array | None = None, lap: float = 0.0
) -> Line:
    """If the last point is at the first, the line is a loop. It ends early where a speed of 0 follows others."""
    from scipy.ndimage import gaussian_filter1d

    speed, stops = _until_stop(np.zeros(len(points)) if speed is None else speed, place)
    points = points[: len(speed)]
    moved = np.flatnonzero(np.append(True, np.diff(distances_along(points)) > _SAME_POINT))
    points, speed = points[moved].astype(float), speed[moved]
    if stops:
        speed[-1] = 0
    along = distances_along(points)
    check_length(along[-1], place)
    if np.abs(points).max() > LONGEST:
        raise SingletrackError(f"{place}: x and y must be within {LONGEST / 1e3:g} km of the ride's origin")
    closed = len(points) > 3 and not stops and math.dist(points[0], points[-1]) < _CLOSES_WITHIN
    if closed:
        points[-1] = points[0]

    curve = _spline(along, points, closed)
    fine = np.linspace(0, along[-1], round(4 * along[-1] / SPACING))
    pace = np.hypot(*curve(fine, 1).T)
    length = np.append(0, np.cumsum(np.diff(fine) * (pace[1:] + pace[:-1]) / 2))
    distances, spacing = np.linspace(0, length[-1], round(length[-1] / SPACING) + 1, retstep=True)
    at = np.interp(distances, length, fine)
    heading = np.unwrap(np.arctan2(*curve(at, 1).T[::-1]))
    return Line(
        points=curve(at),
        heading=heading,
        curvature=gaussian_filter1d(np.gradient(heading, spacing), 2, mode="wrap" if closed else "nearest"),
        speed=np.interp(at, along, speed),
        spacing=float(spacing),
        lap=float(length[-1]) if closed else lap,
        stops=stops,
        elevation=None if elevation is None else np.interp(at, along, elevation[moved]),
    )


def _until_stop(speed: Array, place: str) -> tuple[Array, bool]:
    """No one balances at rest, so a path that begins there begins at its first speed instead."""
    if not 0 <= speed.min() <= speed.max() <= FASTEST:
        raise SingletrackError(f"{place}: the path's speeds must be from 0 to {FASTEST:g} m/s")
    speed, first = speed.astype(float), int(np.argmax(speed > 0))
    speed[:first] = speed[first]
    halts = np.flatnonzero(speed == 0)
    return (speed[: halts[0] + 1], True) if speed.any() and halts.size else (speed, False)


def _spline(along: Array, points: Array, closed: bool) -> Any:
    """Wherever the spline strays from a straight, it is pinned to that straight's middle and fitted again."""
    from scipy.interpolate import CubicSpline

    shares = np.linspace(0, 1, 9)[1:-1]
    while True:
        curve = CubicSpline(along, points, bc_type="periodic" if closed else "natural")
        lengths, chords = np.diff(along), np.diff(points, axis=0)
        offsets = curve(along[:-1, None] + lengths[:, None] * shares) - points[:-1, None]
        nearest = (np.einsum("nki,ni->nk", offsets, chords) / lengths[:, None] ** 2).clip(0, 1)
        stray = np.linalg.norm(offsets - nearest[..., None] * chords[:, None], axis=-1).max(1)
        loose = np.flatnonzero(stray > MOST_STRAY)
        if not loose.size:
            return curve
        along = np.insert(along, loose + 1, along[loose] + lengths[loose] / 2)
        points = np.insert(points, loose + 1, points[loose] + chords[loose] / 2, axis=0)
