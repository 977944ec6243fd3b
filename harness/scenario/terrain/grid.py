"""A height grid as it is made, and as the FMU's table file holds it."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from singletrack.fmu.table_file import write_table
from singletrack.harness.scenario.terrain.ground import extent_of, grid_values, within
from singletrack.harness.scenario.terrain.layers import MOST_NODES, Layer, Nodes, packed
from singletrack.harness.scenario.terrain.site import FAR_ORIGIN, Site
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import BORDER, GRID_KIND, LEAST_CELL, TILE_REACH, Ends, GridHeader
from singletrack.model.errors import SingletrackError

HIGH_GROUND = 10.0
"""Altitudes beyond this lose a whole number of metres, to keep their precision."""
RUN_UP = 2.0
"""How far before a road or a strip the ride starts, in metres."""
_INSIDE = np.s_[BORDER:-BORDER, BORDER:-BORDER]


def check_steepness(path: Path, slopes: NDArray[np.floating]) -> None:
    if slopes.size and (typical := np.median(np.abs(slopes))) > 2:
        raise SingletrackError(
            f"{path}: the ground typically rises {typical:.3g} m per metre; are its heights in millimetres, "
            "or its positions in degrees or kilometres?"
        )


def datum_for(altitude: float, notes: list[str]) -> int:
    datum = math.floor(altitude) if abs(altitude) > HIGH_GROUND else 0
    if datum:
        notes.append(f"z = 0 is at an altitude of {datum} m")
    return datum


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
    layers: list[Layer] = field(default_factory=list)
    ends: Ends = Ends.NOWHERE
    site: Site = field(default_factory=Site)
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
        if min(cell) < LEAST_CELL:
            raise SingletrackError(
                f"{place}: cells of {min(cell):g} m are finer than {LEAST_CELL} m; is the grid in degrees?"
            )
        return cls(np.zeros((rows + 2 * BORDER, columns + 2 * BORDER), np.float32), origin, cell)

    @classmethod
    def blank(cls) -> "Grid":
        """For ground that is all in its layers."""
        return cls.level(1, 1, (0.0, 0.0), (1.0, 1.0), "")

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

    def covers(self, x: Array | float, y: Array | float) -> NDArray[np.bool_]:
        return within(extent_of(self._header()), x, y)

    def move_to_origin(self, always: bool = False) -> None:
        """If it is at a survey's coordinates."""
        if always or max(map(abs, self.origin)) > FAR_ORIGIN:
            where = "" if always else ", at ({:.2f}, {:.2f}) m".format(*self.origin)
            self.notes.append(f"x = y = 0 is the south-west node{where}")
            self.site, self.origin = self.site.moved_to(*self.origin), (0.0, 0.0)

    def spline(self, x: Array, y: Array) -> Array:
        """The height between the nodes, without the layers. `fill_border` comes first."""
        return grid_values(self._header(), self.bordered.reshape(-1), x, y)

    def fill_border(self) -> None:
        for values in self._planes():
            for nodes in (values, values.T):
                count = len(nodes) - 2 * BORDER
                border = np.r_[-BORDER:0, count : count + BORDER]
                nodes[border + BORDER] = nodes[BORDER + (border % count if self.repeats else border.clip(0, count - 1))]

    def write(self, path: Path) -> None:
        self.fill_border()
        header, (heights, *friction) = self._header(), self._planes()
        blocks = [heights, self._bounds(header.tile_x, header.tile_y), *friction]
        write_table(path, header, blocks + packed(self.layers, sum(block.size for block in blocks)))

    def _planes(self) -> list[Nodes]:
        return [values for values in (self.bordered, self.bordered_friction) if values is not None]

    def _header(self) -> GridHeader:
        rows, columns = self.bordered.shape
        tile_x, tile_y = (max(3, round(0.1 / size)) for size in self.cell)
        return GridHeader(
            kind=GRID_KIND,
            columns=columns,
            rows=rows,
            origin_x=self.origin[0] - BORDER * self.cell[0],
            origin_y=self.origin[1] - BORDER * self.cell[1],
            cell_x=self.cell[0],
            cell_y=self.cell[1],
            repeats=self.repeats,
            has_friction=self.bordered_friction is not None,
            tile_x=tile_x,
            tile_y=tile_y,
            tile_columns=math.ceil(columns / tile_x),
            tile_rows=math.ceil(rows / tile_y),
            layers=len(self.layers),
            layer_cell=min((layer.cell for layer in self.layers if not layer.is_friction), default=0),
            ends=self.ends,
        )

    def _bounds(self, tile_x: int, tile_y: int) -> Nodes:
        """A spline is no higher than its nodes, and no steeper than their differences."""
        from scipy.ndimage import maximum_filter

        def greatest(values: Nodes) -> Nodes:
            return np.maximum.reduceat(values.max(0), np.arange(0, values.shape[1], tile_x))

        def bounds(first: int) -> list[Nodes]:
            band = self.bordered[first : first + tile_y + 1]
            east, north = np.diff(band, axis=1, append=band[:, -1:]), np.diff(band, axis=0, append=band[-1:])
            return [greatest(band), np.hypot(greatest(abs(east)) / self.cell[0], greatest(abs(north)) / self.cell[1])]

        tiles = np.array([np.stack(bounds(first), -1) for first in range(0, len(self.bordered), tile_y)])
        # The spline feels nodes up to two cells away. A tile at the seam of a repeating grid may be short.
        reach = [
            math.ceil((TILE_REACH / cell + 2) / n) + 2 * self.repeats
            for cell, n in zip(self.cell, (tile_x, tile_y), strict=True)
        ]
        size = (2 * reach[1] + 1, 2 * reach[0] + 1, 1)
        return maximum_filter(tiles, size, mode="wrap" if self.repeats else "nearest")
