"""The places that cannot be ridden as the path has them, in words."""

import numpy as np
from numpy.typing import NDArray

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.line import SPACING, TIGHTEST_RADIUS, Line, Points, blurred
from singletrack.model.rider.planning.machine import Machine
from singletrack.model.rider.planning.ribbon import UP, Ribbon, dot

STRAY = 0.5
"""A corner is named if widening it moves the line this many metres from the path."""
APART = 15.0
"""Places of one kind that are closer than this, in metres, count as one."""
STRETCH = 1.0
"""Too little grip matters only if it lasts for about this many metres."""


def troubles_along(
    line: Line, ribbon: Ribbon, speed: Array, machine: Machine, path: Points, distances: Array
) -> list[str]:
    """In the order in which they are met. `path` is the line as it was given, at these `distances`."""

    def where(row: int) -> str:
        point = line.points[row]
        return f"{max(line.source[row], 0):.0f} m along the path (x = {round(point.real)}, y = {round(point.imag)})"

    offset = np.interp(line.source, distances, path) - line.points
    stray = np.abs((offset * (ribbon.forward[0] - 1j * ribbon.forward[1])).imag)
    found = {
        row: f"the corner {where(row)} is tighter than a radius of {TIGHTEST_RADIUS:g} m, so the rider leaves the "
        f"path by {stray[row]:.1f} m"
        for row in _worst_rows(stray, stray > STRAY)
    }

    apparent = machine.gravity * UP + speed**2 * ribbon.bend
    load = blurred(np.maximum(dot(apparent, ribbon.normal), machine.gravity * ribbon.normal[2]), STRETCH) + 1e-9
    sideways, uphill = (blurred(dot(apparent, axis), STRETCH) / load for axis in (ribbon.left, ribbon.forward))
    needed, friction = np.hypot(sideways, uphill), blurred(ribbon.friction, STRETCH)
    for row in _worst_rows(needed - friction, needed > friction):
        what = "corner" if abs(sideways[row]) > abs(uphill[row]) else "slope"
        found[row] = (
            f"the {what} {where(row)} needs a friction of {needed[row]:.2f} at {speed[row]:.1f} m/s, and the ground "
            f"has {friction[row]:.2f}"
        )
    tipping = np.maximum(uphill / machine.centre_x, -uphill / (machine.wheelbase - machine.centre_x)) * machine.centre_z
    for row in _worst_rows(tipping, tipping > 1):
        found[row] = f"the slope of {abs(uphill[row]):.0%} {where(row)} is steep enough to lift a wheel"
    return [found[row] for row in sorted(found)]


def _worst_rows(badness: Array, bad: NDArray[np.bool_]) -> list[int]:
    rows = np.flatnonzero(bad)
    places = np.split(rows, np.flatnonzero(np.diff(rows) > APART / SPACING) + 1) if rows.size else []
    return [int(place[np.argmax(badness[place])]) for place in places]
