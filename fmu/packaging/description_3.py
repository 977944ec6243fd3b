"""A native unit's modelDescription.xml and buildDescription.xml for FMI 3.0."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

from singletrack.fmu.generation.references import TIME
from singletrack.fmu.interface import Interface
from singletrack.fmu.packaging.description import (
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
    root = Element("fmiModelDescription", identity(interface, "singletrack"), fmiVersion="3.0")
    root.set("instantiationToken", token)
    flags = [*_CAPABILITIES, "needsCompletedIntegratorStep" if exchange else "canHandleVariableCommunicationStepSize"]
    if interface.differentiable:
        flags += ["providesDirectionalDerivatives", "providesAdjointDerivatives"]
    SubElement(root, kind_of(interface), dict.fromkeys(flags, "true"), modelIdentifier=interface.name)
    root.extend(definitions(interface, {"s", *(variable.unit for variable in interface.variables)}))

    if exchange:
        # CasADi 3.8 refuses a file in which a string has a start value. So here the table file is the one packed in.
        interface = replace(interface, variables=[each for each in interface.variables if each.kind is not str])
    listed = SubElement(root, "ModelVariables")
    time = {"name": TIME, "description": "Time", "causality": "independent", "variability": "continuous", "unit": "s"}
    SubElement(listed, "Float64", time, valueReference=str(references[TIME]))
    for variable in interface.variables:
        element = SubElement(listed, _TYPE_NAMES[variable.kind], meaning(variable) | values_of(variable, start_values))
        element.set("valueReference", str(references[variable.name]))
        if variable.kind is str:
            SubElement(element, "Start", value=element.attrib.pop("start"))
        if exchange and variable.name in exchange.states:
            element.set("derivative", str(references[exchange.states[variable.name]]))
    root.append(_structure(interface, references))
    return root


def _structure(interface: Interface, references: Mapping[str, int]) -> Element:
    def running(names: Iterable[str]) -> dict[str, Sequence[str] | None]:
        return {name: interface.dependencies(name) for name in names}

    lists = {
        "Output": running(interface.names("output")),
        "ContinuousStateDerivative": running(interface.exchange.states if interface.exchange else ()),
        "InitialUnknown": interface.initial_unknowns(),
        "EventIndicator": running(interface.exchange.indicators if interface.exchange else ()),
    }
    structure = Element("ModelStructure")
    for tag, unknowns in lists.items():
        for name, knowns in unknowns.items():
            SubElement(structure, tag, depending_on(knowns, references), valueReference=str(references[name]))
    return structure


def describe_build(identifier: str, source: str) -> Element:
    root = Element("fmiBuildDescription", fmiVersion="3.0")
    configuration = SubElement(root, "BuildConfiguration", modelIdentifier=identifier)
    files = SubElement(configuration, "SourceFileSet", language="C99")
    SubElement(files, "SourceFile", name=source)
    SubElement(
        files, "PreprocessorDefinition", name="FMI3_OVERRIDE_FUNCTION_PREFIX", value="1", optional="true",
        description="For a shared library, whose functions have no prefix. Leave it out to link statically.",
    )  # fmt: skip
    return root
