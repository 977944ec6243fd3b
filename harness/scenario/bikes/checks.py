"""Refusals of a layer that leaves the bike's parts at odds with each other."""

import logging
from collections.abc import Mapping
from typing import Any

from singletrack.harness.scenario.bikes.sizes import shock_size
from singletrack.model.errors import SingletrackError

log = logging.getLogger("singletrack")

LEFT_BEHIND = 0.15
"""A mass that stays while its part moves this far is no longer on that part."""
NOTICEABLE = 0.005


def check_layer(layer: Mapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any], reshaped: bool) -> None:
    moved = after["geometry.wheelbase"] - before["geometry.wheelbase"]
    left = [
        name
        for body in ("fork", "handlebar")
        if after[f"{body}.mass"] and (name := f"{body}.com_x") not in layer and after[name] == before[name]
    ]
    if left and abs(moved) > LEFT_BEHIND:
        raise SingletrackError(
            f"the front wheel moves by {moved:.2f} m and leaves {' and '.join(left)} behind; "
            "give them too, or lengthen the bike by chart.reach or chart.chainstay, which move its parts along"
        )
    risen = after["rear_wheel.radius"] - before["rear_wheel.radius"]
    pivots_stay = all(after.get(name) == before.get(name) for name in ("swingarm.pivot_z", "shock.frame_z"))
    if (
        abs(risen) > NOTICEABLE
        and pivots_stay
        and not (reshaped or after["shock.locked"] or "swingarm.pivot_z" in layer)
    ):
        log.warning(
            "rear_wheel.radius moves the axle by %.0f mm against its pivots, as this bike has no chart. "
            "To fit another wheel to the same frame, set rear_wheel.size.",
            risen * 1e3,
        )


def check_shock(size: str, eye_to_eye: float) -> None:
    """A yoke may lengthen a shock, but nothing shortens it."""
    if eye_to_eye < (length := shock_size(size)[0]) - NOTICEABLE:
        raise SingletrackError(
            f"shock.size = {size} is {length * 1e3:.0f} mm long, but the linkage has its eyes "
            f"{eye_to_eye * 1e3:.0f} mm apart"
        )
