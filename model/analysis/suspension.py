"""The suspension at rest: the springs that give a sag."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from singletrack.model.analysis.linear import Rig
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value


class Stroke(NamedTuple):
    """The names of a fork's or a shock's shortening."""

    output: str
    longest: str


STROKES = {"fork": Stroke("fork.travel", "fork.max_travel"), "shock": Stroke("shock.stroke", "shock.max_stroke")}
_LARGEST_CHANGE = 1.1
"""Of the logarithm of a spring's strength in one trial: a factor of three."""


def springs_for_sags(rig: Rig, parameters: Mapping[str, Value], sags: Mapping[str, float]) -> dict[str, float]:
    """`rig` has the `parameters` and stands still on level ground. A sag is a share of the full stroke.

    The load on a spring barely depends on its strength, so its shortening is nearly inversely proportional to that.
    Broyden's method starts from there, on the logarithms.
    """
    names = [f"{unit}.{'pressure' if parameters[f'{unit}.air'] else 'stiffness'}" for unit in sags]
    # A spring that is still on its top-out stop has shortened by a little less than its preload.
    slack = np.array([float(parameters[f"{unit}.preload"]) + 1e-3 for unit in sags])
    wanted = np.array([sag * float(parameters[STROKES[unit].longest]) for unit, sag in sags.items()])

    def excess(strengths: np.ndarray) -> np.ndarray:
        rig.set(dict(zip(names, np.exp(strengths).tolist(), strict=True)))
        strokes = rig.get([STROKES[unit].output for unit in sags])
        return np.asarray(np.log((np.maximum(strokes, 0) + slack) / (wanted + slack)))

    strengths, slopes = np.log([float(parameters[name]) for name in names]), -np.eye(len(names))
    asked = " and ".join(f"{unit}.sag = {sag:g}" for unit, sag in sags.items())
    error = excess(strengths)
    for _ in range(60):
        if np.abs(error).max() < 1e-11:
            return dict(zip(names, np.exp(strengths).tolist(), strict=True))
        change = np.clip(np.linalg.solve(slopes, -error), -_LARGEST_CHANGE, _LARGEST_CHANGE)
        strengths, before = strengths + change, error
        try:
            error = excess(strengths)
        except SingletrackError as refusal:
            raise SingletrackError(f"no spring gives {asked}: {refusal}") from None
        if max(np.abs(error).max(), np.abs(before).max()) < 0.3:  # further off, a spring may be on a stop
            slopes += np.outer(error - before - slopes @ change, change) / (change @ change)
    raise SingletrackError(f"no spring gives {asked}")
