"""The shape of the ground, in plain arithmetic that serves SymPy for the physics and NumPy for everything else.

The ground is two waves and a slope, plus a grid of heights, plus any layers of detail. A layer is a grid too, but one
that stores only some square patches of its nodes. docs/terrain.md has the layout of the file.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

GRID_KIND = 1
"""The first number in the header of a table file that holds a height grid."""
BORDER = 2
"""Nodes added on every side of a grid, so that the spline needs no special case at an edge."""
ONE_NODE = 2 * BORDER + 1
"""The rows or columns of a grid that has a single one within its border."""
LEAST_CELL = 1e-3
"""In metres."""
TILE_REACH = 0.45
"""A tile, like a layer's patch, knows the greatest height and the greatest slope within this many metres of it."""
PATCH = 32
"""Cells along the side of a layer's patch."""
PATCH_NODES = PATCH + 3
"""A patch repeats its neighbours' nearest nodes, so that the spline never needs two patches."""
PAGE = 32
"""Patches along the side of a page, which has an entry for each."""
ENTRY = 3
"""The numbers in an entry: that of the patch, from 1, or 0 for none; and the greatest height and slope near it."""
SECTION = 1024
"""A layer's parts start at multiples of this many numbers, so that single precision can say where."""
MOST_LAYERS = 24
_INSIDE_BY = 1e-6
"""In cells: a point on a layer's far edge is kept in the last cell, whose nodes are stored."""


class Ends(IntEnum):
    """Where what is known of the ground ends. The FMU rides on regardless."""

    NOWHERE = 0
    WITH_GRID = 1
    WITH_FIRST_LAYER = 2


class GridHeader(NamedTuple):
    """The head of a grid's table. Heights follow row by row, then tiles, any shares of the friction, and any layers."""

    kind: Any
    columns: Any
    rows: Any
    origin_x: Any
    origin_y: Any
    cell_x: Any
    cell_y: Any
    repeats: Any
    has_friction: Any
    tile_x: Any
    """Cells along the side of a tile."""
    tile_y: Any
    tile_columns: Any
    tile_rows: Any
    layers: Any
    layer_cell: Any
    """The finest cell among the layers of heights, or 0."""
    ends: Any


class LayerHeader(NamedTuple):
    cosine: Any
    """Of the heading of its rows, over the size of a cell."""
    sine: Any
    first_column: Any
    """In cells from the ride's origin."""
    first_row: Any
    columns: Any
    rows: Any
    repeats: Any
    is_friction: Any
    page_columns: Any
    directory: Any
    """The section at which the number of each page begins, row by row. Page 0 has only empty entries."""
    pages: Any
    patches: Any


class Arithmetic(NamedTuple):
    """The operations in which SymPy and NumPy differ. model/symbolic/procedure.py says what each does."""

    let: Callable[[str, Any], Any]
    whole: Callable[[str, Any], Any]
    floor: Callable[[Any], Any]
    clamp: Callable[[Any, Any, Any], Any]
    smaller: Callable[[Any, Any], Any]
    changed_if: Callable[[Any, list[Any], Callable[[list[Any]], list[Any]]], list[Any]]
    """The values, or where the condition holds, what the function makes of them."""
    sample: Callable[[Any], Any]
    table_length: Any


class Stencil(NamedTuple):
    """The four by four nodes around a point, and where it lies between the middle ones."""

    corner: Any
    stride: Any
    fraction_x: Any
    fraction_y: Any


class Entry(NamedTuple):
    """A point's entry in a layer's page, and its place in cells from the corner of that patch."""

    position: Any
    along_x: Any
    along_y: Any


def waves(terrain: Any, x: Any, y: Any, sin: Callable[[Any], Any]) -> Any:
    """Height of the ground without its grid."""
    along_x = terrain.amplitude_x * sin(terrain.wavenumber_x * x) + terrain.slope_x * x
    along_y = terrain.amplitude_y * sin(terrain.wavenumber_y * y) + terrain.slope_y * y
    return along_x + along_y


def spline_weights(fraction: Any) -> list[Any]:
    """Of four nodes in a row, at a fraction of the way between the middle two.

    A cubic B-spline has a continuous curvature and, unlike a spline through the nodes, never overshoots a kerb.
    """
    rest = 1 - fraction
    return [
        rest**3 / 6,
        (4 + fraction**2 * (3 * fraction - 6)) / 6,
        (4 + rest**2 * (3 * rest - 6)) / 6,
        fraction**3 / 6,
    ]


