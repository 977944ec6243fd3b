"""The rider's law: balance by steer torque, hold a speed, and follow a turn or a path.

It is sampled: each step reads the bicycle once and holds the result. `rider_design` makes the gains.
"""

import math
from typing import Any

from sympy import And, Eq, Matrix, Ne, Or, Symbol, atan2, cos, floor, log, sin, tan

from singletrack.model.rider.controls import CONTROLS
from singletrack.model.rider.variables import (
    FEEDBACK,
    PATH_COLUMNS,
    PATH_KIND,
    PREVIEW_COUNT,
    PREVIEW_SPACING,
    SCHEDULED,
    SLOWEST,
    SPEED_COUNT,
    SPEED_RATIO,
    VARIABLES,
    PathHeader,
    gain_name,
)
from singletrack.model.symbolic.definition import TABLE_LENGTH, Definition, namespace, symbols_of
from singletrack.model.symbolic.procedure import (
    Program,
    Scalar,
    assign,
    choose,
    clamp,
    element,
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

PARAMETERS, STATES = symbols_of(VARIABLES, "parameter"), symbols_of(VARIABLES, "state")
p, u = namespace(PARAMETERS), namespace(symbols_of(VARIABLES, "input"))
PATH = PathHeader(*(Symbol(f"table.{name}") for name in PathHeader._fields))
HAS_PATH = TABLE_LENGTH > 0
PATH_LENGTH = (PATH.rows - 1) * PATH.spacing

GRAVITY = 9.81
TURN_TIME = 0.3
"""Seconds in which a turn that is asked for builds up."""
STICK_ACCELERATION, STICK_DECELERATION = 1.5, 3.0
STICK_SPEEDS = (2.0, 15.0)
SPEED_GAIN, EFFORT_GAIN = 2.0, 1.0
BIAS_RATE = 0.25
"""Per second; slow enough to leave the balance alone."""
MOST_OFFSET, MOST_HEADING, MOST_LAG = 0.8, 0.4, 0.12
"""Larger errors count as these, so that the rider returns to the line at a safe lean."""
CENTRING = 10.0
"""How quickly the rider straightens the bar in the air, in rad/s."""


def define() -> Definition:
    program = Program([*PARAMETERS.values(), *PATH, TABLE_LENGTH])
    step = Symbol("step_length")
    with program.procedure("prepare") as prepare, when(HAS_PATH):
        refuse_if(Ne(PATH.kind, PATH_KIND), "path.file is not a path")
        misshapen = Or(PATH.rows < 2, Ne(PATH.rows, floor(PATH.rows)), Ne(TABLE_LENGTH, PATH.rows * len(PATH_COLUMNS)))
        refuse_if(Or(misshapen, PATH.spacing < 1e-3), "path.file is damaged: its header does not describe its contents")
    with program.procedure("start") as start:
        start.results = [p.cruise_speed if name == "state.target_speed" else 0 for name in STATES]
    with program.procedure("advance", [*STATES.values(), step]) as advance:
        memory = {name: mutable(name.replace(".", "_"), symbol) for name, symbol in STATES.items()}
        _ride(namespace(memory).state, step)
        advance.results = list(memory.values())
    with program.procedure("outputs", STATES.values()) as report:
        for name, symbol in symbols_of(VARIABLES, "output").items():
            assign(symbol, STATES[f"state.{name}"])
    return Definition("rider", VARIABLES, program, PATH, prepare, start, report, update=advance)


def _ride(x: Any, step: Scalar) -> None:
    """Changes the memory `x` in place."""
    speed = mutable("cruise", p.cruise_speed)
    offset, heading = mutable("offset"), mutable("heading")
    with when(HAS_PATH):
        _find_on_path(x, offset, heading)
        given = _path_at(x.path.progress)["speed"]
        assign(speed, choose(given > 0, given, speed))
    with when(u.assist > 0):
        _hold_speed(x, speed, step)
        _steer(x, offset, heading, step)
        assign(x.lean_command, u.stick.lean * p.lean.gain)
    with otherwise():
        for control in CONTROLS:
            assign(getattr(x, control.drives), getattr(u.stick, control.name) * getattr(p, control.name).gain)
        # So that the assistance, switched on again, takes over the ride as it is.
        assign(x.speed_change, clamp(u.speed, *STICK_SPEEDS) - speed)
        assign(Matrix([x.effort, x.heading_error, x.curvature]), Matrix([0, 0, 0]))


def _hold_speed(x: Any, cruise: Scalar, step: Scalar) -> None:
    """From the hub's speed: a wheel's spin rings with its tyre."""
    wish = STICK_ACCELERATION * u.stick.pedal - STICK_DECELERATION * larger(u.stick.front_brake, u.stick.rear_brake)
    slowest, fastest = smaller(cruise, STICK_SPEEDS[0]), larger(cruise, STICK_SPEEDS[1])
    assign(x.target_speed, clamp(cruise + x.speed_change + wish * step, slowest, fastest))
    assign(x.speed_change, x.target_speed - cruise)

    error, limit = let("error", x.target_speed - u.speed), p.limit.acceleration
    wanted = let("wanted", SPEED_GAIN * error + x.effort)
    torque = let("torque", clamp(wanted, -limit, limit) * p.bicycle.mass * p.bicycle.wheel_radius)
    rear_grip, front_grip = (
        let("grip", 0.7 * p.bicycle.wheel_radius * larger(wheel.normal_force, 0))
        for wheel in (u.rear_wheel, u.front_wheel)
    )
    strength = smaller(p.limit.pedal_torque, p.limit.power * p.bicycle.wheel_radius / larger(u.speed, 0.1))
    assign(x.pedal_torque, clamp(torque, 0, smaller(strength, rear_grip)))
    assign(x.front_brake_torque, clamp(-0.6 * torque, 0, front_grip))
    assign(x.rear_brake_torque, clamp(-0.4 * torque, 0, rear_grip))
    with when(Or(torque < strength, error < 0)):
        assign(x.effort, clamp(x.effort + EFFORT_GAIN * error * step, -limit, limit))


def _steer(x: Any, offset: Scalar, heading: Scalar, step: Scalar) -> None:
    speed = let("pace", larger(u.speed, SLOWEST))
    gain = _gains(speed)
    balance = [u.frame.roll, u.steer_angle, u.frame.roll_rate, u.steer_rate, x.steer_torque]
    torque = mutable("torque")
    with when(And(HAS_PATH, Eq(u.stick.steer, 0))):
        assign(x.bias, clamp(x.bias + BIAS_RATE * clamp(offset, -0.3, 0.3) * step, -MOST_OFFSET, MOST_OFFSET))
        errors = [
            clamp(offset, -MOST_OFFSET, MOST_OFFSET) + x.bias,
            clamp(heading, -MOST_HEADING, MOST_HEADING),
            *balance,
        ]
        assign(torque, sum(gain[f"path_{name}"] * error for name, error in zip(FEEDBACK, errors, strict=True)))
        for moment in range(PREVIEW_COUNT):
            curvature = _path_at(x.path.progress + speed * moment * PREVIEW_SPACING)["curvature"]
            assign(torque, torque + gain[f"preview_{moment:02}"] * curvature)
        assign(Matrix([x.curvature, x.heading_error]), Matrix([_path_at(x.path.progress)["curvature"], 0]))
    with otherwise():
        wish = u.stick.steer * smaller(GRAVITY * tan(p.limit.roll) / speed**2, 1 / p.limit.radius)
        assign(x.curvature, x.curvature + (wish - x.curvature) * step / (TURN_TIME + step))
        assign(
            x.heading_error,
            clamp(x.heading_error + (u.frame.yaw_rate - speed * x.curvature) * step, -MOST_LAG, MOST_LAG),
        )
        errors, names = [x.heading_error, *balance, x.curvature], [*FEEDBACK[1:], "curvature"]
        assign(torque, sum(gain[f"turn_{name}"] * error for name, error in zip(names, errors, strict=True)))
    with when(Eq(u.front_wheel.normal_force, 0)):
        assign(torque, -p.bicycle.steer_inertia * CENTRING * (CENTRING * u.steer_angle + 1.4 * u.steer_rate))
    assign(x.steer_torque, clamp(torque, -p.limit.steer_torque, p.limit.steer_torque))


def _gains(speed: Scalar) -> dict[str, Scalar]:
    position = let("position", clamp(log(speed / SLOWEST) / math.log(SPEED_RATIO), 0, SPEED_COUNT - 1))
    node = whole("node", smaller(position, SPEED_COUNT - 2))
    share, gains = let("share", position - node), {}
    for name in SCHEDULED:
        slower, faster = (element(PARAMETERS[gain_name(0, name)], (node + n) * len(SCHEDULED)) for n in range(2))
        gains[name] = let(name, slower + (faster - slower) * share)
    return gains


def _path_at(distance: Scalar) -> dict[str, Scalar]:
    """Past its end a path goes round its loop again, or straight on."""
    laps = choose(And(PATH.lap > 0, distance > PATH_LENGTH), floor((distance - PATH_LENGTH) / PATH.lap) + 1, 0)
    distance = let("distance", distance - laps * PATH.lap)
    inside = let("inside", clamp(distance, 0, PATH_LENGTH))
    row = whole("row", smaller(inside / PATH.spacing, PATH.rows - 2))
    share, beyond, point = let("share", inside / PATH.spacing - row), let("beyond", distance - inside), {}
    for column, name in enumerate(PATH_COLUMNS):
        here, after = (sample((row + n) * len(PATH_COLUMNS) + column) for n in range(2))
        point[name] = let(name, here + (after - here) * share)
    return point | {
        "x": point["x"] + beyond * cos(point["heading"]),
        "y": point["y"] + beyond * sin(point["heading"]),
        "curvature": choose(Eq(beyond, 0), point["curvature"], 0),
    }


def _find_on_path(x: Any, offset: Scalar, heading: Scalar) -> None:
    east, north = u.rear_wheel.contact_x, u.rear_wheel.contact_y
    with when(Eq(x.on_path, 0)):
        least = mutable("least", math.inf)
        with repeat("row", PATH.rows) as row:
            point = _path_at(row * PATH.spacing)
            cost = let(
                "cost", (east - point["x"]) ** 2 + (north - point["y"]) ** 2 - 20 * cos(u.frame.yaw - point["heading"])
            )
            with when(cost < least - 0.5):  # where the path passes twice, its first time wins
                assign(Matrix([least, x.path.progress]), Matrix([cost, row * PATH.spacing]))
        assign(x.on_path, 1)
    with repeat("iteration", 3):
        point = _path_at(x.path.progress)
        along = let("along", Matrix([cos(point["heading"]), sin(point["heading"])]))
        away = let("away", Matrix([east - point["x"], north - point["y"]]))
        assign(x.path.progress, x.path.progress + clamp(away.dot(along), -5, 5))
        assign(offset, along[0] * away[1] - along[1] * away[0])
        assign(heading, u.frame.yaw - point["heading"])
    assign(heading, atan2(sin(heading), cos(heading)))
    assign(x.path.error, offset)
    assign(x.path.finished, choose(x.path.progress >= PATH_LENGTH, 1, x.path.finished))
