"""A terrain TOML's grid: a file or level ground, with roughness and features on it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from singletrack.harness.files.schemas import Schema, parsed
from singletrack.harness.scenario.terrain.features import Feature
from singletrack.harness.scenario.terrain.files import read_grid
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.roughness import Cobbles, Roughness
from singletrack.model.errors import SingletrackError

MOST_GENERATED_NODES = 25_000_000
Positive = Annotated[float, Field(gt=0)]


class Extent(Schema):
    file: str | None = None
    height: Positive | None = None
    cell: Positive | None = None
    x: tuple[float, float] | None = None
    y: tuple[float, float] | None = None
    repeat: bool | None = None
    seed: Annotated[int, Field(ge=0)] = 0


class Route(Schema):
    waypoints: list[tuple[float, float, float]] | list[tuple[float, float]] = Field(min_length=2)


class Recipe(Schema):
    grid: Extent = Extent()
    roughness: Roughness | None = None
    cobbles: Cobbles | None = None
    feature: list[Feature] = Field([], max_length=1000)
    path: Route | None = None


def make_grid(table: Mapping[str, Any], path: Path, friction: float) -> Grid:
    recipe = parsed(Recipe, table, str(path))
    extent = recipe.grid
    grid = read_grid(path.parent / extent.file, extent.cell, extent.height) if extent.file else _level(recipe, path)
    endless = not (extent.file or extent.x or extent.y or recipe.feature)
    grid.repeats = endless if extent.repeat is None else extent.repeat
    random = np.random.default_rng(extent.seed)
    if recipe.roughness:
        grid.heights[:] += recipe.roughness.heights(grid, random)
    if recipe.cobbles:
        grid.heights[:] += recipe.cobbles.heights(grid, random)
    x, y = grid.coordinates()
    for number, feature in enumerate(recipe.feature):
        if not x.min() <= feature.x <= x.max() or (len(y) > 1 and not y.min() <= feature.y <= y.max()):
            raise SingletrackError(f"{path}: feature.{number}, a {feature.kind}, is outside the grid")
        feature.shape(grid, friction)
    if recipe.path:
        grid.waypoints = np.array(recipe.path.waypoints)
    return grid


def _level(recipe: Recipe, path: Path) -> Grid:
    """With no extent given: around the features and the origin, or else a tile that repeats."""
    features, extent = recipe.feature, recipe.grid
    cell = extent.cell or (0.01 if recipe.cobbles else 0.02 if features else 0.05)
    ends = np.array([(0, 0)] + [(f.x + way * f.reach(), f.y + way * f.reach()) for f in features for way in (-1, 1)])
    across = not (recipe.roughness or recipe.cobbles) and all(
        not f.width and not f.heading and f.kind != "berm" for f in features
    )
    around = np.column_stack([ends.min(0), ends.max(0)]) + np.array([-1, 1]) * (
        4 + max((f.width or 0 for f in features), default=0) / 2
    )
    x, y = around if features else [(0, 1024 * cell - cell)] * 2
    spans = extent.x or x, extent.y or ((0, 0) if across else y)
    if any(high < low for low, high in spans):
        raise SingletrackError(f"{path}: grid.x and grid.y are each [lowest, highest]")
    columns, rows = (math.ceil((high - low) / cell - 1e-6) + 1 for low, high in spans)
    if rows * columns > MOST_GENERATED_NODES:
        raise SingletrackError(
            f"{path}: {columns} × {rows} nodes are more than the limit of {MOST_GENERATED_NODES:,} "
            "for generated ground; give a larger grid.cell, or a smaller grid.x and grid.y"
        )
    return Grid.level(rows, columns, (float(spans[0][0]), float(spans[1][0])), (cell, cell), str(path))
