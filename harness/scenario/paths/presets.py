"""Standard manoeuvres, which start where the bicycle does."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from singletrack.fmu.cache import cached
from singletrack.harness.scenario.paths.line import SPACING, line_through
from singletrack.model.analysis.state_space import Array

LEAD_IN = 15.0
"""Metres of straight before a preset's first turn, for the rider to see it coming."""


def _circle() -> tuple[Array, float]:
    radius = 10.0
    angles = np.linspace(0, 2.5 * math.pi, 315)
    arc = LEAD_IN + radius * (np.sin(angles) + 1j * (1 - np.cos(angles)))
    return np.concatenate([np.arange(0, LEAD_IN, SPACING), arc]), 2 * math.pi * radius


def _slalom() -> tuple[Array, float]:
    x = np.arange(0, 2 * LEAD_IN + 200 + SPACING, SPACING)
    swing = _eased((x - LEAD_IN) / 20) * _eased((LEAD_IN + 200 - x) / 20)
    return x + 1j * swing * np.sin(2 * math.pi * (x - LEAD_IN) / 20), 0.0


def _lane_change() -> tuple[Array, float]:
    x = np.arange(0, 60 + SPACING, SPACING)
    return x + 3.5j * _eased((x - LEAD_IN) / 25), 0.0


def _eased(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


PRESETS: dict[str, Callable[[], tuple[Array, float]]] = {
    "circle": _circle,
    "slalom": _slalom,
    "lane_change": _lane_change,
}
"""Waypoints as x + iy from the origin along x, and the length of the loop that they end in."""


def preset_table(name: str, x: float, y: float, yaw: float) -> Path:
    def make(folder: Path) -> None:
        points, lap = PRESETS[name]()
        points = complex(x, y) + points * np.exp(1j * yaw)
        line_through(np.column_stack([points.real, points.imag]), name, lap=lap).write(folder / "path.table")

    return cached("path", (name, x, y, yaw), make, code=["harness.scenario.paths"]) / "path.table"
