"""A bike's rear suspension, if it was drawn: where its points go, and the parameters that it becomes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from singletrack.harness.files.names import flattened
from singletrack.harness.scenario.bikes.checks import check_shock
from singletrack.harness.scenario.bikes.drawing import Drawing, redrawn
from singletrack.harness.scenario.bikes.four_bar import Loop, loop_of
from singletrack.harness.scenario.bikes.lumps import coordinates
from singletrack.harness.scenario.bikes.shaping import REAR_POINTS, Shape
from singletrack.model.analysis.suspension_geometry import Geometry
from singletrack.model.errors import SingletrackError
from singletrack.model.mechanics.linkage_graph import AXLE, Graph
from singletrack.model.symbolic.variables import Value, Variable

_DRAWN = re.compile(r"linkage\.(points|links|sliders|shock|brake|idler|origin|unit)(\..+)?", re.IGNORECASE)
AXLE_SLACK = 0.003
"""Between a chart's axle and a drawing's: charts are rounded, and drawings traced from photographs."""
LOWEST_POINT = 0.08


def is_drawn(name: str) -> bool:
    return bool(_DRAWN.fullmatch(name))


def is_convention(name: str) -> bool:
    """Whether it only says how the points beside it are to be read."""
    return name.lower() in ("linkage.origin", "linkage.unit")


def is_anew(drawn: Iterable[str]) -> bool:
    """New links make a new drawing. Anything else changes the earlier one."""
    return any(name.lower().startswith("linkage.links") for name in drawn)


def is_of_linkage(name: str) -> bool:
    """Whether a drawing takes this parameter's place."""
    return name.startswith(("linkage.", *(f"{point}_" for point in REAR_POINTS)))


@dataclass(frozen=True)
class Rear:
    drawing: Drawing | None = None
    inherited: bool = False
    """It was drawn for the former bike, and is fitted to the reshaped one."""

    @property
    def from_bracket(self) -> bool:
        return self.drawing is not None and self.drawing.from_bracket

    @property
    def loop(self) -> Loop | None:
        return loop_of(self.drawing.graph, self.drawing.points) if self.drawing else None

    def graph(self, place: str) -> Graph | None:
        """For the configuration: none if the default FMU will do."""
        if self.drawing is None or self.loop:
            return None
        graph = self.drawing.graph
        for name in (*graph.points(), *(link.name for link in graph.links)):
            if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII):
                raise SingletrackError(
                    f"{place}: the linkage's {name!r} will name outputs, so it must be of letters, digits and _"
                )
        return graph

    def settings(self) -> list[Variable]:
        return self.drawing.settings() if self.drawing else []

    def link_names(self) -> dict[str, str]:
        return loop.link_names(self.drawing.graph) if self.drawing and (loop := self.loop) else {}

    def redrawn(self, values: Mapping[str, Any], place: str) -> "Rear":
        entries = {}
        for name, value in values.items():
            _, key, *rest = name.split(".", 2)
            entries[".".join([key.lower(), *rest])] = value
        if is_anew(values):
            return Rear(redrawn(None, entries, place))
        return Rear(redrawn(self.drawing, entries, place), self.inherited)

    def agreed_with(self, layer: dict[str, Value], drawn: Mapping[str, Any], place: str) -> dict[str, Value]:
        """An axle that is drawn from the bottom bracket gives the chart its chainstay and its drop."""
        assert self.drawing
        if not self.from_bracket or not any(re.search(rf"\.{AXLE}(\.[xz])?$", name) for name in drawn):
            return layer
        axle = self.drawing.points[AXLE]
        implied: dict[str, Value] = {"chart.chainstay": abs(axle), "chart.bb_drop": axle.imag}
        if axle.real > -0.2:
            raise SingletrackError(f"{place}: the linkage's axle is not behind the bottom bracket; x points forward")
        for name, value in implied.items():
            if abs(float(layer.get(name, value)) - float(value)) > AXLE_SLACK:
                raise SingletrackError(
                    f"{place}: {name} is {float(layer[name]) * 1e3:.0f} mm, but the linkage's axle makes it "
                    f"{float(value) * 1e3:.0f} mm; correct one, or leave the axle out"
                )
        return implied | layer

    def parameters(self, shape: Shape | None, values: Mapping[str, Any]) -> dict[str, Value]:
        if self.drawing is None:
            return {}
        points = self._placed(self.drawing, shape, values) if shape else self._as_drawn(self.drawing, values)
        _check_above_ground({name: points[name] for name in self.drawing.graph.points()})
        if "shock.size" in values:
            check_shock(
                values["shock.size"], abs(points[self.drawing.graph.shock[0]] - points[self.drawing.graph.shock[1]])
            )
        if (loop := self.loop) is None:
            placed = (
                coordinates(f"linkage.{name}", points[name]) for name in self.drawing.graph.points() if name != AXLE
            )
            return {name: value for pair in placed for name, value in pair.items()}
        return loop.parameters(self.drawing.graph, points)

    @staticmethod
    def _as_drawn(drawing: Drawing, values: Mapping[str, Any]) -> dict[str, complex]:
        hub = 1j * values["rear_wheel.radius"]
        if abs((axle := drawing.points.get(AXLE, hub)) - hub) > 1e-6:
            raise SingletrackError(
                f"the linkage has its axle at ({axle.real:g}, {axle.imag:g}), but from the rear contact it is at "
                f"(0, rear_wheel.radius = {hub.imag:g}); check linkage.origin, or fit another wheel by rear_wheel.size"
            )
        return {**drawing.points, AXLE: hub}

    def _placed(self, drawing: Drawing, shape: Shape, values: Mapping[str, Any]) -> dict[str, complex]:
        skeleton = shape.former_skeleton if self.inherited else shape.skeleton
        origin = skeleton.bracket
        if not drawing.from_bracket:  # from where the rear contact is while the bike stands as on its chart
            hub = skeleton.rear_hub if self.inherited else 1j * (values["front_wheel.radius"] - shape.chart.axle_rise)
            origin = skeleton.rear_hub - skeleton.turn * drawing.points.get(AXLE, hub)
        points = {name: origin + skeleton.turn * point for name, point in drawing.points.items()}
        if self.inherited:
            points = {name: shape.with_the_rear(point) for name, point in points.items()}
        return points | {AXLE: shape.skeleton.rear_hub}


def with_drawing(table: Mapping[str, Any], linkage: Geometry) -> dict[str, Any]:
    """A stored bike's table, with the parameters of its graph written as the drawing that gives them."""
    graph = linkage.graph
    drawing = {
        "shock": list(graph.shock),
        "brake": graph.links[graph.brake].name,
        **({"idler": graph.idler} if graph.idler else {}),
        "points": {name: [point.real, point.imag] for name, point in linkage.design.items() if name != AXLE},
        "links": {link.name: list(link.points) for link in graph.links},
        "sliders": {slider.point: [slider.start, slider.end] for slider in graph.sliders},
    }
    return {name: value for name, value in table.items() if not is_of_linkage(name)} | flattened({"linkage": drawing})


def _check_above_ground(points: Mapping[str, complex]) -> None:
    lowest = min(points, key=lambda name: points[name].imag)
    if points[lowest].imag < LOWEST_POINT:
        raise SingletrackError(
            f"the linkage's point {lowest} is at the ground; for points from the bottom bracket, "
            'set linkage.origin = "bottom_bracket"'
        )
