"""A ride in a few figures, gathered as its rows go by."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from singletrack.model.analysis.linear import Array
from singletrack.model.symbolic.variables import Value

NEEDS = (
    "fallen", "speed", "frame.roll", "steer_torque", "fork.travel", "shock.stroke", "imu.ax", "imu.ay", "imu.az",
    "rear_wheel.normal_force", "front_wheel.normal_force", "rider.path.error", "rider.path.finished",
)  # fmt: skip
UNITS = {
    "duration": "s", "fell": "", "finished": "", "distance": "m", "mean_speed": "m/s", "peak_roll": "rad",
    "peak_steer_torque": "N.m", "peak_tracking_error": "m", "rms_tracking_error": "m", "fork_travel_used": "",
    "shock_stroke_used": "", "peak_rear_load": "N", "peak_front_load": "N", "rms_acceleration": "m/s2",
}  # fmt: skip


class Tally:
    def __init__(self, columns: Sequence[str]) -> None:
        self._names = ["time", *(name for name in NEEDS if name in columns)]
        self._indices = [columns.index(name) for name in self._names]
        self._count, self._start = 0, math.nan
        self._sums, self._squares, self._peaks = (np.zeros(len(self._names)) for _ in range(3))

    def add(self, rows: Array) -> None:
        """Up to the fall; what is frozen after it does not count."""
        rows = rows[:, self._indices]
        if "fallen" in self._names:
            fallen = self._names.index("fallen")
            rows = rows[: 0 if self._peaks[fallen] else np.searchsorted(rows[:, fallen].cumsum(), 1) + 1]
        if len(rows):
            self._start = self._start if self._count else rows[0, 0]
            self._count += len(rows)
            self._sums += rows.sum(0)
            self._squares += (rows**2).sum(0)
            self._peaks = np.maximum(self._peaks, np.abs(rows).max(0))

    def figures(self, parameters: Mapping[str, Value], has_path: bool) -> dict[str, float | bool]:
        mean, square, peak = (
            dict(zip(self._names, values.tolist(), strict=True))
            for values in (self._sums / self._count, self._squares / self._count, self._peaks)
        )
        duration = round(peak["time"] - float(self._start), 10)
        if not all(name in mean for name in NEEDS if not name.startswith("rider.")):
            return {"duration": duration}
        figures: dict[str, float | bool] = {
            "duration": duration,
            "fell": bool(peak["fallen"]),
            "distance": mean["speed"] * duration,
            "mean_speed": mean["speed"],
            "peak_roll": peak["frame.roll"],
            "peak_steer_torque": peak["steer_torque"],
            "fork_travel_used": peak["fork.travel"] / float(parameters["fork.max_travel"]),
            "shock_stroke_used": peak["shock.stroke"] / float(parameters["shock.max_stroke"]),
            "peak_rear_load": peak["rear_wheel.normal_force"],
            "peak_front_load": peak["front_wheel.normal_force"],
            "rms_acceleration": math.sqrt(max(sum(square[f"imu.a{a}"] - mean[f"imu.a{a}"] ** 2 for a in "xyz"), 0)),
        }
        if has_path and "rider.path.error" in mean:
            figures["finished"] = bool(peak["rider.path.finished"])
            figures["peak_tracking_error"] = peak["rider.path.error"]
            figures["rms_tracking_error"] = math.sqrt(square["rider.path.error"])
        return {name: figures[name] for name in UNITS if name in figures}


def summary_text(figures: Mapping[str, float | bool]) -> str:
    def shown(name: str, value: float | bool) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return (
            f"{value:.0%}"
            if name.endswith("_used")
            else f"{value:.{0 if abs(value) >= 1000 else 2 if abs(value) >= 1 else 3}f} {UNITS[name]}"
        )

    return "\n".join(f"{name.replace('_', ' '):<20} {shown(name, value)}" for name, value in figures.items())
