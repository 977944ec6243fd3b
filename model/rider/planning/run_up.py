"""A ride starts upright, so a path that starts in a turn needs a straight on which to slow down and lean in."""

import numpy as np

from singletrack.model.analysis.state_space import Array
from singletrack.model.rider.planning.line import Points
from singletrack.model.rider.planning.speeds import BRAKING_USED, CRAWL, Effort

LEANING_TIME = 0.8
"""Seconds that it takes to lean into a hard turn."""
GENTLE, HARD = 1.5, 4.0
"""Sideways accelerations in m/s². Feedback alone copes with the first."""
LONGEST, REJOINING = 12.0, 20.0
"""In metres: the run-up, and the stretch of the path over which the line comes back to it."""


def run_up_for(curvature: Array, distances: Array, speed: float, grip: float, effort: Effort) -> float:
    """Its length. `grip` is the most sideways acceleration that the ground gives."""
    near = distances <= LEANING_TIME * speed
    bend = np.abs(curvature[near]) + 1e-9
    entry = np.minimum(np.maximum(np.sqrt(effort.pace * grip / bend), CRAWL), speed)
    braking = (speed**2 - entry**2) / (2 * BRAKING_USED * effort.acceleration)
    leaning = LEANING_TIME * entry * np.clip((speed**2 * bend - GENTLE) / (HARD - GENTLE), 0, 1)
    return float(np.clip(np.max(braking + leaning - distances[near]), 0, LONGEST))


def after_run_up(points: Points, distances: Array, run_up: float) -> Points:
    """The path, moved ahead along the straight that leads to it, and then gradually back."""
    share = np.clip(distances / REJOINING, 0, 1)
    ahead = np.exp(1j * np.angle(points[1] - points[0]))
    return np.asarray(points + run_up * ahead * (1 - share**2 * (3 - 2 * share)))
