"""Which points of a planar linkage lie on which rigid links. Where they are is left to parameters."""

from dataclasses import dataclass
from typing import NamedTuple

AXLE = "axle"
"""The point that is the rear hub."""


class Link(NamedTuple):
    name: str
    points: tuple[str, ...]


class Slider(NamedTuple):
    """A point of one link that keeps its distance from the line through two points of another."""

    point: str
    start: str
    end: str


@dataclass(frozen=True)
class Graph:
    """A point on several links is a pivot. Links are numbered as they are listed, and the first is the frame."""

    links: tuple[Link, ...]
    shock: tuple[str, str]
    carrier: int
    """The link that carries the axle, and the mass of all."""
    brake: int
    sliders: tuple[Slider, ...] = ()
    idler: str | None = None

    def points(self) -> list[str]:
        return list(dict.fromkeys(point for link in self.links for point in link.points))

    def owners(self, *points: str) -> list[int]:
        """The links that have all of these points."""
        return [number for number, link in enumerate(self.links) if set(points) <= set(link.points)]

    def pivots(self) -> list[str]:
        return [point for point in self.points() if len(self.owners(point)) > 1]

    def guide(self, slider: Slider) -> int:
        return self.owners(slider.start, slider.end)[0]

    def freedoms(self) -> int:
        """By Grübler's count."""
        pins = sum(len(self.owners(pivot)) - 1 for pivot in self.pivots())
        return 3 * (len(self.links) - 1) - 2 * pins - len(self.sliders)
