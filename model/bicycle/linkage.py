"""The rear suspension: a four-bar in natural coordinates, as a planar joint whose coordinate is the axle's rise.

    frame ── lower link ── coupler ── rocker ── frame

The coordinates are the two moving joints. Every other point is linear in them, so three points in a line need no
special care, and no link's angle drives the others, so any link may reverse. The mechanism is solved once, at nodes
along the travel; quintic pieces between them reproduce it to round-off and cost the same for every layout. A single
pivot is the lower link of a parallelogram.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy
from sympy import Abs, And, Dummy, Eq, Matrix, Not, Or, Symbol, atan2, sqrt

from singletrack.model.bicycle.parameters import LINKS
from singletrack.model.bicycle.symbols import X, Y, Z, p
from singletrack.model.mechanics.multibody import Joint, rotation_about
from singletrack.model.symbolic.procedure import (
    Scalar,
    Vector,
    assign,
    choose,
    clamp,
    element,
    larger,
    leave_if,
    let,
    mutable,
    refuse_if,
    repeat,
    smaller,
    when,
    whole,
)

SPACING = 0.004
MARGIN = 6
"""Nodes beyond each end stop. Past the last one the axle moves on in a straight line."""
NODES = 112
CURVES = ("axle_x", *LINKS[1:], "stroke")
"""What is tabulated against travel. Each link's angle is at the link's own number."""
_TERMS = 6

PIECES, FIRST_NODE, LAST_NODE = Symbol("linkage.pieces"), Symbol("linkage.first_node"), Symbol("linkage.last_node")
STORAGE = {PIECES: NODES * len(CURVES) * _TERMS, FIRST_NODE: 1, LAST_NODE: 1}

FOUR_BAR = p.linkage.four_bar > 0
AXLE_LINK, BRAKE_LINK = (choose(FOUR_BAR, link, 1) for link in (p.linkage.axle_link, p.linkage.brake_link))
EYE_LINKS = choose(FOUR_BAR, p.shock.frame_link, 0), choose(FOUR_BAR, p.shock.swingarm_link, 1)
EYES = Matrix([p.shock.frame_x, p.shock.frame_z]), Matrix([p.shock.swingarm_x, p.shock.swingarm_z])
_AXLE = Matrix([0, p.rear_wheel.radius])


class Curve(NamedTuple):
    """A function of travel with its first two derivatives."""

    value: Scalar
    slope: Scalar
    bend: Scalar


def _design_joints() -> list[Vector]:
    """The four joints in the design pose, from the main pivot round to the rocker's."""
    main, rise, given = Matrix([p.swingarm.pivot_x, p.swingarm.pivot_z]), Matrix([0, 0.3]), vars(p.linkage)
    parallelogram = {"lower_joint": _AXLE, "upper_joint": _AXLE + rise, "rocker_pivot": main + rise}
    return [main] + [
        let(name, Matrix([choose(FOUR_BAR, given[f"{name}_{axis}"], place[n]) for n, axis in enumerate("xz")]))
        for name, place in parallelogram.items()
    ]


class Linkage:
    """The mechanism at one travel."""

    def __init__(self, travel: Scalar) -> None:
        self._travel = travel
        position = let("position", travel / SPACING + MARGIN)
        inside = let("inside", clamp(position, FIRST_NODE, LAST_NODE))
        self._node = whole("node", smaller(inside, LAST_NODE - 1))
        self._along = let("along", (inside - self._node) * SPACING)
        self._beyond = let("beyond", (position - inside) * SPACING)
        self.axle_x, self.stroke = self.curve(CURVES.index("axle_x")), self.curve(CURVES.index("stroke"))
        self.carrier, self.brake = self.curve(AXLE_LINK), self.curve(BRAKE_LINK)

    def curve(self, number: Scalar) -> Curve:
        start = whole("piece", _piece(self._node, whole("curve", number)))
        terms = [let("term", element(PIECES, start + power)) for power in range(_TERMS)]
        values = []
        for order in range(3):
            total = 0
            for power in reversed(range(order, _TERMS)):
                total = total * self._along + sympy.ff(power, order) * terms[power]
            values.append(let("curve", total))
        value, slope, bend = values
        return Curve(
            let("curve", value + slope * self._beyond), slope, let("bend", choose(Eq(self._beyond, 0), bend, 0))
        )

    def joint(self, rate: Scalar) -> Joint:
        return Joint(
            anchor=Z * p.rear_wheel.radius,
            rate=rate,
            rotation=rotation_about(Y, self.carrier.value),
            shift=X * self.axle_x.value + Z * self._travel,
            axis=Y * self.carrier.slope,
            direction=X * self.axle_x.slope + Z,
            axis_prime=Y * self.carrier.bend,
            direction_prime=X * self.axle_x.bend,
        )

    def link_poses(self) -> dict[str, Vector]:
        """For each moving link: x and z of its joint with the link before it, and its angle."""
        joints = _design_joints()
        poses, joint = {}, joints[0]
        for number, link in enumerate(LINKS[1:], 1):
            angle, arm = self.curve(number).value, joints[number] - joints[number - 1]
            poses[link] = Matrix([*joint, angle])
            joint = let("joint", joint + rotation_about(Y, angle).extract([0, 2], [0, 2]) * arm)
        return poses


