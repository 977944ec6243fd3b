"""The ground around the rider, without end: nested squares, each with half the detail of the one inside it."""

import math
from typing import Any

import numpy as np
import pyvista
from numpy.typing import NDArray
from scipy import ndimage, spatial

from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.harness.view.meshes import HAZE, Layer, Surface, lit, quads
from singletrack.model.analysis.linear import Array
from singletrack.model.contact.surface import BORDER

CELLS = 32
HORIZON = 150.0
GRASS, EARTH, STONE, ICE = np.array([(128, 172, 84), (196, 160, 112), (188, 180, 168), (205, 235, 255)], float)
_GRAIN_SIZE = 8.0
"""The side of the pattern that gives a sense of speed, in metres."""
_TREE_SPACING = 14.0
_MOST_TEXELS = 3_000_000
_Placed = tuple[Any, tuple[float, float], tuple[float, float]]
"""A texture, and the corner and size of the ground that it covers."""


class Landscape:
    def __init__(self, plotter: Any, ground: Ground, path: Array | None, start: Array, smooth: bool) -> None:
        """Trees keep clear of the `path`, or else of the line through `start`, which is x, y and a heading."""
        self._ground, grid = ground, ground.header
        finest = (
            min(max(min(grid.cell_x, grid.cell_y), 0.04), 0.5)
            if grid
            else min(max(0.5 / (ground.wavenumber + 1e-9), 0.04), 1.0)
        )
        self._cells = [finest * 2**level for level in range(math.ceil(math.log2(2 * HORIZON / CELLS / finest)) + 1)]
        self._layers = [Layer(plotter, hazy=True) for _ in self._cells]
        self._shown: list[object] = [None] * (len(self._cells) + 1)
        self._sky = Layer(plotter)
        self._trees, self._line = Layer(plotter, hazy=True), Layer(plotter, hazy=True)
        ahead = start[:2] + np.outer(np.arange(-10, 1000, 2.0), (math.cos(start[2]), math.sin(start[2])))
        self._path, self._clearing = path, spatial.KDTree(ahead if path is None else path[:, :2])
        self._colour = STONE if grid and (grid.repeats or max(grid.cell_x, grid.cell_y) < 0.015) else GRASS
        self._worn = bool(path is not None and grid and not grid.repeats)

        grain = _texture(_grain(), repeats=True, smooth=smooth)
        self._textures: dict[str, _Placed] = {"grain": (grain, (0.0, 0.0), (_GRAIN_SIZE, _GRAIN_SIZE))}
        if grid:
            self._textures["relief"] = self._relief(smooth)
        for layer in self._layers:
            for name, (texture, _, _) in self._textures.items():
                layer.actor.GetProperty().SetTexture(name, texture)
                layer.actor.GetMapper().MapDataArrayToMultiTextureAttribute(name, f"{name}_place", 0, -1)

    def centre_on(self, x: float, y: float) -> None:
        inner = None
        for level, cell in enumerate(self._cells):
            # On the coarser square's nodes, so that the ground never swims as the rider moves.
            corner = tuple(2 * round(along / cell / 2) - CELLS // 2 for along in (x, y))
            if self._shown[level] != (corner, inner):
                self._shown[level] = corner, inner
                self._draw_square(self._layers[level], cell, corner, inner)
            inner = corner
        if self._shown[-1] != (plot := (round(x / _TREE_SPACING), round(y / _TREE_SPACING))):
            self._shown[-1] = plot
            self._draw_trees(*plot)
            self._draw_line(x, y)
            self._draw_sky(x, y)

    def colour_at(self, x: float, y: float) -> Array:
        return np.asarray(EARTH if self._worn and self._clearing.query((x, y))[0] < 1.3 else self._colour)

    def _draw_square(self, layer: Layer, cell: float, corner: tuple[int, ...], inner: tuple[int, ...] | None) -> None:
        x, y = (corner[0] + np.arange(CELLS + 1))[None] * cell, (corner[1] + np.arange(CELLS + 1))[:, None] * cell
        z = self._ground.height(x, y)
        # The relief texture shades the grid, in finer detail than these nodes could.
        normals = _normals(z if "relief" not in self._textures else self._ground.without_grid(x, y), cell, cell)
        for edge in (z[0], z[-1], z[:, 0], z[:, -1]):
            edge[1::2] = (edge[:-1:2] + edge[2::2]) / 2  # meet the coarser square without a crack
        wanted = np.ones((CELLS, CELLS), bool)
        if inner:
            column, row = (fine // 2 - coarse for fine, coarse in zip(inner, corner, strict=True))
            wanted[row : row + CELLS // 2, column : column + CELLS // 2] = False
        points = np.stack(np.broadcast_arrays(x, y, z), -1).reshape(-1, 3)
        colours = _hillshade(normals).reshape(-1, 1) * (255 if "relief" in self._textures else self._colour)
        layer.show(points, colours, quads(1, CELLS + 1, CELLS + 1)[wanted.ravel()])
        for name, (_, origin, size) in self._textures.items():
            layer.mesh.point_data.set_array(((points[:, :2] - origin) / size).astype(np.float32), f"{name}_place")

    def _relief(self, smooth: bool) -> _Placed:
        """The whole grid, shaded, with its ice, and with a trail worn along the path."""
        grid = self._ground.header
        assert grid
        margin = BORDER if grid.repeats else 0
        origin = grid.origin_x + margin * grid.cell_x, grid.origin_y + margin * grid.cell_y
        size = (grid.columns - 2 * margin) * grid.cell_x, (grid.rows - 2 * margin) * grid.cell_y
        fineness = min(4.0, math.sqrt(_MOST_TEXELS / (grid.columns * grid.rows)))
        counts = [min(round(nodes * fineness) + 2, 8192) for nodes in (grid.columns, grid.rows)]
        x, y = (
            start + (np.arange(n) + 0.5) * length / n for start, length, n in zip(origin, size, counts, strict=True)
        )
        x, y = x[None], y[:, None]
        relief = self._ground.height(x, y) - self._ground.without_grid(x, y)
        colours = np.broadcast_to(self._colour, (*relief.shape, 3)).astype(np.float32)
        if self._worn:
            coarse = np.stack(np.broadcast_arrays(x[:, ::4], y[::4]), -1)
            distance = np.minimum(self._clearing.query(coarse, distance_upper_bound=3)[0], 3)
            distance = ndimage.uniform_filter(distance.repeat(4, 0).repeat(4, 1)[: len(y), : x.size], 5)
            colours += (EARTH - colours) * np.clip((1.5 - distance) / 0.4, 0, 1)[..., None]
        if grid.has_friction:
            colours += (ICE - colours) * np.clip(1.3 - 1.3 * self._ground.friction_share(x, y), 0, 1)[..., None]
        shade = _hillshade(_normals(relief, size[0] / counts[0], size[1] / counts[1]))
        coarse_texels = size[0] / counts[0] > 0.05
        return _texture(colours * shade[..., None], bool(grid.repeats), smooth or coarse_texels), origin, size

    def _draw_trees(self, column: int, row: int) -> None:
        """Scenery only. Each plot's tree follows from the plot's number, so it is there again on the way back."""
        reach = np.arange(-8, 9)
        plots = np.stack(np.meshgrid(column + reach, row + reach), -1).reshape(-1, 2)
        chance = np.sin(plots @ np.array([[12.99, 78.23, 37.72, 4.58], [93.99, 11.13, 59.31, 27.17]])) * 43758.5453 % 1
        places = (plots + chance[:, :2]) * _TREE_SPACING
        standing = (self._clearing.query(places)[0] > 7.5) & (chance[:, 2] < 0.6)
        places, sizes = places[standing], 3.5 + 4 * chance[standing, 3]
        radius, height = np.array([(0.035, -0.1), (0.035, 0.15), (0.27, 0.15), (0.1, 0.55), (0.19, 0.53), (0, 1)]).T[
            ..., None
        ]
        angles = np.linspace(0, 2 * np.pi, 7)
        shape = np.stack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), height), -1)
        feet = np.column_stack([places, self._ground.height(*places.T)])
        normals = np.broadcast_to(
            np.stack([np.cos(angles), np.sin(angles), 0 * angles + 0.6], -1) * 0.85, (len(feet), *shape.shape)
        )
        colours = np.array([(110, 80, 55)] * 2 + [(52, 112, 62), (44, 98, 58), (60, 126, 68), (84, 150, 80)], float)[
            :, None
        ]
        self._trees.show_surfaces([Surface(feet[:, None, None] + shape * sizes[:, None, None, None], normals, colours)])

    def _draw_sky(self, x: float, y: float) -> None:
        """A dome that deepens from the haze, which is the window's background, to blue."""
        rise, around = np.array([0.02, 0.2, 0.6, np.pi / 2])[:, None], np.linspace(0, 2 * np.pi, 13)
        dome = np.stack(
            np.broadcast_arrays(np.cos(rise) * np.cos(around), np.cos(rise) * np.sin(around), np.sin(rise)), -1
        )
        colours = np.repeat([np.multiply(HAZE, 255), (150, 192, 238), (96, 152, 226), (80, 136, 216)], len(around), 0)
        self._sky.show(
            (300 * dome + (x, y, self._ground.height(x, y))).reshape(-1, 3), colours, quads(1, *dome.shape[:2])
        )

    def _draw_line(self, x: float, y: float) -> None:
        """Dashes along the path, where no trail shows it."""
        if self._path is None or self._worn:
            return
        first = np.flatnonzero(np.hypot(*(self._path[:-2, :2] - (x, y)).T) < 60)
        rows = self._path[first[first % 6 == 0, None] + np.arange(3)]
        aside = 0.04 * np.stack([-np.sin(rows[..., 2]), np.cos(rows[..., 2])], -1)
        flat = np.stack([rows[..., :2] + aside, rows[..., :2] - aside], 2)
        points = np.concatenate([flat, self._ground.height(flat[..., :1], flat[..., 1:]) + 0.012], -1)
        if len(points):
            self._line.show_surfaces([Surface(points, points, points)], (245, 245, 235))


