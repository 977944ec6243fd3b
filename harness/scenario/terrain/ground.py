"""The ground of a ride, on arrays. The formulas are the model's own, so this is the surface that the FMU rides on."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from singletrack.fmu.table_file import read_table
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact import surface
from singletrack.model.contact.surface import BORDER, Arithmetic, Ends, GridHeader, LayerHeader, Stencil

Extent = tuple[tuple[float, float], tuple[float, float]]
"""The lowest and highest x, and the lowest and highest y."""
_NORMAL_SPAN = 1e-4
"""Half the span of the differences that give a slope, in metres: far below any cell, and far above round-off."""
_CHUNK = 32_768
"""Points that are evaluated at once, so that the intermediate arrays stay in the processor's cache."""


class Ground:
    """Made from a ride's parameters. Its methods take an x and a y that are numbers, or arrays that broadcast."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        own = {
            name.removeprefix("terrain."): value for name, value in parameters.items() if name.startswith("terrain.")
        }
        self._terrain = SimpleNamespace(**own)
        self.header: GridHeader | None = None
        self.layers: list[LayerHeader] = []
        if own["file"]:
            numbers, table = read_table(Path(own["file"]))
            self.header, self._table = GridHeader(*numbers), np.asarray(table)
            self._arithmetic = _arithmetic(self._table)
            self.layers = [
                surface.layer_header(self.header, number, self._arithmetic) for number in range(int(self.header.layers))
            ]

    def height(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.asarray(self.without_grid(x, y) + self.relief(x, y))

    def normal(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Unit vectors that point up out of the ground, along a last axis."""
        x, y, span = np.asarray(x, float), np.asarray(y, float), _NORMAL_SPAN
        falls = self.height(x - span, y) - self.height(x + span, y), self.height(x, y - span) - self.height(x, y + span)
        upward = np.stack(np.broadcast_arrays(*falls, 2 * span), -1)
        return np.asarray(upward / np.linalg.norm(upward, axis=-1, keepdims=True))

    def friction(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.asarray(self._terrain.friction * self.friction_share(x, y))

    def covers(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Whether the ground is known there. Past the edge of a survey, the FMU only continues its last heights."""
        x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
        inside = within(self.extent, x, y) if self.extent else np.ones(x.shape, bool)
        if self.layers and self.header and self.header.ends == Ends.WITH_FIRST_LAYER:
            entry = surface.layer_entry(self.layers[0], x, y, self._arithmetic)
            inside = inside & (self._arithmetic.sample(entry.position) > 0)
        return inside

    @property
    def extent(self) -> Extent | None:
        """None if the ground has no end."""
        return extent_of(self.header) if self.header and self.header.ends != Ends.NOWHERE else None

    @property
    def wavenumber(self) -> float:
        return float(max(self._terrain.wavenumber_x, self._terrain.wavenumber_y))

    @property
    def has_patches_of_friction(self) -> bool:
        return bool(self.header and (self.header.has_friction or any(layer.is_friction for layer in self.layers)))

    def without_grid(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.asarray(surface.waves(self._terrain, np.asarray(x, float), np.asarray(y, float), np.sin))

    def relief(self, x: ArrayLike, y: ArrayLike) -> Array:
        """What the grid and its layers add to the height."""

        def heights(x: Array, y: Array) -> Any:
            grid = self.header
            on_grid = grid_values(grid, self._table, x, y) if grid and surface.has_nodes(grid) else 0
            return on_grid + sum(self._layer_values(x, y, is_friction=False))

        return _in_chunks(heights, x, y)

    def friction_share(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Of `terrain.friction`."""

        def shares(x: Array, y: Array) -> Any:
            grid, on_grid = self.header, np.ones(1)
            if grid and grid.has_friction:
                on_grid = grid_values(grid, self._table[int(surface.friction_start(grid)) :], x, y)
            return np.maximum(on_grid + sum(self._layer_values(x, y, is_friction=True)), 0)

        return _in_chunks(shares, x, y)

    def _layer_values(self, x: Array, y: Array, is_friction: bool) -> Iterator[Array]:
        for layer in self.layers:
            if bool(layer.is_friction) == is_friction:
                arithmetic = self._arithmetic
                entry = surface.layer_entry(layer, x, y, arithmetic)
                patch, values = arithmetic.sample(entry.position), np.zeros(x.shape)
                if not (filled := np.flatnonzero(patch)).size:
                    continue
                entry = surface.Entry(*(part[filled] for part in entry))
                values[filled] = _spline(self._table, surface.layer_stencil(layer, entry, patch[filled], arithmetic))
                yield values


def extent_of(grid: GridHeader) -> Extent:
    def span(origin: float, count: float, cell: float) -> tuple[float, float]:
        if count == surface.ONE_NODE:  # a profile holds at every y
            return -np.inf, np.inf
        return origin + (BORDER - 0.5) * cell, origin + (count - BORDER - 0.5) * cell

    return span(grid.origin_x, grid.columns, grid.cell_x), span(grid.origin_y, grid.rows, grid.cell_y)


def within(extent: Extent, x: Array | float, y: Array | float) -> NDArray[np.bool_]:
    (west, east), (south, north) = extent
    return np.asarray((west <= x) & (x <= east) & (south <= y) & (y <= north))


def grid_values(grid: GridHeader, nodes: NDArray[np.float32], x: Array, y: Array) -> Array:
    return _spline(nodes, surface.grid_stencil(grid, x, y, 0, _arithmetic(nodes)))


def _spline(nodes: NDArray[np.float32], stencil: Stencil) -> Array:
    across, along = surface.spline_weights(stencil.fraction_x), surface.spline_weights(stencil.fraction_y)
    rows = (sum(across[i] * nodes[j * stencil.stride + i :].take(stencil.corner) for i in range(4)) for j in range(4))
    return np.asarray(sum(weight * row for weight, row in zip(along, rows, strict=True)))


def _in_chunks(function: Callable[[Array, Array], Any], x: ArrayLike, y: ArrayLike) -> Array:
    east, north = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    values = np.empty(east.size)
    for first in range(0, east.size, _CHUNK):
        chunk = slice(first, first + _CHUNK)
        values[chunk] = function(east.flat[chunk], north.flat[chunk])
    return values.reshape(east.shape)


def _arithmetic(table: NDArray[np.float32]) -> Arithmetic:
    return Arithmetic(
        let=lambda _, value: value,
        whole=lambda _, value: np.asarray(value).astype(np.intp),
        floor=np.floor,
        clamp=lambda value, low, high: np.fmin(np.fmax(value, low), high),
        smaller=np.minimum,
        changed_if=lambda condition, values, change: change(values) if condition else values,
        sample=lambda index: table.take(index).astype(float),
        table_length=len(table),
    )