def has_nodes(grid: GridHeader) -> Any:
    """A grid of a single node is only there to carry layers."""
    return (grid.layers < 1) | (grid.columns * grid.rows > ONE_NODE**2)


def friction_start(grid: GridHeader) -> Any:
    return grid.columns * grid.rows + 2 * grid.tile_columns * grid.tile_rows


def layers_start(grid: GridHeader) -> Any:
    return friction_start(grid) + grid.has_friction * grid.columns * grid.rows


def grid_position(grid: GridHeader, x: Any, y: Any, do: Arithmetic) -> list[Any]:
    """In cells from the first node. Past an edge the grid repeats, or its last heights continue."""
    counts = [grid.columns, grid.rows]

    def wrapped(along: list[Any]) -> list[Any]:
        periods = [count - 2 * BORDER for count in counts]
        return [at - period * do.floor((at - BORDER) / period) for at, period in zip(along, periods, strict=True)]

    along = [(x - grid.origin_x) / grid.cell_x, (y - grid.origin_y) / grid.cell_y]
    along = do.changed_if(grid.repeats > 0, along, wrapped)
    return [do.let("inside", do.clamp(at, 1, count - 2)) for at, count in zip(along, counts, strict=True)]


def grid_stencil(grid: GridHeader, x: Any, y: Any, start: Any, do: Arithmetic) -> Stencil:
    """Among the nodes that begin at `start` in the table."""
    along_x, along_y = grid_position(grid, x, y, do)
    column = do.whole("column", do.smaller(along_x, grid.columns - 3))
    row = do.whole("row", do.smaller(along_y, grid.rows - 3))
    stride = do.whole("stride", grid.columns)
    corner = do.whole("corner", do.whole("start", start) + row * stride + column - stride - 1)
    return Stencil(corner, stride, do.let("fraction", along_x - column), do.let("fraction", along_y - row))


def layer_header(grid: GridHeader, number: Any, do: Arithmetic) -> LayerHeader:
    length = len(LayerHeader._fields)
    first = do.whole("layer", layers_start(grid) + number * length)
    return LayerHeader(*(do.let(name, do.sample(first + n)) for n, name in enumerate(LayerHeader._fields)))


def layer_entry(layer: LayerHeader, x: Any, y: Any, do: Arithmetic) -> Entry:
    """Past an edge the layer repeats, or its last nodes continue."""
    counts = [layer.columns, layer.rows]

    def wrapped(along: list[Any]) -> list[Any]:
        return [at - count * do.floor(at / count) for at, count in zip(along, counts, strict=True)]

    along = [
        x * layer.cosine + y * layer.sine - layer.first_column,
        y * layer.cosine - x * layer.sine - layer.first_row,
    ]
    along = do.changed_if(layer.repeats > 0, along, wrapped)
    along = [do.let("inside", do.clamp(at, 0, count - _INSIDE_BY)) for at, count in zip(along, counts, strict=True)]
    column, row = (do.whole("patch", at / PATCH) for at in along)
    page_column, page_row = (do.whole("page", at / (PATCH * PAGE)) for at in along)
    page = do.sample(_index(layer.directory * SECTION + page_row * layer.page_columns + page_column, 1, do))
    within = (row - page_row * PAGE) * PAGE + column - page_column * PAGE
    position = _index(layer.pages * SECTION + (page * PAGE**2 + within) * ENTRY, ENTRY, do)
    return Entry(position, along[0] - column * PATCH, along[1] - row * PATCH)


def layer_stencil(layer: LayerHeader, entry: Entry, patch: Any, do: Arithmetic) -> Stencil:
    column, row = do.whole("column", entry.along_x), do.whole("row", entry.along_y)
    corner = layer.patches * SECTION + (patch - 1) * PATCH_NODES**2 + row * PATCH_NODES + column
    fractions = do.let("fraction", entry.along_x - column), do.let("fraction", entry.along_y - row)
    return Stencil(_index(corner, 3 * PATCH_NODES + 4, do), PATCH_NODES, *fractions)


def _index(position: Any, length: int, do: Arithmetic) -> Any:
    """It comes from the file, so it is not trusted: `length` numbers from there on are within the table."""
    return do.whole("index", do.clamp(position, 0, do.table_length - length))
