"""Inputs over time, from a CSV file, and which port each of its columns feeds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from singletrack.harness.cosim.master import OUTSIDE, System, column_name
from singletrack.harness.files.csv_headings import Ignored
from singletrack.harness.files.csv_reading import read_csv
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable
from singletrack.ssp.structure import Port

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


def wire_inputs(path: Path, system: System) -> tuple[Inputs, dict[Port, Port]]:
    """The file, and the system's connections with its columns added. A result's outputs are passed over."""
    units, connections = system.units, dict(system.connections)

    def ports_of(role: str) -> dict[str, Port]:
        ports = (Port(name, variable) for name, unit in units.items() for variable in unit.names(role))
        return {column_name(port): port for port in ports}

    outputs, ports = set(map(str.lower, ports_of("output"))), ports_of("input")
    # An input that nothing drives also goes by its bare name, as `stick.steer` does for `rider.stick.steer`.
    free = {port.name: port for port in ports.values() if port not in connections and port.name not in outputs}
    ports, passed = free | ports, []

    def is_result(name: str) -> bool:
        if found := name in outputs or name.startswith(("joystick.", "rider.", "controller.")):
            passed.append(name)
        return found

    inputs = Inputs(path, {name: units[port.component].variables[port.name] for name, port in ports.items()}, is_result)
    if 0 < len(passed) < len(outputs) / 2:  # too few for a result, so they were meant to drive something
        raise SingletrackError(f"{path}: {passed[0]} is not an input of this run, so the file cannot set it")
    for name in inputs.names:
        if source := connections.get(ports[name]):
            raise SingletrackError(f"{path} gives {name}, which {source} drives already")
        connections[ports[name]] = Port(OUTSIDE, name)
    return inputs, connections
