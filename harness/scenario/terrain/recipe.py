"""What a terrain TOML may say, and the level grid that it asks for."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from singletrack.harness.files.schemas import Schema
from singletrack.harness.scenario.terrain.features import Berm, Drop, Kerb, Log, Patch, Placed, Ramp, Rollers, Step
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.roughness import Cobbles, Roughness
from singletrack.harness.scenario.terrain.scatter import Rocks, Roots
from singletrack.harness.scenario.terrain.shapes import Metres, Position
from singletrack.harness.scenario.terrain.tread import Tread
from singletrack.model.errors import SingletrackError

MOST_GENERATED_NODES = 25_000_000
TEXTURE_NODES = 1024
"""Along the side of roughness or cobbles that repeat."""
_MARGIN = 4.0

Positive = Annotated[Metres, Field(gt=0)]


def _kind_in_any_case(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return {key.lower(): str(value).strip().lower() if key.lower() == "kind" else value for key, value in table.items()}


Feature = Annotated[
    Kerb | Step | Log | Ramp | Drop | Berm | Patch | Rollers | Rocks | Roots,
    Field(discriminator="kind"),
    BeforeValidator(_kind_in_any_case),
]


class Extent(Schema):
    file: str | None = None
    height: Positive | None = None
    cell: Positive | None = None
    x: tuple[Position, Position] | None = None
    y: tuple[Position, Position] | None = None
    repeat: bool | None = None
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _all_is_used(self) -> Self:
        if self.file and (self.x or self.y):
            raise ValueError("a file has its own x and y")
        if self.height and not self.file:
            raise ValueError("height is the scale of a file, and there is none")
        return self


class Way(Schema):
    waypoints: list[tuple[float, float, float]] | list[tuple[float, float]] | None = Field(None, min_length=2)
    file: str | None = None


class Recipe(Schema):
    grid: Extent = Extent()
    roughness: Roughness | None = None
    cobbles: Cobbles | None = None
    feature: list[Feature] = Field([], max_length=1000)
    path: Way | None = None
    tread: Tread | None = None

    @property
    def textures(self) -> list[Roughness | Cobbles]:
        return [texture for texture in (self.roughness, self.cobbles) if texture]

    @property
    def is_laid_out(self) -> bool:
        """Whether it asks for one rectangle of nodes, rather than for ground without end."""
        extent = self.grid
        sized = extent.x or extent.y or extent.repeat is False or (extent.repeat and self.feature)
        return bool(sized) and not extent.file


def texture_grid(recipe: Recipe, place: str) -> Grid:
    """Level, and to be repeated."""
    cell = (None if recipe.grid.file else recipe.grid.cell) or (0.01 if recipe.cobbles else 0.05)
    grid = Grid.level(TEXTURE_NODES, TEXTURE_NODES, (0.0, 0.0), (cell, cell), place)
    grid.repeats = True
    return grid


def is_profile(recipe: Recipe, features: list[Placed]) -> bool:
    """Whether the ground is the same at every y."""
    return bool(features) and not recipe.textures and not any(f.sides() or f.heading for f in features)


def laid_out_grid(recipe: Recipe, features: list[Placed], place: str) -> Grid:
    """Where no extent is given, it lies around the features and the origin."""
    extent = recipe.grid
    cell = extent.cell or (0.01 if recipe.cobbles else 0.02 if features else 0.05)
    ends = [(0.0, 0.0)]
    for feature in features:
        reach = max(map(abs, feature.span()))
        ends += [((feature.x or 0) + way * reach, feature.y + way * reach) for way in (-1, 1)]
    margin = _MARGIN + max((feature.width or 0 for feature in features), default=0) / 2
    around = np.column_stack([np.min(ends, 0) - margin, np.max(ends, 0) + margin])
    x, y = around if features else [(0, TEXTURE_NODES * cell - cell)] * 2
    same_at_every_y = is_profile(recipe, features) or not (features or recipe.textures)
    spans = extent.x or x, extent.y or ((0, 0) if same_at_every_y else y)
    if any(high < low for low, high in spans):
        raise SingletrackError(f"{place}: grid.x and grid.y are each [lowest, highest]")
    columns, rows = (math.ceil((high - low) / cell - 1e-6) + 1 for low, high in spans)
    if rows * columns > MOST_GENERATED_NODES:
        raise SingletrackError(
            f"{place}: {columns} × {rows} nodes are more than the limit of {MOST_GENERATED_NODES:,} "
            "for generated ground; give a larger grid.cell, or leave out grid.x and grid.y"
        )
    return Grid.level(rows, columns, (float(spans[0][0]), float(spans[1][0])), (cell, cell), place)
