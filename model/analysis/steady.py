"""Steady riding on level ground, straight or in a turn, and the equations of small departures from it.

Seen from axes that go round with it, a steady turn is an equilibrium. Those axes meet the world's at the instant
at which the rig is held.
"""

import math
from dataclasses import dataclass

import numpy as np

from singletrack.model.analysis.rig import Mask, Probe, Rig, Slopes
from singletrack.model.analysis.state_space import Array

HOLDING = ("steer_torque", "pedal_torque")
"""The inputs that hold the radius and the speed."""
MOST_ITERATIONS = 60
TOLERANCE = 1e-9
"""The last correction, in SI units. It is applied too."""
TORQUE_SCALE = 100.0
"""A correction of this many N·m counts as one of a metre or a radian."""
RESIDUAL_TOLERANCE = 1e-7
"""Corrections also vanish where the equations are only as nearly met as they can be. This tells the two apart."""
LARGEST_TURN = 0.15
"""Of roll and steer in one correction, in rad, so that Newton's method stays with the turn nearest to its guess."""
SLOW_PROGRESS = 0.05
"""The slopes are taken anew when a correction is more than this share of the one before."""


@dataclass(frozen=True)
class Departures:
    """The linear equations, in terms of the readings of the `free` states."""

    free: Mask
    by_state: Array
    by_input: Array
    to_readings: Array
    """From a motion of all states."""
    to_offsets: Array
    """Back again, along any constraints."""


def departures(probe: Probe, slopes: Slopes, acting: Mask, yaw_rate: float) -> Departures:
    count, free = len(probe.states), probe.freedoms(slopes, acting)
    to_readings = slopes.readings[free, :count] * acting
    # A pseudo-inverse by elimination, which keeps the exact zeros between independent motions.
    to_offsets = np.linalg.solve(to_readings @ to_readings.T, to_readings).T.astype(float)
    rates = to_readings @ (slopes.rates - yaw_rate * _turned(probe, slopes.states))
    return Departures(free, rates[:, :count] @ to_offsets, rates[:, count:], to_readings, to_offsets)


def carried(probe: Probe, state: Array, yaw_rate: float) -> Array:
    """The rate at which steady riding itself changes the state."""
    rates = yaw_rate * _turned(probe, state)
    rates[probe.place("x", "y", "yaw")] = *state[probe.place("vx", "vy")], yaw_rate
    return rates


def _turned(probe: Probe, states: Array) -> Array:
    """The change per radian of turning about the vertical, for the states that are vectors in the world's axes."""
    change, east, north = np.zeros_like(states), probe.place("x", "vx"), probe.place("y", "vy")
    change[east], change[north] = -states[north], states[east]
    return change


def hold_steady(rig: Rig, speed: float, curvature: float) -> bool:
    """Moves the rig's offsets and `HOLDING` from where they are until it rides steadily, and says whether it does.

    This is Newton's method. Its equations are that no state changes but as the turn carries it, and that the speed
    and the heading are those asked for.
    """
    probe, yaw_rate = Probe(rig, HOLDING), speed * curvature
    count, last, stale = len(probe.states), math.inf, True
    settled = probe.read()[0] - probe.point()[:count]
    for _ in range(MOST_ITERATIONS):
        if stale:
            slopes = probe.slopes()
            acting = probe.acting_on(slopes, probe.mask("roll", "vx")) & ~probe.mask("x", "y")
            linear = departures(probe, slopes, acting, yaw_rate)
            given, lateral = probe.mask("vx", "yaw")[linear.free], probe.lateral(slopes)[linear.free]
            jacobian = np.hstack([linear.by_state[:, ~given], linear.by_input])
            scales = 1 / np.maximum(np.abs(jacobian).max(axis=1), 1)
            inverse = np.linalg.pinv(jacobian * scales[:, None], 1e-12) * scales

        state, rates, readings = probe.read()
        change = np.where(given, (probe.mask("vx") * speed - readings)[linear.free], 0)
        residual = linear.to_readings @ (rates - carried(probe, state, yaw_rate)) + linear.by_state @ change
        change[~given], inputs = np.split(-inverse @ residual, [-len(HOLDING)])
        if not (residual[lateral].any() or jacobian[lateral, -1].any() or readings[probe.mask("roll", "steer")].any()):
            change[lateral] = inputs[0] = 0  # round-off would spoil the symmetry

        size = max(np.abs(change).max(), np.abs(inputs).max() / TORQUE_SCALE)
        turn = np.abs(change[probe.mask("roll", "steer")[linear.free]]).max()
        share = min(1, LARGEST_TURN / max(turn, TOLERANCE))
        offsets = np.where(acting, state - settled, 0) + share * linear.to_offsets @ change
        probe.move_to(_within_limits(probe, np.append(offsets, probe.point()[count:] + share * inputs)))
        if size < TOLERANCE:
            return bool(np.abs(residual * scales).max() < RESIDUAL_TOLERANCE)
        stale, last = size > SLOW_PROGRESS * last, size
    return False


def _within_limits(probe: Probe, point: Array) -> Array:
    knobs = [probe.rig.variables[name] for name in probe.knobs]
    return np.clip(point, [knob.minimum for knob in knobs], [knob.maximum for knob in knobs])
