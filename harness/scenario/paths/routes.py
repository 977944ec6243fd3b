"""A route as the user has it: GPX, CSV or arrays, in metres or in degrees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import read_table
from singletrack.harness.files.text_files import read_text
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

MOST_GPX_BYTES = 50_000_000
_COLUMNS = Layout(
    units={"x": "m", "y": "m", "lon": "deg", "lat": "deg", "z": "m", "speed": "m/s"},
    required=[("x", "y"), ("lon", "lat")],
    aliases={
        **dict.fromkeys(("east", "easting"), "x"),
        **dict.fromkeys(("north", "northing"), "y"),
        **dict.fromkeys(("longitude", "lng", "long"), "lon"),
        "latitude": "lat",
        **dict.fromkeys(("ele", "elev", "elevation", "alt", "altitude", "height"), "z"),
        **dict.fromkeys(("v", "velocity"), "speed"),
    },
    ignored=lambda name: name.startswith("time"),
    gaps=("z",),
)
_SEPARATE_RIDES = 0.01
"""Parts of a GPX file that are this many degrees apart, about a kilometre, are not one ride."""


@dataclass(frozen=True)
class Route:
    place: str
    points: Array
    """Rows of x and y, or of longitude and latitude."""
    in_degrees: bool = False
    speed: Array | None = None
    elevation: Array | None = None
    """NaN where it is not known."""
    time: Array | None = None
    notes: list[str] = field(default_factory=list)


def read_route(source: Any) -> Route:
    """From a file, a mapping of columns, or rows of x, y and optionally speed."""
    if isinstance(source, Path) and source.suffix.lower() == ".gpx":
        return _checked(_from_gpx(source))
    table = read_table(source if isinstance(source, Path) else as_columns(source), _COLUMNS, "path")
    columns, in_degrees = table.columns, not {"x", "y"} <= table.columns.keys()
    points = np.column_stack([columns[name] for name in (("lon", "lat") if in_degrees else ("x", "y"))])
    return _checked(Route(table.name, points, in_degrees, columns.get("speed"), columns.get("z"), notes=table.notes))


def as_columns(source: Any) -> Mapping[str, Any]:
    if hasattr(source, "keys"):
        return {name: source[name] for name in source.keys()}  # noqa: SIM118  (a data frame is no Mapping)
    try:
        rows = np.asarray(source, float)
    except (TypeError, ValueError):
        rows = np.zeros(0)
    if rows.ndim != 2 or rows.shape[1] not in (2, 3):
        raise SingletrackError("a path is a preset, a file, a mapping of columns, or rows of x, y and optionally speed")
    return dict(zip(("x", "y", "speed"), rows.T, strict=False))


def _checked(route: Route) -> Route:
    if route.in_degrees and not (np.abs(route.points) <= (360, 90)).all():
        raise SingletrackError(f"{route.place}: latitudes must be from -90 to 90, and longitudes from -180 to 360")
    return route


def _from_gpx(path: Path) -> Route:
    """Its tracks, or else its routes. Its waypoints are places of interest, in no order."""
    import gpxpy.gpx

    try:
        gpx = gpxpy.parse(read_text(path, MOST_GPX_BYTES).lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise SingletrackError(f"{path} cannot be read as GPX: {error}") from None
    kinds: list[list[Any]] = [
        [segment.points for track in gpx.tracks for segment in track.segments],
        [route.points for route in gpx.routes],
    ]
    parts = next((parts for parts in kinds if sum(map(len, parts)) > 1), None)
    if not parts:
        raise SingletrackError(f"{path} has no track or route of two or more points")

    rides: list[list[Any]] = []
    for part in filter(None, parts):
        last = rides[-1][-1] if rides else None
        if last and np.hypot(part[0].latitude - last.latitude, part[0].longitude - last.longitude) < _SEPARATE_RIDES:
            rides[-1] += part
        else:
            rides.append(list(part))
    ride = max(rides, key=len)
    notes = [f"it holds {len(rides)} separate rides; the one with the most points is taken"] if len(rides) > 1 else []
    rows = np.array([(p.longitude, p.latitude, p.elevation, p.time and p.time.timestamp()) for p in ride], float)
    timed = (np.diff(rows[:, 3]) >= 0).all() and np.median(np.diff(rows[:, 3])) > 0
    return Route(str(path), rows[:, :2], True, elevation=rows[:, 2], time=rows[:, 3] if timed else None, notes=notes)
