"""A unit's modelDescription.xml for FMI 2.0, and what that has in common with FMI 3.0's."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from singletrack.fmu.interface import Interface
from singletrack.model.symbolic.variables import Value, Variable

TYPE_NAMES = {float: "Real", int: "Integer", bool: "Boolean", str: "String"}
_NAMED_UNITS = {
    "N": {"kg": 1, "m": 1, "s": -2},
    "J": {"kg": 1, "m": 2, "s": -2},
    "W": {"kg": 1, "m": 2, "s": -3},
    "Pa": {"kg": 1, "m": -1, "s": -2},
    "Hz": {"s": -1},
    "1": {},
    **{base: {base: 1} for base in ("kg", "m", "s", "rad", "A", "K")},
}
EXCHANGE_TOLERANCE = 1e-8
"""Suggested to hosts that integrate. Their tolerance is relative, and a position grows to hundreds of metres."""


def literal(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def base_units(unit: str) -> dict[str, int]:
    """The SI exponents of a unit written as in `N.m.s/rad`, `m/s2` or `N/(m.s)`; none for any that is not known."""
    exponents: dict[str, int] = {}
    for sign, side in zip((1, -1), unit.split("/", 1), strict=False):
        for factor in side.strip("()").split("."):
            name = re.sub(r"(?<=\D)\d$", "", factor)
            if name not in _NAMED_UNITS:
                return {}
            for base, exponent in _NAMED_UNITS[name].items():
                exponents[base] = exponents.get(base, 0) + sign * exponent * int(factor[len(name) :] or 1)
    return {base: exponent for base, exponent in exponents.items() if exponent}


def describe(
    interface: Interface, guid: str, start_values: Mapping[str, Value], capabilities: Sequence[str],
    sources: Sequence[str] = (), tool: str = "singletrack",
) -> Element:  # fmt: skip
    variables, exchange = interface.variables, interface.exchange
    root = Element("fmiModelDescription", identity(interface, tool), fmiVersion="2.0", guid=guid)
    flags = ["canNotUseMemoryManagementFunctions", *capabilities]
    if interface.differentiable:
        flags.append("providesDirectionalDerivative")
    if exchange:
        root.set("numberOfEventIndicators", str(len(exchange.indicators)))
    else:
        flags.append("canHandleVariableCommunicationStepSize")
    kind = SubElement(root, kind_of(interface), dict.fromkeys(flags, "true"), modelIdentifier=interface.name)
    if sources:
        SubElement(kind, "SourceFiles").extend(Element("File", name=name) for name in sources)
    root.extend(definitions(interface, {variable.unit for variable in variables}))

    indices = {variable.name: index for index, variable in enumerate(variables, 1)}
    references = interface.references or {name: index - 1 for name, index in indices.items()}
    listed = SubElement(root, "ModelVariables")
    for variable in variables:
        scalar = SubElement(listed, "ScalarVariable", meaning(variable), valueReference=str(references[variable.name]))
        typed = SubElement(scalar, TYPE_NAMES[variable.kind], values_of(variable, start_values))
        if exchange and variable.name in exchange.states:
            typed.set("derivative", str(indices[exchange.states[variable.name]]))
    root.append(_structure(interface, indices))
    return root


def _structure(interface: Interface, indices: Mapping[str, int]) -> Element:
    knowns = set(interface.names("input", "state"))  # FMI 2 counts parameters as known only in initialisation

    def running(names: Iterable[str]) -> dict[str, Sequence[str] | None]:
        return {name: [known for known in interface.dependencies(name) if known in knowns] for name in names}

    lists = {
        "Outputs": running(interface.names("output")),
        "Derivatives": running(interface.exchange.states if interface.exchange else ()),
        "InitialUnknowns": interface.initial_unknowns(),
    }
    structure = Element("ModelStructure")
    for tag, unknowns in lists.items():
        if unknowns:
            SubElement(structure, tag).extend(
                Element("Unknown", depending_on(known, indices), index=str(indices[name]))
                for name, known in unknowns.items()
            )
    return structure


# What follows is the same in FMI 3.


def kind_of(interface: Interface) -> str:
    return "ModelExchange" if interface.exchange else "CoSimulation"


def identity(interface: Interface, tool: str) -> dict[str, str]:
    return {
        "modelName": interface.name,
        "description": interface.summary,
        "generationTool": tool,
        "variableNamingConvention": "structured",
    }


def definitions(interface: Interface, units: set[str]) -> list[Element]:
    """Of units, log categories and the default experiment."""
    unit_definitions, categories = Element("UnitDefinitions"), Element("LogCategories")
    for unit in sorted(units - {""}):
        exponents = {base: str(exponent) for base, exponent in base_units(unit).items()}
        SubElement(SubElement(unit_definitions, "Unit", name=unit), "BaseUnit", exponents)
    SubElement(categories, "Category", name="logStatusError", description="Why a call failed; logged unasked")
    SubElement(categories, "Category", name="logEvents", description="When the state froze, or a call was discarded")
    experiment = Element("DefaultExperiment", startTime="0", stopTime="10", stepSize="0.01")
    if interface.exchange:
        experiment.set("tolerance", str(EXCHANGE_TOLERANCE))
    return [unit_definitions, categories, experiment] if len(unit_definitions) else [categories, experiment]


def meaning(variable: Variable) -> dict[str, str]:
    if variable.role == "parameter":
        variability = "tunable" if variable.tunable else "fixed"
    else:
        variability = "continuous" if variable.kind is float else "discrete"
    causality = variable.role.replace("state", "local")
    return {
        "name": variable.name,
        "description": variable.description,
        "causality": causality,
        "variability": variability,
    }


def values_of(variable: Variable, start_values: Mapping[str, Value]) -> dict[str, str]:
    attributes = {"unit": variable.unit} if variable.unit and variable.kind is float else {}
    for name, limit in (("min", variable.minimum), ("max", variable.maximum)):
        if math.isfinite(limit):
            attributes[name] = literal(variable.kind(limit))
    if variable.settable:
        attributes["start"] = literal(variable.kind(start_values.get(variable.name, variable.start)))
    return attributes


def depending_on(knowns: Sequence[str] | None, numbers: Mapping[str, int]) -> dict[str, str]:
    return {} if knowns is None else {"dependencies": " ".join(map(str, sorted(numbers[name] for name in knowns)))}
