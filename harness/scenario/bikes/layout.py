"""A rear suspension drawn as named points and rigid links, turned into the FMU's four-bar."""

import math
from collections.abc import Mapping
from typing import Any

import pydantic

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.schemas import Schema, parsed
from singletrack.model.bicycle.layout import LINKS, PIVOTS
from singletrack.model.errors import SingletrackError


class Layout(Schema):
    points: dict[str, tuple[float, float]]
    """x and z in the design pose. `axle` is the rear hub, and need not be given."""
    links: dict[str, list[str]] = pydantic.Field(max_length=20)
    """The points on each link. One is called `frame`; a point on two links is a pivot."""
    shock: tuple[str, str]
    brake: str | None = None


def layout_parameters(table: Mapping[str, Any], radius: float, place: str) -> tuple[dict[str, Any], dict[str, str]]:
    """The parameters, and the user's name for each of the FMU's links."""
    layout = parsed(Layout, table, f"{place}: linkage")
    points, links = {"axle": (0.0, radius)} | layout.points, layout.links

    def refuse(cause: str) -> SingletrackError:
        return SingletrackError(f"{place}: the linkage {cause}")

    if math.dist(points["axle"], (0, radius)) > 1e-6:
        raise refuse(
            f"has its axle at {points['axle']}; in the design pose it is at (0, rear_wheel.radius = {radius:g})"
        )
    if "frame" not in links:
        raise refuse("needs a link named frame")
    for owner, names in {**links, "shock": list(layout.shock)}.items():
        for name in names:
            if name not in points:
                raise refuse(f"has no point {name}, which its {owner} names{suggestion(name, points)}")

    order, joints = _loop(links, refuse)

    def carrier(point: str, allowed: slice) -> int:
        for number in range(len(order))[allowed]:
            if point in links[order[number]]:
                return number
        raise refuse(f"must have {point} on one of {', '.join(order[allowed])}")

    # Go round from the side that reaches the axle first; for an axle on the coupler, from the lower pivot.
    axle = carrier("axle", slice(1, None))
    on_coupler = axle == 2 and "axle" not in joints
    if len(order) == 4 and (points[joints[0]][1] > points[joints[3]][1] if on_coupler else axle > 1):
        order, joints = [order[0], *order[:0:-1]], joints[::-1]
    axle = carrier("axle", slice(1, 3))
    brake = layout.brake or order[axle]
    if brake not in order[1:3]:
        raise refuse(f"must have its brake on {' or '.join(order[1:3])}, not on {brake}")

    eyes = sorted((carrier(eye, slice(None)), eye) for eye in layout.shock)
    if shared := [link for link, names in links.items() if set(layout.shock) <= set(names)]:
        raise refuse(f"has both eyes of the shock on {shared[0]}, so at zero travel the shock cannot move")
    places = dict(zip(PIVOTS, joints, strict=False)) | {
        "shock.frame": eyes[0][1],
        "shock.swingarm": eyes[1][1],
    }
    values = {f"{prefix}_{axis}": points[name][n] for prefix, name in places.items() for n, axis in enumerate("xz")}
    return values | {
        "linkage.four_bar": len(order) == 4,
        "linkage.axle_link": axle,
        "linkage.brake_link": order.index(brake),
        "shock.frame_link": eyes[0][0],
        "shock.swingarm_link": eyes[1][0],
    }, dict(zip(LINKS, order, strict=False))


def _loop(links: Mapping[str, list[str]], refuse: Any) -> tuple[list[str], list[str]]:
    """The links in order from the frame, and the pivot after each."""
    owners = {point: [link for link in links if point in links[link]] for names in links.values() for point in names}
    pivots = {
        link: [point for point in dict.fromkeys(names) if len(owners[point]) > 1] for link, names in links.items()
    }
    freedom = 3 * (len(links) - 1) - 2 * sum(len(sharing) - 1 for sharing in owners.values())
    expected = 1 if len(links) == 2 else 2
    odd = [f"{link} has {len(own)}" for link, own in reversed(pivots.items()) if len(own) != expected]
    if freedom != 1:
        raise refuse(
            f"has {freedom} degrees of freedom at zero travel instead of 1; "
            f"of pivots, {', '.join(odd) or 'each link has 2'}"
        )
    if len(links) not in (2, 4):
        raise refuse(f"has {len(links)} links; a single pivot (2 with the frame) and a four-bar (4) are supported")
    order, joints = ["frame"], list[str]()
    while not odd and len(joints) < len(links) - (expected == 1):
        joints.append(next(point for point in pivots[order[-1]] if point not in joints))
        if len(joints) < len(links):
            order.append(next(link for link in owners[joints[-1]] if link != order[-1]))
            odd = [f"{order[-1]} is joined to {order[-2]} twice"] * (order[-1] in order[:-1])
    if odd:
        raise refuse(f"is not one loop of links at zero travel: {', '.join(odd)}")
    return order, joints
