"""How the rider holds a speed with the pedals and the brakes."""

from singletrack.model.rider.perception import GRAVITY
from singletrack.model.rider.route import Guidance
from singletrack.model.rider.variables import Memory, bicycle, limit, senses, stick
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, smaller, when

STICK_ACCELERATION, STICK_DECELERATION = 1.5, 3.0
STICK_SPEEDS = (2.0, 15.0)
SPEED_GAIN, EFFORT_GAIN = 2.0, 1.0
"""Acceleration per error of speed, and per its integral: a critically damped loop of 1 rad/s."""
GRIP_USED = 0.7
"""The share of a tyre's grip that pedals or brakes may take. The rest is left for balance."""


def hold_speed(x: Memory, guidance: Guidance, step: Expression) -> None:
    """From the hub's speed: a wheel's spin rings with its tyre."""
    cruise = guidance.speed
    wish = STICK_ACCELERATION * stick("pedal") - STICK_DECELERATION * larger(stick("front_brake"), stick("rear_brake"))
    slowest, fastest = smaller(cruise, STICK_SPEEDS[0]), larger(cruise, STICK_SPEEDS[1])
    x.speed_change = clamp(cruise + x.speed_change + wish * step, slowest, fastest) - cruise
    x.target_speed = smaller(cruise + x.speed_change, guidance.speed_limit)

    error, most = let("error", x.target_speed - senses.speed), limit.acceleration
    change = clamp(SPEED_GAIN * error, -most, most)
    change = choose(guidance.speed_limit > 0, change, -most)
    torque = let("torque", (change + x.effort + guidance.drive) * bicycle.mass * bicycle.wheel_radius)
    strength = let(
        "strength", smaller(limit.pedal_torque, limit.power * bicycle.wheel_radius / larger(senses.speed, 0.1))
    )
    rear_load, front_load = let("load", larger(senses.rear_load, 0)), let("load", larger(senses.front_load, 0))
    grip = let("grip", GRIP_USED * guidance.friction * bicycle.wheel_radius)
    x.pedal_torque = clamp(torque, 0, smaller(strength, grip * rear_load))
    # Braking in proportion to the loads asks the same share of its grip of each tyre.
    weight = bicycle.mass * GRAVITY
    per_load = let("per_load", clamp(-torque / larger(rear_load + front_load, weight), 0, grip))
    x.front_brake_torque, x.rear_brake_torque = per_load * front_load, per_load * rear_load
    with when((torque < strength) | (error < 0)):
        x.effort = clamp(
            x.effort + EFFORT_GAIN * clamp(error, -most / SPEED_GAIN, most / SPEED_GAIN) * step, -most, most
        )


def follow_coasting(x: Memory, guidance: Guidance) -> None:
    x.speed_change = clamp(senses.speed, *STICK_SPEEDS) - guidance.speed
    x.effort = 0
