"""Features that are drawn from a seed: rocks and roots."""

import itertools
import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from singletrack.harness.scenario.terrain.features import Placed
from singletrack.harness.scenario.terrain.shapes import Metres, Ratio, eased
from singletrack.model.analysis.state_space import Array


class Scattered(Placed):
    length: Annotated[Metres, Field(gt=0, le=1000)] = 6.0
    width: Annotated[Metres, Field(gt=0, le=20)] = 3.0
    seed: Annotated[int, Field(ge=0)] | None = None
    """By default it follows from the terrain's seed and the feature's number."""


class Rocks(Scattered):
    """A rock garden: half-buried stones with worn tops, each in its own square of a lattice."""

    kind: Literal["rocks"]
    size: Annotated[Metres, Field(ge=0.08, le=2)] = 0.3
    """Across the largest."""
    height: Annotated[Metres, Field(gt=0, le=1)] = 0.08
    """Of the highest."""
    density: Annotated[Ratio, Field(gt=0, le=1)] = 0.6
    """The share of the squares that have one."""

    def span(self) -> tuple[float, float]:
        return -self.size, self.length + self.size

    def sides(self) -> tuple[float, float]:
        return -self.width / 2 - self.size, self.width / 2 + self.size

    def coarsest_cell(self) -> float:
        return min(0.1, self.size / 6)

    @cached_property
    def _stones(self) -> Array:
        """For each square, and a ring of empty ones: the stone's place in it, its axes, its turn and its height."""
        counts = [max(1, round(side / self.size)) for side in (self.length, self.width)]
        draws = np.random.default_rng(self.seed).random((7, *counts))
        along, across, long, short, turn, height, chance = draws
        tops = self.height * (0.4 + 0.6 * height) * (0.6 + 0.4 * long) * (chance < self.density)
        stones = [along, across, 0.3 + 0.2 * long, (0.3 + 0.2 * long) * (0.6 + 0.4 * short), math.pi * turn, tops]
        stones = [np.pad(values, 1, "edge") for values in stones[:-1]] + [np.pad(tops, 1)]
        return np.array(stones)

    def heights(self, ahead: Array, left: Array, cell: float) -> Array:
        counts = np.array(self._stones.shape[1:])
        place = np.broadcast_arrays(ahead / self.size + 1, left / self.size + counts[1] / 2)
        heights = np.zeros(place[0].shape)
        for shifts in itertools.product((-0.5, 0.5), repeat=2):  # no stone reaches over half a square beyond its own
            row, column = (np.clip(place[n] + shifts[n], 0, counts[n] - 1).astype(int) for n in range(2))
            along, across, long, short, turn, top = self._stones[:, row, column]
            offset = (place[0] - row - along + 1j * (place[1] - column - across)) * np.exp(1j * turn)
            outward = (offset.real / long) ** 2 + (offset.imag / short) ** 2
            heights = np.maximum(heights, top * np.sqrt(np.maximum(1 - outward**1.5, 0)))
        return heights


class Roots(Scattered):
    """Half-buried roots that snake across the way at all angles, and dive into the ground at its sides."""

    kind: Literal["roots"]
    diameter: Annotated[Metres, Field(ge=0.03, le=0.5)] = 0.1
    """Of the thickest. Half of it shows."""
    spacing: Annotated[Metres, Field(ge=0.1, le=20)] = 0.7

    def span(self) -> tuple[float, float]:
        return -self._wander, self.length + self._wander

    def coarsest_cell(self) -> float:
        return min(0.1, self.diameter / 4)

    @property
    def _wander(self) -> float:
        """The most that a root strays, along the way, from where it crosses the middle."""
        return _MOST_SKEW * (self.width / 2 + 1) + _MEANDER + self.diameter

    def heights(self, ahead: Array, left: Array, cell: float) -> Array:
        ahead, left = np.broadcast_arrays(ahead, left)
        heights = np.zeros(ahead.shape)
        draws = np.random.default_rng(self.seed).random((max(1, round(self.length / self.spacing)), 5))
        crossings = (np.arange(len(draws)) + draws[:, 0]) * self.length / len(draws)
        near = (crossings > ahead.min() - self._wander) & (crossings < ahead.max() + self._wander)
        for crossing, (_, skew, phase, waviness, thickness) in zip(crossings[near], draws[near], strict=True):
            slope, radius = _MOST_SKEW * (2 * skew - 1), self.diameter / 2 * (0.5 + 0.5 * thickness)
            centre = crossing + slope * left + _MEANDER * np.sin((1.5 + 2 * waviness) * left + 2 * math.pi * phase)
            heights = np.maximum(heights, np.sqrt(np.maximum(radius**2 - (ahead - centre) ** 2 / (1 + slope**2), 0)))
        return heights * eased(1 + (self.width / 2 - np.abs(left)) / 0.5)


_MOST_SKEW, _MEANDER = 0.5, 0.08
