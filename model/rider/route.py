"""Where the bicycle is on its table, and what the table asks for there.

A plan gives the whole reference motion. A bare path, which a host may name in `path.file`, gives only a line and
speeds, and the rider follows it as it does a turn of the stick.
"""

import math
from typing import NamedTuple

from sympy import Abs, Eq, Matrix, Ne, Or, Symbol, atan, atan2, cos, floor, sin, sqrt, tan

from singletrack.model.rider.perception import GRAVITY, approached, rolling_rate
from singletrack.model.rider.tables import PATH_COLUMNS, PATH_KIND, PLAN_COLUMNS, PLAN_KIND, PlanHeader, Reference
from singletrack.model.rider.variables import SLOWEST, Errors, Memory, bicycle, habits, senses
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.definition import TABLE_LENGTH
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    clamp,
    larger,
    let,
    mutable,
    otherwise,
    refuse_if,
    repeat,
    sample,
    smaller,
    when,
    whole,
)

HEADER = PlanHeader(*(Symbol(f"table.{name}") for name in PlanHeader._fields))
HAS_TABLE = TABLE_LENGTH > 0
HAS_PLAN = HAS_TABLE & Eq(HEADER.kind, PLAN_KIND)
_WIDTH = choose(Eq(HEADER.kind, PLAN_KIND), len(PLAN_COLUMNS), len(PATH_COLUMNS))
_LENGTH = (HEADER.rows - 1) * HEADER.spacing
_FINISH = choose(Eq(HEADER.kind, PLAN_KIND), HEADER.finish, _LENGTH)
_CRUISING = habits.cruise_speed >= 0

SAME_SPEED = 0.03
"""The share by which the speed that is felt at the start may differ from the one that a plan was made for."""
SQUARED_SPEED_RATIOS = (0.1, 9.0)
"""Beyond these, the plan's reference is not extrapolated further."""
MOST_OVERSPEED = 1.2
"""A higher ratio that the rider does not mean, as after a drop, will be braked away before the next corner."""
EXCESS_TIME, EXCESS_RADIUS = 0.4, 9.0
"""That ratio is averaged over so many seconds, and twice as long in a turn of this radius. There leaning in gains
speed, and to answer that with more lean would set the bicycle swinging."""
LOOK_AHEAD = 0.9
"""Seconds by which the rider begins the turns of a bare path early: a turn builds up, and the bicycle must lean."""
STOPPING = 1.5
"""In m/s², at the end of a bare path."""
STANDSTILL, NEAR_FINISH = 0.2, 1.0
"""In m/s and m. A rider who is to stop at the finish has arrived when slower and nearer than this."""


class Guidance(NamedTuple):
    speed: Expression
    speed_limit: Expression
    drive: Expression
    """The force per mass that pedals or brakes are expected to need."""
    shift: Expression
    planned_drive: Expression
    """The part of `drive` that `shift` allows for."""
    friction: Expression
    curvature: Expression
    """Of the line; on a bare path, a little ahead."""
    errors: Errors[Expression]
    steer_torque: Expression


def check_table() -> None:
    with when(HAS_TABLE):
        refuse_if(Ne(HEADER.kind, PATH_KIND) & Ne(HEADER.kind, PLAN_KIND), "path.file is not a path")
        misshapen = Or(HEADER.rows < 2, Ne(HEADER.rows, floor(HEADER.rows)), Ne(TABLE_LENGTH, HEADER.rows * _WIDTH))
        refuse_if(
            Or(misshapen, HEADER.spacing < 1e-3, HAS_PLAN & (HEADER.pace < 0.01)),
            "path.file is damaged: its header does not describe its contents",
        )


def follow(x: Memory, step: Expression) -> Guidance:
    """Also moves the rider's place on the line."""
    guidance = Guidance(
        speed=mutable("speed", choose(_CRUISING, habits.cruise_speed, x.start_speed)),
        speed_limit=mutable("speed_limit", math.inf),
        drive=mutable("drive", GRAVITY * x.climb),
        shift=mutable("shift"),
        planned_drive=mutable("planned_drive"),
        friction=mutable("friction", bicycle.friction),
        curvature=mutable("curvature"),
        errors=Errors(*(mutable(f"{name}_error") for name in Errors._fields)),
        steer_torque=mutable("steer_torque"),
    )
    with when(HAS_TABLE):
        _find_place(x)
        assign(guidance.errors.offset, x.offset)
        with when(HAS_PLAN):
            _read_plan(x, guidance, step)
        with otherwise():
            _read_path(x, guidance)
        with when(HEADER.stops > 0):
            x.finished = choose((x.progress > _FINISH - NEAR_FINISH) & (senses.speed < STANDSTILL), 1, x.finished)
            assign(guidance.speed_limit, choose((x.progress >= _FINISH) | (x.finished > 0), 0, guidance.speed_limit))
        with otherwise():
            x.finished = choose(x.progress >= _FINISH, 1, x.finished)
    return guidance


