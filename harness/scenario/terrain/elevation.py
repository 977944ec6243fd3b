"""Heights along a route that can be ridden, and the land that they imply."""

import math
from typing import Any

import numpy as np

from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.model.analysis.state_space import Array

_NEIGHBOURS = 32
_CROSSING_WEIGHT = 1e4
"""Of the same height at the same place, against a measured height. It falls to a hundredth at the end of its reach."""
_EASING_LENGTHS, _EASINGS, _GRADE_TOLERANCE = (20.0, 60.0, 200.0, 600.0, 2000.0), 60, 0.005
_LAND_NODES, _FINEST_LAND_CELL, _LAND_MARGIN = 1_000_000, 2.0, 150.0


def smooth_profile(
    points: Array, measured: Array, smoothing: float, limits: tuple[Any, Any] = (-np.inf, np.inf), reach: float = 0.0
) -> Array:
    """The heights at evenly spaced points that stay closest to those measured, in least squares.

    Bends shorter than `smoothing` are penalised, and passes of the route that come within `reach` of each other are
    drawn to one height. The grades are brought within their `limits` by the alternating direction method of
    multipliers, whose pull is made to act over ever longer stretches until they are.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    count, spacing = len(points), math.dist(points[0], points[1])
    grade: Any = sparse.diags_array([-1 / spacing, 1 / spacing], offsets=[0, 1], shape=(count - 1, count), format="csr")
    bend = (grade[1:] - grade[:-1]) / spacing
    cost = sparse.eye_array(count) + smoothing**4 * bend.T @ bend
    if reach:
        mismatch = _mismatches(points, spacing, reach)
        cost += mismatch.T @ mismatch
    heights, multipliers = splu(cost.tocsc()).solve(measured), np.zeros(count - 1)
    for length in _EASING_LENGTHS:
        allowed = np.clip(grade @ heights, *limits)
        if np.abs(grade @ heights - allowed).max() < _GRADE_TOLERANCE:
            break
        pull = length**2
        solve = splu((cost + pull * grade.T @ grade).tocsc()).solve
        for _ in range(_EASINGS):
            allowed = np.clip(grade @ heights + multipliers / pull, *limits)
            heights = solve(measured + grade.T @ (pull * allowed - multipliers))
            multipliers += pull * (grade @ heights - allowed)
    return np.asarray(heights)


def _mismatches(points: Array, spacing: float, reach: float) -> Any:
    """A matrix that gives, weighted, each point's height above the nearest place on each other pass."""
    from scipy import sparse, spatial

    distance, other = map(np.asarray, spatial.KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=reach))
    own = np.broadcast_to(np.arange(len(points))[:, None], other.shape)
    # Further apart along the route than a half turn would make them, and not an end.
    apart = (np.abs(own - other) * spacing > 2 * distance + spacing) & (other > 0) & (other < len(points) - 1)
    own, other, distance = own[apart], other[apart], distance[apart]
    before, after = (np.hypot(*(points[other + step] - points[own]).T) for step in (-1, 1))
    nearest = (distance <= before) & (distance < after)
    own, other, distance = own[nearest], other[nearest], distance[nearest]
    shift = ((before**2 - after**2)[nearest] / (4 * spacing**2)).clip(-0.5, 0.5)
    weight = math.sqrt(_CROSSING_WEIGHT) * np.exp(-7 * (distance / reach) ** 2)
    columns = [own, other, other + 1, other - 1]
    factors = weight * np.array([np.ones(len(own)), -np.ones(len(own)), -shift / 2, shift / 2])
    rows = np.tile(np.arange(len(own)), len(columns))
    return sparse.csr_array((factors.ravel(), (rows, np.ravel(columns))), shape=(len(own), len(points)))


def land_around(points: Array, heights: Array, place: str) -> Grid:
    """A coarse grid on which each place has about the height of the nearest part of the route."""
    from scipy import ndimage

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
