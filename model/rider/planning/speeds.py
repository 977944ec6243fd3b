"""How fast to ride each row of a line: what its corner allows, then what brakes and legs allow."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.corners import FASTEST, MOST_FRICTION, berm_speed, cornering_speed, swerving_speed
from singletrack.model.rider.planning.line import SPACING, blurred, smoothed
from singletrack.model.rider.planning.machine import Machine
from singletrack.model.rider.planning.ribbon import Ribbon, dot
from singletrack.model.rider.weight_shift import REACH_USED, SHIFT_PER_G

CRAWL = 2.0
"""The rider slows to no less than this for a corner, since balance gets harder."""
GRIP_USED, REAR_LIFT_USED, FRONT_LIFT_USED = 0.65, 0.8, 0.5
"""The shares that are planned of the tyres' grip, and of the force that would lift a wheel."""
BRAKING_USED, PEDALLING_USED = 2 / 3, 1 / 3
"""The shares of `limit.acceleration` that are planned."""
SPRINT_USED = 0.5
"""The share of the rider's strength that is spent on gaining speed. A climb may take all of it."""
CREEP = 0.2
"""In m/s²: speed is regained at this rate even where the tyres have nothing to spare."""
UNDULATION = 1.5
"""The width, in metres, of the smoothing that takes the short rises out of the ground."""
SHIFTING = 2.0
"""Metres over which the rider shifts."""
EASING = 0.75
"""Metres over which a change of speed sets in."""


class Effort(NamedTuple):
    """The rider's parameters that a plan heeds."""

    pace: float
    acceleration: float
    pedal_torque: float
    power: float
    movement: float


def speeds_along(
    ribbon: Ribbon, curvature: Array, machine: Machine, effort: Effort, asked: Array, start: int
) -> tuple[Array, Array]:
    """The speed to ride, and the most that is safe. The ride begins at the row `start`."""
    gravity, pace = machine.gravity, effort.pace
    asked = np.maximum(asked, berm_speed(ribbon, gravity, pace))
    limit = np.maximum(np.minimum(cornering_speed(ribbon, gravity, pace), swerving_speed(curvature, pace)), CRAWL)
    limit[:start] = FASTEST
    limit = _braked(ribbon, machine, effort, limit, likely=np.minimum(limit, asked))
    speed = _braked(ribbon, machine, effort, np.minimum(limit, asked), likely=np.minimum(limit, asked))
    speed[start:] = _pedalled(ribbon.rows(np.s_[start:]), machine, effort, speed[start:])
    coasting = _after_flights(ribbon, machine, effort, speed)
    return coasting, np.where(coasting > speed, np.maximum(limit, coasting), limit)


def halting_speed(effort: Effort, remaining: Array) -> Array:
    """From which the rider stops within so many metres."""
    return np.asarray(np.sqrt(2 * BRAKING_USED * effort.acceleration * np.maximum(remaining, 0)))


def _spare_force(ribbon: Ribbon, machine: Machine, speed: Array, lever: float) -> Array:
    """What the tyres can give along the line, per mass. A wheel `lever` from the centre of mass must not lift."""
    sideways = np.abs(machine.gravity * ribbon.left[2] + speed**2 * dot(ribbon.bend, ribbon.left))
    load = np.maximum(machine.gravity * ribbon.normal[2] + speed**2 * dot(ribbon.bend, ribbon.normal), 0)
    grip = GRIP_USED * np.minimum(ribbon.friction, MOST_FRICTION) * load
    in_circle = np.sqrt(np.maximum(grip**2 - sideways**2, (grip / 3) ** 2))
    return np.asarray(np.minimum(in_circle, np.hypot(load, sideways) * lever / machine.centre_z))


def _braked(ribbon: Ribbon, machine: Machine, effort: Effort, highest: Array, likely: Array) -> Array:
    """`highest`, lowered so that the rider can slow down to it in time. The grip is taken at the `likely` speed."""
    force = _spare_force(ribbon, machine, likely, REAR_LIFT_USED * (machine.wheelbase - machine.centre_x))
    slowing = force * (1 - ribbon.airborne) + machine.gravity * ribbon.forward[2]
    slowing = np.minimum(slowing, BRAKING_USED * effort.acceleration)
    floor = np.minimum(highest, CRAWL) ** 2
    rows = zip((highest**2).tolist(), floor.tolist(), (2 * slowing * ribbon.length).tolist(), strict=True)
    squared = accumulate(
        reversed(list(rows)), lambda ahead, row: max(min(row[0], ahead + row[2]), row[1]), initial=math.inf
    )
    return _eased(np.sqrt(list(squared)[:0:-1]))


def _pedalled(ribbon: Ribbon, machine: Machine, effort: Effort, highest: Array) -> Array:
    """`highest`, lowered to what the rider can reach. A light front wheel is risked for a climb, but not for speed."""
    resistance = machine.gravity * (ribbon.forward[2] + machine.rear.rolling_resistance)
    spare = _spare_force(ribbon, machine, highest, FRONT_LIFT_USED * machine.centre_x) - resistance
    gains = np.clip(spare, CREEP, PEDALLING_USED * effort.acceleration)
    strength = effort.pedal_torque / (machine.rear.radius * machine.mass)
    power, drag = effort.power / machine.mass, machine.drag / machine.mass

    def after(speed: float, row: tuple[float, float, float, float]) -> float:
        allowed, most, against, length = row
        push, against = min(strength, power / max(speed, 0.1)), against + drag * speed**2
        gain = min(push - against, max(SPRINT_USED * push - against, CREEP), most)
        return min(allowed, math.sqrt(max(speed**2 + 2 * gain * length, CRAWL**2)))

    rows = zip(highest.tolist(), gains.tolist(), resistance.tolist(), ribbon.length.tolist(), strict=True)
    return np.minimum(blurred(np.array(list(accumulate(rows, after, initial=float(highest[0])))[1:]), EASING), highest)


def _after_flights(ribbon: Ribbon, machine: Machine, effort: Effort, speed: Array) -> Array:
    """With what a descent adds over a drop, until the brakes have taken it back."""
    gains = np.where(ribbon.airborne > 0, -machine.gravity * ribbon.forward[2], -BRAKING_USED * effort.acceleration)
    energy = np.cumsum(2 * gains * ribbon.length)
    coasting = np.sqrt(np.maximum(np.maximum.accumulate(speed**2 - energy) + energy, 0))
    return speed + blurred(np.where(coasting > speed + 1e-3, coasting - speed, 0), EASING)


def rolling_over(ribbon: Ribbon, gravity: float, speed: Array) -> Array:
    """The speed, falling over each short rise and coming back after it, so that neither pedals nor brakes answer it."""
    rise = ribbon.position[2] - smoothed(ribbon.position[2], UNDULATION)
    return np.asarray(np.sqrt(np.maximum(speed**2 - 2 * gravity * rise, np.minimum(speed, CRAWL) ** 2)))


def shift_for(ribbon: Ribbon, machine: Machine, speed: Array) -> Array:
    """How far forward the rider goes, to keep both wheels loaded against the slope and the changes of speed."""
    along: Array = machine.gravity * ribbon.forward[2] + np.gradient(speed**2 / 2) / ribbon.length
    shift = SHIFT_PER_G * along / max(machine.gravity, 1.0)
    return blurred(np.clip(shift, -REACH_USED * machine.reach_back, REACH_USED * machine.reach_forward), SHIFTING)


def _eased(speed: Array) -> Array:
    """Smooth, and hardly above the original."""
    return blurred(minimum_filter1d(speed, 2 * round(EASING / SPACING) + 1), EASING)
