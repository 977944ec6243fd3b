"""Reads a system structure description as one flat system. What that cannot honour is refused by name."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lxml import etree

from singletrack.model.errors import SingletrackError
from singletrack.ssp.documents import NAMESPACES, Origin, children, leg_of, parse, schema_faults, units_of
from singletrack.ssp.parameters import Parameter, parameters_of
from singletrack.ssp.routes import OUTSIDE, Leg, Port, Route, Unit

log = logging.getLogger("singletrack")
_UNSUPPORTED = {
    "ssd:SignalDictionaryReference | //ssd:SignalDictionary": "a SignalDictionary",
    "ssd:Component[@type != 'application/x-fmu-sharedlibrary']": "a Component that is not an FMU",
    "ssd:Component[not(@source) or @source = '']": "a Component with no source",
    "ssd:Component[@implementation = 'ModelExchange']": "a ModelExchange Component",
    "ssd:ParameterBinding[@type != 'application/x-ssp-parameter-set']": "a ParameterBinding of another type",
    "ssd:ParameterMapping[@type != 'application/x-ssp-parameter-mapping']": "a ParameterMapping of another type",
    "ssd:*[@sourceBase = 'component']": "a source inside a component",
}
_STEPS = (
    "ssd:System/ssd:Annotations//singletrack:Sampling/@period",
    "ssd:System/ssd:Annotations//*[local-name() = 'FixedStepMaster']/@stepSize",
    "ssd:DefaultExperiment//*[local-name() = 'FixedStepAlgorithm']/@baseStepSize",
)
"""The standard leaves the step to annotations. These are singletrack's, OMSimulator's and libcosim's."""
_INWARD, _OUTWARD = ("input", "parameter"), ("output", "calculatedParameter")


class Experiment(NamedTuple):
    start_time: float
    stop_time: float | None
    step: float | None


class Target(NamedTuple):
    """A variable that a name may stand for, and the legs from the connector of that name to it."""

    port: Port
    legs: tuple[Leg, ...]


class Connector(NamedTuple):
    kind: str = ""
    unit: Unit = Unit()


@dataclass(eq=False)
class Element:
    """A component, or a system."""

    name: str
    """With those of the systems around it, but for the outermost. It is unique."""
    xml: Any
    connectors: dict[str, Connector]
    elements: "dict[str, Element] | None"
    """A system's."""
    inbound: "dict[str, tuple[Element, str, Leg]]" = field(default_factory=dict)
    """What drives each connector."""
    reaches: dict[str, list[Target]] = field(default_factory=dict)
    """The components' variables that each connector of a system leads to."""

    def targets(self, name: str) -> list[Target] | None:
        """All that a hierarchical name may stand for; None if it is certain that there is nothing of that name."""
        own = (Leg(end=self.connectors.get(name, Connector()).unit),)
        if self.elements is None:
            return [Target(Port(self.name, name), own)]
        found: list[list[Target]] = []
        if name in self.connectors:
            found.append([Target(port, own + legs) for port, legs in self.reaches.get(name, [])])
        for dot in (place for place, letter in enumerate(name) if letter == "."):  # an element's name may have dots
            element = self.elements.get(name[:dot])
            if element and (inner := element.targets(name[dot + 1 :])) is not None:
                found.append(inner)
        return [target for targets in found for target in targets] if found else None


