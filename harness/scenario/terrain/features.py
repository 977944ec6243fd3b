"""Obstacles and patches, each placed at (x, y) and met by riding along `heading`."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from singletrack.harness.files.schemas import Schema
from singletrack.harness.scenario.terrain.shapes import Angle, Height, Length, Metres, Position, Ratio, eased
from singletrack.model.analysis.state_space import Array

SIDE = 0.8
"""Beyond its width, a feature falls away in a bank this wide."""


class Placed(Schema):
    x: Position | None = None
    y: Position = 0.0
    heading: Angle = 0.0
    at: Annotated[Metres, Field(ge=0)] | None = None
    """A distance along the path, in place of the three above."""
    width: Length | None = None
    """With none, it spans the whole ground."""

    is_smooth: ClassVar[bool] = False

    def span(self) -> tuple[float, float]:
        """Where it begins and ends, measured ahead."""
        raise NotImplementedError

    def sides(self) -> tuple[float, float] | None:
        """The same to the left, unless it spans the ground."""
        return None if self.width is None else (-self.width / 2 - SIDE, self.width / 2 + SIDE)

    def coarsest_cell(self) -> float:
        """Of a grid that still shows it."""
        return 0.5 if self.is_smooth else 0.1

    def axes(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Each point's distance ahead and to the left."""
        assert self.x is not None
        x, y, cosine, sine = x - self.x, y - self.y, math.cos(self.heading), math.sin(self.heading)
        return x * cosine + y * sine, y * cosine - x * sine

    def heights(self, ahead: Array, left: Array, cell: float) -> Array:
        side = 1 if self.width is None else eased(1 + (self.width / 2 - np.abs(left)) / SIDE)
        return self.profile(ahead, cell) * side

    def profile(self, ahead: Array, cell: float) -> Array:
        raise NotImplementedError


def _edge(ahead: Array, cell: float) -> Array:
    """A vertical face with its top ahead. It lies one cell behind the edge, since the spline rounds the corner off."""
    return np.clip(ahead / cell + 1, 0, 1)


class Kerb(Placed):
    """Up onto a pavement, and down again after `length`."""

    kind: Literal["kerb"]
    height: Height = 0.1
    length: Length = 3.0

    def span(self) -> tuple[float, float]:
        return 0.0, self.length

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * _edge(ahead, cell) * _edge(self.length - ahead, cell)


class Step(Placed):
    """Up, or down if negative, for good."""

    kind: Literal["step"]
    height: Height = 0.1

    def span(self) -> tuple[float, float]:
        return 0.0, 0.0

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * (_edge(ahead, cell) if self.height > 0 else 1 - _edge(-ahead, cell))


class Log(Placed):
    kind: Literal["log"]
    diameter: Annotated[Metres, Field(gt=0, le=2)] = 0.12

    def span(self) -> tuple[float, float]:
        return 0.0, self.diameter

    def coarsest_cell(self) -> float:
        return min(0.1, self.diameter / 2)

    def profile(self, ahead: Array, cell: float) -> Array:
        radius = self.diameter / 2
        squared = radius**2 - (ahead - radius) ** 2
        return np.where(squared > 0, radius + np.sqrt(np.abs(squared)), 0)


class Ramp(Placed):
    """A take-off that steepens to its lip, a level `table`, and a `landing` slope; with neither, a sheer back."""

    kind: Literal["ramp"]
    height: Height = 0.4
    length: Length = 3.0
    table: Annotated[Metres, Field(ge=0, le=1e4)] = 0.0
    landing: Annotated[Metres, Field(ge=0, le=1e4)] = 0.0

    def span(self) -> tuple[float, float]:
        return 0.0, self.length + self.table + self.landing

    def profile(self, ahead: Array, cell: float) -> Array:
        rise = np.clip(ahead / self.length, 0, 1) ** 1.5
        return self.height * rise * (1 - eased((ahead - self.length - self.table) / max(self.landing, cell)))


