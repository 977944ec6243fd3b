"""A ride in a few figures, gathered as its rows go by."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from singletrack.fmu.packaging import native
from singletrack.harness.runs import suspension_figures as gauges
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value

Figures = dict[str, float | bool | str]

_OF_BICYCLE = (
    "fallen", "speed", "frame.roll", "steer_torque", "fork.travel", "shock.stroke", "imu.ax", "imu.ay", "imu.az",
    "rear_wheel.normal_force", "front_wheel.normal_force",
)  # fmt: skip
NEEDS = (*_OF_BICYCLE, "fall_cause", *gauges.NEEDS, "rider.path.error", "rider.path.finished")
UNITS = {
    "duration": "s", "fell": "", "finished": "", "distance": "m", "mean_speed": "m/s", "peak_roll": "rad",
    "peak_steer_torque": "N.m", "peak_tracking_error": "m", "rms_tracking_error": "m", "fork_travel_used": "",
    "shock_stroke_used": "", "peak_rear_load": "N", "peak_front_load": "N", "rms_acceleration": "m/s2",
    "rim_strikes": "", "fall_cause": "", "left_terrain_at": "s", **gauges.UNITS,
}  # fmt: skip
_UNPRINTED = gauges.UNITS.keys() - {"air_time", "discomfort"}
"""They are for sweeps and reports."""


class Tally:
    def __init__(self, columns: Sequence[str]) -> None:
        self._names = ["time", *(name for name in NEEDS if name in columns)]
        self._indices = [columns.index(name) for name in self._names]
        self._count, self._stretches = 0, list[Array]()
        self._first, self._last, self._sums, self._sizes, self._squares, self._peaks = np.zeros((6, len(self._names)))

    def add(self, rows: Array) -> None:
        """Up to the fall; what is frozen after it does not count."""
        rows = rows[:, self._indices]
        if "fallen" in self._names:
            fallen = self._names.index("fallen")
            rows = rows[: 0 if self._peaks[fallen] else np.searchsorted(rows[:, fallen].cumsum(), 1) + 1]
        if len(rows):
            self._note_restarts(rows)
            self._first, self._last = self._first if self._count else rows[0], rows[-1]
            self._count += len(rows)
            sizes = np.abs(rows)
            self._sums += rows.sum(0)
            self._sizes += sizes.sum(0)
            self._squares += (rows**2).sum(0)
            self._peaks = np.maximum(self._peaks, sizes.max(0))

    def _note_restarts(self, rows: Array) -> None:
        """The gauges begin anew at each, so the row before it is kept."""
        if gauges.CLOCK in self._names:
            clock = self._names.index(gauges.CLOCK)
            for row in np.flatnonzero(np.diff(rows[:, clock], prepend=self._last[clock]) < 0):
                self._stretches.append(rows[row - 1] if row else self._last)

    def figures(self, parameters: Mapping[str, Value], has_path: bool) -> Figures:
        duration = round(float(self._last[0] - self._first[0]), 10)
        if not all(name in self._names for name in _OF_BICYCLE):
            return {"duration": duration}
        mean, square, peak, size = (
            dict(zip(self._names, values.tolist(), strict=True))
            for values in (self._sums / self._count, self._squares / self._count, self._peaks, self._mean_sizes())
        )
        figures: Figures = {
            "duration": duration,
            "fell": bool(peak["fallen"]),
            "distance": size["speed"] * duration,
            "mean_speed": size["speed"],
            "peak_roll": peak["frame.roll"],
            "peak_steer_torque": peak["steer_torque"],
            "fork_travel_used": peak["fork.travel"] / float(parameters["fork.max_travel"]),
            "shock_stroke_used": peak["shock.stroke"] / float(parameters["shock.max_stroke"]),
            "peak_rear_load": peak["rear_wheel.normal_force"],
            "peak_front_load": peak["front_wheel.normal_force"],
            "rms_acceleration": math.sqrt(max(sum(square[f"imu.a{a}"] - mean[f"imu.a{a}"] ** 2 for a in "xyz"), 0)),
        }
        if peak.get("fall_cause"):
            figures["fall_cause"] = fall_cause(peak["fall_cause"])
        if all(name in peak for name in gauges.NEEDS):
            ends = [dict(zip(self._names, row.tolist(), strict=True)) for row in (*self._stretches, self._last)]
            gathered = gauges.suspension_figures(ends)
            figures |= gathered | {"rim_strikes": round(gathered["front_rim_strikes"] + gathered["rear_rim_strikes"])}
        if has_path and "rider.path.error" in mean:
            figures["finished"] = bool(peak["rider.path.finished"])
            figures["peak_tracking_error"] = peak["rider.path.error"]
            figures["rms_tracking_error"] = math.sqrt(square["rider.path.error"])
        return {name: figures[name] for name in UNITS if name in figures}

    def _mean_sizes(self) -> Array:
        """Over time, by the trapezoidal rule."""
        ends = (np.abs(self._first) + np.abs(self._last)) / 2
        return np.asarray((self._sizes - ends) / (self._count - 1) if self._count > 1 else ends)


def fall_cause(number: float) -> str:
    (variable,) = (each for each in native.BICYCLE.interface.variables if each.name == "fall_cause")
    return variable.choices[round(number)]


def summary_text(figures: Figures) -> str:
    return "\n".join(
        f"{name.replace('_', ' '):<20} {_shown(name, value)}"
        for name, value in figures.items()
        if name not in _UNPRINTED
    )


def _shown(name: str, value: float | bool | str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | str):
        return str(value)
    if name.endswith("_used"):
        return f"{value:.0%}"
    decimals = 0 if abs(value) >= 1000 else 2 if abs(value) >= 1 else 3
    return f"{value:.{decimals}f} {UNITS[name]}"
