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
    shock: tuple[str, str] = ("", "")
    carrier: int = 1
    """The link that carries the axle, and the mass of all."""
    brake: int = 1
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

    def joints(self) -> list[tuple[str, int]]:
        """Each pivot and slider, with each link that meets in it."""
        pinned = [(pivot, link) for pivot in self.pivots() for link in self.owners(pivot)]
        sliding = [(s.point, link) for s in self.sliders for link in (self.owners(s.point)[0], self.guide(s))]
        return list(dict.fromkeys([*pinned, *sliding]))

    def freedoms(self) -> int:
        """By Grübler's count."""
        pins = sum(len(self.owners(pivot)) - 1 for pivot in self.pivots())
        return 3 * (len(self.links) - 1) - 2 * pins - len(self.sliders)

    def walk(self) -> list[tuple[int, str]]:
        """The links that pivots join to the frame or to the axle, each with a point of it that is reached before it."""
        reached, steps = list(self.links[0].points), list[tuple[int, str]]()
        for start in ([], [AXLE]):
            reached += start
            for point in reached:
                for link in self.owners(point):
                    if link and link not in dict(steps):
                        steps.append((link, point))
                        reached += self.links[link].points
        return steps
