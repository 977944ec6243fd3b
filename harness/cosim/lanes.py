"""Many copies of one system, each with its own values, stepped side by side in vector lanes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from singletrack.fmu.batch.batch import Batch
from singletrack.fmu.batch.running import Run
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.harness.cosim.clock import step_times
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.native_loop import runs_natively
from singletrack.harness.cosim.signals import Signals
from singletrack.harness.cosim.system import System
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.routes import OUTSIDE, Port

Values = Mapping[str, Mapping[str, Value]]


class LaneMaster:
    """Gives each copy the rows that `Master` would, bit for bit. Arrays are by copy, step and column.

    The system's components must be built-in units that share one rate, with the plant last.
    """

    def __init__(
        self, system: System, copies: Sequence[Values], step: float, wanted: Collection[str], outside: Sequence[str]
    ) -> None:
        """Each of `copies` stands in for the system's values."""
        signals = Signals(system, outside, wanted)
        assert system.plant and runs_natively(system, signals)
        self.columns, self.count, self._step, self._plant = signals.columns, 0, step, system.plant
        self._batches, self._own = dict[str, Batch](), dict[str, dict[str, Any]]()
        for name, component in system.components.items():
            assert isinstance(component, FmuComponent) and isinstance(component.source, NativeUnit)
            self._batches[name] = Batch(component.source, len(copies), copies[0][name], threads=1)
            self._own[name] = _differences([copy[name] for copy in copies], component)
        connections = [each for name in system.components for each in signals.into(name) if each.source != each.target]
        self._wires = {target: source for source, target, _ in connections if source.component != OUTSIDE}
        self._fed = {
            target: list(outside).index(source.name) for source, target, _ in connections if target not in self._wires
        }
        self._recorded, self._applied = signals.recorded_ports, len(signals.applied)
        self._run = Run(self._batches, step, self._wires, list(self._fed), self._recorded)  # type: ignore[arg-type]
        self._now = np.empty((len(copies), len(self._recorded)))
        self._failed_at_first = np.zeros(len(copies), bool)

    @property
    def failed(self) -> Any:
        """For each copy, whether it could not start or go on. Its rows then mean nothing."""
        return np.any([self._failed_at_first, *(batch.failed for batch in self._batches.values())], axis=0)

    def times(self, count: int) -> Array:
        return step_times(0.0, self._step, self.count, count)

    def start(self, outside: Array) -> None:
        """The controllers start twice: their first outputs go to the plant, and the plant's come back to them."""
        for target, column in self._fed.items():
            self._own[target.component][target.name] = outside[column]
        controllers = [name for name in self._batches if name != self._plant]
        for name in controllers:
            self._batches[name].start(self._own[name])
        for name in (self._plant, *controllers):
            self._start_from_sources(name)
        self._now[:] = self._read(self._recorded)

    def _start_from_sources(self, name: str) -> None:
        targets = [target for target in self._wires if target.component == name]
        inputs = self._read([self._wires[target] for target in targets]).T
        self._batches[name].start(
            self._own[name] | {port.name: column for port, column in zip(targets, inputs, strict=True)}
        )

    def _read(self, ports: Sequence[Port]) -> Array:
        """Zero for a copy that has failed."""
        values = np.zeros((len(self._now), len(ports)))
        for name, batch in self._batches.items():
            if columns := [column for column, port in enumerate(ports) if port.component == name]:
                sound = np.flatnonzero(~batch.failed)
                values[sound[:, None], columns] = batch.get([ports[column].name for column in columns], sound)
        return values

    def advance(self, count: int, outside: Array) -> Array:
        """The lanes record after each step. A row has the outputs from before it, beside the inputs that it applies."""
        fed, inputs, first = outside[None, :, list(self._fed.values())], self._applied, int(self.count == 0)
        rows = np.empty((len(self._now), count, len(self.columns)))
        rows[..., 0] = self.times(count)

        def fill(row: int, after: Array) -> None:
            steps = after.shape[1]
            rows[:, row : row + steps, 1 : 1 + inputs] = after[..., :inputs]
            rows[:, row, 1 + inputs :] = self._now[:, inputs:]
            rows[:, row + 1 : row + steps, 1 + inputs :] = after[:, :-1, inputs:]
            self._now = after[:, -1].copy()

        if first:
            fill(0, self._first_step(fed[:, :1]))
        if count > first:
            fill(first, self._run.advance(count - first, fed[:, first:]))
        self.count += count
        return rows

    def _first_step(self, fed: Array) -> Array:
        """The plant starts again with the inputs that this step gives it, and takes the step again alone."""
        after = self._run.advance(1, fed)
        self._failed_at_first = self.failed  # which the new start would forget
        own = [port for port in self._recorded if port.component == self._plant]
        inputs = {
            port.name: column for port, column in zip(own[: self._applied], np.nan_to_num(after[:, 0].T), strict=False)
        }
        plant = self._batches[self._plant]
        plant.start(self._own[self._plant] | inputs)
        self._now[:, : len(own)] = self._read(own)
        after[..., : len(own)] = Run({self._plant: plant}, self._step, recorded=own).advance(1)
        return after

    def row(self) -> Array:
        return np.column_stack([self.times(1).repeat(len(self._now)), self._now])


def _differences(copies: Sequence[Mapping[str, Value]], component: FmuComponent) -> dict[str, Any]:
    """A column for each value that they do not all share."""
    names = {name for copy in copies for name, _ in copy.items() ^ copies[0].items()}
    return {name: [copy.get(name, component.variables[name].start) for copy in copies] for name in names}
