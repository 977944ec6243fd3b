"""A wheel: its tyre on a rim, and its spokes."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from singletrack.harness.view.meshes import Capsule, Surface
from singletrack.harness.view.poses import BLACK, STEEL, WHITE, Poses

SIDEWALL = (190, 150, 100)
_SPOKES, _SEGMENTS = 16, 40
_THINNEST = 0.01
"""So that a knife edge shows."""


class WheelFigure:
    def __init__(self, name: str, parameters: Mapping[str, Any], poses: Poses) -> None:
        self._name, self._poses, hub = name, poses, poses.centres[name]
        radius, depth, width = (
            max(parameters[f"{name}.{size}"], _THINNEST) for size in ("radius", "crown_depth", "crown_half_width")
        )
        self._rim_radius = radius - 2 * depth
        around, across = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)[:, None, None], np.linspace(-np.pi, np.pi, 9)[:, None]
        outward, left = np.cos(around) * (1, 0, 0) + np.sin(around) * (0, 0, 1), np.array([0, 1, 0])
        rim = np.where(np.abs(across) > 3, 0.015, 0)
        points = outward * (radius - depth + depth * np.cos(across) - rim) + left * width * np.sin(across)
        section = np.array([BLACK, BLACK, SIDEWALL, BLACK, BLACK, BLACK, SIDEWALL, BLACK, BLACK], float)
        colours = np.tile(section, (_SEGMENTS + 1, 1, 1))
        colours[[5, 6, 25, 26], 1] = colours[[5, 6, 25, 26], -2] = WHITE  # labels, by which the eye sees it turn
        normals = outward * np.cos(across) + left * np.sin(across)
        self._tyre = Surface((points + np.array([hub.real, 0, hub.imag]))[None], normals[None], colours[None])

    def tyre(self) -> Surface:
        turned, tyre = self._poses.rotations[self._name].T, self._tyre
        return tyre._replace(
            points=tyre.points @ turned + self._poses.shifts[self._name], normals=tyre.normals @ turned
        )

    def spokes(self) -> Iterator[Capsule]:
        forward, left, up = self._poses.rotations[self._name].T
        hub, angles = (
            self._poses.at(self._name, self._poses.centres[self._name]),
            np.arange(_SPOKES) * math.tau / _SPOKES,
        )
        flanges = hub + np.outer(0.03 * (-1) ** np.arange(_SPOKES), left)
        rim = hub + (np.outer(np.cos(angles), forward) + np.outer(np.sin(angles), up)) * self._rim_radius
        return (Capsule(start, end, 0.0028, STEEL) for start, end in zip(flanges, rim, strict=True))
