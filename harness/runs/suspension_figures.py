"""What a suspension designer wants to know of a ride, from the bicycle's own gauges."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

Combine = Callable[[Sequence[float], Sequence[float]], float]
"""From a gauge's readings over several stretches, and their durations, to its reading over them all."""


def _total(readings: Sequence[float], _: Sequence[float]) -> float:
    return sum(readings)


def _peak(readings: Sequence[float], _: Sequence[float]) -> float:
    return max(readings)


def _mean(readings: Sequence[float], durations: Sequence[float]) -> float:
    return sum(reading * duration for reading, duration in zip(readings, durations, strict=True)) / (
        sum(durations) or 1
    )


def _rms(readings: Sequence[float], durations: Sequence[float]) -> float:
    return math.sqrt(_mean([reading**2 for reading in readings], durations))


class Figure(NamedTuple):
    output: str
    unit: str
    label: str
    combine: Combine


FIGURES = {
    "front_mean_travel": Figure("fork.mean_travel", "m", "Mean travel, front", _mean),
    "rear_mean_travel": Figure("rear_wheel.mean_travel", "m", "Mean travel, rear", _mean),
    "front_peak_travel": Figure("fork.peak_travel", "m", "Peak travel, front", _peak),
    "rear_peak_travel": Figure("rear_wheel.peak_travel", "m", "Peak travel, rear", _peak),
    "front_rms_rate": Figure("fork.rms_rate", "m/s", "RMS speed, front", _rms),
    "rear_rms_rate": Figure("rear_wheel.rms_rate", "m/s", "RMS speed, rear", _rms),
    "front_bottom_outs": Figure("fork.bottom_outs", "", "Bottom-outs, front", _total),
    "rear_bottom_outs": Figure("rear_wheel.bottom_outs", "", "Bottom-outs, rear", _total),
    "front_rim_strikes": Figure("front_wheel.rim_strikes", "", "Rim strikes, front", _total),
    "rear_rim_strikes": Figure("rear_wheel.rim_strikes", "", "Rim strikes, rear", _total),
    "front_load_variation": Figure("front_wheel.load_variation", "1", "Tyre load variation, front", _rms),
    "rear_load_variation": Figure("rear_wheel.load_variation", "1", "Tyre load variation, rear", _rms),
    "air_time": Figure("ride.air_time", "s", "Air time", _total),
    "discomfort": Figure("ride.discomfort", "m/s2", "Vibration of the rider, by ISO 2631", _rms),
}
CLOCK = "ride.time"
NEEDS = (CLOCK, *(figure.output for figure in FIGURES.values()))
UNITS = {name: figure.unit for name, figure in FIGURES.items()} | {"balance": "1"}


def suspension_figures(stretches: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """From the last row of each stretch of a ride: the gauges begin anew at a restart."""
    durations = [row[CLOCK] for row in stretches]
    figures = {name: f.combine([row[f.output] for row in stretches], durations) for name, f in FIGURES.items()}
    return figures | balance(figures)


def balance(figures: Mapping[str, float]) -> dict[str, float]:
    """The front's share of the two suspensions' speed."""
    front, rear = figures["front_rms_rate"], figures["rear_rms_rate"]
    return {"balance": front / (front + rear) if front + rear else 0.5}
