"""modelDescription.xml, from a table of variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

from singletrack.model.symbolic.variables import Value, Variable

TYPE_NAMES = {float: "Real", int: "Integer", bool: "Boolean", str: "String"}
_NAMED_UNITS = {
    "N": {"kg": 1, "m": 1, "s": -2},
    "J": {"kg": 1, "m": 2, "s": -2},
    "W": {"kg": 1, "m": 2, "s": -3},
    "1": {},
    **{base: {base: 1} for base in ("kg", "m", "s", "rad", "A", "K")},
}


@dataclass(frozen=True)
class Interface:
    """What a unit shows to a host."""

    name: str
    summary: str
    variables: Sequence[Variable]
    start_needs_inputs: tuple[str, ...] = ()
    """The groups of outputs whose initial values depend on the inputs."""
    references: Mapping[str, int] | None = None
    """Value references by name. With none, each is the variable's place in the table."""


def literal(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def base_units(unit: str) -> dict[str, int]:
    """The SI exponents of a unit written as in `N.m.s/rad` or `m/s2`; none for any that is not known."""
    exponents: dict[str, int] = {}
    for sign, side in zip((1, -1), unit.split("/"), strict=False):
        for factor in side.split("."):
            name = factor.rstrip("23")
            if name not in _NAMED_UNITS:
                return {}
            for base, exponent in _NAMED_UNITS[name].items():
                exponents[base] = exponents.get(base, 0) + sign * exponent * int(factor[len(name) :] or 1)
    return {base: exponent for base, exponent in exponents.items() if exponent}


def describe(
    interface: Interface, guid: str, start_values: Mapping[str, Value], capabilities: Sequence[str],
    sources: Sequence[str] = (), tool: str = "singletrack",
) -> Element:  # fmt: skip
    variables = interface.variables
    references = interface.references or {variable.name: place for place, variable in enumerate(variables)}
    root = Element(
        "fmiModelDescription", fmiVersion="2.0", modelName=interface.name, guid=guid, description=interface.summary,
        generationTool=tool, variableNamingConvention="structured",
    )  # fmt: skip
    flags = ["canHandleVariableCommunicationStepSize", "canNotUseMemoryManagementFunctions", *capabilities]
    co_simulation = SubElement(root, "CoSimulation", dict.fromkeys(flags, "true"), modelIdentifier=interface.name)
    if sources:
        SubElement(co_simulation, "SourceFiles").extend(Element("File", name=name) for name in sources)

    if units := sorted({variable.unit for variable in variables} - {""}):
        definitions = SubElement(root, "UnitDefinitions")
        for unit in units:
            exponents = {base: str(exponent) for base, exponent in base_units(unit).items()}
            SubElement(SubElement(definitions, "Unit", name=unit), "BaseUnit", exponents)
    categories = SubElement(root, "LogCategories")
    SubElement(categories, "Category", name="logStatusError", description="Why a call failed; always logged")
    SubElement(categories, "Category", name="logEvents", description="When the state froze")
    SubElement(root, "DefaultExperiment", startTime="0", stopTime="10", stepSize="0.01")
    SubElement(root, "ModelVariables").extend(
        _scalar_variable(variable, references[variable.name], start_values.get(variable.name, variable.start))
        for variable in variables
    )

    structure = SubElement(root, "ModelStructure")
    outputs = {str(index): variable for index, variable in enumerate(variables, 1) if variable.role == "output"}
    parameters = " ".join(str(index) for index, variable in enumerate(variables, 1) if variable.role == "parameter")
    SubElement(structure, "Outputs").extend(Element("Unknown", index=index, dependencies="") for index in outputs)
    initial = SubElement(structure, "InitialUnknowns")
    for index, variable in outputs.items():
        unknown = SubElement(initial, "Unknown", index=index)  # with no list, it depends on all that is known
        if variable.group not in interface.start_needs_inputs:
            unknown.set("dependencies", parameters)
    return root


def _scalar_variable(variable: Variable, reference: int, start: Value) -> Element:
    if variable.role == "parameter":
        variability = "tunable" if variable.tunable else "fixed"
    else:
        variability = "continuous" if variable.kind is float else "discrete"
    element = Element(
        "ScalarVariable", name=variable.name, valueReference=str(reference), description=variable.description,
        causality=variable.role.replace("state", "local"), variability=variability,
    )  # fmt: skip
    details = SubElement(element, TYPE_NAMES[variable.kind])
    if variable.unit:
        details.set("unit", variable.unit)
    for name, limit in (("min", variable.minimum), ("max", variable.maximum)):
        if math.isfinite(limit):
            details.set(name, literal(variable.kind(limit)))
    if variable.settable:
        details.set("start", literal(variable.kind(start)))
    return element
