"""How the rider steers: feedforward for the motion that it wants, and feedback on the errors from that."""

import math

from sympy import Abs, Eq, Matrix, asin, atan, atan2, cos, log, sin, sqrt, tan

from singletrack.model.rider import arms
from singletrack.model.rider.perception import GRAVITY, approached, frame_axes, ground_normal, has_passed, rolling_rate
from singletrack.model.rider.route import HAS_PLAN, HAS_TABLE, Guidance
from singletrack.model.rider.variables import (
    FEEDBACK,
    SCHEDULED,
    SLOWEST,
    SPEED_COUNT,
    SPEED_RATIO,
    Errors,
    Memory,
    bicycle,
    gain_name,
    habits,
    limit,
    senses,
    stick,
)
from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import (
    assign,
    choose,
    clamp,
    element,
    larger,
    let,
    mutable,
    otherwise,
    smaller,
    when,
    whole,
)
from singletrack.model.symbolic.records import symbol

TURN_TIME = 0.3
"""Seconds in which a turn that is asked for builds up."""
BIAS_RATE, BIAS_OFFSET = 0.25, 0.3
"""Per second, of offsets up to so many metres: slow enough to leave the balance alone."""
MOST_OFFSET, MOST_HEADING, MOST_LAG = 0.8, 0.4, 0.12
"""Larger errors count as these, so that the rider returns to the line at a safe lean."""
OFFSET_RADIUS, HEADING_RADIUS, ROLL_RATE_RADIUS = 7.0, 2.8, 1.7
"""In turns of these radii each gain is halved. They are for straight riding, and would set a tight circle swinging."""
TURNING_TIME = 1.2
"""Seconds in which they give way. A short corner is over before a swing could grow."""
TURN_DAMPING = 5.0
"""More damping of the steering, in N·m·s/rad for each 1/m of curvature. Tight turns and berms need it."""
RETURNING_GRIP, LEAST_LEAN = 0.65, 0.15
"""The share of the grip for which the rider leans to get back, and the radians beyond the plan that it always may."""
RETURN_TIME = 1.5
"""Seconds in which the rider aims to be back on a bare path."""
BOUNCE = 0.03
"""Seconds for which the rider steers on as if the front wheel were still down."""
CENTRING, CENTRING_DAMPING = 10.0, 0.7
"""How the rider holds the bar in the air: in rad/s, and as a damping ratio."""


def steer(x: Memory, guidance: Guidance, step: Expression) -> None:
    speed = let("speed", larger(senses.speed, SLOWEST))
    gains = _gains(speed)
    own = [x.muscle, x.muscle_rate, *x.commands]
    at_once, command = mutable("at_once"), mutable("command")

    def feedback(law: str, errors: Errors[Expression]) -> Scalar:
        known = dict(zip(FEEDBACK, [*errors, *own], strict=True))
        return sum(gains[f"{law}_{name}"] * value for name, value in known.items() if f"{law}_{name}" in gains)

    drift, ground_roll, ground_steer = _allow_for_ground(x)
    with when(HAS_PLAN & Eq(stick("steer"), 0)):
        errors = _bounded_errors(x, guidance, gains, step)
        assign(command, feedback("path", errors) - TURN_DAMPING * Abs(guidance.curvature) * errors.steer_rate)
        assign(at_once, guidance.steer_torque - habits.arm_damping * errors.steer_rate)
        x.curvature, x.heading_error = guidance.curvature, 0
    with otherwise():
        _ask_for_turn(x, guidance, speed, drift, step)
        roll, steer_angle = senses.roll - ground_roll, senses.steer_angle - ground_steer
        rolling = rolling_rate(senses.yaw_rate - speed * x.curvature)
        errors = Errors(x.offset, x.heading_error, roll, steer_angle, rolling, senses.steer_rate)
        assign(command, feedback("turn", errors) + gains["turn_curvature"] * x.curvature)
        assign(at_once, -habits.arm_damping * senses.steer_rate)
    x.drift = drift

    most = limit.steer_torque
    torque = mutable("torque", at_once + arms.respond(x, clamp(command, -most - at_once, most - at_once), step))
    with when(has_passed(x.front_flight, BOUNCE)):
        astray = senses.steer_angle - bicycle.steer_per_curvature * x.curvature
        turning = CENTRING * (CENTRING * astray + 2 * CENTRING_DAMPING * senses.steer_rate)
        assign(torque, -bicycle.steer_inertia * turning)
    x.steer_torque = clamp(torque + arms.tremor(x, step), -most, most)


