"""A ride for the report: a result of singletrack's, or a telemetry log of travel alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import read_table
from singletrack.harness.runs import suspension_figures as gauges
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

TRAVELS = {"front": "fork.travel", "rear": "rear_wheel.travel"}
RATES = {"front": "fork.rate", "rear": "rear_wheel.travel_rate"}
LOADS = {"front": "front_wheel.normal_force", "rear": "rear_wheel.normal_force"}
LONGEST_TRAVEL = 0.5
"""In metres. A log with more is in another unit than its heading says."""
_LAYOUT = Layout(
    units={
        "time": "s",
        **dict.fromkeys(TRAVELS.values(), "m"),
        **dict.fromkeys(RATES.values(), "m/s"),
        **dict.fromkeys(LOADS.values(), "N"),
        "pelvis.az": "m/s2",
        "fallen": "",
        gauges.CLOCK: "s",
        **{figure.output: figure.unit for figure in gauges.FIGURES.values()},
    },
    required=[("time", travel) for travel in TRAVELS.values()],
    aliases={
        **dict.fromkeys(("t", "time_stamp", "timestamp"), "time"),
        **dict.fromkeys(("fork", "front", "front_travel"), TRAVELS["front"]),
        **dict.fromkeys(("rear_wheel", "rear", "rear_travel"), TRAVELS["rear"]),
    },
    ignored=lambda heading: "." in heading,
)


@dataclass(frozen=True)
class Ride:
    name: str
    columns: dict[str, Array]
    """Up to its fall, if it ends in one, and with time from 0."""
    figures: dict[str, float]
    """Those that it can give."""


def read_ride(path: Path, name: str) -> Ride:
    table = read_table(path, _LAYOUT)
    table.check_rising("time")
    columns = table.columns
    is_ridden = np.append(True, np.diff(columns["time"]) > 0)
    if "fallen" in columns:
        is_ridden[1:] &= (columns["fallen"][1:] == 0) | (columns["fallen"][:-1] == 0)
    columns = {column: values[is_ridden] for column, values in columns.items()}
    if len(columns["time"]) < 2:
        raise SingletrackError(f"{path} has too few rows for a report")
    columns["time"] -= columns["time"][0]

    for end, travel in TRAVELS.items():
        if travel not in columns:
            continue
        if (most := np.abs(columns[travel]).max()) > LONGEST_TRAVEL:
            raise SingletrackError(
                f"{path}: the {end} travel reaches {most:g} m; give its unit in the heading, as in {end}_mm"
            )
        if RATES[end] not in columns:
            columns[RATES[end]] = np.gradient(columns[travel], columns["time"])
    has_gauges = columns.keys() >= set(gauges.NEEDS)
    if "fallen" not in columns:  # a logger's file; a result has many columns that a report needs no word about
        table.tell_notes()
    figures = _from_gauges(columns) if has_gauges else _from_samples(columns)
    return Ride(name, columns, {"duration": float(columns["time"][-1])} | figures)


def _from_gauges(columns: dict[str, Array]) -> dict[str, float]:
    last_rows = [*np.flatnonzero(np.diff(columns[gauges.CLOCK]) < 0), -1]
    return gauges.suspension_figures([{name: float(columns[name][row]) for name in gauges.NEEDS} for row in last_rows])


def _from_samples(columns: dict[str, Array]) -> dict[str, float]:
    figures = {}
    durations = np.gradient(columns["time"])  # loggers drop rows, and some log faster on rough ground
    for end, travel in TRAVELS.items():
        if travel in columns:
            figures[f"{end}_mean_travel"] = float(np.average(columns[travel], weights=durations))
            figures[f"{end}_peak_travel"] = float(columns[travel].max())
            figures[f"{end}_rms_rate"] = float(np.sqrt(np.average(columns[RATES[end]] ** 2, weights=durations)))
    return figures | (gauges.balance(figures) if columns.keys() >= set(TRAVELS.values()) else {})
