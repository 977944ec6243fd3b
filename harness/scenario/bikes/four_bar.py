"""A drawn single pivot or four-bar as the parameters of the default FMU, which then needs no build of its own."""

from collections.abc import Mapping
from typing import NamedTuple

from singletrack.harness.scenario.bikes.lumps import coordinates
from singletrack.model.bicycle.layout import LINKS, PIVOTS
from singletrack.model.mechanics.linkage_graph import AXLE, Graph
from singletrack.model.symbolic.variables import Value


class Loop(NamedTuple):
    """The graph's links in the FMU's order, from the frame, and the pivot after each."""

    links: list[int]
    joints: list[str]

    def link_names(self, graph: Graph) -> dict[str, str]:
        """The user's name for each of the FMU's links."""
        return {ours: graph.links[number].name for ours, number in zip(LINKS, self.links, strict=False)}

    def parameters(self, graph: Graph, points: Mapping[str, complex]) -> dict[str, Value]:
        eyes = sorted((min(map(self.links.index, graph.owners(eye))), eye) for eye in graph.shock)
        values: dict[str, Value] = {
            "linkage.four_bar": len(self.links) == 4,
            "linkage.axle_link": min(map(self.links.index, graph.owners(AXLE))),
            "linkage.brake_link": self.links.index(graph.brake),
            "shock.frame_link": eyes[0][0],
            "shock.swingarm_link": eyes[1][0],
        }
        places = dict(zip(PIVOTS, self.joints, strict=False)) | {
            "shock.frame": eyes[0][1],
            "shock.swingarm": eyes[1][1],
        }
        for name, point in places.items():
            values |= coordinates(name, points[point])
        return values


def loop_of(graph: Graph, points: Mapping[str, complex]) -> Loop | None:
    """None if the default FMU cannot be this linkage."""
    pivots = [[point for point in link.points if point in graph.pivots()] for link in graph.links]
    if graph.sliders or graph.idler:
        return None
    if len(pivots) == 2:
        return Loop([0, 1], pivots[0])
    if [len(own) for own in pivots] != [2] * 4:
        return None
    links, joints = [0], [pivots[0][0]]
    while len(links) < 4:
        links.append(next(link for link in graph.owners(joints[-1]) if link != links[-1]))
        joints.append(next(point for point in pivots[links[-1]] if point != joints[-1]))
    # Go round from the side that reaches the axle first; for an axle on the coupler, from the lower pivot.
    carrier = links.index(graph.carrier)
    if points[joints[0]].imag > points[joints[3]].imag if carrier == 2 else carrier == 3:
        links, joints = [0, *links[:0:-1]], joints[::-1]
    return Loop(links, joints) if graph.brake in links[1:3] else None
