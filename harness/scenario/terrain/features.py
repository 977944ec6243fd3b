"""Obstacles and patches, each placed at (x, y) and met by riding along `heading`."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from singletrack.harness.files.schemas import Schema
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.model.analysis.linear import Array

Length = Annotated[float, Field(gt=0, le=1e4)]
Height = Annotated[float, Field(ge=-10, le=10)]


def _eased(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)


class Placed(Schema):
    x: float
    y: float = 0.0
    heading: float = 0.0
    width: Length | None = None
    """With none, it spans the whole ground."""

    def reach(self) -> float:
        """How far ahead the feature ends."""
        raise NotImplementedError

    def profile(self, ahead: Array, cell: float) -> Array:
        raise NotImplementedError

    def axes(self, grid: Grid) -> tuple[Array, Array]:
        """Each node's distance ahead and to the left."""
        x, y = grid.coordinates()
        x, y, cosine, sine = x - self.x, y - self.y, math.cos(self.heading), math.sin(self.heading)
        return x * cosine + y * sine, y * cosine - x * sine

    def shape(self, grid: Grid, friction: float) -> None:
        """Beyond its width it falls away in a bank."""
        ahead, left = self.axes(grid)
        side = 1 if self.width is None else _eased(1 + (self.width / 2 - np.abs(left)) / 0.8)
        grid.heights[:] += self.profile(ahead, min(grid.cell)) * side


def _edge(ahead: Array, cell: float) -> Array:
    """A vertical face with its top ahead. It lies one cell behind the edge, since the spline rounds the corner off."""
    return np.clip(ahead / cell + 1, 0, 1)


class Kerb(Placed):
    """Up onto a pavement, and down again after `length`."""

    kind: Literal["kerb"]
    height: Height = 0.1
    length: Length = 3.0

    def reach(self) -> float:
        return self.length

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * _edge(ahead, cell) * _edge(self.length - ahead, cell)


class Step(Placed):
    """Up, or down if negative, for good."""

    kind: Literal["step"]
    height: Height = 0.1

    def reach(self) -> float:
        return 0.0

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * (_edge(ahead, cell) if self.height > 0 else 1 - _edge(-ahead, cell))


class Log(Placed):
    kind: Literal["log"]
    diameter: Annotated[float, Field(gt=0, le=2)] = 0.12

    def reach(self) -> float:
        return self.diameter

    def profile(self, ahead: Array, cell: float) -> Array:
        radius = self.diameter / 2
        squared = radius**2 - (ahead - radius) ** 2
        return np.where(squared > 0, radius + np.sqrt(np.abs(squared)), 0)


class Ramp(Placed):
    """A take-off that steepens to its lip, a level `table`, and a `landing` slope; with neither, a sheer back."""

    kind: Literal["ramp"]
    height: Height = 0.4
    length: Length = 3.0
    table: Annotated[float, Field(ge=0)] = 0.0
    landing: Annotated[float, Field(ge=0)] = 0.0

    def reach(self) -> float:
        return self.length + self.table + self.landing

    def profile(self, ahead: Array, cell: float) -> Array:
        rise = np.clip(ahead / self.length, 0, 1) ** 1.5
        return self.height * rise * (1 - _eased((ahead - self.length - self.table) / max(self.landing, cell)))


class Drop(Placed):
    """A gentle climb of `length` to a level ledge, and a sheer fall at (x, y)."""

    kind: Literal["drop"]
    height: Height = 0.4
    length: Length = 10.0

    def reach(self) -> float:
        return -1.25 * self.length

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * _eased(1.25 + ahead / self.length) * _edge(-ahead, cell)


class Berm(Placed):
    """A banked turn that is entered at (x, y). A positive `turn` is to the left."""

    kind: Literal["berm"]
    radius: Length = 8.0
    turn: Annotated[float, Field(ge=-5, le=5)] = math.pi / 2
    bank: Annotated[float, Field(ge=0, le=1.5)] = 0.3
    """The slope across the line."""

    def reach(self) -> float:
        return 2 * self.radius

    def shape(self, grid: Grid, friction: float) -> None:
        ahead, left = self.axes(grid)
        inward, half = self.radius - left * math.copysign(1, self.turn), (self.width or 3.0) / 2
        from_middle = (np.arctan2(ahead, inward) - abs(self.turn) / 2 + math.pi) % (2 * math.pi) - math.pi
        fade = _eased((abs(self.turn) / 2 - np.abs(from_middle)) * self.radius / 6)
        outward = np.hypot(ahead, inward) - self.radius
        wall = np.logaddexp(0, 5 * (outward + half)) / 5 * (1 - _eased((outward - half) / 2))
        grid.heights[:] += self.bank * wall * fade


class Patch(Placed):
    """Ground of another friction, such as ice."""

    kind: Literal["patch"]
    length: Length = 5.0
    friction: Annotated[float, Field(ge=0, le=3)] = 0.1

    def reach(self) -> float:
        return self.length

    def shape(self, grid: Grid, friction: float) -> None:
        ahead, left = self.axes(grid)
        inside = (ahead >= 0) & (ahead <= self.length) & (np.abs(left) <= (self.width or math.inf) / 2)
        grid.friction[inside] = self.friction / max(friction, 1e-6)


Feature = Annotated[Kerb | Step | Log | Ramp | Drop | Berm | Patch, Field(discriminator="kind")]
