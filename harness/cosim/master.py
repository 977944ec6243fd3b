"""Steps a system. Each component sees what those before it have just computed."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from singletrack.harness.cosim.clock import clock, step_times
from singletrack.harness.cosim.components import Action, Component
from singletrack.harness.cosim.native_loop import NativeLoop, runs_natively
from singletrack.harness.cosim.signals import Signals
from singletrack.harness.cosim.starting import Start
from singletrack.harness.cosim.system import System
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

FEWEST_NATIVE_STEPS = 20
"""Fewer take no longer in Python than setting up the native loop does."""


class Saved(NamedTuple):
    """All that a master needs to go on from a moment. It can be pickled."""

    components: Mapping[str, bytes]
    signals: Array
    steps: int
    ticks: int
    plant_waits: bool
    end_time: float | None


class _Stage(NamedTuple):
    gather: Callable[[], object]
    write: Action
    step: Callable[[float, float], float | None]
    read: Action


class Master:
    """A row of results holds the outputs at its time and the plant's inputs from then on, so the rows can be played
    back as inputs."""

    def __init__(
        self,
        system: System,
        step: float,
        wanted: Collection[str] | None = None,
        start_time: float = 0.0,
        *,
        outside: Sequence[str] = (),
    ) -> None:
        """`outside` names the system's inputs that the caller drives, in the order of `from_outside`.

        With `wanted`, only those columns and what is wired are read, and the components compute nothing else.
        """
        self.system, self.step, self.outside, self._start_time = system, step, list(outside), start_time
        self.count = 0
        """Steps taken. Set it to 0 before `start` to go back in time."""
        self.end_time: float | None = None
        """When a component asked for the simulation to end."""
        self._signals, self._clock, self._start = Signals(system, outside, wanted), clock(system, step), Start(system)
        self.columns, self.from_outside = self._signals.columns, self._signals.from_outside
        self._stages = {name: self._stage(component) for name, component in system.components.items()}
        self._unrecorded, self._ticks = np.empty_like(self._signals.recorded), 0
        self._let_plant_wait(False)

    def _stage(self, component: Component) -> _Stage:
        signals = self._signals
        inputs, outputs = signals.inputs[component.name], signals.outputs[component.name]
        return _Stage(
            signals.gatherer(signals.into(component.name), signals.part(inputs)),
            component.writer([port.name for port in inputs], signals.part(inputs)),
            component.step,
            component.reader([port.name for port in outputs], signals.part(outputs)),
        )

    def reader(self, columns: Sequence[str], buffer: Array) -> Callable[[], object]:
        """A call that fills the buffer with these columns, as `row` would give them."""
        return self._signals.reader(columns, buffer)

    def row(self) -> Array:
        """Of the present moment, with the inputs of the last step."""
        return self._signals.row(self.time)

    @property
    def ended(self) -> bool:
        return self.end_time is not None

    @property
    def time(self) -> float:
        return float(self.times(1)[0]) if self.end_time is None else round(self.end_time, 10)

    def times(self, count: int) -> Array:
        """Of the next steps."""
        return step_times(self._start_time, self.step, self.count, count)

    def start(self, changes: Mapping[str, Mapping[str, Value]] | None = None) -> None:
        """Starts every component afresh at the present time, with these values on top of the system's."""
        self.end_time, self._ticks = None, 0
        system, signals, changes, time = self.system, self._signals, changes or {}, self.time
        values = {name: {**system.values.get(name, {}), **changes.get(name, {})} for name in system.components}
        given = {name: value for name, value in changes.get(system.plant or "", {}).items() if name in system.entries}
        given |= dict(zip(self.outside, self.from_outside.tolist(), strict=True))
        for port, value in signals.spread(given).items():
            values[port.component][port.name] = value
        for name, component in system.components.items():
            component.initialise(values[name], time)
            signals.put(
                {port: values[name].get(port.name, system.variable(port).start) for port in signals.inputs[name]}
            )
        signals.put(self._start.settle())
        for name, component in system.components.items():
            if name != system.plant:
                component.start()
            self._stages[name].read()
        self._refuse_nan()
        self._let_plant_wait(system.plant is not None)

    def _let_plant_wait(self, waits: bool) -> None:
        """The plant starts only once its first inputs are known, so that its first row is the same on playback."""
        self._plant_waits = waits
        self._step = self._simple_step if self._clock.is_simple and not waits else self._ticking_step

    def hold(self, inputs: Mapping[str, Value]) -> None:
        """Sets inputs of the system other than `outside`. They keep these values until the next `start`."""
        values = self._signals.spread(inputs)
        for port, value in values.items():
            self.system.components[port.component].set({port.name: value})
        self._signals.put(values)

    def _simple_step(self, time: float, row: Array) -> None:
        """`row` has the signals from before the step, and takes the inputs that the plant gets in it."""
        span, applied = self.step, self._signals.applied
        for gather, write, step, read in self._stages.values():
            gather()
            write()
            if (end_time := step(time, span)) is not None:
                self.end_time = end_time
            read()
        row[: len(applied)] = applied

    def _ticking_step(self, time: float, row: Array) -> None:
        for tick in range(self._clock.ticks_in_step):
            now = round(time + tick * self._clock.tick, 10) if tick else time
            for name, (span, every, published) in self._clock.rates.items():
                gather, write, step, read = self._stages[name]
                if (phase := self._ticks % every) == 0:
                    gather()
                    write()
                    if self._plant_waits and name == self.system.plant:
                        self._start_plant(name, row)
                    if (end_time := step(now, span)) is not None:
                        self.end_time, phase = end_time, published
                if phase == published:
                    read()
            self._ticks += 1
            if tick == 0:
                row[: len(self._signals.applied)] = self._signals.applied
            if self.end_time is not None:
                break

    def _start_plant(self, name: str, row: Array) -> None:
        self._stages[name].read()
        own = len(self._signals.applied) + len(self._signals.outputs[name])
        row[:own] = self._signals.recorded[:own]
        self.system.components[name].start()
        self._let_plant_wait(False)

    def advance_one(self) -> None:
        """One step, with the inputs in `from_outside`, and no row."""
        if self.end_time is not None:
            raise SingletrackError(f"a component has ended the simulation at t = {self.time:g} s")
        try:
            self._step(round(self._start_time + self.count * self.step, 10), self._unrecorded)
        except SingletrackError as error:
            self._explain(error)
            raise
        self.count += 1
        if math.isnan(self._signals.values.dot(self._signals.values)):
            self._refuse_nan()

    def advance(self, count: int, outside: Array | None = None, keep: Callable[[Array], object] | None = None) -> Array:
        """A row for each step; fewer if the simulation has `ended`. If a step fails, `keep` gets the rows before it."""
        first, rows = self.count, np.zeros((count, len(self.columns)))
        rows[:, 0] = self.times(count)
        try:
            in_python = count if count < FEWEST_NATIVE_STEPS or not self._native else int(self._plant_waits)
            self._advance_in_python(rows[:in_python], outside)
            if in_python < count:
                given = np.tile(self.from_outside, (count, 1)) if outside is None else outside
                self._advance_natively(rows[in_python:], given[in_python:])
            self._refuse_nan(rows[: self.count - first])
        except BaseException as error:
            done = self._signals.with_exits(rows[: self.count - first])
            if isinstance(error, SingletrackError):
                self._explain(error, done)
            if keep:
                keep(done[: np.isnan(done).any(1).cumsum().searchsorted(1)])
            raise
        return self._signals.with_exits(rows[: self.count - first])

    def _advance_in_python(self, rows: Array, outside: Array | None) -> None:
        first, recorded = self.count, self._signals.recorded
        for time, row in zip(rows[:, 0].tolist(), rows[:, 1 : 1 + len(recorded)], strict=True):
            if self.end_time is not None:
                break
            if outside is not None:
                self.from_outside[:] = outside[self.count - first]
            row[:] = recorded
            self._step(time, row)
            self.count += 1

    @functools.cached_property
    def _native(self) -> NativeLoop | None:
        fits = self._clock.is_simple and runs_natively(self.system, self._signals)
        return NativeLoop(self.system, self._signals) if fits else None

    def _advance_natively(self, rows: Array, outside: Array) -> None:
        assert self._native
        steps, failure = self._native.run(rows, self.step, outside)
        self.count += steps
        if failure:
            raise failure

    def _nan(self, rows: Array | None) -> str:
        """In these rows, or now."""
        return ("" if rows is None else self._signals.first_nan(rows)) or self._signals.first_nan(self.row()[None])

    def _refuse_nan(self, rows: Array | None = None) -> None:
        if fault := self._nan(rows):
            raise SingletrackError(fault)

    def _explain(self, error: SingletrackError, rows: Array | None = None) -> None:
        """A component that refuses NaN is not the one at fault."""
        if "at t = " not in str(error):
            error.args = (self._nan(rows) or f"{error} (at t = {self.time:g} s)",)

    def save(self) -> Saved:
        states = {name: component.save() for name, component in self.system.components.items()}
        return Saved(states, self._signals.values.copy(), self.count, self._ticks, self._plant_waits, self.end_time)

    def restore(self, saved: Saved) -> None:
        if saved.components.keys() != self._stages.keys() or saved.signals.shape != self._signals.values.shape:
            raise SingletrackError("this state was saved from other components, inputs or outputs")
        for name, component in self.system.components.items():
            component.restore(saved.components[name])
        self._signals.values[:] = saved.signals
        self.count, self._ticks, self.end_time = saved.steps, saved.ticks, saved.end_time
        self._let_plant_wait(saved.plant_waits)