def _normals(z: Array, cell_x: float, cell_y: float) -> Array:
    slope_y, slope_x = np.gradient(z, cell_y, cell_x)
    return np.asarray(
        np.stack([-slope_x, -slope_y, np.ones_like(z)], -1) / np.sqrt(1 + slope_x**2 + slope_y**2)[..., None]
    )


def _hillshade(normals: Array) -> Array:
    """With the slopes exaggerated, so that gentle ones can be read."""
    level = lit(np.array([0.0, 0.0, 1.0]))
    return np.asarray(np.clip(0.95 + 2.2 * (lit(normals) - level), 0.4, 1.1))


def _grain() -> Array:
    random, size = np.random.default_rng(1), 512
    octaves = [
        ndimage.gaussian_filter(random.standard_normal((size, size)), blur, mode="wrap") for blur in (0.7, 3, 24)
    ]
    mottle: Any = sum(
        weight * octave / octave.std() for weight, octave in zip((0.04, 0.022, 0.018), octaves, strict=True)
    )
    return np.asarray(np.repeat((235 * (1 + mottle))[..., None], 3, -1))


def _texture(colours: NDArray[Any], repeats: bool, smooth: bool) -> Any:
    """Software OpenGL reads eight texels for a smooth pixel, and one for a plain one."""
    texture = pyvista.Texture(np.clip(colours[::-1], 0, 255).astype(np.uint8))
    texture.interpolate, texture.mipmap = smooth, True
    texture.SetMaximumAnisotropicFiltering(1)
    texture.SetWrap(texture.Repeat if repeats else texture.ClampToEdge)
    texture.SetBlendingMode(texture.VTK_TEXTURE_BLENDING_MODE_MODULATE)
    return texture
