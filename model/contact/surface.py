"""The shape of the ground, in plain arithmetic that serves SymPy for the physics and NumPy for the picture."""

from collections.abc import Callable
from typing import Any, NamedTuple

GRID_KIND = 1
"""The first number in the header of a table file that holds a height grid."""
BORDER = 2
"""Nodes added on every side of a grid, so that the spline needs no special case at an edge."""
TILE_REACH = 0.45
"""A tile knows the greatest height and the greatest slope within this many metres of it."""


class GridHeader(NamedTuple):
    """The head of a grid's table. Heights follow row by row, then tiles, then any shares of the friction."""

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
