"""Refusals of a layer that leaves the bike's parts at odds with each other."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from singletrack.harness.files.names import suggestion
from singletrack.harness.scenario.bikes.chart import skeleton_of
from singletrack.harness.scenario.bikes.lumps import point_of
from singletrack.harness.scenario.bikes.shaping import WHOLE_CHART
from singletrack.harness.scenario.bikes.sizes import shock_size
from singletrack.model.errors import SingletrackError

log = logging.getLogger("singletrack")

LEFT_BEHIND = 0.15
"""A mass that stays while its part moves this far is no longer on that part."""
FAR = 0.35
"""From the fork's legs, not even a swept-back bar has its centre so far."""
NOTICEABLE = 0.005


def faults(
    layer: Mapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any], reshaped: bool
) -> Iterator[str]:
    """What is wrong with the parameters `after` the layer."""
    yield from _unused_terms(layer, after)
    for body in (body for body in ("fork", "handlebar") if after[f"{body}.mass"]):
        name, gap = f"{body}.com_x", abs(_off_the_fork(after, body))
        stayed = name not in layer and after[name] == before[name]
        if stayed and gap - abs(_off_the_fork(before, body)) > LEFT_BEHIND:
            yield (
                f"the front end moves and leaves {name} {gap:.2f} m from the fork's legs; give the centres of "
                "fork and handlebar too, or change chart.reach or chart.head_angle, which move them along"
            )
        if reshaped and name in layer and gap > FAR:
            yield f"{name} and com_z lie {gap:.2f} m from the fork's legs; is x from the rear contact?"
    if not (reshaped or after["shock.locked"] or "swingarm.pivot_z" in layer):
        _note_moved_axle(before, after)


def _unused_terms(layer: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for unit, body in (("fork", "fork"), ("shock", "swingarm")):
        named = [name for term in ("sag", "dyno", "size") if (name := f"{unit}.{term}") in layer]
        if named and after[f"{unit}.locked"] and not after[f"{body}.mass"]:
            yield f"{named[0]} has no use, as this bike is rigid there; set {unit}.locked = false and {body}.mass"
    moving_mass = after["torso.mass"] + after["pelvis.share"] * after["frame.mass"]
    if layer.get("posture") and not moving_mass and "torso.mass" not in layer and "person.mass" not in layer:
        yield "posture has no use, as this bike has no rider that could move; give person.mass"
    if layer.get("riderless") and layer.get("person.mass"):
        yield "give riderless or person.mass, not both"


def _note_moved_axle(before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    risen = after["rear_wheel.radius"] - before["rear_wheel.radius"]
    pivots_stay = all(after.get(name) == before.get(name) for name in ("swingarm.pivot_z", "shock.frame_z"))
    if abs(risen) > NOTICEABLE and pivots_stay:
        log.warning(
            "rear_wheel.radius moves the axle by %.0f mm against its pivots, as this bike has no chart. "
            "To fit another wheel to the same frame, set rear_wheel.size.",
            risen * 1e3,
        )


def _off_the_fork(parameters: Mapping[str, Any], body: str) -> float:
    """From the line through the front hub along the steer axis."""
    skeleton = skeleton_of(parameters)
    return ((point_of(parameters, f"{body}.com") - skeleton.front_hub) / skeleton.steer_axis).imag


def refuse_absent_parts(names: Iterable[str], settings: Collection[str], place: str) -> None:
    """A file never loads a part, so a first word like no other most likely names one that was not given."""
    for name in names:
        part, dot, _ = name.strip().lower().partition(".")
        if not dot or name in settings:
            continue
        if part == "rider":
            raise SingletrackError(
                f"{place}: {name} is not of the bike. The body is person.mass and person.height; "
                "how the built-in rider rides is given by --set"
            )
        if not suggestion(part, {each.partition(".")[0] for each in settings}, 0.75):
            cure = f"If {part} is a part of your own, give its file with --part"
            raise SingletrackError(f"{place}: unknown parameter {name}{suggestion(name, settings) or '.'} {cure}")


def note_partial_chart(layer: Mapping[str, Any], given: Mapping[str, Any], place: str) -> None:
    """Most of a chart is meant as a whole one."""
    missing = [name for name in WHOLE_CHART if name not in given]
    if missing and sum(name in layer for name in WHOLE_CHART) > len(WHOLE_CHART) / 2:
        log.warning("%s has no %s, so its chart only changes the base bike.", place, " or ".join(missing))


def note_locked_drawing(layer: Mapping[str, Any], locked: bool, place: str) -> None:
    if locked and "shock.locked" not in layer:
        log.warning("%s draws a linkage, which does not move while shock.locked is true, as in its base.", place)


def check_shock(size: str, eye_to_eye: float) -> None:
    """A yoke may lengthen a shock, but nothing shortens it."""
    if eye_to_eye < (length := shock_size(size)[0]) - NOTICEABLE:
        raise SingletrackError(
            f"shock.size = {size} is {length * 1e3:.0f} mm long, but the linkage has its eyes "
            f"{eye_to_eye * 1e3:.0f} mm apart"
        )
