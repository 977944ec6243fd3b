"""A planar linkage of one freedom, in natural coordinates. Vectors here have two entries, x and z.

The coordinates are those of the moving pivots. Two points of each link are its base, which keeps its length, and every
other point of the link is linear in those two. So three points in a line need no special care, and since no link's
angle drives the others, any link may reverse. docs/linkages.md has the equations.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sympy import Eq, atan2, cos, sin, sqrt

from singletrack.model.mechanics.factors import Factors
from singletrack.model.mechanics.linkage_graph import AXLE, Graph, Slider
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Expression, Scalar, Tensor, Vector
from singletrack.model.symbolic.procedure import choose, let


class Mount(NamedTuple):
    """A point of the design pose, and the number of the link that carries it, which may be a parameter."""

    point: Vector
    link: Scalar


class Curve(NamedTuple):
    """A function of travel with its first two derivatives."""

    value: Scalar
    slope: Scalar
    bend: Scalar


def is_link(link: Scalar, number: int) -> Scalar:
    """1 or 0."""
    return int(link == number) if isinstance(link, int) else let("is_link", choose(Eq(link, number), 1, 0))


def turned(arm: Vector) -> Vector:
    """A quarter turn about y."""
    return vector(arm[1], -arm[0])


def length(arm: Vector) -> Expression:
    root: Expression = sqrt(arm.dot(arm))
    return let("length", root)


class SquareSystem:
    """A x = b by its normal equations, which need no search for pivots. A singular one gives NaN."""

    def __init__(self, matrix: Tensor) -> None:
        self._transposed = let("entry", matrix).T
        self._factors = Factors(self._transposed * self._transposed.T)

    def solve(self, right_side: Vector) -> Vector:
        return self._factors.solve(self._transposed * let("right_side", right_side))


class Mechanism:
    """The shape of a linkage: its graph, and where each of the graph's points is in the design pose."""

    def __init__(self, graph: Graph, design: Mapping[str, Vector]) -> None:
        self.graph, self.design, pivots = graph, design, graph.pivots()
        self._bases = {
            number: sorted(link.points, key=lambda point: (point not in pivots, point != AXLE))[:2]
            for number, link in enumerate(graph.links)
            if number
        }
        joints = dict.fromkeys([*pivots, *(point for base in self._bases.values() for point in base)])
        self._moving = [point for point in joints if 0 not in graph.owners(point)]
        self.design_coordinates = vector(*(entry for point in self._moving for entry in design[point]))
        self.design_arms = {link: let("arm", design[end] - design[start]) for link, (start, end) in self._bases.items()}

    def constraints(self, coordinates: Vector) -> list[Scalar]:
        """One fewer than the coordinates. Each is about the distance by which it is missed."""
        missed: list[Scalar] = []
        for link, design in self.design_arms.items():
            arm = self.arm(coordinates, link)
            missed.append((arm.dot(arm) - design.dot(design)) * let("scale", 1 / (2 * length(design))))
            for pivot in self.graph.pivots():
                if link in self.graph.owners(pivot) and pivot not in self._bases[link]:
                    missed += self.locate(coordinates, Mount(self.design[pivot], link)) - self._joint(
                        coordinates, pivot
                    )
        for slider in self.graph.sliders:
            links = self.graph.owners(slider.point)[0], *[self.graph.guide(slider)] * 2
            now = [self.locate(coordinates, Mount(self.design[p], n)) for p, n in zip(slider, links, strict=True)]
            missed.append(self._off_line(slider, now) - self._off_line(slider, [self.design[p] for p in slider]))
        return missed

    def _off_line(self, slider: Slider, places: Sequence[Vector]) -> Scalar:
        point, start, end = places
        return (point - start).dot(turned(end - start)) / length(self.design[slider.end] - self.design[slider.start])

    def _joint(self, coordinates: Vector, point: str) -> Vector:
        if point not in self._moving:
            return self.design[point]
        first = 2 * self._moving.index(point)
        return coordinates[first : first + 2, 0]

    def arm(self, coordinates: Vector, link: int) -> Vector:
        start, end = self._bases[link]
        return self._joint(coordinates, end) - self._joint(coordinates, start)

    def locate(self, coordinates: Vector, mount: Mount) -> Vector:
        place = mount.point * is_link(mount.link, 0)
        for link, design in self.design_arms.items():
            start, chosen, arm = self._bases[link][0], is_link(mount.link, link), self.arm(coordinates, link)
            share = (mount.point - self.design[start]) * chosen / design.dot(design)
            along, across = let("along", share.dot(design)), let("across", share.dot(turned(design)))
            place += self._joint(coordinates, start) * chosen + arm * along + turned(arm) * across
        return place


