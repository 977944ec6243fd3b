"""Where the rear suspension's links are, for drawing. A point of the frame's plane is x + iz, in the design axes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from singletrack.model.analysis.suspension_geometry import geometry_of
from singletrack.model.mechanics.linkage_graph import AXLE, Graph


class Mechanism(NamedTuple):
    links: dict[str, list[complex]]
    """The corners of each link; for the frame, its mounts."""
    eyes: tuple[complex, complex]
    axle: complex


def mechanism(parameters: Mapping[str, Any], outputs: Mapping[str, float], graph: Graph | None = None) -> Mechanism:
    geometry = geometry_of(parameters, graph)
    places, (first, second) = geometry.places(outputs), geometry.graph.shock
    links = {link.name: [places[point] for point in link.points] for link in geometry.graph.links}
    return Mechanism(links, (places[first], places[second]), places[AXLE])