class Structure:
    def __init__(self, origin: Origin) -> None:
        self._origin, root = origin, _valid_description(origin)
        self._units = units_of(root)
        self.components: dict[str, Element] = {}
        """In the order of the description, which is the order in which they are stepped."""
        self.parameters: list[tuple[Element, Parameter]] = []
        """With the element that binds each. The later win."""
        self.system = self._element(root.find("ssd:System", NAMESPACES), OUTSIDE)
        self.routes = list(self._routes())
        self.sources = {name: origin.file(element.xml.get("source")) for name, element in self.components.items()}
        self.sample_times = {
            name: period
            for name, element in self.components.items()
            if (period := _number(element.xml, "ssd:Annotations//singletrack:Sampling/@period"))
        }
        self.experiment = Experiment(
            start_time=_number(root, "ssd:DefaultExperiment/@startTime") or 0.0,
            stop_time=_number(root, "ssd:DefaultExperiment/@stopTime"),
            step=next(filter(None, (_number(root, pattern) for pattern in _STEPS)), None),
        )
        if root.xpath("//ssc:Annotation/*[local-name() = 'Scenario']", namespaces=NAMESPACES):
            log.warning("%s: its Scenario is an annotation for another tool, and is not played.", origin.place)

    def _element(self, xml: Any, name: str) -> Element:
        connectors = {
            connector.get("name"): Connector(
                connector.get("kind"), self._units("".join(connector.xpath("ssc:Real/@unit", namespaces=NAMESPACES)))
            )
            for connector in children(xml, "ssd:Connectors/ssd:Connector")
        }
        element = Element(name, xml, connectors, None)
        if etree.QName(xml).localname == "Component":
            while element.name in self.components:  # C inside B, and one that is called B.C
                element.name += "'"
            self.components[element.name] = element
        else:
            element.elements = {}
            for inner in children(xml, "ssd:Elements/*"):
                if not (own := inner.get("name")) or own in element.elements:
                    raise self._origin.error(inner, f"two components are named {own}" if own else "a name is empty")
                element.elements[own] = self._element(inner, f"{name}.{own}" if name else own)
            for connection in children(xml, "ssd:Connections/ssd:Connection"):
                self._connect(element, connection)
        self.parameters += [(element, parameter) for parameter in parameters_of(xml, self._origin, self._units)]
        return element

    def _connect(self, system: Element, connection: Any) -> None:
        """The direction follows from the connectors' kinds, not from which end is named first."""
        ends = [self._end(system, connection, end) for end in ("start", "end")]

        def flow(element: Element, name: str) -> int:
            kind = element.connectors.get(name, Connector()).kind
            return ((kind in _OUTWARD) - (kind in _INWARD)) * (-1 if element is system else 1)

        (source, output), (target, name) = reversed(ends) if flow(*ends[0]) < flow(*ends[1]) else ends
        if flow(source, output) < 0 or flow(target, name) > 0:
            joined = " and ".join(str(Port(element.name, connector)) for element, connector in ends)
            raise self._origin.error(connection, f"{joined} cannot be connected: one must give and the other take")
        if name in target.inbound:
            raise self._origin.error(connection, f"{Port(target.name, name)} is connected twice")
        start, end = source.connectors.get(output, Connector()), target.connectors.get(name, Connector())
        target.inbound[name] = source, output, leg_of(connection, start.unit, end.unit, self._origin)

    def _end(self, system: Element, connection: Any, end: str) -> tuple[Element, str]:
        name, connector = connection.get(f"{end}Element"), connection.get(f"{end}Connector")
        element = (system.elements or {}).get(name) if name else system
        if element is None:
            raise self._origin.error(connection, f"there is no component {name}")
        if element.elements is not None and connector not in element.connectors:
            raise self._origin.error(connection, f"the system {element.xml.get('name')} has no connector {connector}")
        return element, connector

    def _routes(self) -> Iterator[Route]:
        """Follows each connection back through the connectors of systems, to a component or the outside."""
        for last in (*self.components.values(), self.system):
            for name in last.inbound:
                target, element, legs, passed = Port(last.name, name), last, tuple[Leg, ...](), set()
                while name in element.inbound and (not legs or element.elements is not None):
                    if (element, name) in passed:
                        raise self._origin.error(element.xml, f"the connector {name} is connected to itself")
                    passed.add((element, name))
                    element, name, leg = element.inbound[name]
                    legs = (leg, *legs)
                    if last is not self.system:
                        element.reaches.setdefault(name, []).append(Target(target, legs))
                from_outside = element is self.system and element.connectors[name].kind == "input"
                if element.elements is None or (from_outside and last is not self.system):
                    yield Route(Port(element.name, name), target, legs)
                elif last is self.system:
                    log.warning(
                        "%s: no component gives the output %s, so it is not recorded.", self._origin.place, target
                    )


def _valid_description(origin: Origin) -> Any:
    root = parse(origin.description, origin.place)
    for pattern, what in _UNSUPPORTED.items():
        if elements := root.xpath(f"//{pattern}", namespaces=NAMESPACES):
            named = f"{etree.QName(elements[0]).localname} {elements[0].get('name', '')}".strip()
            raise origin.error(elements[0], f"{what} is not supported ({named})")
    if faults := schema_faults(root):
        raise SingletrackError(f"{origin.place} is not valid SSP 1.0, {faults[0]}")
    return root


def _number(element: Any, pattern: str) -> float | None:
    """Annotations follow no schema, so what is no number is passed over."""
    for text in element.xpath(pattern, namespaces=NAMESPACES):
        with contextlib.suppress(ValueError):
            return float(text)
    return None
