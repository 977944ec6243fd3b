"""Heights along a route that can be ridden, and the land that they imply."""

import math
from typing import Any

import numpy as np
from scipy import ndimage, sparse, spatial
from scipy.sparse.linalg import spsolve

from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.model.analysis.linear import Array

_NEIGHBOURS = 24
_CROSSING_WEIGHT = 30.0
"""Of the same height at the same place, against a measured height."""
_EASINGS = 10
_LAND_NODES, _FINEST_LAND_CELL, _LAND_MARGIN = 1_000_000, 2.0, 150.0


def smooth_profile(
    points: Array, measured: Array, smoothing: float, limits: tuple[Any, Any] = (-np.inf, np.inf), reach: float = 0.0
) -> Array:
    """The heights at evenly spaced points that stay closest to those measured, in least squares.

    Bends shorter than `smoothing` are penalised, and so are grades outside the `limits`, more heavily each time until
    they are within them. Passes of the route that come within `reach` of each other are drawn to one height.
    """
    count, spacing = len(points), math.dist(points[0], points[1])
    rise: Any = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(count - 1, count), format="csr")
    bend = rise[1:] - rise[:-1]
    fixed = sparse.eye_array(count) + (smoothing / spacing) ** 4 * bend.T @ bend
    if reach:
        fixed += _crossings(points, spacing, reach)
    penalty = np.zeros(count - 1)
    for _ in range(_EASINGS):
        heights = spsolve((fixed + rise.T @ sparse.diags_array(penalty) @ rise).tocsc(), measured)
        grade = np.diff(heights) / spacing
        steep = (grade < limits[0]) | (grade > limits[1])
        if not steep.any():
            break
        around = ndimage.maximum_filter1d(steep, 2 * round(smoothing / spacing) + 1)
        penalty[around] = 3 * penalty[around] + (smoothing / spacing) ** 2
    return np.asarray(heights)


def _crossings(points: Array, spacing: float, reach: float) -> Any:
    distance, other = map(np.asarray, spatial.KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=reach))
    own = np.broadcast_to(np.arange(len(points))[:, None], other.shape)
    # Further apart along the route than a half turn would make them.
    apart = np.isfinite(distance) & (np.abs(own - other) * spacing > 2 * distance + spacing)
    weights = _CROSSING_WEIGHT * np.exp(-8 * (distance[apart] / reach) ** 2)
    links: Any = sparse.coo_array((weights, (own[apart], other[apart])), shape=(len(points),) * 2)
    links = (links + links.T) / 2
    return sparse.diags_array(links.sum(1)) - links


def land_around(points: Array, heights: Array, place: str) -> Grid:
    """A coarse grid on which each place has about the height of the nearest part of the route."""
    low, high = points.min(0) - _LAND_MARGIN, points.max(0) + _LAND_MARGIN
    cell = max(_FINEST_LAND_CELL, math.sqrt(np.prod(high - low) / _LAND_NODES))
    columns, rows = np.ceil((high - low) / cell).astype(int) + 1
    grid = Grid.level(rows, columns, (low[0], low[1]), (cell, cell), place)
    node = np.ravel_multi_index(tuple(np.rint((points - low) / cell).astype(int).T[::-1]), (rows, columns))
    counts, sums = (np.bincount(node, weights, rows * columns).reshape(rows, columns) for weights in (None, heights))
    away, nearest = ndimage.distance_transform_edt(counts == 0, return_indices=True)
    land = (sums / np.maximum(counts, 1))[tuple(nearest)]
    # Blurred more the further it is from the route, so that no cliff stands halfway between two passes.
    for width in (1, 3, 9, 27):
        share = 1 if width == 1 else np.minimum(away / width, 1)
        land += (ndimage.uniform_filter(land, 2 * width + 1, mode="nearest") - land) * share
    grid.heights[:] = land
    return grid
