"""Inputs over time, from a CSV file or from arrays."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.harness.cosim.system import System
from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import Table, read_table
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable

log = logging.getLogger("singletrack")

SAME_TIME = 1e-9
LONGEST_WAIT = 10.0
"""A table whose first time is later than this into the ride has a clock of its own, such as a logger's."""
_ROUND_OFF = 1e-9


class InputTable:
    """Linear between rows, and held before the first and after the last. A repeated time is a step."""

    def __init__(self, times: Array, columns: Mapping[str, Array], variables: Mapping[str, Variable]) -> None:
        self.names, self.end = list(columns), float(times[-1])
        self._times, self._values = times, np.column_stack(list(columns.values()))
        self._real = np.array([variables[name].kind is float for name in columns])
        self._jumps = np.diff(self._values, axis=0)[np.diff(times) <= SAME_TIME].any(0)
        self._averaged: dict[float, Any] = {}

    def over(self, times: Array, step: float) -> Array:
        """What to hold for the step from each of these times.

        A column that has no jump, in a table whose rows all fall on steps, is sampled: so a result comes back exactly.
        Any other is averaged over the step, so that a pulse keeps its impulse however short it is.
        """
        if step not in self._averaged and len(times):
            steps = (self._times - times[0]) / step
            on_steps = np.abs(steps - steps.round()).max() * step <= SAME_TIME
            self._averaged[step] = self._real & (self._jumps | ~on_steps)
        averaged, sampled = self._averaged.get(step, False), self._at(times)
        return np.where(averaged, self._mean(times, step), sampled) if np.any(averaged) else sampled

    def _row_at(self, times: Array) -> Any:
        return np.searchsorted(self._times, times + SAME_TIME, "right") - 1

    def _at(self, times: Array) -> Array:
        before = np.maximum(self._row_at(times), 0)
        after = np.minimum(before + 1, len(self._times) - 1)
        elapsed, gap = times - self._times[before], self._times[after] - self._times[before]
        share = np.divide(elapsed, gap, out=np.zeros_like(times), where=(elapsed > SAME_TIME) & (gap > 0))
        change = (self._values[after] - self._values[before]) * share[:, None] * self._real
        return np.asarray(self._values[before] + change)

    def _mean(self, times: Array, step: float) -> Array:
        """Within one straight piece it is the value halfway, which has no round-off."""
        means = self._at(times + step / 2)
        bent = self._row_at(times) != self._row_at(times + step - 2 * SAME_TIME)
        means[bent] = (self._integral(times[bent] + step) - self._integral(times[bent])) / step
        return np.asarray(means.clip(*self._range))

    @cached_property
    def _range(self) -> tuple[Array, Array]:
        return self._values.min(0), self._values.max(0)

    @cached_property
    def _integrals(self) -> Array:
        """Up to each row."""
        pieces = (self._values[1:] + self._values[:-1]) / 2 * np.diff(self._times)[:, None]
        return np.vstack([np.zeros(len(self.names)), pieces.cumsum(0)])

    def _integral(self, times: Array) -> Array:
        row = np.maximum(self._row_at(times), 0)
        last_piece = (self._values[row] + self._at(times)) / 2 * (times - self._times[row])[:, None]
        return np.asarray(self._integrals[row] + last_piece)


def read_inputs(
    source: Path | Mapping[str, Any], system: System, start_time: float = 0.0, duration: float | None = None
) -> InputTable:
    """The columns that are inputs of the system. A result's outputs are passed over."""
    variables = {system.column(port): system.variable(port) for port in system.ports("input")} | system.inputs
    outputs, passed = set(map(str.lower, system.outputs)), list[str]()
    not_inputs = outputs | {system.column(port).lower() for port in system.ports("parameter")}

    def is_result(heading: str) -> bool:
        if found := heading in not_inputs or heading.startswith(("joystick.", "rider.", "controller")):
            passed.append(heading)
        return found

    units = {"time": "s"} | {name: variable.unit for name, variable in variables.items()}
    table = read_table(source, Layout(units, [("time",)], ignored=is_result), "inputs")
    if 0 < len(passed) < len(outputs) / 2:  # too few for a result, so they were meant to drive something
        raise SingletrackError(f"{table.name}: {passed[0]} is not an input of this run, so it cannot be set")
    table.check_rising("time")
    times = table.columns.pop("time")
    if not table.columns:
        raise SingletrackError(
            f"{table.name} has no column of inputs beside time{''.join(f'; {n}' for n in table.notes)}"
        )
    for name in table.columns:
        if name not in system.inputs:
            raise SingletrackError(f"{table.name} gives {name}, which {system.drivers[name]} drives already")
        _check_limits(table, name, variables[name])
    wait = times[0] - start_time
    if wait > LONGEST_WAIT and (duration is None or duration <= wait):
        table.notes.append(
            f"its clock starts at {times[0]:.15g} s, which is taken as the start; to wait, begin with a row at 0"
        )
        times = start_time + (times - times[0]).round(6)  # an epoch's seconds hold no finer time
    if len(passed) < len(outputs) / 2 or not passed:  # a result has columns of all sorts
        table.tell_notes()
    return InputTable(times, table.columns, variables)


def _check_limits(table: Table, name: str, variable: Variable) -> None:
    values, low, high = table.columns[name], variable.minimum, variable.maximum
    within = values.clip(low, high)
    if (outside := np.flatnonzero(~np.isclose(values, within, rtol=_ROUND_OFF, atol=_ROUND_OFF))).size:
        raise SingletrackError(
            f"{table.place(outside[0])}: {name} = {values[outside[0]]:g} is outside its limits, {low:g} to {high:g}"
        )
    table.columns[name] = within
