"""The speeds between which each row of a line can be ridden, for its corner alone."""

import numpy as np

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.line import SMOOTHING, SPACING, blurred, envelope_below
from singletrack.model.rider.planning.ribbon import Ribbon, dot

FASTEST = 30.0
LIGHTEST = 0.2
"""Over a crest the tyres count as carrying this share of the weight at least. A short flight does no harm."""
MOST_FRICTION = 1.0
"""More grip than this is not used, as it would take more lean than a pedal clears."""
JERK = 20.0
"""The quickest change of sideways acceleration at a pace of 1, in m/s³."""
WIDEST_BERM, FASTEST_BERM, RUN_UP = 40.0, 10.0, 0.7
"""The rider speeds up for a bank only in a turn within this radius, to this speed at most, at this rate in m/s²."""
BERM_PACE = 0.6
"""The share of the pace against sliding down a bank. It is less, since braking on a descent takes grip there too."""


def cornering_speed(ribbon: Ribbon, gravity: float, pace: float) -> Array:
    """The highest at which the sideways force is within `pace` of the grip. It may be 0."""
    grip = pace * np.minimum(ribbon.friction, MOST_FRICTION)
    sideways, downward = dot(ribbon.bend, ribbon.left), dot(ribbon.bend, ribbon.normal)
    # Apparent gravity is g + v² × the curvature vector, so each bound is linear in v².
    from_slope = gravity * ribbon.left[2] * np.sign(sideways)
    loaded = (grip * gravity * ribbon.normal[2] - from_slope) / np.maximum(np.abs(sideways) - grip * downward, 1e-9)
    light = (grip * gravity * LIGHTEST - from_slope) / np.maximum(np.abs(sideways), 1e-9)
    return np.asarray(np.sqrt(np.clip(np.maximum(loaded, light), 0, FASTEST**2)))


def swerving_speed(curvature: Array, pace: float) -> Array:
    """The highest at which there is time to lean in and out. Quicker, the body's fall and rise unload the wheels."""
    change = np.abs(np.gradient(blurred(curvature, SMOOTHING), SPACING))
    return np.asarray(np.cbrt(pace * JERK / np.maximum(change, 1e-9)))


def berm_speed(ribbon: Ribbon, gravity: float, pace: float) -> Array:
    """The least at which the tyres hold on a banked turn, within `pace` of their grip, with a run up to it."""
    grip = BERM_PACE * pace * np.minimum(ribbon.friction, MOST_FRICTION)
    sideways, downward = (blurred(dot(ribbon.bend, axis), 2 * SMOOTHING) for axis in (ribbon.left, ribbon.normal))
    sliding = gravity * (-blurred(ribbon.left[2], 2 * SMOOTHING) * np.sign(sideways) - grip * ribbon.normal[2])
    holding = np.maximum(np.abs(sideways) + grip * downward, 1 / WIDEST_BERM)
    squared = np.clip(sliding / holding, 0, FASTEST_BERM**2) * (np.abs(sideways) > 1 / WIDEST_BERM)
    return np.sqrt(-envelope_below(-squared, 2 * RUN_UP * SPACING))