def _read_plan(x: Memory, guidance: Guidance, step: Expression) -> None:
    row = _row_at(x.progress, PLAN_COLUMNS)
    ratio, meant = (larger(speed, SLOWEST) / larger(row["speed"], SLOWEST) for speed in (x.speed, x.target_speed))
    ratio = smaller(ratio, MOST_OVERSPEED * larger(meant, 1))
    averaging = EXCESS_TIME * (1 + (EXCESS_RADIUS * x.turning) ** 2)
    x.excess = approached(x.excess, clamp(ratio**2, *SQUARED_SPEED_RATIOS) - 1, averaging, step)
    wanted = Reference(*(let(name, row[name] + x.excess * row[f"{name}_by_speed"]) for name in Reference._fields))
    # It is the tangent of the roll that grows with the squared speed.
    wanted = wanted._replace(roll=atan(tan(row["roll"]) + (wanted.roll - row["roll"]) / cos(row["roll"]) ** 2))
    errors = guidance.errors
    assign(errors.roll, senses.roll - wanted.roll)
    turned = _wrapped(senses.yaw - row["heading"] - wanted.yaw)
    assign(errors.heading, row["heading_per_yaw"] * turned + row["heading_per_roll"] * errors.roll)
    assign(errors.steer, senses.steer_angle - wanted.steer)
    assign(errors.roll_rate, rolling_rate(senses.yaw_rate) - wanted.roll_rate)
    assign(errors.steer_rate, senses.steer_rate - wanted.steer_rate)
    assign(guidance.steer_torque, wanted.steer_torque)
    assign(guidance.curvature, row["curvature"])
    assign(guidance.friction, row["friction"])
    # A host may change these two after the plan was made. The speed at a corner goes with the root of the pace.
    assign(guidance.speed_limit, row["speed_limit"] * sqrt(habits.pace / HEADER.pace))
    departure = Abs(guidance.speed - HEADER.cruise_speed) - choose(_CRUISING, 1e-6, SAME_SPEED * guidance.speed)
    with when((departure <= 0) | (~_CRUISING & (HEADER.cruise_speed < 0))):
        assign(guidance.speed, row["speed"])
        assign(guidance.drive, row["drive"])
        assign(guidance.planned_drive, row["drive"])
        assign(guidance.shift, row["shift"])


def _read_path(x: Memory, guidance: Guidance) -> None:
    row = _row_at(x.progress, PATH_COLUMNS)
    assign(guidance.speed, choose(~_CRUISING & (row["speed"] > 0), row["speed"], guidance.speed))
    assign(guidance.errors.heading, _wrapped(senses.yaw - row["heading"]))
    assign(guidance.curvature, _row_at(x.progress + x.felt_speed * LOOK_AHEAD, PATH_COLUMNS)["curvature"])
    with when(HEADER.stops > 0):
        assign(guidance.speed_limit, sqrt(2 * STOPPING * larger(_FINISH - x.progress, 0)))


def _wrapped(angle: Scalar) -> Expression:
    angle = let("angle", angle)
    wrapped: Expression = atan2(sin(angle), cos(angle))
    return let("wrapped", wrapped)


def _row_at(distance: Scalar, columns: tuple[str, ...]) -> dict[str, Expression]:
    """Past its end a table goes round its loop again, or straight on."""
    laps = choose((HEADER.lap > 0) & (distance > _LENGTH), floor((distance - _LENGTH) / HEADER.lap) + 1, 0)
    distance = let("distance", distance - laps * HEADER.lap)
    inside = let("inside", clamp(distance, 0, _LENGTH))
    number = whole("row", smaller(inside / HEADER.spacing, HEADER.rows - 2))
    share, beyond = let("share", inside / HEADER.spacing - number), let("beyond", distance - inside)
    width, row = whole("width", _WIDTH), {}
    for column, name in enumerate(columns):
        here, after = (sample((number + n) * width + column) for n in range(2))
        row[name] = let(name, here + (after - here) * share)
    return row | {
        "x": row["x"] + beyond * cos(row["heading"]),
        "y": row["y"] + beyond * sin(row["heading"]),
        "curvature": choose(Eq(beyond, 0), row["curvature"], 0),
    }


def _find_place(x: Memory) -> None:
    with when(Eq(x.on_path, 0)):
        _search_table(x)
        x.on_path = 1
    with repeat("iteration", 3):
        row = _row_at(x.progress, PATH_COLUMNS)
        along = let("along", Matrix([cos(row["heading"]), sin(row["heading"])]))
        away = let("away", Matrix([senses.east - row["x"], senses.north - row["y"]]))
        x.progress += clamp(away.dot(along), -5, 5)
        x.offset = along[0] * away[1] - along[1] * away[0]


def _search_table(x: Memory) -> None:
    """For the nearest row that leads the bicycle's way. Where the line passes twice, its first time wins."""
    facing, margin = 20.0, 0.5  # in m², like the squared distance that they are weighed against
    least = mutable("least", math.inf)
    with repeat("row", HEADER.rows) as number:
        row = _row_at(number * HEADER.spacing, PATH_COLUMNS)
        squared = (senses.east - row["x"]) ** 2 + (senses.north - row["y"]) ** 2
        cost = let("cost", squared - facing * cos(senses.yaw - row["heading"]))
        with when(cost < least - margin):
            assign(least, cost)
            x.progress = number * HEADER.spacing
