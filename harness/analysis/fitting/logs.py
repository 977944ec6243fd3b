"""A logged ride, on an even clock."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import Table, read_table
from singletrack.harness.runs.inputs import InputTable
from singletrack.harness.scenario.limits import check_step
from singletrack.harness.scenario.options import Columns
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable

FEWEST_SAMPLES, MOST_SAMPLES = 20, 200_000
NOISE_SHARE, IDLE_NOISE = 0.1, 1.0
"""How far noise may take an input past a limit: a share of its own swing, or so many N·m for an idle brake."""
STARTS = {
    "speed": "initial.speed", "frame.roll": "initial.roll", "steer_angle": "initial.steer",
    "frame.x": "initial.x", "frame.y": "initial.y", "frame.yaw": "initial.yaw",
}  # fmt: skip
"""The columns that give a first guess of the start, whether or not they are matched."""


class Log(NamedTuple):
    step: float
    input_names: list[str]
    inputs: Array
    """By sample and name; each holds until the next sample."""
    measured: Array
    """By sample and matched output; NaN where there is no measurement."""
    start: dict[str, float]


def read_log(source: Path | Columns, matched: Sequence[str], variables: Mapping[str, Variable]) -> Log:
    inputs = [name for name, variable in variables.items() if variable.role == "input"]
    outputs = [*matched, *STARTS, "fallen"]
    others = {name.lower() for name in variables}

    def is_spare(heading: str) -> bool:
        return heading in others or heading.startswith(("joystick.", "rider.", "controller"))

    units = {"time": "s"} | {name: variables[name].unit for name in (*inputs, *outputs)}
    table = read_table(source, Layout(units, [("time", *matched)], ignored=is_spare, gaps=outputs), "the log")
    table.check_rising("time")
    table.tell_notes()
    rows = np.cumsum(table.columns.get("fallen", 0 * table.columns["time"]) > 0) == 0
    columns = {name: values[rows] for name, values in table.columns.items()}
    times = (columns["time"] - table.columns["time"][0]).round(6)  # an epoch's seconds hold no finer time
    if len(np.unique(times)) < FEWEST_SAMPLES:
        raise SingletrackError(f"{table.name} has under {FEWEST_SAMPLES} samples before its end or its fall")
    count = round(times[-1] / np.median(np.diff(np.unique(times))))
    if count > MOST_SAMPLES:
        raise SingletrackError(f"{table.name} lasts for over {MOST_SAMPLES:,} samples; cut it, or thin it out")
    step = check_step(round(float(times[-1]) / count, 9))
    clock = step * np.arange(count + 1)

    given = {name: _within_limits(table, columns[name], variables[name]) for name in inputs if name in columns}
    measured = np.column_stack([_on_clock(clock, times, columns[name]) for name in matched])
    for name, column in zip(matched, measured.T, strict=True):
        if len(np.unique(column[~np.isnan(column)])) < 2:
            raise SingletrackError(f"{table.name}: {name} never changes, so there is nothing in it to match")
    firsts = {STARTS[name]: columns[name][~np.isnan(columns[name])][:1] for name in STARTS if name in columns}
    return Log(
        step=step,
        input_names=list(given),
        inputs=InputTable(times, given, variables).over(clock, step) if given else np.zeros((len(clock), 0)),
        measured=measured,
        start={name: float(first[0]) for name, first in firsts.items() if first.size},
    )


def _within_limits(table: Table, values: Array, variable: Variable) -> Array:
    low, high = variable.minimum, variable.maximum
    within = values.clip(low, high)
    worst = int(np.argmax(np.abs(values - within)))
    if abs(values[worst] - within[worst]) > max(NOISE_SHARE * float(np.ptp(values)), IDLE_NOISE):
        raise SingletrackError(
            f"{table.place(worst)}: {variable.name} = {values[worst]:g} is outside its limits, {low:g} to {high:g}; "
            "check its sign and its unit"
        )
    return within


def _on_clock(clock: Array, times: Array, values: Array) -> Array:
    """NaN at the ticks that have no sample of their own."""
    known, result = ~np.isnan(values), np.full(len(clock), np.nan)
    if known.any():
        ticks = np.unique(np.rint(times[known] / clock[1]).astype(int).clip(0, len(clock) - 1))
        result[ticks] = np.interp(clock[ticks], times[known], values[known])
    return result
