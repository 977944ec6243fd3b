"""How the rider holds a speed with the pedals and the brakes."""

from sympy import Abs, cos, floor, log

from singletrack.model.rider.perception import GRAVITY
from singletrack.model.rider.posture import is_levelling, levelling_drive
from singletrack.model.rider.route import HAS_PLAN, Guidance
from singletrack.model.rider.variables import BALANCED_SPEEDS, Memory, bicycle, habits, limit, senses, stick
from singletrack.model.symbolic.algebra import Expression
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, smaller, when

STICK_ACCELERATION, STICK_DECELERATION = 1.5, 3.0
SPEED_GAIN, EFFORT_GAIN = 2.0, 1.0
"""Acceleration per error of speed, and per its integral: a critically damped loop of 1 rad/s."""
CATCHING_UP = 1 / 3
"""The share of `limit.acceleration` for catching up with a plan, which did not lean for a sprint."""
GEAR_HYSTERESIS = 0.8
"""How far, in gears, the best one may be from the present one."""
LIFT_USED = 0.8
"""The share that is used of the drive that would lift the front wheel."""
SKIPPING = 0.25
"""A front wheel that is in the air for this share of the time halves that, or pedalling would keep it bouncing."""
MOST_GRIP = 0.7
"""The share of a tyre's grip that pedals or brakes may take. The plan counts on a little less."""


def hold_speed(x: Memory, guidance: Guidance, step: Expression) -> Expression:
    """From the hub's speed, since a wheel's spin rings with its tyre. Returns the force per mass that it asks for."""
    cruise = guidance.speed
    wish = STICK_ACCELERATION * stick("pedal") - STICK_DECELERATION * larger(stick("front_brake"), stick("rear_brake"))
    slowest, fastest = smaller(cruise, BALANCED_SPEEDS[0]), larger(cruise, BALANCED_SPEEDS[1])
    x.speed_change = clamp(cruise + x.speed_change + wish * step, slowest, fastest) - cruise
    x.target_speed = smaller(cruise + x.speed_change, guidance.speed_limit)

    error, most = let("error", x.target_speed - x.speed), limit.acceleration
    change = let("change", clamp(SPEED_GAIN * error, -most, most * choose(HAS_PLAN, CATCHING_UP, 1)))
    drive = let("drive", choose(guidance.speed_limit > 0, change, -most) + x.effort + guidance.drive)
    torque = let("torque", choose(is_levelling(x), levelling_drive(x), drive) * bicycle.mass * bicycle.wheel_radius)
    by_power = limit.power * bicycle.wheel_radius / larger(senses.speed, 0.1)
    strength = let("strength", smaller(limit.pedal_torque, by_power))
    _apply(x, smaller(torque, strength), guidance.friction)
    with when(((torque < strength) | (error < 0)) & ~is_levelling(x)):
        x.effort = clamp(x.effort + EFFORT_GAIN / SPEED_GAIN * change * step, -most, most)
    return smaller(drive, strength / (bicycle.mass * bicycle.wheel_radius))


def _apply(x: Memory, torque: Expression, friction: Expression) -> None:
    """As far as the tyres grip and the front wheel stays down. For that the rider eases the peaks of each stroke."""
    rear_load, front_load = let("load", larger(senses.rear_load, 0)), let("load", larger(senses.front_load, 0))
    grip, weight = let("grip", MOST_GRIP * friction * bicycle.wheel_radius), bicycle.mass * GRAVITY
    lifting = weight * bicycle.wheel_radius * (bicycle.centre_x + bicycle.moving_share * x.shift) / bicycle.centre_z
    eased = LIFT_USED * lifting / (1 + x.lightness / SKIPPING)
    peak = smaller(grip * rear_load, choose(is_levelling(x), grip * rear_load, eased))
    pulse = choose(x.gear > 0, larger(1 + bicycle.ripple * cos(2 * senses.crank_angle), 0.1), 1)
    x.pedal_torque = larger(smaller(torque, peak / pulse), 0)
    # Braking in proportion to the loads asks the same share of its grip of each tyre.
    per_load = let("per_load", clamp(-torque / larger(rear_load + front_load, weight), 0, grip))
    x.front_brake_torque, x.rear_brake_torque = per_load * front_load, per_load * rear_load


def choose_gear(x: Memory) -> None:
    with when(habits.cadence > 0):
        ratio = larger(x.felt_speed, 0.1) / (bicycle.wheel_radius * habits.cadence)
        spread = larger(log(bicycle.highest_gear / bicycle.lowest_gear), 1e-6)
        best = let("best", clamp(1 + (bicycle.gears - 1) * log(ratio / bicycle.lowest_gear) / spread, 1, bicycle.gears))
        x.gear = choose(Abs(best - x.gear) > GEAR_HYSTERESIS, floor(best + 0.5), x.gear)


def follow_coasting(x: Memory, guidance: Guidance) -> None:
    x.speed_change = clamp(senses.speed, *BALANCED_SPEEDS) - guidance.speed
    x.effort = x.gear = 0
