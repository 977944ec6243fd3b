"""A height grid: as it is made, as the FMU's table file holds it, and as the renderer evaluates it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.fmu.table_file import read_table, write_table
from singletrack.model.analysis.linear import Array
from singletrack.model.contact.surface import BORDER, GRID_KIND, TILE_REACH, GridHeader, spline_weights, waves
from singletrack.model.errors import SingletrackError

Nodes = NDArray[np.float32]
MOST_NODES = 100_000_000
FINEST_CELL = 0.001
_INSIDE = np.s_[BORDER:-BORDER, BORDER:-BORDER]


@dataclass
class Grid:
    """Rows run north and columns east. The border is allocated from the start, so a large grid is never copied."""

    bordered: Nodes
    origin: tuple[float, float]
    """Of the first node inside the border."""
    cell: tuple[float, float]
    repeats: bool = False
    bordered_friction: Nodes | None = None
    """Shares of `terrain.friction`."""
    start: dict[str, float] = field(default_factory=dict)
    """A sensible place to begin, as parameters."""
    waypoints: Array | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should know about how a file was read."""

    @classmethod
    def level(
        cls, rows: int, columns: int, origin: tuple[float, float], cell: tuple[float, float], place: str
    ) -> "Grid":
        if rows * columns > MOST_NODES:
            raise SingletrackError(f"{place}: {columns} × {rows} nodes are more than the limit of {MOST_NODES:,}")
        if min(cell) < FINEST_CELL:
            raise SingletrackError(
                f"{place}: cells of {min(cell):g} m are finer than {FINEST_CELL} m; is the grid in degrees?"
            )
        return cls(np.zeros((rows + 2 * BORDER, columns + 2 * BORDER), np.float32), origin, cell)

    @property
    def heights(self) -> Nodes:
        return self.bordered[_INSIDE]

    @property
    def friction(self) -> Nodes:
        if self.bordered_friction is None:
            self.bordered_friction = np.ones_like(self.bordered)
        return self.bordered_friction[_INSIDE]

    def coordinates(self) -> tuple[Array, Array]:
        """x as a row and y as a column."""
        x, y = (self.origin[n] + self.cell[n] * np.arange(self.heights.shape[1 - n], dtype=float) for n in range(2))
        return x[None, :], y[:, None]

    def write(self, path: Path) -> None:
        layers = [layer for layer in (self.bordered, self.bordered_friction) if layer is not None]
        for layer in layers:
            for nodes in (layer, layer.T):
                count = len(nodes) - 2 * BORDER
                border = np.r_[-BORDER:0, count : count + BORDER]
                nodes[border + BORDER] = nodes[BORDER + (border % count if self.repeats else border.clip(0, count - 1))]
        tile = [max(3, round(0.1 / size)) for size in self.cell]
        tiles = self._tiles(tile)
        origin = [start - BORDER * size for start, size in zip(self.origin, self.cell, strict=True)]
        (rows, columns), (tile_rows, tile_columns) = self.bordered.shape, tiles.shape[:2]
        header = GridHeader(
            GRID_KIND, columns, rows, origin[0], origin[1], *self.cell, self.repeats, len(layers) - 1,
            tile[0], tile[1], tile_columns, tile_rows,
        )  # fmt: skip
        write_table(path, header, [layers[0], tiles, *layers[1:]])

    def _tiles(self, tile: list[int]) -> Nodes:
        """A spline is no higher than its nodes, and no steeper than their differences."""
        from scipy.ndimage import maximum_filter

        def greatest(values: Nodes) -> Nodes:
            return np.maximum.reduceat(values.max(0), np.arange(0, values.shape[1], tile[0]))

        def bounds(first: int) -> list[Nodes]:
            band = self.bordered[first : first + tile[1] + 1]
            east, north = np.diff(band, axis=1, append=band[:, -1:]), np.diff(band, axis=0, append=band[-1:])
            return [greatest(band), np.hypot(greatest(abs(east)) / self.cell[0], greatest(abs(north)) / self.cell[1])]

        tiles = np.array([np.stack(bounds(first), -1) for first in range(0, len(self.bordered), tile[1])])
        # The spline feels nodes up to two cells away. A tile at the seam of a repeating grid may be short.
        reach = [
            math.ceil((TILE_REACH / cell + 2) / n) + 2 * self.repeats for cell, n in zip(self.cell, tile, strict=True)
        ]
        size = (2 * reach[1] + 1, 2 * reach[0] + 1, 1)
        return maximum_filter(tiles, size, mode="wrap" if self.repeats else "nearest")


class Ground:
    """The surface that an FMU with these parameters rides on."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        own = {
            name.removeprefix("terrain."): value for name, value in parameters.items() if name.startswith("terrain.")
        }
        self._terrain = SimpleNamespace(**own)
        self.header: GridHeader | None = None
        if own["file"]:
            numbers, self._table = read_table(Path(own["file"]))
            self.header = GridHeader(*numbers[: len(GridHeader._fields)])

    @property
    def wavenumber(self) -> float:
        return float(max(self._terrain.wavenumber_x, self._terrain.wavenumber_y))

    def height(self, x: Any, y: Any) -> Array:
        return np.asarray(self.without_grid(x, y) + self._spline(x, y, 0))

    def without_grid(self, x: Any, y: Any) -> Array:
        return np.asarray(waves(self._terrain, x, y, np.sin))

    def friction_share(self, x: Any, y: Any) -> Array:
        """For a grid that has a layer of friction."""
        grid = self.header
        assert grid
        return np.asarray(self._spline(x, y, int(grid.columns * grid.rows + 2 * grid.tile_columns * grid.tile_rows)))

    def _spline(self, x: Any, y: Any, layer: int) -> Any:
        if not (grid := self.header):
            return 0.0
        nodes = np.asarray(self._table[layer:])
        column, across = self._cell((x - grid.origin_x) / grid.cell_x, grid.columns, grid.repeats)
        row, along = self._cell((y - grid.origin_y) / grid.cell_y, grid.rows, grid.repeats)
        corner, stride = row * int(grid.columns) + column, int(grid.columns)
        return sum(along[j] * sum(across[i] * nodes[j * stride + i :].take(corner) for i in range(4)) for j in range(4))

    @staticmethod
    def _cell(position: Any, count: float, repeats: bool) -> tuple[Any, list[Any]]:
        position = BORDER + (position - BORDER) % (count - 2 * BORDER) if repeats else np.clip(position, 1, count - 2)
        node = np.minimum(position, count - 3).astype(int)
        return node - 1, spline_weights(position - node)
