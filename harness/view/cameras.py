"""The thesis's six cameras, one from the rider's eyes, and two for watching the suspension."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.harness.view.figure import Figure
from singletrack.model.analysis.state_space import Array

SMOOTHING = 0.35
"""Seconds in which a following camera takes up a change of heading or height."""
_UP = np.array([0.0, 0.0, 1.0])
_FIXED_REACH = {"aimed": 30.0, "axo-fixed": 9.0}
"""A fixed camera is set up anew when the bicycle has gone this far from it."""


class Cameras:
    def __init__(self, camera: Any, ground: Ground, name: str) -> None:
        self._camera, self._ground, self.name = camera, ground, name
        self._time, self._heading, self._height = math.inf, 0.0, 0.0
        self._stations: dict[str, Array] = {}

    def aim(self, outputs: Mapping[str, float], figure: Figure) -> None:
        x, y, z, yaw, elapsed = (
            *(outputs[f"frame.{part}"] for part in ("x", "y", "z", "yaw")),
            outputs["time"] - self._time,
        )
        share = 1 - math.exp(-elapsed / SMOOTHING) if 0 <= elapsed < 1 else 1.0
        self._time = outputs["time"]
        self._heading += share * math.remainder(yaw - self._heading, math.tau)
        self._height += (z - self._height) * min(2 * share, 1)
        centre = np.array([x, y, self._height])
        ahead = np.array([math.cos(self._heading), math.sin(self._heading), 0])
        left, up, angle, scale = np.cross(_UP, ahead), _UP, 42.0, 0.0

        match self.name:
            case "chase":
                eye, target = centre - 3.7 * ahead - 1.0 * left + 1.0 * _UP, centre + 1.2 * ahead + 0.05 * _UP
            case "follow":
                eye, target = centre + np.array([-2.6, -3.8, 1.3]), centre
            case "side":
                eye, target = centre - 3.7 * left + 1.0 * ahead + 0.25 * _UP, centre + 0.15 * ahead + 0.05 * _UP
            case "aimed":
                eye, target = self._station(centre, ahead) - 6 * _UP[[1, 2, 0]] + 3 * _UP, centre
                angle = min(math.degrees(2 * math.atan(3 / math.dist(eye, target))), 45)
            case "first-person":
                eye, angle = figure.rider.eyes(), 90.0
                target, up = eye + figure.poses.axis("frame", 0) - 0.65 * _UP, figure.poses.axis("torso", 2) + _UP
            case "linkage":
                middle, up = 0.8 * figure.bracket.real + 1.4j * figure.bracket.imag, figure.poses.axis("frame", 2)
                eye, target = figure.poses.at("frame", middle + 0.15 + 0.1j, 1.25), figure.poses.at("frame", middle)
            case _:
                target, scale = (self._station(centre, ahead), 6.0) if self.name == "axo-fixed" else (centre, 1.7)
                eye = target + 12 * ((-ahead if self.name == "axo-behind" else np.array([-0.6, -0.8, 0])) + 0.58 * _UP)
        eye[2] = max(eye[2], self._ground.height(eye[0], eye[1]) + 0.3)

        camera = self._camera
        camera.SetPosition(*eye)
        camera.SetFocalPoint(*target)
        camera.SetViewUp(*up)
        camera.SetParallelProjection(scale > 0)
        camera.SetParallelScale(scale or 1)
        camera.SetViewAngle(angle)
        camera.SetClippingRange(-30 if scale else 0.12, 400)

    def _station(self, centre: Array, ahead: Array) -> Array:
        reach, station = _FIXED_REACH[self.name], self._stations.get(self.name)
        if station is None or math.dist(station, centre) > reach:
            self._stations[self.name] = station = centre + 0.6 * reach * ahead
        return station
