"""The rear linkage as a planar joint whose coordinate is the axle's rise.

The mechanism is solved once, at nodes along the travel. The ride only reads the table, so it costs the same for any.
"""

from functools import reduce

from sympy import Abs, And, Eq, Not, Or

from singletrack.model.bicycle.parts.linkage_layouts import Layout
from singletrack.model.mechanics.joints import Joint
from singletrack.model.mechanics.linkage import Curve, Mechanism, Movement, Pose, SquareSystem, derivatives
from singletrack.model.mechanics.linkage_table import FIRST_NODE, LAST_NODE, MARGIN, NODES, SPACING, Reading, Table
from singletrack.model.mechanics.vectors import X, Y, Z, vector
from singletrack.model.symbolic.algebra import Condition, Scalar, Vector
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    larger,
    leave_if,
    let,
    mutable,
    refuse_if,
    repeat,
    when,
    whole,
)
from singletrack.model.symbolic.records import Coordinate

LOCKING_RATIO = 30
"""Joints that move so many times as fast as the axle are about to lock."""
LEAST_MOTION_RATIO = 0.02
"""A shock that shortens by less than this share of the axle's rise has stalled, and can hold no load."""
_ITERATIONS = 8
_LAST_STEP_SQUARED = 1e-18
"""The error that a step of Newton's method leaves is about its square."""
_ERROR_SQUARED = 1e-20


def table_of(layout: Layout) -> Table:
    """Its curves: the axle's advance, each link's angle at that link's number, the stroke, and an idler's path."""
    return Table(len(layout.graph.links) + (1 if layout.idler is None else 3))


class Linkage:
    """The mechanism at one travel."""

    def __init__(self, layout: Layout, travel: Scalar) -> None:
        self._layout, self._travel, self._links = layout, travel, len(layout.graph.links)
        self._curve = Reading(table_of(layout), travel).curve
        self.axle_x, self.stroke = self._curve(0), self._curve(self._links)
        self.carrier, self.brake = self._curve(layout.axle.link), self._curve(layout.brake)

    def joint(self, travel: Coordinate, locked: Condition) -> Joint:
        return Joint(
            anchor=Z * self._layout.hub[1],
            position=travel.position,
            rate=travel.rate,
            locked=locked,
            turn=(Y, self.carrier.value),
            shift=X * self.axle_x.value + Z * self._travel,
            axis=Y * self.carrier.slope,
            direction=X * self.axle_x.slope + Z,
            axis_prime=Y * self.carrier.bend,
            direction_prime=X * self.axle_x.bend,
        )

    def idler_path(self) -> tuple[Curve, Curve]:
        return self._curve(self._links + 1), self._curve(self._links + 2)

    def angles(self) -> dict[int, Scalar]:
        return {link: self._curve(link).value for link in range(1, self._links)}

    def pose(self, mechanism: Mechanism, angles: dict[int, Scalar]) -> Pose:
        return Pose(mechanism, angles, self._layout.hub + vector(self.axle_x.value, self._travel))


def tabulate(layout: Layout, longest: Scalar, locked: Condition) -> None:
    """Walks the mechanism through its travel, both ways from the design pose, and fills the table."""
    mechanism = layout.mechanism()
    for link, arm in mechanism.design_arms.items():
        name = layout.graph.links[link].name
        refuse_if(arm.dot(arm) < 1e-6, f"the rear linkage's {name} is shorter than a millimetre")
    _walk(layout, mechanism, 1, longest, locked)
    _walk(layout, mechanism, -1, longest, locked)
    table_of(layout).join_nodes()


def _walk(layout: Layout, mechanism: Mechanism, way: int, longest: Scalar, locked: Condition) -> None:
    coordinates = mutable("joint", mechanism.design_coordinates)
    turning, spare = mutable("turning", vector(*[0] * len(mechanism.design_arms))), mutable("spare", MARGIN)
    short_of_the_stop = And(Not(locked), Eq(spare, MARGIN))
    with repeat("node", NODES - MARGIN if way > 0 else MARGIN + 1) as count:
        travel = let("travel", way * count * SPACING)
        rise = mechanism.locate(coordinates, layout.axle)[1] - layout.hub[1]
        constraints = vector(*mechanism.constraints(coordinates), rise - travel)
        assembled, movement = _assemble(mechanism, constraints, coordinates)
        angles, stroke = list(map(movement.angle, mechanism.design_arms)), movement.shortening(*layout.eyes)
        stalled = let("motion_ratio", stroke.slope) < LEAST_MOTION_RATIO
        if way > 0:
            needed = Or(count < 2, short_of_the_stop)
            _refuse_lock(layout, And(needed, Eq(assembled, 0)), turning, travel)
            refuse_if(And(needed, stalled), "the shock does not shorten at {} m of rear wheel travel", travel)
        leave_if(Or(Eq(assembled, 0), stalled))

        node = whole("node", MARGIN + way * count)
        idler = () if layout.idler is None else movement.path(layout.idler)
        table_of(layout).store(node, [movement.path(layout.axle)[0], *angles, stroke, *idler])
        assign(LAST_NODE if way > 0 else FIRST_NODE, node)
        assign(turning, vector(*(angle.slope for angle in angles)))
        with when(stroke.value >= longest):
            assign(spare, spare - 1)
        assign(coordinates, coordinates + movement.slope * way * SPACING + movement.bend * SPACING**2 / 2)
        leave_if(spare < 0)
    if way > 0:
        message = "shock.max_stroke is not reached within {} m of rear wheel travel"
        refuse_if(short_of_the_stop, message, (NODES - MARGIN - 1) * SPACING)


def _assemble(mechanism: Mechanism, constraints: Vector, coordinates: Vector) -> tuple[Scalar, Movement]:
    """By Newton's method. The first result is 1 if the mechanism is whole and free to move, and else 0."""
    with repeat("iteration", _ITERATIONS):
        step = SquareSystem(constraints.jacobian(coordinates)).solve(constraints)
        assign(coordinates, coordinates - step)
        leave_if(step.dot(step) < _LAST_STEP_SQUARED)
    error, (slope, bend) = let("error", constraints), derivatives(constraints, coordinates)
    free = And(error.dot(error) < _ERROR_SQUARED, slope.dot(slope) < LOCKING_RATIO**2)  # NaN fails these too
    return let("assembled", choose(free, 1, 0)), Movement(mechanism, coordinates, slope, bend)


def _refuse_lock(layout: Layout, locked: Condition, turning: Vector, travel: Scalar) -> None:
    """Names the link that turned fastest at the last node that could be assembled."""
    fastest = reduce(larger, map(Abs, turning))
    message = "the rear linkage cannot move at zero travel: some links form a rigid triangle, or lie at a dead centre"
    refuse_if(And(locked, Eq(travel, 0)), message)
    for link, rate in zip(layout.graph.links[1:], turning, strict=True):
        message = "the rear linkage locks at {} m of wheel travel, short of shock.max_stroke"
        refuse_if(And(locked, Abs(rate) >= fastest), f"{message}: its {link.name} can go no further", travel)
