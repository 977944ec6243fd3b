"""The ground around the rider, without end: nested squares, each with half the detail of the one inside it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyvista
from numpy.typing import NDArray
from scipy import ndimage, spatial
from scipy.interpolate import make_interp_spline

from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.harness.view.meshes import HAZE, Layer, Surface, lit, quads
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import BORDER, GridHeader

CELLS = 32
HORIZON = 150.0
GRASS, EARTH, STONE, ICE = np.array([(128, 172, 84), (196, 160, 112), (188, 180, 168), (205, 235, 255)], float)
_GRAIN_SIZE = 8.0
"""The side of the pattern that gives a sense of speed, in metres."""
_TREE_SPACING = 14.0
_MOST_TEXELS, _MOST_NODES, _LONGEST_TEXTURE = 3_000_000, 4_500_000, 8192
"""A grid within these limits is painted once and whole."""
_SCROLLING_TEXELS, _SCROLL = 768, 16
_BLOCKY_TEXEL, _COARSEST_NEAR_TEXEL = 0.05, 0.13
_TRAIL_HALF_WIDTH = 1.3


class _Placed(NamedTuple):
    """A texture, and the corner and the size of the ground that it covers."""

    texture: Any
    corner: Any
    size: Any


class _Scrolling:
    """A texture of the ground around the rider. It wraps round, so as the rider moves only a new strip is painted."""

    def __init__(self, texel: float, paint: Callable[[Array, Array], Array], smooth: bool) -> None:
        self._texel, self._paint, shape = texel, paint, (_SCROLLING_TEXELS, _SCROLLING_TEXELS, 3)
        texture = _texture(np.zeros(shape), repeats=True, smooth=smooth or texel > _BLOCKY_TEXEL)
        self.placed, self._image = _Placed(texture, 0.0, texel * _SCROLLING_TEXELS), texture.to_image()
        self._pixels = self._image.active_scalars.reshape(shape)
        self._corner: list[int] | None = None

    def centre_on(self, x: float, y: float) -> None:
        texel, count = self._texel, _SCROLLING_TEXELS
        before, self._corner = self._corner, [_SCROLL * round(at / texel / _SCROLL) - count // 2 for at in (x, y)]
        if before == self._corner:
            return
        whole = [np.arange(first, first + count) for first in self._corner]
        strips = [whole]
        if before:
            columns, rows = (
                all_[(all_ < old) | (all_ >= old + count)] for all_, old in zip(whole, before, strict=True)
            )
            strips = [[columns, whole[1]], [whole[0], rows]]
        for columns, rows in strips:
            if columns.size and rows.size:
                # With a rim of one texel, for the slopes.
                east, north = ((np.arange(part[0] - 1, part[-1] + 2) + 0.5) * texel for part in (columns, rows))
                colours = self._paint(east[None], north[:, None])[1:-1, 1:-1]
                self._pixels[np.ix_(rows % count, columns % count)] = np.clip(colours, 0, 255)
        self._image.Modified()


class Landscape:
    def __init__(self, plotter: Any, ground: Ground, path: Array | None, start: Array, smooth: bool) -> None:
        """Trees keep clear of the `path`, or else of the line through `start`, which is x, y and a heading."""
        self._ground, grid = ground, ground.header
        detail = (
            min(grid.cell_x, grid.cell_y, grid.layer_cell or math.inf) if grid else 0.5 / (ground.wavenumber + 1e-9)
        )
        finest = min(max(detail, 0.04), 0.5 if grid else 1.0)
        self._cells = [finest * 2**level for level in range(math.ceil(math.log2(2 * HORIZON / CELLS / finest)) + 1)]
        self._layers = [Layer(plotter, hazy=True) for _ in self._cells]
        self._shown: list[object] = [None] * (len(self._cells) + 1)
        self._sky = Layer(plotter)
        self._trees, self._line = Layer(plotter, hazy=True), Layer(plotter, hazy=True)
        ahead = start[:2] + np.outer(np.arange(-10, 1000, 2.0), (math.cos(start[2]), math.sin(start[2])))
        self._path, self._clearing = path, spatial.KDTree(ahead if path is None else path[:, :2])
        has_tread = any(math.hypot(layer.cosine, layer.sine) < 5 for layer in ground.layers)
        is_paved = grid and ((grid.repeats and not has_tread) or max(grid.cell_x, grid.cell_y) < 0.015)
        self._colour, self._worn = STONE if is_paved else GRASS, bool(path is not None and grid and not is_paved)

        reliefs, self._scrolling = self._make_reliefs(detail, smooth)
        grain = _Placed(_texture(_grain(), repeats=True, smooth=smooth), 0.0, _GRAIN_SIZE)
        self._textures = [{"grain": grain} | ({"relief": relief} if relief else {}) for relief in reliefs]
        for layer, textures in zip(self._layers, self._textures, strict=True):
            for name, placed in textures.items():
                layer.actor.GetProperty().SetTexture(name, placed.texture)
                layer.actor.GetMapper().MapDataArrayToMultiTextureAttribute(name, f"{name}_place", 0, -1)

    def _make_reliefs(self, detail: float, smooth: bool) -> tuple[list[_Placed | None], list[_Scrolling]]:
        """The texture that shades each square, in finer detail than its nodes could; and any that follow the rider."""
        if not (grid := self._ground.header):
            return [None] * len(self._cells), []
        is_small = grid.columns * grid.rows <= _MOST_NODES and max(grid.columns, grid.rows) <= _LONGEST_TEXTURE
        if is_small and not grid.layers:
            return [self._whole_relief(grid, smooth)] * len(self._cells), []
        reliefs, scrolling, texel = list[_Placed | None](), list[_Scrolling](), math.inf
        for from_outermost, cell in enumerate(reversed(self._cells)):
            if from_outermost % 2 == 0 and texel > min(2 * detail, _COARSEST_NEAR_TEXEL):
                texel = (CELLS + 4) * cell / _SCROLLING_TEXELS
                scrolling.append(_Scrolling(texel, partial(self._painted, self._ground.height), smooth))
            reliefs.insert(0, scrolling[-1].placed)
        return reliefs, scrolling

    def _whole_relief(self, grid: GridHeader, smooth: bool) -> _Placed:
        margin, cell = BORDER if grid.repeats else 0, np.array([grid.cell_x, grid.cell_y])
        nodes = np.array([grid.columns, grid.rows]) - 2 * margin
        corner, size = (grid.origin_x, grid.origin_y) + margin * cell, nodes * cell
        counts = np.minimum(nodes * min(4, math.sqrt(_MOST_TEXELS / nodes.prod())), _LONGEST_TEXTURE).round()
        x, y = (corner[n] + (np.arange(counts[n]) + 0.5) * size[n] / counts[n] for n in range(2))
        colours = self._painted(self._ground.relief, x[None], y[:, None])
        return _Placed(_texture(colours, bool(grid.repeats), smooth or x[1] - x[0] > _BLOCKY_TEXEL), corner, size)

    def centre_on(self, x: float, y: float) -> None:
        for relief in self._scrolling:
            relief.centre_on(x, y)
        inner = None
        for level, cell in enumerate(self._cells):
            # On the coarser square's nodes, so that the ground never swims as the rider moves.
            corner = tuple(2 * round(along / cell / 2) - CELLS // 2 for along in (x, y))
            if self._shown[level] != (corner, inner):
                self._shown[level] = corner, inner
                self._draw_square(level, corner, inner)
            inner = corner
        if self._shown[-1] != (plot := (round(x / _TREE_SPACING), round(y / _TREE_SPACING))):
            self._shown[-1] = plot
            self._draw_trees(*plot)
            self._draw_line(x, y)
            self._draw_sky(x, y)

    def colour_at(self, x: float, y: float) -> Array:
        return np.asarray(EARTH if self._worn and self._clearing.query((x, y))[0] < _TRAIL_HALF_WIDTH else self._colour)

    def _draw_square(self, level: int, corner: tuple[int, ...], inner: tuple[int, ...] | None) -> None:
        layer, cell, textures = self._layers[level], self._cells[level], self._textures[level]
        x, y = (corner[0] + np.arange(CELLS + 1))[None] * cell, (corner[1] + np.arange(CELLS + 1))[:, None] * cell
        z = self._ground.height(x, y)
        shade = np.ones(z.shape) if self._scrolling else _hillshade(self._ground.without_grid(x, y), x, y)
        for edge in (z[0], z[-1], z[:, 0], z[:, -1]):
            edge[1::2] = (edge[:-1:2] + edge[2::2]) / 2  # meet the coarser square without a crack
        wanted = np.ones((CELLS, CELLS), bool)
        if inner:
            column, row = (fine // 2 - coarse for fine, coarse in zip(inner, corner, strict=True))
            wanted[row : row + CELLS // 2, column : column + CELLS // 2] = False
        points = np.stack(np.broadcast_arrays(x, y, z), -1).reshape(-1, 3)
        colours = shade.reshape(-1, 1) * (np.full(3, 255) if "relief" in textures else self._colour)
        layer.show(points, colours, quads(1, CELLS + 1, CELLS + 1)[wanted.ravel()])
        for name, placed in textures.items():
            places = (points[:, :2] - placed.corner) / placed.size
            if placed.texture.GetWrap() == placed.texture.Repeat:
                places -= np.floor(places[0])  # far from the origin, single precision would blur it
            layer.mesh.point_data.set_array(places.astype(np.float32), f"{name}_place")

    def _painted(self, heights: Callable[[Array, Array], Array], x: Array, y: Array) -> Array:
        """The ground's colours: shaded, with its ice, and with a trail worn along the path."""
        colours, texel = np.broadcast_to(self._colour, (y.size, x.size, 3)), x[0, 1] - x[0, 0]
        if self._worn:
            thin = max(1, int(0.25 / texel))
            coarse = np.stack(np.broadcast_arrays(x[:, np.r_[: x.size : thin, -1]], y[np.r_[: y.size : thin, -1]]), -1)
            distance = np.minimum(self._clearing.query(coarse, distance_upper_bound=3)[0], 3)
            for axis, count in enumerate(colours.shape[:2]):
                knots = np.r_[:count:thin, count - 1 + 1e-6]
                distance = make_interp_spline(knots, distance, k=1, axis=axis)(np.arange(count))
            worn = np.clip((_TRAIL_HALF_WIDTH - distance) / max(0.4, texel) + 0.5, 0, 1)
            colours = colours + (EARTH - colours) * worn[..., None]
        if self._ground.has_patches_of_friction:
            colours = (
                colours + (ICE - colours) * np.clip(1.3 - 1.3 * self._ground.friction_share(x, y), 0, 1)[..., None]
            )
        return np.asarray(colours * _hillshade(heights(x, y), x, y)[..., None])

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


def _hillshade(heights: Array, x: Array, y: Array) -> Array:
    """With the slopes exaggerated, so that gentle ones can be read."""
    slope_y, slope_x = np.gradient(heights, y[1, 0] - y[0, 0], x[0, 1] - x[0, 0])
    normals = (
        np.stack([-slope_x, -slope_y, np.ones_like(heights)], -1) / np.sqrt(1 + slope_x**2 + slope_y**2)[..., None]
    )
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
    texture.interpolate, texture.mipmap = bool(smooth), True
    texture.SetMaximumAnisotropicFiltering(1)
    texture.SetWrap(texture.Repeat if repeats else texture.ClampToEdge)
    texture.SetBlendingMode(texture.VTK_TEXTURE_BLENDING_MODE_MODULATE)
    return texture
