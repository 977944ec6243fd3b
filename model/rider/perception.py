"""What the rider makes of the speed and the ground, from how the bicycle stands on it."""

from sympy import Matrix, cos, sin, sqrt

from singletrack.model.rider.variables import Memory, bicycle, senses
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, larger, let

GRAVITY = bicycle.gravity
FEELING_TIME = 0.15
"""Seconds over which the rider averages out the roughness of the ground."""


def approached(value: Expression, goal: Scalar, time: Scalar, step: Expression) -> Expression:
    """After one step of a first-order lag."""
    return value + (goal - value) * step / (time + step)


def has_passed(timer: Expression, time: float) -> Condition:
    """With a margin, since a timer is a sum of steps, and masters round them differently."""
    return timer > time + 1e-6


def felt(x: Memory, value: Expression, sensed: Scalar, step: Expression) -> Expression:
    return approached(value, sensed, choose(x.steps > 0, FEELING_TIME, 0), step)


def perceive(x: Memory, step: Expression) -> None:
    x.start_speed = choose(x.start_speed > 0, x.start_speed, larger(senses.speed, 0))
    # Shifting the body throws the light bicycle the other way, which is no change of speed to answer.
    x.speed = senses.speed + choose(x.steps > 0, bicycle.moving_share * (senses.shift - x.shift) / step, 0)
    x.shift = senses.shift
    x.felt_speed = felt(x, x.felt_speed, x.speed, step)
    x.climb = felt(x, x.climb, -sin(senses.pitch) * cos(senses.roll), step)
    # The ground is the plane of both contacts in which the rear wheel has its camber.
    heading, axle = frame_axes()
    up = heading.cross(axle) * cos(senses.pitch) + heading * sin(senses.pitch)
    normal = up * cos(senses.camber) + axle * sin(senses.camber)
    x.normal_x = felt(x, x.normal_x, normal[0], step)
    x.normal_y = felt(x, x.normal_y, normal[1], step)


def frame_axes() -> tuple[Vector, Vector]:
    """The level direction in the rear wheel's plane, and its axle, to the left."""
    heading: Vector = let("heading", Matrix([cos(senses.yaw), sin(senses.yaw), 0]))
    upright = let("upright", cos(senses.roll))
    return heading, let("axle", Matrix([-heading[1] * upright, heading[0] * upright, sin(senses.roll)]))


def rolling_rate(yaw_rate: Expression) -> Expression:
    """About the frame's own length. On a slope the rate of `frame.roll` also holds some of the rate of turning."""
    rate: Expression = senses.roll_rate * cos(senses.pitch) - yaw_rate * cos(senses.roll) * sin(senses.pitch)
    return rate


def ground_normal(x: Memory) -> Vector:
    upward = sqrt(larger(1 - x.normal_x**2 - x.normal_y**2, 0.1))
    normal: Vector = let("normal", Matrix([x.normal_x, x.normal_y, upward]))
    return normal
