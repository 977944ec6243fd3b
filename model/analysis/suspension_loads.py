"""Load cases for a frame's stress analysis: all that acts on each link, at the instant when one load peaks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from singletrack.model.analysis.state_space import Array
from singletrack.model.analysis.suspension_geometry import Geometry
from singletrack.model.mechanics.linkage_graph import AXLE

_AT_THE_AXLE = [f"reaction.rear_axle.{kind}{axis}" for kind in "fm" for axis in "xyz"]


class LoadRow(NamedTuple):
    """A force and a moment on a link, in the frame's axes. Places are from the bottom bracket."""

    case: str
    """The load that peaks."""
    time: float
    travel: float
    link: str
    load: str
    x: float
    z: float
    fx: float
    fy: float
    fz: float
    mx: float
    my: float
    mz: float


class _History(NamedTuple):
    """A load through the ride. Vectors in the frame's plane are x + iz."""

    name: str
    link: int
    point: str
    force: Any = 0j
    side_force: Any = 0.0
    moment: Any = 0j
    couple: Any = 0.0
    """About y."""


def needed_outputs(geometry: Geometry) -> list[str]:
    graph = geometry.graph
    joints = [f"pivot.{point}.{graph.links[link].name}" for point, link in graph.joints()]
    if graph.idler:
        joints.append("idler")
    forces = [f"{name}.f{axis}" for name in joints for axis in "xz"]
    return ["time", "shock.force", *geometry.outputs(), *_AT_THE_AXLE, *forces]


def peak_loads(ride: Mapping[str, Array], geometry: Geometry, bracket: complex) -> list[LoadRow]:
    """One case for the peak of each joint, the shock, the idler, the axle, its side force and the brake."""
    places = geometry.places(ride)
    histories = _histories(ride, geometry, places)
    sizes: dict[str, Array] = {}
    for history in histories:
        size = np.abs(history.couple if history.name == "brake" else history.force)
        sizes[history.name] = np.maximum(sizes.get(history.name, 0), size)
    sizes["side_force"] = np.abs(ride["reaction.rear_axle.fy"])

    rows = []
    for case, size in sizes.items():
        if not size.any():
            continue
        peak = int(size.argmax())
        for history in sorted(histories, key=lambda history: history.link):
            values = (
                places[history.point] - bracket,
                history.force,
                history.moment,
                history.side_force,
                history.couple,
            )
            place, force, moment, side_force, couple = (complex(np.broadcast_to(v, size.shape)[peak]) for v in values)
            rows.append(
                LoadRow(
                    case, float(ride["time"][peak]), float(ride["rear_wheel.travel"][peak]),
                    geometry.graph.links[history.link].name, history.name, place.real, place.imag,
                    force.real, side_force.real, force.imag, moment.real, couple.real, moment.imag,
                )
            )  # fmt: skip
    return rows


def _histories(ride: Mapping[str, Array], geometry: Geometry, places: Mapping[str, Any]) -> list[_History]:
    def planar(name: str) -> Any:
        return ride[f"{name}x"] + 1j * ride[f"{name}z"]

    graph = geometry.graph
    histories = [
        _History(point, link, point, planar(f"pivot.{point}.{graph.links[link].name}.f"))
        for point, link in graph.joints()
    ]
    line = places[graph.shock[0]] - places[graph.shock[1]]
    for eye, way in zip(graph.shock, (1, -1), strict=True):
        histories.append(_History("shock", graph.owners(eye)[0], eye, way * ride["shock.force"] * line / np.abs(line)))
    if graph.idler:
        histories.append(_History("idler", graph.owners(graph.idler)[0], graph.idler, planar("idler.f")))
    # The axle's reaction is that on the wheel, in the carrier's axes.
    back = -np.exp(-1j * ride[geometry.angle_output(graph.carrier)])
    force, moment = (back * planar(f"reaction.rear_axle.{kind}") for kind in "fm")
    return [
        *histories,
        _History("wheel", graph.carrier, AXLE, force, -ride["reaction.rear_axle.fy"], moment),
        _History("brake", graph.brake, AXLE, couple=-ride["reaction.rear_axle.my"]),
    ]
