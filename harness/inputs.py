"""Inputs over time, from a CSV file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from singletrack.harness.csv_reading import Ignored, read_csv
from singletrack.model.errors import SingletrackError
from singletrack.model.linear import Array
from singletrack.model.variables import Variable

SAME_TIME = 1e-9


class Inputs:
    """Linear between rows, and held before the first and after the last. A repeated time is a step."""

    def __init__(self, path: Path, variables: Mapping[str, Variable], ignored: Ignored) -> None:
        units = {"time": "s"} | {name: variable.unit for name, variable in variables.items()}
        table = read_csv(path, units, ["time"], ignored)
        table.check_rising("time")
        self.times = table.columns.pop("time")
        if not table.columns:
            raise SingletrackError(f"{path} has no column of inputs beside time")
        for name, values in table.columns.items():
            low, high = variables[name].minimum, variables[name].maximum
            for row in np.flatnonzero((values < low) | (values > high))[:1]:
                raise SingletrackError(
                    f"{table.place(row)}: {name} = {values[row]:g} is outside its limits, {low:g} to {high:g}"
                )
        self.names = list(table.columns)
        self._values = np.column_stack(list(table.columns.values()))
        self._continuous = np.array([variables[name].kind is float for name in self.names])

    def at(self, times: Array) -> Array:
        before = np.maximum(np.searchsorted(self.times, times + SAME_TIME, "right") - 1, 0)
        after = np.minimum(before + 1, len(self.times) - 1)
        elapsed, gap = times - self.times[before], self.times[after] - self.times[before]
        share = np.divide(elapsed, gap, out=np.zeros_like(times), where=(elapsed > SAME_TIME) & (gap > 0))
        change = (self._values[after] - self._values[before]) * share[:, None] * self._continuous
        return np.asarray(self._values[before] + change)
