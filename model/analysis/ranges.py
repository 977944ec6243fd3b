"""Where a function of speed is negative, however coarsely it was first looked at."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

SEARCH_SPACING = 0.25
"""In m/s. Between samples this close, a growth rate has at most one dip or peak."""


def negative_ranges(function: Callable[[float], float], known: Mapping[float, float]) -> list[tuple[float, float]]:
    """Between the first and the last of the `known` samples. Any other end is a root."""
    from scipy.optimize import brentq, minimize_scalar

    def signed(speed: float, sign: float) -> float:
        return sign * function(speed)

    samples = dict(known)
    for low, high in pairwise(sorted(known)):
        between = np.linspace(low, high, math.ceil((high - low) / SEARCH_SPACING - 1e-9) + 1)[1:-1]
        samples |= {speed: function(speed) for speed in between.tolist()}

    # A range may still hide between two samples, but only beside one that is nearer to zero than its neighbours.
    speeds = sorted(samples)
    for before, speed, after in zip(speeds[:1] + speeds, speeds, speeds[1:] + speeds[-1:], strict=False):
        sign = math.copysign(1, samples[speed])
        if before < after and sign * samples[speed] <= min(sign * samples[before], sign * samples[after]):
            nearest = minimize_scalar(signed, bounds=(before, after), args=(sign,), options={"xatol": 1e-3})
            samples[float(nearest.x)] = sign * nearest.fun

    speeds = sorted(samples)
    ends = [brentq(function, a, b, xtol=1e-12) for a, b in pairwise(speeds) if (samples[a] < 0) != (samples[b] < 0)]
    if samples[speeds[0]] < 0:
        ends.insert(0, speeds[0])
    if samples[speeds[-1]] < 0:
        ends.append(speeds[-1])
    return list(zip(ends[::2], ends[1::2], strict=True))
