"""The parameter bindings of a component or a system, after their prefixes and mappings (SSP 1.0, §5.2.3)."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lxml import etree

from singletrack.ssp.documents import Origin, children, leg_of, parse, schema_faults, units_of
from singletrack.ssp.routes import Leg, Unit


class Parameter(NamedTuple):
    name: str
    value: str
    """As it is written. That of an enumeration is the name of an item."""
    kind: str
    leg: Leg
    """With the value's unit, and what its mapping does to it."""


def parameters_of(owner: Any, origin: Origin, units: Callable[[str], Unit]) -> Iterator[Parameter]:
    """The later win. `units` are the description's."""
    for binding in children(owner, "ssd:ParameterBindings/ssd:ParameterBinding"):
        values = _document(binding, "ssd:ParameterValues/*", "ParameterValues", origin)
        given, own_units = {}, units_of(values)
        for element in children(values, "ssv:Parameters/ssv:Parameter"):
            name, value = binding.get("prefix", "") + element.get("name"), element[0]
            if (kind := etree.QName(value).localname) == "Binary":
                raise origin.error(binding, f"{name} is a Binary parameter, which is not supported")
            unit = own_units(value.get("unit", ""))
            given[name] = Parameter(
                name, value.get("value"), kind, Leg(units(unit.name) if unit.exponents is None else unit)
            )
        mappings = children(binding, "ssd:ParameterMapping")
        if not mappings:
            yield from given.values()
            continue
        for entry in children(_document(mappings[0], "*", "ParameterMapping", origin), "ssm:MappingEntry"):
            if parameter := given.get(entry.get("source")):
                leg = leg_of(entry, parameter.leg.start, Unit(), origin)
                yield parameter._replace(name=entry.get("target"), leg=leg)


def _document(element: Any, inline: str, kind: str, origin: Origin) -> Any:
    """From the file that the element names, or from inside it."""
    source, what = element.get("source"), etree.QName(element).localname
    found = [parse(origin.file(source), origin.place)] if source else children(element, inline)
    if faults := schema_faults(found[0], kind) if found else ["it is empty"]:
        raise origin.error(element, f"the {what} is not valid: {source + ', ' if source else ''}{faults[0]}")
    return found[0]
