"""A native unit's modelDescription.xml and buildDescription.xml for FMI 3.0."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from singletrack.fmu.generation.references import TIME
from singletrack.fmu.packaging.description import (
    Interface,
    definitions,
    depending_on,
    identity,
    kind_of,
    meaning,
    values_of,
)
from singletrack.model.symbolic.variables import Value

_TYPE_NAMES = {float: "Float64", int: "Int32", bool: "Boolean", str: "String"}
_CAPABILITIES = ("canGetAndSetFMUState", "canSerializeFMUState")


def describe(interface: Interface, token: str, start_values: Mapping[str, Value]) -> Element:
    references, exchange = interface.references, interface.exchange
    assert references
    root = Element(
        "fmiModelDescription", identity(interface, "singletrack"), fmiVersion="3.0", instantiationToken=token
    )
    flags = [*_CAPABILITIES, "needsCompletedIntegratorStep" if exchange else "canHandleVariableCommunicationStepSize"]
    if interface.differentiable:
        flags += ["providesDirectionalDerivatives", "providesAdjointDerivatives"]
    SubElement(root, kind_of(interface), dict.fromkeys(flags, "true"), modelIdentifier=interface.name)
    root.extend(definitions(interface, {"s", *(variable.unit for variable in interface.variables)}))

    listed = SubElement(root, "ModelVariables")
    time = {"name": TIME, "description": "Time", "causality": "independent", "variability": "continuous", "unit": "s"}
    SubElement(listed, "Float64", time, valueReference=str(references[TIME]))
    for variable in interface.variables:
        attributes = meaning(variable) | values_of(variable, start_values)
        element = SubElement(
            listed, _TYPE_NAMES[variable.kind], attributes, valueReference=str(references[variable.name])
        )
        if variable.kind is str:
            SubElement(element, "Start", value=element.attrib.pop("start"))
        if exchange and variable.name in exchange.states:
            element.set("derivative", str(references[exchange.states[variable.name]]))

    lists: dict[str, Mapping[str, Sequence[str] | None]] = {
        "Output": {name: interface.dependencies(name) for name in interface.names("output")},
        "ContinuousStateDerivative": {name: exchange.dependencies[name] for name in exchange.states}
        if exchange
        else {},
        "InitialUnknown": interface.initial_unknowns(),
        "EventIndicator": {name: exchange.dependencies[name] for name in exchange.indicators} if exchange else {},
    }
    structure = SubElement(root, "ModelStructure")
    for tag, unknowns in lists.items():
        for name, knowns in unknowns.items():
            SubElement(structure, tag, depending_on(knowns, references), valueReference=str(references[name]))
    return root


def describe_build(identifier: str, source: str) -> Element:
    root = Element("fmiBuildDescription", fmiVersion="3.0")
    configuration = SubElement(root, "BuildConfiguration", modelIdentifier=identifier)
    SubElement(SubElement(configuration, "SourceFileSet", language="C99"), "SourceFile", name=source)
    return root
