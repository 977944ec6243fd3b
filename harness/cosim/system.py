"""Components and their wiring, checked. Every run steps one of these, whoever has wired it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from singletrack.harness.cosim.components import Component
from singletrack.harness.cosim.conversions import along
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.quantities import Conversion
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable
from singletrack.ssp.routes import OUTSIDE, Port, Route, Unit

_KINDS = {bool: "a Boolean", int: "a whole number", float: "a real number"}
"""Each fits into those after it."""


class Connection(NamedTuple):
    source: Port
    target: Port
    conversion: Conversion = Conversion()


@dataclass(frozen=True)
class System:
    components: Mapping[str, Component]
    """In the order in which they are stepped."""
    values: Mapping[str, Mapping[str, Value]]
    """Start values, by component."""
    connections: Mapping[Port, Connection]
    """By target. A target `OUTSIDE` is an output of the system as a whole."""
    entries: Mapping[str, Sequence[Connection]]
    """Where each of the system's own inputs leads."""
    plant: str | None
    """The component that the others control. Its variables go by their bare names, and its inputs are recorded."""
    sample_times: Mapping[str, float]
    """Of the controllers that have one. Their outputs act at once, and are held until the next sample."""

    def column(self, port: Port) -> str:
        return port.name if port.component == self.plant else str(port)

    def variable(self, port: Port) -> Variable:
        return self.components[port.component].variables[port.name]

    def ports(self, role: str) -> list[Port]:
        return [Port(name, variable) for name, part in self.components.items() for variable in part.names(role)]

    @functools.cached_property
    def outputs(self) -> list[str]:
        """The names under which results are recorded."""
        own = (port for port in self.connections if port.component == OUTSIDE)
        return [self.column(port) for port in (*self.ports("output"), *own)]

    @functools.cached_property
    def drivers(self) -> dict[str, Port]:
        """The source of each input that is connected, by the input's column."""
        return {
            self.column(port): self.connections[port].source for port in self.ports("input") if port in self.connections
        }

    @functools.cached_property
    def feeds(self) -> dict[str, list[Connection]]:
        """All that can be driven from outside: the entries, and each free input by its column and by its bare name."""
        feeds = {name: list(connections) for name, connections in self.entries.items()}
        taken = {*self.outputs, *self.drivers}
        for port in self.ports("input"):
            for name in {self.column(port), port.name} - taken if port not in self.connections else ():
                if all(port != connection.target for connection in feeds.setdefault(name, [])):
                    feeds[name].append(Connection(Port(OUTSIDE, name), port))
        return feeds

    @functools.cached_property
    def inputs(self) -> dict[str, Variable]:
        """The type, unit and limits of each of `feeds`."""
        return {name: self._seen_from_outside(name, connections) for name, connections in self.feeds.items()}

    def _seen_from_outside(self, name: str, connections: Sequence[Connection]) -> Variable:
        if self.plant and name in self.components[self.plant].names("input"):
            return self.variable(Port(self.plant, name))
        _, target, conversion = connections[0]
        if conversion == Conversion():
            return replace(self.variable(target), name=name)
        return Variable(name, "input", "", self.variable(target).description)


def assemble(
    components: Mapping[str, Component],
    routes: Iterable[Route],
    values: Mapping[str, Mapping[str, Value]],
    *,
    plant: str | None = None,
    sample_times: Mapping[str, float] | None = None,
    place: str,
) -> System:
    """Checks that each route joins ports that exist, in the right direction, with types and units that fit."""
    connections, entries = dict[Port, Connection](), dict[str, list[Connection]]()
    for route in routes:
        connection = _checked(route, components, place)
        if route.source.component == OUTSIDE:
            entries.setdefault(route.source.name, []).append(connection)
        elif connections.setdefault(route.target, connection) is not connection:
            raise SingletrackError(f"{place}: {route.target} is connected twice")
    return System(components, values, connections, entries, plant, sample_times or {})


def refuse_left_out(component: Component, name: str, place: str) -> None:
    if name in component.left_out:
        what = component.left_out[name].description
        raise SingletrackError(f"{place}: {component.name}.{name} is {what}, which is not supported")


def variable_of(components: Mapping[str, Component], port: Port, place: str) -> Variable:
    component = components[port.component]
    refuse_left_out(component, port.name, place)
    if port.name not in component.variables:
        raise SingletrackError(
            f"{place}: {port.component} has no variable {port.name}{suggestion(port.name, component.variables)}"
        )
    return component.variables[port.name]


def _checked(route: Route, components: Mapping[str, Component], place: str) -> Connection:
    source, target = (None if port.component == OUTSIDE else variable_of(components, port, place) for port in route[:2])
    place = f"{place}: {route.source} -> {route.target}"
    if any(variable and variable.kind is str for variable in (source, target)):
        raise SingletrackError(f"{place}: a connection of strings is not supported")
    if source and source.role == "input":
        raise SingletrackError(f"{place}: {route.source} is an input, and drives nothing")
    if target and not target.settable:
        raise SingletrackError(f"{place}: {route.target} is no input")
    if source and target and list(_KINDS).index(source.kind) > list(_KINDS).index(target.kind):
        raise SingletrackError(f"{place}: {_KINDS[source.kind]} cannot drive {_KINDS[target.kind]}")
    units = (Unit() if port.component == OUTSIDE else components[port.component].unit(port.name) for port in route[:2])
    conversion = along(route.legs, next(units), next(units), place)
    if target and target.kind is not float and conversion != Conversion():
        raise SingletrackError(f"{place}: only real numbers can be converted or transformed")
    return Connection(route.source, route.target, conversion)
