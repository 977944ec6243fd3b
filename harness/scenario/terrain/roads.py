"""OpenCRG roads, resampled from along their reference line onto x and y."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.harness.files.extras import require
from singletrack.harness.scenario.terrain.grid import RUN_UP, Grid, datum_for
from singletrack.harness.scenario.terrain.layers import Layer
from singletrack.harness.scenario.terrain.rasters import fill_gaps
from singletrack.harness.scenario.terrain.shapes import eased
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import Ends
from singletrack.model.errors import SingletrackError

COARSEST_CELL = 0.05
MOST_ROAD_NODES = 40_000_000
MOST_GRID_NODES = 4_000_000
"""A road whose surrounding rectangle takes more than this becomes a layer on a coarse grid."""
_COARSE_NODES = 250_000
_VERGE = 0.5
"""The heights of the road's edges continue this far, and then blend over as far again into the coarse grid."""


def read_road(path: Path) -> Grid:
    pycrg = require("pycrg", "terrain")
    pycrg.set_message_level(0)
    try:
        with pycrg.RoadSurface.open(path) as surface:
            return _Road(path, surface).resampled()
    except pycrg.OpenCRGError as error:
        raise SingletrackError(f"{path} cannot be read as an OpenCRG road: {error}") from None


class _Road:
    """u runs along the reference line, and v to its left. Places in the plane are x + iy."""

    def __init__(self, path: Path, surface: Any) -> None:
        from scipy.spatial import KDTree

        self._path, self._surface = path, surface
        (self._first, self._last), (self._right, self._left) = surface.u_range(), surface.v_range()
        self._along = np.linspace(self._first, self._last, max(2, round(self._last - self._first) + 1))
        self._middle = (self._left + self._right) / 2
        self._line = self._place(self._along, self._middle)
        if not np.isfinite(self._line).all():
            raise SingletrackError(f"{path}: its reference line has a heading that is missing or is not a number")
        self._tangents = np.exp(1j * np.angle(np.gradient(self._line)))
        self._tree = KDTree(_rows(self._line))
        area = (self._last - self._first) * (self._left - self._right + 8 * _VERGE)
        steps = [step for step in surface.increments() if step > 0]
        self._cell = max(min(COARSEST_CELL, *steps), math.sqrt(area / MOST_ROAD_NODES))

    def resampled(self) -> Grid:
        edges = _rows(np.concatenate([self._place(self._along, v) for v in (self._left, self._right)]))
        low, high = edges.min(0) - _VERGE, edges.max(0) + _VERGE
        area = float(np.prod(high - low))
        whole = area / self._cell**2 <= MOST_GRID_NODES
        cell = self._cell if whole else math.sqrt(area / _COARSE_NODES)
        columns, rows = np.ceil((high - low) / cell).astype(int) + 1
        grid = Grid.level(rows, columns, (low[0], low[1]), (cell, cell), str(self._path))
        grid.notes.append(f"the road is resampled at {self._cell:.3g} m")
        self._read_heights(grid)
        x, y = grid.coordinates()
        stride = max(1, 100_000 // columns)
        for top in range(0, rows, stride):
            grid.heights[top : top + stride] = self._height(*self._road_coordinates(x + 1j * y[top : top + stride]))
        grid.move_to_origin()
        grid.ends = Ends.WITH_GRID if whole else Ends.WITH_FIRST_LAYER
        if not whole:
            grid.layers.append(self._detail(grid))
        line = self._line - complex(*grid.site.origin)
        grid.waypoints = _rows(np.append(line[0] - RUN_UP * self._tangents[0], line))
        return grid

    def _read_heights(self, grid: Grid) -> None:
        """On an even grid of u and v, where gaps can be filled."""
        spans, step = (self._last - self._first, self._left - self._right), self._surface.increments()[0]
        counts = [round(span / size) + 1 for span, size in zip(spans, (step, self._cell), strict=True)]
        self._steps = [span / max(count - 1, 1) or 1 for span, count in zip(spans, counts, strict=True)]
        u, across = np.linspace(self._first, self._last, counts[0]), np.linspace(self._right, self._left, counts[1])
        self._heights, datum = np.empty((len(across), len(u)), np.float32), None
        for row, v in zip(self._heights, across, strict=True):
            heights = self._surface.uv_to_z_many(u, np.full_like(u, v))
            heights[np.isinf(heights)] = np.nan
            if datum is None and not np.isnan(heights).all():
                datum = datum_for(heights[~np.isnan(heights)][0], grid.notes)
            row[:] = heights - (datum or 0)
        if datum is None:
            raise SingletrackError(f"{self._path} has no heights")
        if missing := np.isnan(self._heights).mean():
            require("rasterio", "terrain")
            grid.notes.append(f"{missing:.0%} of the road has no data, and is filled from its surroundings")
            fill_gaps(self._heights)

    def _detail(self, grid: Grid) -> Layer:
        """What the coarse grid misses, on the road and its verges."""
        layer, origin = Layer(self._cell, str(self._path)), complex(*grid.site.origin)
        grid.fill_border()

        def difference(x: Array, y: Array) -> Array:
            u, v = self._road_coordinates(x + 1j * y + origin)
            outside = np.maximum.reduce([self._first - u, u - self._last, self._right - v, v - self._left])
            return (self._height(u, v) - grid.spline(x, y)) * eased(2 - outside / _VERGE)

        spacing = _VERGE / 2
        u = np.linspace(self._first, self._last, math.ceil((self._last - self._first) / spacing) + 1)
        lanes = np.linspace(self._right, self._left, math.ceil((self._left - self._right) / spacing) + 1)
        places = np.concatenate([self._place(u, v) for v in lanes]) - origin
        layer.add(layer.near(places.real, places.imag, 3 * _VERGE), difference)
        return layer

    def _place(self, u: Array, v: Array | float) -> Any:
        x, y = self._surface.uv_to_xy_many(*(np.ravel(part) for part in np.broadcast_arrays(u, v)))
        return (x + 1j * y).reshape(u.shape)

    def _road_coordinates(self, places: Any) -> tuple[Array, Array]:
        """From the nearest point of the line, by Newton's method. OpenCRG's own search starts where its last one
        ended, and so can settle on the wrong leg of a hairpin."""
        nearest = self._tree.query(_rows(places))[1]
        tangent, u, v = self._tangents[nearest], self._along[nearest], np.full(places.shape, self._middle)
        error = (places - self._line[nearest]) / tangent
        for _ in range(3):
            u, v = u + error.real, v + error.imag
            on_u, on_v = u.clip(self._first, self._last), v.clip(self._right, self._left)
            error = (places - self._place(on_u, on_v)) / tangent - (u - on_u) - 1j * (v - on_v)
            error /= np.maximum(np.abs(error), 1)
        return u + error.real, v + error.imag

    def _height(self, u: Array, v: Array) -> Array:
        from scipy.ndimage import map_coordinates

        nodes = [(v - self._right) / self._steps[1], (u - self._first) / self._steps[0]]
        return np.asarray(map_coordinates(self._heights, nodes, order=1, mode="nearest"), float)


def _rows(places: Any) -> Array:
    return np.stack([places.real, places.imag], -1)
