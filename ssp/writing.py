"""Writes a flat system and its FMUs as an SSP, in the one form that every master reads.

That form has typed connectors, and parameters bound inline on each component, in a set named `initialValues`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from singletrack.fmu.packaging.archive import write_archive
from singletrack.fmu.packaging.description import TYPE_NAMES, base_units, literal
from singletrack.model.symbolic.variables import Value, Variable
from singletrack.ssp.documents import NAMESPACES
from singletrack.ssp.routes import Port, Route


class Member(NamedTuple):
    """A component, as its description needs it."""

    variables: Mapping[str, Variable]
    values: Mapping[str, Value]
    sample_time: float | None = None


class Timing(NamedTuple):
    step: float
    tick: float
    """The step for a master that has one rate for all."""


def write_ssp(archive: Path, description: bytes, fmus: Mapping[str, Path]) -> None:
    contents = {f"resources/{name}.fmu": fmu for name, fmu in fmus.items()}
    write_archive(archive, {**contents, "SystemStructure.ssd": description})


def system_description(name: str, members: Mapping[str, Member], routes: Sequence[Route], timing: Timing) -> bytes:
    """singletrack steps the members in this order. A route's one leg is all that is done to its value."""
    prefixes = {prefix: address for prefix, address in NAMESPACES.items() if prefix != "ssm"}
    root = etree.Element(
        _tag("ssd:SystemStructureDescription"), version="1.0", name=name, generationTool="singletrack", nsmap=prefixes
    )
    system = _add(root, "ssd:System", name=name)
    elements, ports = _add(system, "ssd:Elements"), {port for route in routes for port in route[:2]}
    for member in members:
        _component(elements, member, members[member], ports)
    if routes:
        connections = _add(system, "ssd:Connections")
        for route in routes:
            _connection(connections, route)
    annotations = _add(system, "ssd:Annotations")
    information = _add(_add(annotations, "ssc:Annotation", type="org.openmodelica"), "oms:Annotations")
    _add(
        _add(information, "oms:SimulationInformation"),
        "oms:FixedStepMaster",
        description="oms-ma",
        stepSize=timing.tick,
    )
    if timing.step != timing.tick:
        _sampling(annotations, timing.step)
    if units := sorted({members[port.component].variables[port.name].unit for port in ports} - {""}):
        definitions = _add(root, "ssd:Units")
        for unit in units:
            _add(_add(definitions, "ssc:Unit", name=unit), "ssc:BaseUnit", **base_units(unit))
    _add(root, "ssd:DefaultExperiment", startTime=0, stopTime=10)
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _component(parent: Any, name: str, member: Member, ports: set[Port]) -> None:
    fmu = {"type": "application/x-fmu-sharedlibrary", "source": f"resources/{name}.fmu"}
    component = _add(parent, "ssd:Component", name=name, **fmu)
    if connected := [variable for variable in member.variables.values() if Port(name, variable.name) in ports]:
        connectors = _add(component, "ssd:Connectors")
        for variable in connected:
            kind = "input" if variable.role == "input" else "output"
            connector = _add(connectors, "ssd:Connector", name=variable.name, kind=kind)
            _add(
                connector,
                f"ssc:{TYPE_NAMES[variable.kind]}",
                **({"unit": variable.unit} if variable.unit and variable.kind is float else {}),
            )
    if member.values:
        binding = _add(_add(component, "ssd:ParameterBindings"), "ssd:ParameterBinding")
        values = _add(_add(binding, "ssd:ParameterValues"), "ssv:ParameterSet", version="1.0", name="initialValues")
        parameters = _add(values, "ssv:Parameters")
        for key, value in member.values.items():
            kind_of = member.variables[key].kind
            _add(_add(parameters, "ssv:Parameter", name=key), f"ssv:{TYPE_NAMES[kind_of]}", value=kind_of(value))
    if member.sample_time:
        _sampling(_add(component, "ssd:Annotations"), member.sample_time)


def _connection(parent: Any, route: Route) -> None:
    """A conversion is spelt out, since few masters convert units by themselves."""
    source, target, (leg,) = route
    ends = {"startElement": source.component, "startConnector": source.name}
    connection = _add(parent, "ssd:Connection", **ends, endElement=target.component, endConnector=target.name)
    if (leg.factor, leg.offset) != (1, 0):
        connection.set("suppressUnitConversion", "true")
        _add(connection, "ssc:LinearTransformation", factor=leg.factor, offset=leg.offset)


def _sampling(annotations: Any, period: float) -> None:
    _add(_add(annotations, "ssc:Annotation", type="singletrack"), "singletrack:Sampling", period=period)


def _tag(prefixed: str) -> Any:
    prefix, name = prefixed.split(":")
    return etree.QName(NAMESPACES[prefix], name)


def _add(parent: Any, tag: str, /, **attributes: Value) -> Any:
    return etree.SubElement(parent, _tag(tag), {name: literal(value) for name, value in attributes.items()})
