"""All the signals of a running system, in one array."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from singletrack.harness.cosim.system import Connection, System
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.quantities import Conversion
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import OUTSIDE, Port


class Signals:
    """In order: the plant's inputs, its outputs, the others' outputs, their inputs, and what comes from outside.

    So each component's inputs and outputs are blocks, and a row of results is the start of the array.
    """

    def __init__(self, system: System, outside: Sequence[str], wanted: Collection[str] | None) -> None:
        self._system, plant = system, system.plant
        self._connections = {**system.connections, **self._fed(outside)}
        asked = system.outputs if wanted is None else wanted
        self._exits = [
            each for port, each in system.connections.items() if port.component == OUTSIDE and port.name in asked
        ]
        self.inputs: dict[str, list[Port]] = {name: [] for name in system.components}
        """Those that are written at every step, by component."""
        for port in system.ports("input"):
            if port.component == plant or port in self._connections:
                self.inputs[port.component].append(port)
        sources = {each.source for name in system.components for each in (*self.into(name), *self._exits)}
        self.outputs = {name: self._read_from(name, sources, asked) for name in system.components}

        applied = self.inputs[plant] if plant else []
        order = sorted(system.components, key=lambda name: name != plant)
        self.recorded_ports = [*applied, *(port for name in order for port in self.outputs[name])]
        others = [port for name in order if name != plant for port in self.inputs[name]]
        ports = [*self.recorded_ports, *others, *(Port(OUTSIDE, name) for name in outside)]
        self.index = {port: number for number, port in enumerate(ports)}
        self.values = np.zeros(len(ports))
        self.columns = ["time", *map(system.column, self.recorded_ports), *(each.target.name for each in self._exits)]
        self.recorded, self.applied = self.part(self.recorded_ports), self.part(applied)
        self.from_outside = self.values[len(ports) - len(outside) :]

    def _fed(self, outside: Sequence[str]) -> dict[Port, Connection]:
        fed: dict[Port, Connection] = {}
        for name in outside:
            for connection in self._feed(name):
                if (other := fed.setdefault(connection.target, connection)) is not connection:
                    raise SingletrackError(f"{connection.target} is given twice, as {other.source} and as {name}")
        return fed

    def _feed(self, name: str) -> list[Connection]:
        if name in self._system.feeds:
            return self._system.feeds[name]
        if name in self._system.drivers:
            raise SingletrackError(f"{name} cannot be given, as {self._system.drivers[name]} drives it already")
        raise SingletrackError(f"there is no input {name}{suggestion(name, self._system.feeds)}")

    def _read_from(self, name: str, sources: Collection[Port], columns: Collection[str]) -> list[Port]:
        prefix, component = self._system.column(Port(name, "")), self._system.components[name]
        needed = {port.name for port in sources if port.component == name}
        needed |= {column.removeprefix(prefix) for column in columns if column.startswith(prefix)}
        return [
            Port(name, n) for role in ("output", "local", "parameter") for n in component.names(role) if n in needed
        ]

    def part(self, ports: Sequence[Port]) -> Array:
        first = self.index[ports[0]] if ports else 0
        return self.values[first : first + len(ports)]

    def into(self, component: str) -> list[Connection]:
        """An input that nothing drives keeps its value."""
        return [self._connections.get(port) or Connection(port, port) for port in self.inputs[component]]

    def spread(self, inputs: Mapping[str, Any]) -> dict[Port, float]:
        """From the system's inputs to the components'."""
        return {target: convert(value) for name, value in inputs.items() for _, target, convert in self._feed(name)}

    def put(self, values: Mapping[Port, Any]) -> None:
        for port, value in values.items():
            if port in self.index:
                self.values[self.index[port]] = value

    def gatherer(self, connections: Sequence[Connection], buffer: Array) -> Callable[[], object]:
        sources = np.array([self.index[connection.source] for connection in connections], np.intp)
        gather = partial(self.values.take, sources, None, buffer)
        if all(connection.conversion == Conversion() for connection in connections):
            return gather
        factors, offsets = np.array([connection.conversion for connection in connections]).T
        return lambda: np.add(gather() * factors, offsets, out=buffer)

    def reader(self, columns: Sequence[str], buffer: Array) -> Callable[[], object]:
        sources = [*(Connection(port, port) for port in self.recorded_ports), *self._exits]
        by_column = dict(zip(self.columns[1:], sources, strict=True))
        return self.gatherer([by_column[name] for name in columns], buffer)

    def with_exits(self, rows: Array) -> Array:
        """Fills in the system's own outputs, which are the last columns."""
        for column, (source, _, convert) in enumerate(self._exits, 1 + len(self.recorded)):
            rows[:, column] = convert(rows[:, 1 + self.index[source]])
        return rows

    def row(self, time: float) -> Array:
        return np.asarray(self.with_exits(np.concatenate([[time], self.recorded, np.zeros(len(self._exits))])[None])[0])

    def first_nan(self, rows: Array) -> str:
        """Says which output was NaN first in these rows, if any. Of several at once, the first to be stepped."""
        first = len(self.applied)
        faults = np.isnan(rows[:, 1 + first : 1 + len(self.recorded)])
        if not faults.any():
            return ""
        row, order = faults.any(1).argmax(), list(self._system.components)
        ports = [self.recorded_ports[first + column] for column in np.flatnonzero(faults[row])]
        return f"{min(ports, key=lambda port: order.index(port.component))} is NaN at t = {rows[row, 0]:g} s"
