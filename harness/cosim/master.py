"""Steps a system. Each component sees what those before it have just computed."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from singletrack.harness.cosim.clock import clock
from singletrack.harness.cosim.components import Action, Component
from singletrack.harness.cosim.starting import Start
from singletrack.harness.cosim.system import Connection, assemble
from singletrack.harness.cosim.system import System as Checked
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.quantities import Conversion
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.routes import OUTSIDE as OUTSIDE
from singletrack.ssp.routes import Port, Route


class System(NamedTuple):
    """The former, unchecked kind, until its callers have moved."""

    units: Mapping[str, Component]
    values: Mapping[str, Mapping[str, Value]]
    connections: Mapping[Port, Port]


def column_name(port: Port) -> str:
    return port.name if port.component in ("bicycle", OUTSIDE) else str(port)


class Saved(NamedTuple):
    """All that a master needs to go on from a moment. It can be pickled."""

    components: Mapping[str, bytes]
    signals: Array
    steps: int
    ticks: int
    fresh: bool
    end_time: float | None


class _Stage(NamedTuple):
    gather: Callable[[], object]
    write: Action
    step: Callable[[float, float], float | None]
    read: Action


class Master:
    """All signals live in one array. A row of results holds the outputs at its time and the plant's inputs from then
    on, so the rows can be played back as inputs."""

    def __init__(
        self,
        system: Any,
        step: float,
        wanted: Collection[str] | None = None,
        start_time: float = 0.0,
        *,
        outside: Sequence[str] = (),
    ) -> None:
        """`outside` names the system's inputs that the caller drives, in the order of `from_outside`.

        With `wanted`, only those columns and what is wired are read, and the components compute nothing else.
        """
        if isinstance(system, System):
            routes = [Route(source, target) for target, source in system.connections.items()]
            plant = "bicycle" if "bicycle" in system.units else None
            system = assemble(system.units, routes, system.values, plant=plant, place="wiring")
            outside = sorted(system.entries)
        self.system: Checked = system
        self.step, self.outside, self._start_time = step, list(outside), start_time
        self.count = 0
        """Steps taken. Set it to 0 before `start` to go back in time."""
        self.end_time: float | None = None
        """When a component asked for the simulation to end."""
        self._connections = {**system.connections, **self._fed()}
        self._lay_out(wanted)
        self._clock, self._start = clock(system, step), Start(system)
        self._stages = [self._stage(component) for component in system.components.values()]
        self._rates = list(self._clock.rates.values())
        self._later_step = self._simple_step if self._clock.is_simple else self._ticking_step
        self._step, self._ticks, self._fresh = self._later_step, 0, False
        self._unrecorded, self._first_outputs = np.empty_like(self._applied), np.empty(0)

    def _fed(self) -> dict[Port, Connection]:
        fed: dict[Port, Connection] = {}
        for name in self.outside:
            for connection in self._feed(name):
                if (other := fed.setdefault(connection.target, connection)) is not connection:
                    raise SingletrackError(f"{connection.target} is given twice, as {other.source} and as {name}")
        return fed

    def _feed(self, name: str) -> list[Connection]:
        if name in self.system.feeds:
            return self.system.feeds[name]
        if name in self.system.drivers:
            raise SingletrackError(f"{name} cannot be given, as {self.system.drivers[name]} drives it already")
        raise SingletrackError(f"there is no input {name}{suggestion(name, self.system.feeds)}")

    def _lay_out(self, wanted: Collection[str] | None) -> None:
        """The plant comes first, so that a row is the start of the array."""
        system, plant = self.system, self.system.plant
        self._exits = [
            connection
            for port, connection in system.connections.items()
            if port.component == OUTSIDE and (wanted is None or port.name in wanted)
        ]
        self._inputs: dict[str, list[Port]] = {name: [] for name in system.components}
        for port in system.ports("input"):
            if port.component == plant or port in self._connections:
                self._inputs[port.component].append(port)
        sources = {self._connections[port].source for port in system.ports("input") if port in self._connections}
        sources |= {connection.source for connection in self._exits}
        asked = set(system.outputs) if wanted is None else wanted
        self._outputs = {
            name: [
                Port(name, variable)
                for variable in (*component.names("output"), *component.names("local"), *component.names("parameter"))
                if Port(name, variable) in sources or system.column(Port(name, variable)) in asked
            ]
            for name, component in system.components.items()
        }
        applied = self._inputs[plant] if plant else []
        order = sorted(system.components, key=lambda name: name != plant)
        recorded = [*applied, *(port for name in order for port in self._outputs[name])]
        others = [port for name in order if name != plant for port in self._inputs[name]]
        ports = [*recorded, *others, *(Port(OUTSIDE, name) for name in self.outside)]
        self._ports, self._index = ports, {port: number for number, port in enumerate(ports)}
        self.signals = np.zeros(len(ports))
        self.columns = ["time", *map(system.column, recorded), *(exit.target.name for exit in self._exits)]
        self._recorded, self._applied = self.signals[: len(recorded)], self._part(applied)
        self.from_outside = self.signals[len(ports) - len(self.outside) :]

    def _part(self, ports: Sequence[Port]) -> Array:
        first = self._index[ports[0]] if ports else 0
        return self.signals[first : first + len(ports)]

    def _stage(self, component: Component) -> _Stage:
        inputs, outputs = self._inputs[component.name], self._outputs[component.name]
        connections = [self._connections.get(port, Connection(port, port)) for port in inputs]
        return _Stage(
            self._gatherer(connections, self._part(inputs)),
            component.writer([port.name for port in inputs], self._part(inputs)),
            component.step,
            component.reader([port.name for port in outputs], self._part(outputs)),
        )

    def _gatherer(self, connections: Sequence[Connection], buffer: Array) -> Callable[[], object]:
        sources = np.array([self._index[connection.source] for connection in connections], np.intp)
        gather = partial(self.signals.take, sources, None, buffer)
        if all(connection.conversion == Conversion() for connection in connections):
            return gather
        factors, offsets = np.array([connection.conversion for connection in connections]).T
        return lambda: np.add(gather() * factors, offsets, out=buffer)

    def reader(self, columns: Sequence[str], buffer: Array) -> Callable[[], object]:
        """A call that fills the buffer with these columns, as `row` would give them."""
        signals = {self.system.column(port): Connection(port, port) for port in self._ports[: len(self._recorded)]}
        signals |= {exit.target.name: exit for exit in self._exits}
        return self._gatherer([signals[name] for name in columns], buffer)

    @property
    def ended(self) -> bool:
        return self.end_time is not None

    @property
    def time(self) -> float:
        return float(self.times(1)[0]) if self.end_time is None else round(self.end_time, 10)

    def times(self, count: int) -> Array:
        """Of the next steps. They are multiples of the step, rounded so that they print as such."""
        return (self._start_time + np.arange(self.count, self.count + count, dtype=float) * self.step).round(10)

    def start(self, changes: Mapping[str, Mapping[str, Value]] | None = None) -> None:
        """Starts every component afresh at the present time, with these values on top of the system's."""
        self.end_time, self._ticks, system, time = None, 0, self.system, float(self.times(1)[0])
        values = {name: {**system.values.get(name, {}), **(changes or {}).get(name, {})} for name in system.components}
        given = {
            name: value for name, value in (changes or {}).get(system.plant or "", {}).items() if name in system.entries
        }
        given |= dict(zip(self.outside, self.from_outside.tolist(), strict=True))
        for port, value in self._spread(given).items():
            values[port.component][port.name] = value
        for name, component in system.components.items():
            component.initialise(values[name], time)
            for port in self._inputs[name]:
                self.signals[self._index[port]] = float(values[name].get(port.name, system.variable(port).start))
        for port, value in self._start.settle().items():
            if port in self._index:
                self.signals[self._index[port]] = value
        for component, stage in zip(system.components.values(), self._stages, strict=True):
            if component.name != system.plant:
                component.start()
            stage.read()
        self._refuse_nan()
        self._set_fresh(system.plant is not None)

    def _set_fresh(self, fresh: bool) -> None:
        self._fresh, self._step = fresh, self._ticking_step if fresh else self._later_step

    def _spread(self, inputs: Mapping[str, Any]) -> dict[Port, float]:
        return {target: convert(value) for name, value in inputs.items() for _, target, convert in self._feed(name)}

    def hold(self, inputs: Mapping[str, Value]) -> None:
        """Sets inputs of the system other than `outside`. They keep these values until the next `start`."""
        for port, value in self._spread(inputs).items():
            self.system.components[port.component].set({port.name: value})
            if port in self._index:
                self.signals[self._index[port]] = value

    def _simple_step(self, time: float, row: Array) -> None:
        span = self.step
        for gather, write, step, read in self._stages:
            gather()
            write()
            if (end_time := step(time, span)) is not None:
                self.end_time = end_time
            read()
        row[:] = self._applied

    def _ticking_step(self, time: float, row: Array) -> None:
        """`row` takes the plant's inputs at the first tick."""
        for tick in range(self._clock.ticks_in_step):
            now = round(time + tick * self._clock.tick, 10) if tick else time
            for stage, (span, every, published) in zip(self._stages, self._rates, strict=True):
                if (phase := self._ticks % every) == 0:
                    stage.gather()
                    stage.write()
                    if self._fresh:
                        self._start_plant(stage)
                    if (end_time := stage.step(now, span)) is not None:
                        self.end_time, phase = end_time, published
                if phase == published:
                    stage.read()
            self._ticks += 1
            if tick == 0:
                row[:] = self._applied
            if self.ended:
                break

    def _start_plant(self, stage: _Stage) -> None:
        """The plant starts only once its first inputs are known, so that its first row is the same on playback."""
        plant = self.system.plant
        if plant and stage is self._stages[list(self.system.components).index(plant)]:
            stage.read()
            self._first_outputs = self._part(self._outputs[plant]).copy()
            self.system.components[plant].start()
            self._set_fresh(False)

    def advance_one(self) -> None:
        """One step, with the inputs in `from_outside`, and no row."""
        if self.end_time is not None:
            raise SingletrackError(f"a component has ended the simulation at t = {self.time:g} s")
        try:
            self._step(round(self._start_time + self.count * self.step, 10), self._unrecorded)
        except SingletrackError as error:
            raise self._explained(error) from error.__cause__
        self.count += 1
        if math.isnan(self.signals.dot(self.signals)):
            self._refuse_nan()

    def advance(self, count: int, outside: Array | None = None, keep: Callable[[Array], object] | None = None) -> Array:
        """A row for each step; fewer if the simulation has `ended`. If a step fails, `keep` gets the rows before it."""
        first, fresh, recorded, width = self.count, self._fresh, self._recorded, len(self._applied)
        rows = np.empty((count, len(self.columns)))
        rows[:, 0], signals = self.times(count), rows[:, 1 : 1 + len(recorded)]
        try:
            for time, row, inputs in zip(rows[:, 0].tolist(), signals, signals[:, :width], strict=True):
                if self.end_time is not None:
                    break
                if outside is not None:
                    self.from_outside[:] = outside[self.count - first]
                row[:] = recorded
                self._step(time, inputs)
                self.count += 1
            self._refuse_nan(rows[: self.count - first])
        except BaseException as error:
            if keep:
                done = self._finished(rows[: self.count - first], fresh)
                keep(done[: np.isnan(done).any(1).cumsum().searchsorted(1)])
            if isinstance(error, SingletrackError):
                raise self._explained(error, rows[: self.count - first]) from error.__cause__
            raise
        return self._finished(rows[: self.count - first], fresh)

    def _finished(self, rows: Array, fresh: bool) -> Array:
        if fresh and len(rows):
            rows[0, 1 + len(self._applied) :][: len(self._first_outputs)] = self._first_outputs
        for column, (source, _, convert) in enumerate(self._exits, 1 + len(self._recorded)):
            rows[:, column] = convert(rows[:, 1 + self._index[source]])
        return rows

    def _nan(self, rows: Array | None) -> SingletrackError | None:
        """Names the first output that was NaN, in these rows or now."""
        width, now = len(self._applied), np.append(self.time, self._recorded)[None]
        for block in (now,) if rows is None else (rows[:, : now.size], now):
            faults = np.isnan(block[:, 1 + width :])
            if faults.any():
                row = faults.any(1).argmax()
                ports = [self._ports[width + column] for column in np.flatnonzero(faults[row])]
                port = min(ports, key=lambda port: list(self.system.components).index(port.component))
                return SingletrackError(f"{port} is NaN at t = {block[row, 0]:g} s")
        return None

    def _refuse_nan(self, rows: Array | None = None) -> None:
        if error := self._nan(rows):
            raise error

    def _explained(self, error: SingletrackError, rows: Array | None = None) -> SingletrackError:
        """A component that refuses NaN is not the one at fault."""
        if "at t = " not in str(error):
            error.args = (str(self._nan(rows) or f"{error} (at t = {self.time:g} s)"),)
        return error

    def row(self) -> Array:
        """Of the present moment, with the inputs of the last step."""
        exits = [convert(self.signals[self._index[source]]) for source, _, convert in self._exits]
        return np.concatenate([[self.time], self._recorded, exits])

    def save(self) -> Saved:
        states = {name: component.save() for name, component in self.system.components.items()}
        return Saved(states, self.signals.copy(), self.count, self._ticks, self._fresh, self.end_time)

    def restore(self, saved: Saved) -> None:
        if saved.components.keys() != self.system.components.keys() or saved.signals.shape != self.signals.shape:
            raise SingletrackError("this state was saved from other components, inputs or outputs")
        for name, component in self.system.components.items():
            component.restore(saved.components[name])
        self.signals[:], self.count, self._ticks, self.end_time = (
            saved.signals,
            saved.steps,
            saved.ticks,
            saved.end_time,
        )
        self._set_fresh(saved.fresh)
