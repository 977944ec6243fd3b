"""Where a rear linkage's links are, from a bicycle's parameters and outputs. A point is x + iz, in the design axes.

Outputs may be numbers or arrays.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from singletrack.model.bicycle.layout import FOUR_BAR, LINKS, PIVOTS
from singletrack.model.mechanics.linkage_graph import AXLE, Graph, Link


@dataclass(frozen=True)
class Geometry:
    graph: Graph
    design: Mapping[str, complex]
    """Each point of the graph in the design pose."""
    drawn: bool
    """The FMU was made for this graph. Otherwise it is the default one."""

    def angle_output(self, link: int) -> str:
        name = f"{self.graph.links[link].name}.angle"
        return f"linkage.{name}" if self.drawn else name

    def outputs(self) -> list[str]:
        """Those that `places` reads."""
        return ["rear_wheel.axle_x", "rear_wheel.travel", *map(self.angle_output, range(1, len(self.graph.links)))]

    def places(self, outputs: Mapping[str, Any]) -> dict[str, Any]:
        places: dict[str, Any] = {point: self.design[point] for point in self.graph.links[0].points}
        places[AXLE] = self.design[AXLE] + outputs["rear_wheel.axle_x"] + 1j * outputs["rear_wheel.travel"]
        for link, known in self.graph.walk():
            turn = np.exp(-1j * outputs[self.angle_output(link)])
            for point in self.graph.links[link].points:
                places.setdefault(point, places[known] + turn * (self.design[point] - self.design[known]))
        return places


def geometry_of(parameters: Mapping[str, Any], graph: Graph | None) -> Geometry:
    """`graph` is the configuration's."""

    def point(name: str) -> complex:
        return complex(parameters[f"{name}_x"], parameters[f"{name}_z"])

    hub = {AXLE: 1j * parameters["rear_wheel.radius"]}
    if graph:
        return Geometry(graph, {name: point(f"linkage.{name}") for name in graph.points() if name != AXLE} | hub, True)

    eyes = {"first_eye": point("shock.frame"), "second_eye": point("shock.swingarm")}
    joints = {link.points[0]: point(name) for link, name in zip(FOUR_BAR.links[1:], PIVOTS, strict=False)}
    design = joints | {"rocker_pivot": point(PIVOTS[-1])} | eyes | hub
    if not parameters["linkage.four_bar"]:
        links = Link(LINKS[0], ("main", "first_eye")), Link(LINKS[1], ("main", "second_eye", AXLE))
        return Geometry(Graph(links, ("first_eye", "second_eye")), design, False)
    carrier, brake = parameters["linkage.axle_link"], parameters["linkage.brake_link"]
    carried = {
        "first_eye": parameters["shock.frame_link"],
        "second_eye": parameters["shock.swingarm_link"],
        AXLE: carrier,
    }
    four = tuple(
        Link(link.name, (*link.points, *(name for name, owner in carried.items() if owner == number)))
        for number, link in enumerate(FOUR_BAR.links)
    )
    return Geometry(
        replace(FOUR_BAR, links=four, shock=("first_eye", "second_eye"), carrier=carrier, brake=brake), design, False
    )