def tabulate() -> None:
    """Walks the mechanism through its travel, both ways from the design pose, and fills the table."""
    mechanism = _Mechanism()
    for link, arm in zip(LINKS[1:], mechanism.design_arms, strict=True):
        refuse_if(arm.dot(arm) < 1e-6, f"the rear linkage's {link} is shorter than a millimetre")
    _walk(mechanism, 1, LAST_NODE)
    _walk(mechanism, -1, FIRST_NODE)
    with repeat("node", LAST_NODE - FIRST_NODE) as count, repeat("curve", len(CURVES)) as number:
        here = whole("here", _piece(FIRST_NODE + count, number))
        known = [let("known", element(PIECES, here + _piece(node, 0) + n)) for node in range(2) for n in range(3)]
        for power, term in enumerate(_upper_terms(known), 3):
            assign(element(PIECES, here + power), term)


def _piece(node: Scalar, curve: Scalar) -> Scalar:
    return (node * len(CURVES) + curve) * _TERMS


def _upper_terms(known: list[Scalar]) -> Vector:
    """The terms that take a quintic from its first three at one node to those at the next."""
    along, upper = Dummy(), sympy.symbols("upper3:6", cls=Dummy)
    quintic = sympy.Add(*(term * along**power for power, term in enumerate([*known[:3], *upper])))
    end = sympy.nsimplify(SPACING)
    conditions = [quintic.diff(along, n).subs(along, end) - known[3 + n] * sympy.factorial(n) for n in range(3)]
    matrix, mismatch = sympy.linear_eq_to_matrix(conditions, upper)
    return matrix.inv() * let("mismatch", mismatch)


def _turned(vector: Vector) -> Vector:
    """A quarter turn about y."""
    return Matrix([vector[1], -vector[0]])


def _length(vector: Vector) -> Scalar:
    return sqrt(vector.dot(vector))


class _Mechanism:
    def __init__(self) -> None:
        self._design = _design_joints()
        self.design_arms = [let("arm", self._design[n + 1] - self._design[n]) for n in range(3)]
        self.design_coordinates = Matrix([*self._design[1], *self._design[2]])

    def constraints(self, coordinates: Vector, travel: Scalar) -> Vector:
        arms = self._arms(coordinates)
        rigid = [(arm.dot(arm) / design.dot(design) - 1) for arm, design in zip(arms, self.design_arms, strict=True)]
        return Matrix([*rigid, self._locate(coordinates, _AXLE, AXLE_LINK)[1] - _AXLE[1] - travel])

    def curves(self, coordinates: Vector, slope: Vector, bend: Vector) -> list[Curve]:
        """In the order of `CURVES`, given the coordinates' own derivatives."""

        def follow(function: Callable[[Vector], Scalar], vector: Vector) -> Curve:
            """Each curve is a function of one vector that is linear in the coordinates."""
            linear, step = let("linear", vector.jacobian(coordinates)), Dummy()
            here, first, second = let("here", vector), let("first", linear * slope), let("second", linear * bend)
            nearby = function(here + first * step + second * step**2 / 2)
            return Curve(*(let("curve", nearby.diff(step, order).xreplace({step: 0})) for order in range(3)))

        def angle_from(design: Vector) -> Callable[[Vector], Scalar]:
            return lambda arm: atan2(arm.dot(_turned(design)), arm.dot(design))

        shock = self._locate(coordinates, EYES[0], EYE_LINKS[0]) - self._locate(coordinates, EYES[1], EYE_LINKS[1])
        return [
            follow(lambda axle: axle[0], self._locate(coordinates, _AXLE, AXLE_LINK)),
            *map(follow, map(angle_from, self.design_arms), self._arms(coordinates)),
            follow(lambda eyes: _length(EYES[0] - EYES[1]) - _length(eyes), shock),
        ]

    def _joints(self, coordinates: Vector) -> list[Vector]:
        return [self._design[0], coordinates[:2, 0], coordinates[2:, 0], self._design[3]]

    def _arms(self, coordinates: Vector) -> list[Vector]:
        joints = self._joints(coordinates)
        return [joints[n + 1] - joints[n] for n in range(3)]

    def _locate(self, coordinates: Vector, point: Vector, link: Scalar) -> Vector:
        place = point * let("on_frame", choose(Eq(link, 0), 1, 0))
        for n, (joint, arm) in enumerate(zip(self._joints(coordinates), self._arms(coordinates), strict=False)):
            design, offset, chosen = (
                self.design_arms[n],
                point - self._design[n],
                let("on", choose(Eq(link, n + 1), 1, 0)),
            )
            along, across = (
                let("share", chosen * offset.dot(a) / design.dot(design)) for a in (design, _turned(design))
            )
            place += joint * chosen + arm * along + _turned(arm) * across
        return place


