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

from singletrack.model.bicycle.layout import LINKS
from singletrack.model.mechanics.multibody import Joint
from singletrack.model.mechanics.vectors import X, Y, Z, rotation_about, vector
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import (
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
from singletrack.model.symbolic.records import Coordinate, Parameter, Point, Record, Switch, Whole, symbol

SPACING = 0.004
MARGIN = 6
"""Nodes beyond each end stop. Past the last one the axle moves on in a straight line."""
NODES = 112
CURVES = ("axle_x", *LINKS[1:], "stroke")
"""What is tabulated against travel. Each link's angle is at the link's own number."""
_TERMS = 6

PIECES, FIRST_NODE, LAST_NODE = Symbol("linkage.pieces"), Symbol("linkage.first_node"), Symbol("linkage.last_node")
STORAGE = {PIECES: NODES * len(CURVES) * _TERMS, FIRST_NODE: 1, LAST_NODE: 1}


def _link_number(start: int, limits: tuple[int, int], what: str, name: str = "") -> Whole:
    choices = ", ".join(f"{number} {LINKS[number]}" for number in range(limits[0], limits[1] + 1))
    return Whole(start, limits, f"The link that carries {what}: {choices}", name=name)


class Layout(Record):
    main_pivot = Point(0.465, 0.41, "Main pivot, between frame and lower link", name="swingarm.pivot")
    four_bar = Switch(False, "A four-bar linkage instead of a single pivot")
    lower_joint = Point(0.065, 0.36, "Joint between lower link and coupler")
    upper_joint = Point(0.36, 0.6, "Joint between coupler and rocker")
    rocker_pivot = Point(0.47, 0.59, "Pivot between rocker and frame")
    axle_link = _link_number(1, (1, 2), "the rear axle")
    brake_link = _link_number(1, (1, 2), "the rear brake")
    first_eye = Point(0.615, 0.61, "First eye of the shock", name="shock.frame")
    first_eye_link = _link_number(0, (0, 3), "the first eye", name="shock.frame_link")
    second_eye = Point(0.415, 0.58, "Second eye of the shock", name="shock.swingarm")
    second_eye_link = _link_number(1, (1, 3), "the second eye", name="shock.swingarm_link")
    max_stroke = Parameter(0.055, "m", (0.002, 0.2), "Stroke between the end stops", name="shock.max_stroke")


def _planar(point: Vector) -> Vector:
    return vector(point[0], point[2])


LAYOUT = Layout("linkage")
FOUR_BAR = LAYOUT.four_bar
AXLE_LINK, BRAKE_LINK = (choose(FOUR_BAR, link, 1) for link in (LAYOUT.axle_link, LAYOUT.brake_link))
EYE_LINKS = choose(FOUR_BAR, LAYOUT.first_eye_link, 0), choose(FOUR_BAR, LAYOUT.second_eye_link, 1)
EYES = _planar(LAYOUT.first_eye), _planar(LAYOUT.second_eye)
_AXLE = Matrix([0, symbol("rear_wheel.radius")])


class Curve(NamedTuple):
    """A function of travel with its first two derivatives."""

    value: Scalar
    slope: Scalar
    bend: Scalar


def _design_joints() -> list[Vector]:
    """The four joints in the design pose, from the main pivot round to the rocker's."""
    main, rise = _planar(LAYOUT.main_pivot), Matrix([0, 0.3])
    parallelogram = {"lower_joint": _AXLE, "upper_joint": _AXLE + rise, "rocker_pivot": main + rise}
    return [main] + [
        let(name, Matrix([choose(FOUR_BAR, _planar(getattr(LAYOUT, name))[n], place[n]) for n in range(2)]))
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

    def joint(self, travel: Coordinate, locked: Condition) -> Joint:
        return Joint(
            anchor=Z * _AXLE[1],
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

    def link_poses(self) -> dict[str, Vector]:
        """For each moving link: x and z of its joint with the link before it, and its angle."""
        joints = _design_joints()
        poses, joint = {}, joints[0]
        for number, link in enumerate(LINKS[1:], 1):
            angle, arm = self.curve(number).value, joints[number] - joints[number - 1]
            poses[link] = Matrix([*joint, angle])
            joint = let("joint", joint + _planar(rotation_about(Y, angle) * vector(arm[0], 0, arm[1])))
        return poses


def tabulate(locked: Condition) -> None:
    """Walks the mechanism through its travel, both ways from the design pose, and fills the table."""
    mechanism = _Mechanism()
    for link, arm in zip(LINKS[1:], mechanism.design_arms, strict=True):
        refuse_if(arm.dot(arm) < 1e-6, f"the rear linkage's {link} is shorter than a millimetre")
    _walk(mechanism, 1, LAST_NODE, locked)
    _walk(mechanism, -1, FIRST_NODE, locked)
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
    terms: Vector = matrix.inv() * let("mismatch", mismatch)
    return terms


def _turned(arm: Vector) -> Vector:
    """A quarter turn about y."""
    return vector(arm[1], -arm[0])


def _length(arm: Vector) -> Expression:
    length: Expression = sqrt(arm.dot(arm))
    return length


class _Mechanism:
    def __init__(self) -> None:
        self._design = _design_joints()
        self.design_arms = [let("arm", self._design[n + 1] - self._design[n]) for n in range(3)]
        self.design_coordinates = Matrix([*self._design[1], *self._design[2]])

    def constraints(self, coordinates: Vector, travel: Scalar) -> Vector:
        arms = self._arms(coordinates)
        rigid = [(arm.dot(arm) / design.dot(design) - 1) for arm, design in zip(arms, self.design_arms, strict=True)]
        return vector(*rigid, self._locate(coordinates, _AXLE, AXLE_LINK)[1] - _AXLE[1] - travel)

    def curves(self, coordinates: Vector, slope: Vector, bend: Vector) -> list[Curve]:
        """In the order of `CURVES`, given the coordinates' own derivatives."""

        def follow(function: Callable[[Vector], Scalar], vector: Vector) -> Curve:
            """Each curve is a function of one vector that is linear in the coordinates."""
            linear, step = let("linear", vector.jacobian(coordinates)), Dummy()
            here, first, second = let("here", vector), let("first", linear * slope), let("second", linear * bend)
            nearby: Any = function(here + first * step + second * step**2 / 2)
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


def _walk(mechanism: _Mechanism, way: int, end: Scalar, locked: Condition) -> None:
    coordinates = mutable("joint", mechanism.design_coordinates)
    turning, spare = mutable("turning", sympy.zeros(3, 1)), mutable("spare", MARGIN)
    unlocked = Not(locked)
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
        with when(values[4] >= LAYOUT.max_stroke):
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