class Movement:
    """The coordinates and their first two derivatives, and from them the curves of points, links and distances."""

    def __init__(self, mechanism: Mechanism, coordinates: Vector, slope: Vector, bend: Vector) -> None:
        self._mechanism, self.coordinates, self.slope, self.bend = mechanism, coordinates, slope, bend

    def _follow(self, linear: Vector) -> tuple[Vector, Vector, Vector]:
        """Of a vector that is linear in the coordinates."""
        gradient = let("gradient", linear.jacobian(self.coordinates))
        return let("here", linear), let("slope", gradient * self.slope), let("bend", gradient * self.bend)

    def path(self, mount: Mount) -> tuple[Curve, Curve]:
        """How far a point has moved along x and along z."""
        here, slope, bend = self._follow(self._mechanism.locate(self.coordinates, mount) - mount.point)
        return Curve(here[0], slope[0], bend[0]), Curve(here[1], slope[1], bend[1])

    def angle(self, link: int) -> Curve:
        design = self._mechanism.design_arms[link]
        arm, slope, bend = self._follow(self._mechanism.arm(self.coordinates, link))
        across = let("across", turned(arm) / design.dot(design))
        return Curve(atan2(arm.dot(turned(design)), arm.dot(design)), across.dot(slope), across.dot(bend))

    def shortening(self, first: Mount, second: Mount) -> Curve:
        locate = self._mechanism.locate
        line, slope, bend = self._follow(locate(self.coordinates, first) - locate(self.coordinates, second))
        now = length(line)
        rate = let("rate", line.dot(slope) / now)
        return Curve(
            length(first.point - second.point) - now, -rate, (rate**2 - slope.dot(slope) - line.dot(bend)) / now
        )


def derivatives(constraints: Vector, coordinates: Vector) -> tuple[Vector, Vector]:
    """Of the coordinates, by the travel that the last constraint prescribes. The others are at most quadratic."""
    jacobian = constraints.jacobian(coordinates)
    system = SquareSystem(jacobian)
    slope = system.solve(vector(*[0] * (len(coordinates) - 1), 1))
    return slope, system.solve(-((jacobian * slope).jacobian(coordinates) * slope))


class Pose:
    """The mechanism with its links at given angles."""

    def __init__(self, mechanism: Mechanism, angles: Mapping[int, Scalar], axle: Vector) -> None:
        self._design, graph = mechanism.design, mechanism.graph
        self.points = {point: self._design[point] for point in graph.links[0].points}
        self._links: dict[int, tuple[str, Scalar, Scalar]] = {}
        for link, known in graph.walk():
            self.points.setdefault(known, axle)
            self._links[link] = known, let("cosine", cos(angles[link])), let("sine", sin(angles[link]))
            for point in graph.links[link].points:
                if point not in self.points:
                    self.points[point] = self.locate(Mount(self._design[point], link))

    def locate(self, mount: Mount) -> Vector:
        place = mount.point * is_link(mount.link, 0)
        for link, (known, cosine, sine) in self._links.items():
            arm = mount.point - self._design[known]
            place += (self.points[known] + arm * cosine + turned(arm) * sine) * is_link(mount.link, link)
        return let("place", place)