def let_go(x: Memory) -> None:
    x.heading_error = x.curvature = 0
    x.drift = _allow_for_ground(x)[0]
    arms.relax(x)


def _bounded_errors(
    x: Memory, guidance: Guidance, gains: dict[str, Expression], step: Expression
) -> Errors[Expression]:
    """The errors from the plan, as far as the gains should answer them."""
    errors = guidance.errors
    drifted = BIAS_RATE * clamp(errors.offset, -BIAS_OFFSET, BIAS_OFFSET) * step
    x.bias = clamp(x.bias + drifted, -MOST_OFFSET, MOST_OFFSET)
    x.turning = approached(x.turning, Abs(guidance.curvature), TURNING_TIME, step)
    offset = (clamp(errors.offset, -MOST_OFFSET, MOST_OFFSET) + x.bias) / (1 + (OFFSET_RADIUS * x.turning) ** 2)
    heading = clamp(errors.heading, -MOST_HEADING, MOST_HEADING) / (1 + (HEADING_RADIUS * x.turning) ** 2)
    offset, heading = let("offset", offset), let("heading", heading)
    # Those two ask for a lean back to the line, which must not be more than the tyres can hold.
    returning = gains["path_offset"] * offset + gains["path_heading"] * heading
    lean = let("lean", returning / (Abs(gains["path_roll"]) + 1e-9))
    steepest, planned = atan(RETURNING_GRIP * smaller(guidance.friction, 1)), senses.roll - errors.roll
    left, right = larger(steepest + planned, LEAST_LEAN), larger(steepest - planned, LEAST_LEAN)
    return errors._replace(
        offset=offset,
        heading=heading,
        roll=errors.roll + lean - clamp(lean, -left, right),
        roll_rate=errors.roll_rate / (1 + (ROLL_RATE_RADIUS * x.turning) ** 4),
    )


def _ask_for_turn(x: Memory, guidance: Guidance, speed: Expression, drift: Expression, step: Expression) -> None:
    with when(HAS_TABLE & Eq(stick("steer"), 0)):
        x.curvature = approached(x.curvature, guidance.curvature, TURN_TIME, step)
        aim = guidance.errors.heading + drift + guidance.errors.offset / (speed * RETURN_TIME)
        x.heading_error = clamp(aim, -MOST_LAG, MOST_LAG)
    with otherwise():
        wish = stick("steer") * smaller(GRAVITY * tan(limit.roll) / speed**2, 1 / limit.radius)
        x.curvature = approached(x.curvature, wish, TURN_TIME, step)
        turned = (senses.yaw_rate - speed * x.curvature) * step + choose(x.steps > 0, drift - x.drift, 0)
        x.heading_error = clamp(x.heading_error + turned, -MOST_LAG, MOST_LAG)


def _allow_for_ground(x: Memory) -> tuple[Expression, Expression, Expression]:
    """The direction of travel less the yaw, and what the turn's roll and steer angles are beyond their linear values.

    The gains expect those linear values, of a wide turn on level ground.
    """
    heading, axle = frame_axes()
    normal = ground_normal(x)
    travel = let("travel", axle.cross(normal))
    forward = let("forward", travel / sqrt(travel.dot(travel) + 1e-9))
    left = let("left", normal.cross(forward))
    drift = let("drift", atan2(heading.cross(forward)[2], heading.dot(forward)))

    centripetal = let("centripetal", larger(x.felt_speed, SLOWEST) ** 2 * x.curvature)
    inward = Matrix([-forward[1], forward[0], 0])
    apparent = let("apparent", inward * centripetal + Matrix([0, 0, GRAVITY]))
    camber = let("camber", -atan2(apparent.dot(left), apparent.dot(normal)))
    roll = asin(clamp(left[2] * cos(camber) + normal[2] * sin(camber), -1, 1))
    linear_steer = let("linear_steer", bicycle.steer_per_curvature * x.curvature)
    steer_angle = atan2(linear_steer * inward.dot(left) * cos(camber), 1)
    return drift, let("roll", roll + centripetal / GRAVITY), let("steer", steer_angle - linear_steer)


def _gains(speed: Expression) -> dict[str, Expression]:
    position = let("position", clamp(log(speed / SLOWEST) / math.log(SPEED_RATIO), 0, SPEED_COUNT - 1))
    node = whole("node", smaller(position, SPEED_COUNT - 2))
    share, gains = let("share", position - node), {}
    for name in SCHEDULED:
        slower, faster = (element(symbol(gain_name(0, name)), (node + n) * len(SCHEDULED)) for n in range(2))
        gains[name] = slower + (faster - slower) * share
    return gains
