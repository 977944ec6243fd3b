"""What policies see: outputs, their place on a path, and the ground ahead. There is a row for each bicycle."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from singletrack.harness.files.names import suggestion
from singletrack.harness.runs.learning import line
from singletrack.harness.scenario.scenario import Scenario
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

STANDARD = (
    "frame.roll", "frame.roll_rate", "steer_angle", "steer_rate", "frame.yaw", "frame.yaw_rate", "frame.y", "speed",
    "lean_angle",
)  # fmt: skip
ON_A_PATH = (
    *({"frame.yaw": "path.heading_error", "frame.y": "path.offset"}.get(name, name) for name in STANDARD),
    "path.curvature",
)
_REWARDED = ("fallen", "frame.roll", "speed", "frame.y")
_POSE = ("rear_wheel.x", "rear_wheel.y", "frame.yaw")


class Senses:
    def __init__(self, names: Sequence[str] | None, scan: ArrayLike | None, scenario: Scenario, count: int) -> None:
        follows = scenario.options.get("path") is not None and scenario.path
        self._line = line.Line(follows, count, scenario.step) if follows else None
        self._names = (ON_A_PATH if self._line else STANDARD) if names is None else tuple(names)
        for name in self._names:
            if name.startswith("path.") and not (self._line and name in line.SIGNALS):
                hint = suggestion(name, line.SIGNALS) if self._line else " without a path"
                raise SingletrackError(f"there is no observation {name}{hint}")
        self._scan = _points(scan)
        self.size = len(self._names) + len(self._scan)
        outputs = [name for name in self._names if name not in line.SIGNALS]
        self.is_plain = not self._line and not len(self._scan)
        """The observation is just the first of `reads`."""
        needed = _REWARDED if self.is_plain else (*_REWARDED, *_POSE)
        self.reads = (*outputs, *(name for name in needed if name not in outputs))
        self._speeds, self._ground_of = np.zeros(count), np.zeros(count, int)
        self._grounds: dict[int, Ground] = {}

    def restart(self, row: int, parameters: Mapping[str, Value]) -> None:
        self._speeds[row] = parameters["initial.speed"]
        if self._line:
            self._line.restart(row)
        if len(self._scan):
            key = hash(repr([value for name, value in parameters.items() if name.startswith("terrain.")]))
            self._ground_of[row] = key
            kept = {each: ground for each, ground in self._grounds.items() if each in self._ground_of}
            self._grounds = kept if key in kept else kept | {key: Ground(parameters)}

    def observe(self, outputs: Array) -> tuple[Array, dict[str, Array]]:
        """From rows of `reads`: the observations, and all signals by name."""
        signals = dict(zip(self.reads, outputs.T, strict=True))
        if self.is_plain:
            return outputs[:, : self.size], signals
        x, y, yaw = (signals[name] for name in _POSE)
        if self._line:
            signals |= self._line.follow(x, y, yaw)
            signals["path.speed"] = np.where(signals["path.speed"] > 0, signals["path.speed"], self._speeds)
        return np.column_stack([*(signals[name] for name in self._names), self._heights(x, y, yaw)]), signals

    def _heights(self, x: Array, y: Array, yaw: Array) -> Array:
        """Above the ground under the rear hub."""
        places = (x + 1j * y)[:, None] + np.exp(1j * yaw)[:, None] * np.append(0, self._scan)
        heights = np.zeros(places.shape)
        for key, ground in self._grounds.items():
            rows = self._ground_of == key
            heights[rows] = ground.height(places[rows].real, places[rows].imag)
        return heights[:, 1:] - heights[:, :1]


def _points(scan: ArrayLike | None) -> np.ndarray:
    """As forward + i × left."""
    points = np.asarray(() if scan is None else scan, float)
    if not np.isfinite(points).all() or points.ndim == 0 or points.shape[1:] not in ((), (2,)):
        raise SingletrackError("scan is a list of distances ahead, or of pairs (ahead, to the left), in metres")
    return points if points.ndim == 1 else points[:, 0] + 1j * points[:, 1]
