"""Estimates of the bicycle's own bodies, as tubes between the points of its skeleton."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from singletrack.harness.scenario.bikes import person
from singletrack.harness.scenario.bikes.chart import HEAD_TUBE, Skeleton
from singletrack.harness.scenario.bikes.lumps import THIN_ROD, Lump, joined, rod

SEAT_ANGLE = math.radians(75)
HUB_MASSES = {"rear_wheel": 0.8, "front_wheel": 0.35}
"""With the brake's disc, and the rear one with its cassette."""


class Cockpit(NamedTuple):
    """Where the rider touches the bicycle."""

    grip: complex
    bar_width: float
    saddle: complex


def cockpit(skeleton: Skeleton, terms: Mapping[str, Any], height: float) -> Cockpit:
    ahead, width = (0.19, 0.42) if terms.get("chart.drop_bar") else (0.02 + 0.02j, 0.76)
    seat_tube = skeleton.turn * cmath.rect(1, math.pi - terms.get("chart.seat_angle", SEAT_ANGLE))
    grip = skeleton.head_top + 0.04 * skeleton.steer_axis + ahead * skeleton.turn
    return Cockpit(grip, width, person.saddle(height, skeleton.bracket, seat_tube))


def bare_frame(mass: float, motor_mass: float, skeleton: Skeleton, saddle: complex) -> Lump:
    """With its saddle and cranks. `motor_mass` is how much of the `mass` sits low, half of it in the down tube."""
    bracket, head_top, tubes = skeleton.bracket, skeleton.head_top, mass - motor_mass
    head_foot, cluster = head_top - HEAD_TUBE * skeleton.steer_axis, bracket + 0.62 * (saddle - bracket)
    return joined(
        [
            rod(0.22 * tubes + motor_mass / 2, bracket, head_foot, aside=0.02),
            rod(0.08 * tubes, head_foot, head_top, aside=0.02),
            rod(0.13 * tubes, cluster, head_top),
            rod(0.20 * tubes, bracket, saddle),
            rod(0.06 * tubes, saddle, saddle, aside=0.04),
            rod(0.08 * tubes, (bracket + cluster) / 2, skeleton.rear_hub, aside=0.05),
            rod(0.23 * tubes + motor_mass / 2, bracket - 0.1, bracket + 0.1, aside=0.08),
        ]
    )


def handlebar(skeleton: Skeleton, hands: Cockpit, rigid: bool) -> Lump:
    """Of 1 kg, as are the next two. It has the upper half of a suspension fork, or all of a rigid one."""
    lowest = skeleton.front_hub if rigid else (skeleton.front_hub + skeleton.head_top) / 2
    return joined(
        [
            rod(0.55, lowest, skeleton.head_top, aside=0.05),
            rod(0.10, skeleton.head_top, hands.grip),
            rod(0.35, hands.grip, hands.grip, aside=THIN_ROD * hands.bar_width),
        ]
    )


def fork(skeleton: Skeleton) -> Lump:
    return rod(1.0, skeleton.front_hub, skeleton.front_hub + 0.4 * skeleton.steer_axis, aside=0.06)


def swingarm(skeleton: Skeleton) -> Lump:
    """Chainstays and seatstays."""
    ends = (skeleton.bracket + step * skeleton.turn for step in (0.05j, -0.05 + 0.25j))
    return joined(rod(0.5, skeleton.rear_hub, end, aside=0.06) for end in ends)


def wheel(name: str, radius: float, width: float, mass: float | None) -> dict[str, float]:
    """A hub, and a ring of rim and tyre. A 29 × 2.4 in front wheel comes to 2 kg, a 700 × 28 mm one to 1.2 kg."""
    rim_mass, tyre_mass, usual_rim_radius, usual_width = 0.45, 1.2, 0.311, 0.061  # of a 29 × 2.4 in wheel
    ring = (radius - width) / usual_rim_radius * (rim_mass + tyre_mass * (width / usual_width) ** 1.4)
    usual = HUB_MASSES[name] + ring
    polar = (mass or usual) / usual * ring * (radius - 0.75 * width) ** 2
    diametral = 0.51 * polar  # a flat ring would have half
    return {f"{name}.mass": mass or usual, f"{name}.Ixx": diametral, f"{name}.Iyy": polar}