class Drop(Placed):
    """A gentle climb of `length` to a level ledge, and a sheer fall at (x, y)."""

    kind: Literal["drop"]
    height: Height = 0.4
    length: Length = 10.0

    def span(self) -> tuple[float, float]:
        return -1.25 * self.length, 0.0

    def profile(self, ahead: Array, cell: float) -> Array:
        return self.height * eased(1.25 + ahead / self.length) * _edge(-ahead, cell)


class Rollers(Placed):
    """Rounded humps in a row, as on a pump track."""

    kind: Literal["rollers"]
    height: Height = 0.3
    wavelength: Annotated[Metres, Field(ge=0.2, le=100)] = 5.0
    count: Annotated[int, Field(ge=1, le=1000)] = 4

    def span(self) -> tuple[float, float]:
        return 0.0, self.count * self.wavelength

    def coarsest_cell(self) -> float:
        return min(0.5, self.wavelength / 20)

    def profile(self, ahead: Array, cell: float) -> Array:
        return np.asarray(self.height * np.sin(np.pi * np.clip(ahead / self.wavelength, 0, self.count)) ** 2)


class Berm(Placed):
    """A banked turn that is entered at (x, y). A positive `turn` is to the left.

    The ground is twisted about the riding line, which keeps its height: the outside is built up and the inside dug out.
    """

    kind: Literal["berm"]
    radius: Annotated[Metres, Field(ge=1, le=1e3)] = 8.0
    turn: Annotated[Angle, Field(ge=-5, le=5)] = math.pi / 2
    bank: Annotated[Ratio, Field(ge=0, le=1.5)] = 0.3
    """The slope across the line."""

    is_smooth: ClassVar[bool] = True
    TWIST: ClassVar[float] = 6.0
    """The length over which the bank builds up, half of it on the straight before the turn: a rider leans early."""
    BACK: ClassVar[float] = 2.0
    """The width of the slopes that lead back to the ground around it."""

    def span(self) -> tuple[float, float]:
        outermost = self.radius + self._half_width + self.BACK + self.TWIST / 2
        return -outermost, outermost

    def sides(self) -> tuple[float, float]:
        middle = math.copysign(self.radius, self.turn)
        return middle + self.span()[0], middle + self.span()[1]

    @property
    def _half_width(self) -> float:
        return (self.width or 3.0) / 2

    def heights(self, ahead: Array, left: Array, cell: float) -> Array:
        turn, radius = abs(self.turn), self.radius
        # About the turn's centre, with the entry on the positive real axis and the turn anticlockwise.
        place = radius - left * math.copysign(1, self.turn) + 1j * ahead
        angle, leaving = np.angle(place) % (2 * math.pi), place * np.exp(-1j * turn)
        return np.asarray(
            self._banked(place.imag, place.real - radius) * (place.imag < 0)
            + self._banked(angle * radius, np.abs(place) - radius) * (angle <= turn)
            + self._banked(turn * radius + leaving.imag, leaving.real - radius) * (leaving.imag > 0)
        )

    def _banked(self, along: Array, outward: Array) -> Array:
        length = abs(self.turn) * self.radius
        share = eased(0.5 + along / self.TWIST) * eased(0.5 + (length - along) / self.TWIST)
        inside = min(self._half_width, self.radius / 2)
        inner_back = min(self.BACK, self.radius - inside)
        across = eased(1 + (self._half_width - outward) / self.BACK) * eased(1 + (inside + outward) / inner_back)
        return self.bank * outward * across * share


class Patch(Placed):
    """Ground of another friction, such as ice."""

    kind: Literal["patch"]
    length: Length = 5.0
    friction: Annotated[float, Field(ge=0, le=3)] = 0.1

    def span(self) -> tuple[float, float]:
        return 0.0, self.length

    def holds(self, ahead: Array, left: Array) -> NDArray[np.bool_]:
        return (ahead >= 0) & (ahead <= self.length) & (np.abs(left) <= (self.width or math.inf) / 2)
