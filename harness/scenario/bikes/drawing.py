"""A rear suspension as its designer draws it: named points, and the rigid links that they lie on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.quantities import conversion, quantity
from singletrack.model.errors import SingletrackError
from singletrack.model.mechanics.linkage_graph import AXLE, Graph, Link, Slider
from singletrack.model.symbolic.variables import Variable, parameter

MOST_LINKS = 10
MOST_POINTS = 60
FURTHEST = 5.0


class _Table(NamedTuple):
    points: dict[str, tuple[float | str, float | str]]
    links: dict[str, list[str]]
    shock: tuple[str, str]
    sliders: dict[str, tuple[str, str]]
    origin: str = "rear_contact"
    unit: str = "m"
    brake: str | None = None
    idler: str | None = None


def _validator() -> SchemaValidator:
    """From pydantic's core alone: importing its models would take as long as a preset's ride."""
    name, field = schema.str_schema(), schema.typed_dict_field
    coordinate = schema.union_schema([schema.float_schema(allow_inf_nan=False, strict=True), name])
    pair = schema.tuple_schema([name, name])
    fields = {
        "points": field(schema.dict_schema(name, schema.tuple_schema([coordinate] * 2), max_length=MOST_POINTS)),
        "links": field(
            schema.dict_schema(name, schema.list_schema(name, max_length=MOST_POINTS), max_length=MOST_LINKS)
        ),
        "shock": field(pair),
        "sliders": field(schema.dict_schema(name, pair, max_length=MOST_LINKS)),
        "origin": field(schema.literal_schema(["rear_contact", "bottom_bracket"]), required=False),
        **{key: field(name, required=False) for key in ("unit", "brake", "idler")},
    }
    return SchemaValidator(schema.typed_dict_schema(fields))


_VALIDATOR = _validator()


@dataclass(frozen=True)
class Drawing:
    entries: Mapping[str, Any]
    """As they were given, by their names after `linkage.`."""
    from_bracket: bool
    points: Mapping[str, complex]
    """x + iz, in metres from the origin. The axle is among them only if it was given."""
    graph: Graph

    def settings(self) -> list[Variable]:
        unit = self.entries.get("unit", "m")
        limits = -FURTHEST * 1e3, FURTHEST * 1e3
        names = (f"linkage.points.{point}.{axis}" for point in self.points for axis in "xz")
        return [parameter(name, 0.0, unit, limits, "A point of the linkage") for name in names]


def redrawn(earlier: Drawing | None, changes: Mapping[str, Any], place: str) -> Drawing:
    entries = _carried_over(earlier, changes, place) if earlier else {}
    known = [name.removeprefix("points.") for name in entries if name.startswith("points.")]
    for name, value in changes.items():
        single = re.fullmatch(r"(points\..+)\.([xXzZ])", name) if not isinstance(value, list | tuple) else None
        point = (single[1] if single else name).removeprefix("points.")
        if name.startswith("points.") and earlier and point not in (*known, AXLE):
            raise SingletrackError(f"{place}: the linkage has no point {point}{suggestion(point, known)}")
        if single:
            pair = list(entries.get(single[1], (None, None)))
            pair["xz".index(single[2].lower())] = value
            entries[single[1]] = pair
        elif name.startswith("points.") and isinstance(value, str):  # as typed after --set
            entries[name] = value.strip("[]() ").split(",")
        else:
            entries[name] = value
    try:
        table = _Table(**_VALIDATOR.validate_python({"sliders": {}} | _nested(entries)))
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "missing" and len(fault["loc"]) == 1:
            raise SingletrackError(
                f"{place}: linkage.{fault['loc'][0]} is missing; a drawing has points, links and a shock"
            ) from None
        raise SingletrackError(f"{place}: linkage.{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}") from None
    points = {name: _point(pair, table.unit, f"{place}: linkage.points.{name}") for name, pair in table.points.items()}
    try:
        return Drawing(entries, table.origin == "bottom_bracket", points, _graph(table))
    except ValueError as fault:
        raise SingletrackError(f"{place}: the linkage {fault}") from None


def _carried_over(earlier: Drawing, changes: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The earlier entries. Their points stay where they are, whatever unit and origin the changes are in."""
    entries = dict(earlier.entries)
    if "origin" in changes and (_nested(changes)["origin"] == "bottom_bracket") != earlier.from_bracket:
        if left := [name for name in earlier.points if name != AXLE and f"points.{name}" not in changes]:
            raise SingletrackError(f"{place}: linkage.origin changes, so give these points too: {', '.join(left)}")
        entries.pop(f"points.{AXLE}", None)
    if "unit" in changes:
        for name, point in earlier.points.items():
            if f"points.{name}" in entries:
                entries[f"points.{name}"] = [f"{point.real!r} m", f"{point.imag!r} m"]
    return entries


