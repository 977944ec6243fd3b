"""Steps wired units at a fixed rate. Each sees what the units before it have just computed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from singletrack.harness.cosim.units import Action, Unit
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.structure import Port

OUTSIDE = ""
"""The component of a signal that comes from the caller."""


class System(NamedTuple):
    units: Mapping[str, Unit]
    values: Mapping[str, Mapping[str, Value]]
    connections: Mapping[Port, Port]
    """From each input to its source."""


def column_name(port: Port) -> str:
    return port.name if port.component in ("bicycle", OUTSIDE) else str(port)


class _Stage(NamedTuple):
    gather: Callable[[], object]
    write: Action
    step: Callable[[float, float], None]
    read: Action


class Master:
    """All signals live in one array. A row of results holds the outputs at its time and the inputs applied from then
    on, so the rows can be played back as inputs."""

    def __init__(
        self, system: System, step: float, wanted: Collection[str] | None = None, start_time: float = 0.0
    ) -> None:
        """With `wanted`, only those columns and what is wired are read, and the units compute nothing else."""
        self.system, self.step, self._start_time, self.count = system, step, start_time, 0
        units, connections = system.units, system.connections
        sources = set(connections.values())
        self.outside = sorted(port.name for port in sources if port.component == OUTSIDE)
        inputs = {
            name: [Port(name, n) for n in unit.names("input") if name == "bicycle" or Port(name, n) in connections]
            for name, unit in units.items()
        }
        outputs = {
            name: [
                port
                for port in (Port(name, n) for n in (*unit.names("output"), *unit.names("local")))
                if port in sources
                or (unit.variables[port.name].role == "output" if wanted is None else column_name(port) in wanted)
            ]
            for name, unit in units.items()
        }
        # The bicycle comes first, so that a row is the start of the array.
        order = sorted(units, key=lambda name: name != "bicycle")
        recorded = [*inputs.get("bicycle", ()), *(port for name in order for port in outputs[name])]
        others = [port for name in order if name != "bicycle" for port in inputs[name]]
        ports = [*recorded, *others, *(Port(OUTSIDE, name) for name in self.outside)]
        self._index = {port: number for number, port in enumerate(ports)}
        self.signals = np.zeros(len(ports))
        self.columns = ["time", *map(column_name, recorded)]
        self._recorded, self._applied = self.signals[: len(recorded)], self._part(inputs.get("bicycle", ()))
        self.from_outside = self.signals[len(ports) - len(self.outside) :]
        self._inputs, self._fresh = inputs, False
        self._bicycle_columns = sum(port.component == "bicycle" for port in recorded)
        self._stages = [self._stage(unit, inputs[name], outputs[name]) for name, unit in units.items()]

    def _part(self, ports: Sequence[Port]) -> Array:
        first = self._index[ports[0]] if ports else 0
        return self.signals[first : first + len(ports)]

    def _stage(self, unit: Unit, inputs: Sequence[Port], outputs: Sequence[Port]) -> _Stage:
        sources = np.array([self._index[self.system.connections.get(port, port)] for port in inputs], np.intp)
        return _Stage(
            partial(self.signals.take, sources, None, self._part(inputs)),
            unit.writer([port.name for port in inputs], self._part(inputs)),
            unit.step,
            unit.reader([port.name for port in outputs], self._part(outputs)),
        )

    @property
    def time(self) -> float:
        return float(self.times(1)[0])

    def times(self, count: int) -> Array:
        """Of the next steps. They are multiples of the step, rounded so that they print as such."""
        return (self._start_time + np.arange(self.count, self.count + count, dtype=float) * self.step).round(10)

    def start(self, changes: Mapping[str, Mapping[str, Value]] | None = None) -> None:
        """Starts every unit afresh at the present time, with these values on top of the system's."""
        for name, unit in self.system.units.items():
            values = {**self.system.values.get(name, {}), **(changes or {}).get(name, {})}
            unit.initialise(values, self.time)
            for port in self._inputs[name]:
                self.signals[self._index[port]] = float(values.get(port.name, unit.variables[port.name].start))
        for stage in self._stages:
            stage.read()
        for stage in self._stages:
            stage.gather()
            stage.write()
            stage.read()
        for name, unit in self.system.units.items():
            if name != "bicycle":
                unit.start()
        self._fresh = "bicycle" in self.system.units

    def _first_step(self, row: Array, time: float) -> None:
        """The bicycle starts only once its first inputs are known, so that its first row is the same on playback."""
        for name, (gather, write, step, read) in zip(self.system.units, self._stages, strict=True):
            gather()
            write()
            if name == "bicycle":
                read()
                row[: self._bicycle_columns] = self.signals[: self._bicycle_columns]
                self.system.units[name].start()
            step(time, self.step)
            read()
        self._fresh = False

    def advance(self, count: int, outside: Array | None = None, keep: Callable[[Array], object] | None = None) -> Array:
        """A row for each step. If a step fails, `keep` gets the rows before it."""
        first, span, stages, recorded, applied = self.count, self.step, self._stages, self._recorded, self._applied
        rows = np.empty((count, len(self.columns)))
        rows[:, 0] = self.times(count)
        try:
            for time, row, inputs in zip(rows[:, 0].tolist(), rows[:, 1:], rows[:, 1 : 1 + len(applied)], strict=True):
                if outside is not None:
                    self.from_outside[:] = outside[self.count - first]
                row[:] = recorded
                if self._fresh:
                    self._first_step(row, time)
                else:
                    for gather, write, step, read in stages:
                        gather()
                        write()
                        step(time, span)
                        read()
                inputs[:] = applied
                self.count += 1
        except BaseException as error:
            if keep:
                keep(rows[: self.count - first])
            if isinstance(error, SingletrackError) and "at t = " not in str(error):
                error.args = (f"{error} (at t = {self.time:g} s)",)
            raise
        return rows

    def row(self) -> Array:
        """Of the present moment, with the inputs of the last step."""
        return np.append(self.time, self._recorded)
