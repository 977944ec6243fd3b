"""How fine and how long a ride may be."""

import math

from singletrack.model.errors import SingletrackError

STEP = 0.01
STEP_LIMITS = (1e-5, 10.0)
LONGEST_RIDE = 7 * 24 * 3600.0
MOST_STEPS = 100_000_000


def check_step(step: float) -> float:
    if not STEP_LIMITS[0] <= step <= STEP_LIMITS[1]:
        raise SingletrackError(f"the step is {step:g} s; it must be from {STEP_LIMITS[0]:g} to {STEP_LIMITS[1]:g} s")
    return step


def step_count(duration: float, step: float) -> int:
    if not 0 <= duration <= LONGEST_RIDE:
        raise SingletrackError(f"the duration is {duration:g} s; it must be from 0 to {LONGEST_RIDE:g} s (a week)")
    if duration / step > MOST_STEPS:
        raise SingletrackError(f"a duration of {duration:g} s is more than the limit of {MOST_STEPS:,} steps")
    return math.ceil(duration / step - 1e-6)
