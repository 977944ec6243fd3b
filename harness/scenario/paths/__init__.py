"""Lines for the rider to follow: waypoints, smoothed and evenly resampled into the rider's table file."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from singletrack.fmu.cache import cached, code_digest
from singletrack.fmu.table_file import read_table, write_table
from singletrack.harness.files.csv_reading import read_csv
from singletrack.harness.scenario.settings import Layers
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.variables import PATH_COLUMNS, PATH_KIND, PathHeader

SPACING = 0.25
LONGEST = 200_000.0
LEAD_IN = 15.0
"""Metres of straight before a preset's first turn, for the rider to see it coming."""


def _circle() -> tuple[Array, float]:
    radius = 10.0
    angles = np.linspace(0, 2.5 * math.pi, 315)
    arc = LEAD_IN + radius * (np.sin(angles) + 1j * (1 - np.cos(angles)))
    return np.concatenate([np.arange(0, LEAD_IN, SPACING), arc]), 2 * math.pi * radius


def _slalom() -> tuple[Array, float]:
    x = np.arange(0, 2 * LEAD_IN + 200 + SPACING, SPACING)
    swing = _eased((x - LEAD_IN) / 20) * _eased((LEAD_IN + 200 - x) / 20)
    return x + 1j * swing * np.sin(2 * math.pi * (x - LEAD_IN) / 20), 0.0


def _lane_change() -> tuple[Array, float]:
    x = np.arange(0, 60 + SPACING, SPACING)
    return x + 3.5j * _eased((x - LEAD_IN) / 25), 0.0


def _eased(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


PRESETS: dict[str, Callable[[], tuple[Array, float]]] = {
    "circle": _circle,
    "slalom": _slalom,
    "lane_change": _lane_change,
}
"""Waypoints as x + iy from the origin along x, and the length of the loop that they end in."""


def from_preset(name: str, x: float, y: float, yaw: float) -> Path:
    points, lap = PRESETS[name]()
    points = complex(x, y) + points * np.exp(1j * yaw)
    return from_waypoints(np.column_stack([points.real, points.imag]), name, lap)


def from_file(path: Path) -> Path:
    if not path.exists():
        raise SingletrackError(f"{path} is neither a file nor a path preset ({', '.join(PRESETS)})")
    table = read_csv(path, {"x": "m", "y": "m", "speed": "m/s"}, ["x", "y"], ("z", "time").__contains__)
    return from_waypoints(
        np.column_stack([table.columns[n] for n in ("x", "y", "speed") if n in table.columns]), str(path)
    )


def from_waypoints(waypoints: Array, place: str, lap: float = 0.0) -> Path:
    """Rows of x, y and, optionally, speed. If the last is at the first, the path is a loop."""
    moved = np.append(True, np.hypot(*np.diff(waypoints[:, :2], axis=0).T) > 1e-3)
    waypoints = np.pad(waypoints[moved].astype(float), ((0, 0), (0, 3 - waypoints.shape[1])))
    along = np.append(0, np.cumsum(np.hypot(*np.diff(waypoints[:, :2], axis=0).T)))
    if not 2 <= along[-1] <= LONGEST:
        raise SingletrackError(
            f"{place}: the path is {along[-1]:g} m long; it must be from 2 m to {LONGEST / 1e3:g} km"
        )
    if np.abs(waypoints[:, :2]).max() > LONGEST:
        raise SingletrackError(f"{place}: x and y must be within {LONGEST / 1e3:g} km of the ride's origin")
    if not 0 <= waypoints[:, 2].min() <= waypoints[:, 2].max() <= 30:
        raise SingletrackError(f"{place}: the path's speeds must be from 0 to 30 m/s")

    def make(folder: Path) -> None:
        rows, spacing, closed = _resampled(waypoints, along)
        header = PathHeader(PATH_KIND, len(rows), spacing, (len(rows) - 1) * spacing if closed else lap)
        write_table(folder / "path.table", header, [rows])

    return cached("path", (code_digest("harness"), waypoints.tobytes(), lap), make) / "path.table"


def _resampled(waypoints: Array, along: Array) -> tuple[Array, float, bool]:
    from scipy.integrate import cumulative_trapezoid
    from scipy.interpolate import CubicSpline
    from scipy.ndimage import gaussian_filter1d

    closed = len(waypoints) > 3 and math.dist(waypoints[0, :2], waypoints[-1, :2]) < 0.1
    if closed:
        waypoints[-1] = waypoints[0]
    curve = CubicSpline(along, waypoints[:, :2], bc_type="periodic" if closed else "natural")
    fine = np.linspace(0, along[-1], round(4 * along[-1] / SPACING))
    length = cumulative_trapezoid(np.hypot(*curve(fine, 1).T), fine, initial=0)
    distances, spacing = np.linspace(0, length[-1], round(length[-1] / SPACING) + 1, retstep=True)
    at = np.interp(distances, length, fine)
    heading = np.unwrap(np.arctan2(*curve(at, 1).T[::-1]))
    curvature = gaussian_filter1d(np.gradient(heading, spacing), 2, mode="wrap" if closed else "nearest")
    return (
        np.column_stack([curve(at), heading, curvature, np.interp(at, along, waypoints[:, 2])]),
        float(spacing),
        closed,
    )


def read_path(table: Path) -> tuple[PathHeader, Array]:
    header, numbers = read_table(table)
    return PathHeader(*header[: len(PathHeader._fields)]), np.array(numbers, float).reshape(-1, len(PATH_COLUMNS))


def start_on(layers: Layers, table: Path) -> None:
    x, y, heading, _, speed = read_path(table)[1][0].tolist()
    layers.path = table
    layers.values |= {"initial.x": x, "initial.y": y, "initial.yaw": heading} | (
        {"initial.speed": speed} if speed else {}
    )
