"""Where bicycles are on a path."""

import math
from pathlib import Path

import numpy as np

from singletrack.harness.scenario.paths.line import read_path
from singletrack.model.analysis.state_space import Array

SIGNALS = ("path.offset", "path.heading_error", "path.curvature", "path.speed", "path.distance", "path.finished")
_SEARCH = 3.0
"""Metres behind and ahead of a bicycle's last place in which its next is sought, so that a crossing cannot mislead."""
_FASTEST = 30.0
"""In m/s. With a long step, the search reaches as far as a bicycle can have gone."""


class Line:
    def __init__(self, table: Path, count: int, step: float) -> None:
        header, rows = read_path(table)
        self._points, (self._heading, self._curvature, self._speed) = rows[:, 0] + 1j * rows[:, 1], rows[:, 2:].T
        self._spacing, self._rows = float(header.spacing), np.zeros(count, int)
        reach = math.ceil(max(_SEARCH, _FASTEST * step) / self._spacing)
        self._window = np.arange(-reach, reach + 1)

    def restart(self, row: int) -> None:
        self._rows[row] = 0

    def follow(self, x: Array, y: Array, yaw: Array) -> dict[str, Array]:
        """The offset is to the left of the path, and the heading error too."""
        place, last = x + 1j * y, len(self._points) - 1
        near = (self._rows[:, None] + self._window).clip(0, last)
        self._rows = rows = near[np.arange(len(near)), np.abs(self._points[near] - place[:, None]).argmin(1)]
        local = (place - self._points[rows]) * np.exp(-1j * self._heading[rows])
        heading = self._heading[rows] + self._curvature[rows] * local.real
        distance = rows * self._spacing + local.real
        return {
            "path.offset": local.imag,
            "path.heading_error": (yaw - heading + math.pi) % math.tau - math.pi,
            "path.curvature": self._curvature[rows],
            "path.speed": self._speed[rows],
            "path.distance": distance,
            "path.finished": distance >= last * self._spacing,
        }
