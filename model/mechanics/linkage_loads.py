"""The force in every joint of a linkage whose links have no mass, from the equilibrium of each link.

A moving link has three equations. A pivot has two unknowns for each link but its first, a slider one, and the shock
one; with one freedom, that makes as many.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sympy import Dummy, linear_eq_to_matrix

from singletrack.model.mechanics.linkage import Mechanism, Mount, Pose, SquareSystem, is_link, length, turned
from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import let

Joint = tuple[str, int]
"""A pivot or a slider, and one of the links that meet in it."""


class Load(NamedTuple):
    """On a link: a force at a place, and a couple about y."""

    link: Scalar
    force: Vector
    place: Vector
    couple: Scalar = 0


def joint_forces(mechanism: Mechanism, pose: Pose, eyes: Sequence[Mount], loads: Iterable[Load]) -> dict[Joint, Vector]:
    """What each joint does to each of its links, while they and the shock between `eyes` hold these `loads`."""
    graph, unknowns = mechanism.graph, [Dummy("shock")]
    forces = dict.fromkeys(graph.joints(), vector(0, 0))

    def connect(point: str, pushed: int, pushing: int, direction: Vector) -> None:
        unknowns.append(Dummy(point))
        forces[point, pushed] += direction * unknowns[-1]
        forces[point, pushing] -= direction * unknowns[-1]

    for pivot in graph.pivots():
        first, *others = graph.owners(pivot)
        for link in others:
            connect(pivot, link, first, vector(1, 0))
            connect(pivot, link, first, vector(0, 1))
    for slider in graph.sliders:
        normal = _unit(turned(pose.points[slider.end] - pose.points[slider.start]))
        connect(slider.point, graph.owners(slider.point)[0], graph.guide(slider), normal)

    ends = [pose.locate(eye) for eye in eyes]
    push = _unit(ends[0] - ends[1]) * unknowns[0]
    loads = [
        *loads,
        Load(eyes[0].link, push, ends[0]),
        Load(eyes[1].link, -push, ends[1]),
        *(Load(link, force, pose.points[point]) for (point, link), force in forces.items()),
    ]
    balances: list[Scalar] = []
    for number, (_, points) in enumerate(graph.links[1:], 1):
        force, moment = vector(0, 0), list[Scalar]()
        for load in loads:
            if (share := is_link(load.link, number)) != 0:
                lever = let("lever", turned(load.place - pose.points[points[0]]))
                force += load.force * share
                moment.append((lever.dot(load.force) + load.couple) * share)
        balances += [*force, sum(moment)]
    matrix, known = linear_eq_to_matrix(balances, unknowns)
    solution = dict(zip(unknowns, SquareSystem(matrix).solve(known), strict=True))
    return {joint: force.xreplace(solution) for joint, force in forces.items()}  # type: ignore[attr-defined]


def _unit(line: Vector) -> Vector:
    line = let("line", line)
    return let("direction", line / length(line))
