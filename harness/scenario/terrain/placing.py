"""A route, brought into the coordinates of its ground as a line."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from singletrack.harness.scenario.paths.line import Line, line_through
from singletrack.harness.scenario.paths.routes import Route
from singletrack.harness.scenario.paths.tracks import rideable
from singletrack.harness.scenario.terrain.grid import RUN_UP
from singletrack.harness.scenario.terrain.site import FAR_ORIGIN, Site, local_plane
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

_MOVING = 0.5
"""A logged speed below this, in m/s, is a pause."""


class PlacedRoute(NamedTuple):
    line: Line
    site: Site
    notes: list[str]


def placed(route: Route, site: Site | None, covers: Callable[[Array, Array], Any] | None) -> PlacedRoute:
    """`covers` says where measured ground is. Ground with no `site` is nowhere, until the route gives it one."""
    notes, own_site = list(route.notes), site is None
    site = site or Site()
    elevation = _filled(route.elevation)
    if route.in_degrees:
        if own_site:
            site = Site(local_plane(*np.quantile(route.points, 0.5, axis=0, method="nearest")))
        elif site.plane is None:
            raise SingletrackError(
                f"{route.place} is in degrees, but its ground states no coordinate system to place it by; "
                "give the route as x and y, or the raster its .prj file"
            )
        points, speed, elevation = _cleaned(route, site.from_degrees(route.points), elevation)
    else:
        speed, points = route.speed, route.points
        # Either the ride's own coordinates or the survey's: whichever puts more of it on the ground.
        surveyed = site.from_survey(points)
        gain = 1 if covers is None else int(covers(*surveyed.T).sum()) - int(covers(*points.T).sum())
        if gain > 0 or (gain == 0 and site.survey is not None):  # degrees, as small numbers, may fit both ways
            points = surveyed
    if own_site and (route.in_degrees or np.abs(points[0]).max() > FAR_ORIGIN):
        site, points = site.moved_to(*points[0]), points - points[0]
        notes.append(
            "x = y = 0 is its first point" + ("" if route.in_degrees else ", ({:.2f}, {:.2f})".format(*site.origin))
        )
    if covers is not None and not _touches(points, covers):
        first = "({:.10g}, {:.10g})".format(*route.points[0])
        raise SingletrackError(f"{route.place} starts at {first} and never touches its ground; are they of one place?")

    line = line_through(points, route.place, speed, elevation)
    if line.stops and speed is not None and speed[np.argmax(speed > 0) :].min() == 0 and speed[-1] > 0:
        notes.append(f"it ends after {len(line.points) * line.spacing:.0f} m, where its speed is 0")
    if covers is not None and (off := (~covers(*line.points.T)).sum() * line.spacing) > 2 * RUN_UP:
        notes.append(f"{off:.0f} m of it are off its ground")
    return PlacedRoute(line, site, notes)


def _touches(points: Array, covers: Callable[[Array, Array], Any]) -> bool:
    """Between its waypoints too."""
    at = np.linspace(0, len(points) - 1, max(len(points), 10_000))
    return bool(covers(*(np.interp(at, np.arange(len(points)), axis) for axis in points.T)).any())


def _cleaned(route: Route, points: Array, elevation: Array | None) -> tuple[Array, Array | None, Array | None]:
    if not np.isfinite(points).all():
        raise SingletrackError(f"{route.place} has points that are too far from its ground to be placed")
    speed = None if route.speed is None else _filled(np.where(route.speed < _MOVING, np.nan, route.speed))
    carried = [np.zeros(len(points)) if column is None else column for column in (speed, elevation)]
    rows = rideable(np.column_stack([points, *carried]), route.time, route.place)
    return rows[:, :2], None if speed is None else rows[:, 2], None if elevation is None else rows[:, 3]


def _filled(values: Array | None) -> Array | None:
    """With its gaps bridged; None if it says nothing."""
    if values is None or not np.nan_to_num(values).any():
        return None
    known = np.flatnonzero(~np.isnan(values))
    return np.asarray(np.interp(np.arange(len(values)), known, values[known]))
