"""Where the rear suspension's links are, for drawing. A point of the frame's plane is x + iz, in the design axes."""

import cmath
from collections.abc import Mapping
from typing import Any, NamedTuple

from singletrack.model.bicycle.layout import LINKS, PIVOTS


class Mechanism(NamedTuple):
    links: dict[str, list[complex]]
    """The corners of each link; for the frame, its pivots."""
    eyes: tuple[complex, complex]
    axle: complex


def mechanism(parameters: Mapping[str, Any], outputs: Mapping[str, float]) -> Mechanism:
    def design(prefix: str) -> complex:
        return complex(parameters[f"{prefix}_x"], parameters[f"{prefix}_z"])

    four_bar = parameters["linkage.four_bar"]
    joints = [design(name) for name in PIVOTS]

    def moved(point: complex, number: int) -> complex:
        if number == 0:
            return point
        link = LINKS[number]
        turned = (point - joints[number - 1]) * cmath.exp(-1j * outputs[f"{link}.angle"])
        return complex(outputs[f"{link}.x"], outputs[f"{link}.z"]) + turned

    corners = [[joints[0], joints[3]], joints[:2], joints[1:3], joints[2:]] if four_bar else [joints[:1], joints[:1]]
    links = {LINKS[number]: [moved(point, number) for point in points] for number, points in enumerate(corners)}
    carried = []
    for point, name, plain in (
        (design("shock.frame"), "shock.frame_link", 0),
        (design("shock.swingarm"), "shock.swingarm_link", 1),
        (1j * parameters["rear_wheel.radius"], "linkage.axle_link", 1),
    ):
        number = parameters[name] if four_bar else plain
        carried.append(moved(point, number))
        links[LINKS[number]].append(carried[-1])
    return Mechanism(links, (carried[0], carried[1]), carried[2])
