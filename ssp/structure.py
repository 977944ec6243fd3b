"""Reads an SSP 1.0 system structure description. What a flat co-simulation cannot honour is refused by name."""

from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from lxml import etree

from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import Port as Port

NAMESPACES = {
    "ssd": "http://ssp-standard.org/SSP1/SystemStructureDescription",
    "ssc": "http://ssp-standard.org/SSP1/SystemStructureCommon",
    "ssv": "http://ssp-standard.org/SSP1/SystemStructureParameterValues",
}
MOST_BYTES = 50_000_000
_UNSUPPORTED = {
    "ssd:System//ssd:System": "a nested System",
    "ssd:Connection/*[contains(local-name(), 'Transformation')]": "a transformation on a Connection",
    "ssd:ParameterMapping": "a ParameterMapping",
    "ssd:SignalDictionaryReference | //ssd:SignalDictionary": "a SignalDictionary",
    "ssd:Component[@type != 'application/x-fmu-sharedlibrary']": "a Component that is not an FMU",
    "ssd:Component[not(@source)]": "a Component with no source",
    "ssd:Component[@implementation = 'ModelExchange']": "a ModelExchange Component",
    "ssd:Connection[not(@startElement) or not(@endElement)]": "a Connection to the System's own connectors",
    "ssd:ParameterBinding[@type != 'application/x-ssp-parameter-set']": "a ParameterBinding of another type",
    "ssd:ParameterBinding[@sourceBase = 'component']": "a ParameterBinding with sourceBase component",
}


@dataclass
class Component:
    source: Path
    values: dict[str, str] = field(default_factory=dict)
    units: list[tuple[str, str]] = field(default_factory=list)
    """Each connector and bound parameter, with the unit that the description gives it, if any."""


@dataclass
class Structure:
    components: dict[str, Component]
    """In the order of the description, which is the order in which they are stepped."""
    connections: dict[Port, Port]
    """From each input to its source."""
    start_time: float
    stop_time: float | None
    step: float | None


def standard_system(name: str) -> Path:
    return Path(str(resources.files("singletrack.ssp"))) / f"{name}.ssd"


def parse(path: Path, place: str) -> Any:
    if not path.is_file() or path.stat().st_size > MOST_BYTES:
        raise SingletrackError(f"{place}: {path.name} is missing, or larger than {MOST_BYTES / 1e6:g} MB")
    try:
        return etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise SingletrackError(f"{place}: {path.name} is not valid XML: {error.msg}") from None


def schema_faults(root: Any, kind: str = "Description") -> list[str]:
    with resources.as_file(resources.files("fmpy") / "ssp" / "schema" / f"SystemStructure{kind}.xsd") as file:
        schema = etree.XMLSchema(file=str(file))
    schema.validate(root)
    return [f"line {fault.line}: {fault.message}" for fault in schema.error_log]


def read_structure(path: Path, place: str) -> Structure:
    root = parse(path, place)
    for pattern, what in _UNSUPPORTED.items():
        for element in root.xpath(f"//{pattern}", namespaces=NAMESPACES):
            named = f"{etree.QName(element).localname} {element.get('name', '')}".strip()
            raise SingletrackError(f"{place}, line {element.sourceline}: {what} is not supported ({named})")
    for fault in schema_faults(root):
        raise SingletrackError(f"{place} is not valid SSP 1.0, {fault}")

    system, components = root.find("ssd:System", NAMESPACES), {}
    for element in system.iterfind("ssd:Elements/ssd:Component", NAMESPACES):
        if element.get("name") in components:
            raise SingletrackError(f"{place}: two components are named {element.get('name')}")
        component = components[element.get("name")] = Component(_inside(path, element.get("source"), place))
        for connector in element.iterfind("ssd:Connectors/ssd:Connector", NAMESPACES):
            component.units.append(
                (connector.get("name"), "".join(connector.xpath("ssc:Real/@unit", namespaces=NAMESPACES)))
            )
        for name, value, unit in _bindings(element, path, place):
            component.values[name] = value
            component.units.append((name, unit))
    for name, value, unit in _bindings(system, path, place):  # the outer binding wins
        owner = max((owner for owner in components if name.startswith(f"{owner}.")), key=len, default=None)
        if owner is None:
            raise SingletrackError(f"{place}: the System binds {name}, which begins with no component's name")
        components[owner].values[name[len(owner) + 1 :]] = value
        components[owner].units.append((name[len(owner) + 1 :], unit))

    def number(pattern: str) -> float | None:
        return next(map(float, root.xpath(pattern, namespaces=NAMESPACES)), None)

    return Structure(
        components,
        _connections(system, components, place),
        number("ssd:DefaultExperiment/@startTime") or 0.0,
        number("ssd:DefaultExperiment/@stopTime"),
        number("//*[local-name() = 'FixedStepMaster']/@stepSize[number(.) = number(.)]"),
    )


def _connections(system: Any, components: dict[str, Component], place: str) -> dict[Port, Port]:
    connections = {}
    for element in system.iterfind("ssd:Connections/ssd:Connection", NAMESPACES):
        source, target = (
            Port(element.get(f"{end}Element"), element.get(f"{end}Connector")) for end in ("start", "end")
        )
        for port in (source, target):
            if port.component not in components:
                raise SingletrackError(f"{place}, line {element.sourceline}: there is no component {port.component}")
        # The standard takes the direction from the connectors' kinds, not from which end is named first.
        kind = "ssd:Elements/*[@name = $component]//ssd:Connector[@name = $name]/@kind"
        if system.xpath(kind, namespaces=NAMESPACES, **source._asdict()) == ["input"]:
            source, target = target, source
        if target in connections:
            raise SingletrackError(f"{place}, line {element.sourceline}: {target} is connected twice")
        connections[target] = source
    return connections


def _bindings(owner: Any, path: Path, place: str) -> list[tuple[str, str, str]]:
    """Names, values and units."""
    found = []
    for binding in owner.iterfind("ssd:ParameterBindings/ssd:ParameterBinding", NAMESPACES):
        source = binding.get("source")
        values = (
            parse(_inside(path, source, place), place) if source else binding.find("ssd:ParameterValues/*", NAMESPACES)
        )
        for fault in ["it has no values"] if values is None else schema_faults(values, "ParameterValues"):
            raise SingletrackError(f"{place}: the ParameterBinding on line {binding.sourceline} is not valid: {fault}")
        for parameter in values.iterfind("ssv:Parameters/ssv:Parameter", NAMESPACES):
            name, value = binding.get("prefix", "") + parameter.get("name"), parameter[0]
            if (kind := etree.QName(value).localname) not in ("Real", "Integer", "Boolean", "String"):
                raise SingletrackError(f"{place}: {name} is an {kind} parameter, which is not supported")
            found.append((name, value.get("value"), value.get("unit", "")))
    return found


def _inside(description: Path, source: str, place: str) -> Path:
    folder, address = description.parent.absolute(), urlsplit(source)
    path = folder / unquote(address.path)
    if address.scheme or address.netloc or not path.resolve().is_relative_to(folder.resolve()):
        raise SingletrackError(f"{place}: the source {source!r} is outside the archive")
    return path