def _walk(mechanism: _Mechanism, way: int, end: Scalar) -> None:
    coordinates = mutable("joint", mechanism.design_coordinates)
    turning, spare = mutable("turning", sympy.zeros(3, 1)), mutable("spare", MARGIN)
    unlocked = Not(p.shock.locked > 0)
    with repeat("node", NODES - MARGIN if way > 0 else MARGIN + 1) as count:
        travel = let("travel", way * count * SPACING)
        constraints = mechanism.constraints(coordinates, travel)
        with repeat("iteration", 8):
            step = let("step", _inverse(constraints.jacobian(coordinates)) * let("error", constraints))
            assign(coordinates, coordinates - step)
            leave_if(step.dot(step) < 1e-24)
        error: Vector = let("error", constraints)
        inverse = _inverse(constraints.jacobian(coordinates))
        slope = inverse[:, 3]
        bend = let(
            "bend", -inverse * let("swerve", _along(_along(constraints, coordinates, slope), coordinates, slope))
        )
        values, first, second = map(Matrix, zip(*mechanism.curves(coordinates, slope, bend), strict=True))

        # Joints that move thirty times as fast as the axle are about to lock. NaN fails these comparisons too.
        assembled = let("assembled", choose(And(error.dot(error) < 1e-20, slope.dot(slope) < 30**2), 1, 0))
        needed = Or(count < 2, And(unlocked, Eq(spare, MARGIN))) if way > 0 else sympy.false
        if way > 0:
            _refuse_lock(And(needed, Eq(assembled, 0)), turning, travel)
            refuse_if(And(needed, first[4] < 0.02), "the shock does not shorten at {} m of rear wheel travel", travel)
        leave_if(Or(Eq(assembled, 0), first[4] < 0.02))

        node = whole("node", MARGIN + way * count)
        for number in range(len(CURVES)):
            for power, term in enumerate((values[number], first[number], second[number] / 2)):
                assign(element(PIECES, _piece(node, number) + power), term)
        assign(end, node)
        assign(turning, first[1:4, 0])
        assign(coordinates, coordinates + slope * way * SPACING + bend * SPACING**2 / 2)
        with when(values[4] >= p.shock.max_stroke):
            assign(spare, spare - 1)
        leave_if(spare < 0)
    if way > 0:
        message = "shock.max_stroke is not reached within {} m of rear wheel travel"
        refuse_if(And(unlocked, Eq(spare, MARGIN)), message, (NODES - MARGIN - 1) * SPACING)


def _refuse_lock(locked: Any, turning: Vector, travel: Scalar) -> None:
    """Names the link that turned fastest at the last node that could be assembled."""
    fastest = larger(larger(Abs(turning[0]), Abs(turning[1])), Abs(turning[2]))
    for link, rate in zip(LINKS[1:], turning, strict=True):
        message = (
            f"the rear linkage locks at {{}} m of wheel travel, short of shock.max_stroke: its {link} can go no further"
        )
        refuse_if(And(locked, Abs(rate) >= fastest), message, travel)


def _along(values: Vector, coordinates: Vector, direction: Vector) -> Vector:
    return values.jacobian(coordinates) * direction


def _inverse(matrix: Any) -> Any:
    matrix = let("jacobian", matrix)
    return let("inverse", matrix.adjugate() * let("scale", 1 / matrix.det(method="berkowitz")))