def _nested(entries: Mapping[str, Any]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in entries.items():
        key, _, rest = name.partition(".")
        if rest and isinstance(table.setdefault(key, {}), dict):
            table[key][rest] = value
        else:
            table[key] = re.sub(r"[ -]", "_", value.lower()) if key == "origin" and isinstance(value, str) else value
    return table


def _point(pair: tuple[float | str, float | str], unit: str, place: str) -> complex:
    to_metres = conversion(unit, "m", place)
    point = complex(*(to_metres(quantity(entry, unit, place) if isinstance(entry, str) else entry) for entry in pair))
    if not abs(point) < FURTHEST:
        raise SingletrackError(f'{place} is {abs(point):.0f} m away; for millimetres, set linkage.unit = "mm"')
    return point


def _graph(table: _Table) -> Graph:
    known = [AXLE, *table.points]
    if (frame := next((name for name in table.links if name.lower() == "frame"), None)) is None:
        raise ValueError("needs a link named frame")
    links = tuple(Link(name, tuple(dict.fromkeys(table.links[name]))) for name in {frame: 0} | table.links)
    sliders = tuple(Slider(point, *ends) for point, ends in table.sliders.items())
    users = [*links, ("shock", table.shock), *(("slider", s) for s in sliders), ("idler", filter(None, [table.idler]))]
    carried = {point for link in links for point in link.points}
    for user, points in users:
        for point in points:
            if point not in known:
                raise ValueError(f"has no point {point}, which its {user} names{suggestion(point, known)}")
            if point not in carried:
                raise ValueError(f"has the point {point} of its {user} on no link")

    graph = Graph(links, table.shock, 0, 0, sliders, table.idler)
    _check(graph)
    # With the axle as a pivot, the link that reaches the frame carries it, and the brake is on the one that floats.
    by_nearness = sorted(graph.owners(AXLE), key=lambda n: set(links[n].points).isdisjoint(links[0].points))
    names = [link.name for link in links]
    if table.brake is not None and table.brake not in names[1:]:
        raise ValueError(f"must have its brake on one of {', '.join(names[1:])}, not on {table.brake}")
    brake = by_nearness[-1] if table.brake is None else names.index(table.brake)
    return Graph(links, table.shock, by_nearness[0], brake, sliders, table.idler)


def _check(graph: Graph) -> None:
    for slider in graph.sliders:
        guides = graph.owners(slider.start, slider.end)
        if slider.start == slider.end or not guides or guides[0] in graph.owners(slider.point):
            raise ValueError(f"must have {slider.point} slide along two points of one other link")
    if graph.freedoms() != 1:
        counts = [f"{link.name} has {len(set(link.points) & set(graph.pivots()))}" for link in reversed(graph.links)]
        raise ValueError(
            f"has {graph.freedoms()} degrees of freedom at zero travel instead of 1; of pivots, {', '.join(counts)}"
        )
    if not graph.owners(AXLE) or 0 in graph.owners(AXLE):
        raise ValueError(f"must have {AXLE} on one of {', '.join(link.name for link in graph.links[1:])}")
    if shared := graph.owners(*graph.shock):
        raise ValueError(
            f"has both eyes of the shock on {graph.links[shared[0]].name}, so at zero travel the shock cannot move"
        )
    for number, link in enumerate(graph.links):
        if number and number not in dict(graph.walk()):
            raise ValueError(f"has no pivots that lead from {link.name} to the frame or the axle")
        for other in graph.links[:number]:
            if len(set(link.points) & set(other.points)) > 1:
                raise ValueError(f"is not one mechanism at zero travel: {link.name} is joined to {other.name} twice")
        if number and len(link.points) < 2:
            raise ValueError(f"needs two points on {link.name}; a sliding block is a point in [linkage.sliders]")
