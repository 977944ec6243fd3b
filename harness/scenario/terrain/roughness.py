"""Random ground that repeats without a seam."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from singletrack.harness.files.schemas import Schema
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.shapes import Metres
from singletrack.model.analysis.state_space import Array

_ANY_CASE = BeforeValidator(lambda value: str(value).strip().upper())


class Roughness(Schema):
    """ISO 8608: a profile's spectrum is G₀ (n / 0.1)⁻² at n cycles a metre, and G₀ is 16e-6 m³ × 4 for each class."""

    iso_class: Annotated[Literal["A", "B", "C", "D", "E", "F", "G", "H"], _ANY_CASE] = Field(alias="class")
    longest_wave: Annotated[Metres, Field(gt=0)] = 1 / 0.011

    def heights(self, grid: Grid, random: np.random.Generator) -> Array:
        shape, (cell_x, cell_y) = grid.heights.shape, grid.cell
        east, north = np.fft.rfftfreq(shape[1], cell_x), np.fft.fftfreq(shape[0], cell_y)[:, None]
        level = 16e-6 * 4 ** "ABCDEFGH".index(self.iso_class) * 0.1**2
        waves = np.hypot(east, north)
        # Ground that is the same in every direction has a spectrum one power steeper than its profiles'.
        density = np.where(waves * self.longest_wave >= 1, level / 4 * np.maximum(waves, 1e-9) ** -3, 0)
        # A finite grid misses part of that, so profiles along x are scaled to the standard exactly.
        band = east * self.longest_wave >= 1
        density[:, band] *= level / east[band] ** 2 / (2 * density[:, band].sum(0) / (shape[0] * cell_y))
        smoothing = (2 + np.cos(2 * np.pi * east * cell_x)) * (2 + np.cos(2 * np.pi * north * cell_y)) / 9
        noise = np.fft.rfft2(random.standard_normal(shape))
        return np.fft.irfft2(noise * np.sqrt(density / (cell_x * cell_y)) / smoothing, shape)


class Cobbles(Schema):
    """Domed stones in staggered rows across x, each set at its own height."""

    size: Annotated[Metres, Field(ge=0.03, le=2)] = 0.16
    height: Annotated[Metres, Field(gt=0, le=0.2)] = 0.025
    """From the joints to the tops."""

    def heights(self, grid: Grid, random: np.random.Generator) -> Array:
        rows, columns = grid.heights.shape
        counts = [
            max(1, round(nodes * cell / self.size)) for nodes, cell in zip((columns, rows), grid.cell, strict=True)
        ]
        course, along = np.divmod(np.arange(columns) * counts[0] / columns, 1)
        stagger = random.random(counts[0])[course.astype(int)]
        stone, across = np.divmod((np.arange(rows)[:, None] * counts[1] / rows + stagger) % counts[1], 1)
        tops = random.uniform(0.5, 1, counts)[course.astype(int), stone.astype(int)]
        return np.asarray(self.height * tops * (1 - (2 * along - 1) ** 4) * (1 - (2 * across - 1) ** 4))
