"""The suspension at rest: the springs that give a sag, and how the bicycle then stands."""

import cmath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from singletrack.model.analysis.rig import Rig
from singletrack.model.analysis.suspension_geometry import Geometry
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value


class Stroke(NamedTuple):
    """The names of a fork's or a shock's shortening."""

    output: str
    longest: str


STROKES = {"fork": Stroke("fork.travel", "fork.max_travel"), "shock": Stroke("shock.stroke", "shock.max_stroke")}
_TRAVELS = {"fork": ("offset.fork_travel", "fork.travel"), "shock": ("offset.rear_travel", "rear_wheel.travel")}
_NUDGE = 1e-5
_LARGEST_CHANGE = 1.1
"""Of the logarithm of a spring's strength in one trial: a factor of three."""
_TRIALS, _TOLERANCE = 60, 1e-11
_NEARLY_RIGHT = 0.3
"""Of the logarithm of a shortening. Further off, a spring may be on a stop, and says nothing of the slopes."""
_LEAST_SLACK = 1e-3
"""In metres; it keeps the logarithm finite with no preload."""


def springs_for_sags(rig: Rig, parameters: Mapping[str, Value], sags: Mapping[str, float]) -> dict[str, float]:
    """`rig` has the `parameters` and stands still on level ground. A sag is a share of the full stroke.

    The load on a spring barely depends on its strength, so its shortening is nearly inversely proportional to that.
    Broyden's method starts from there, on the logarithms.
    """
    names = [f"{unit}.{'pressure' if parameters[f'{unit}.air'] else 'stiffness'}" for unit in sags]
    # A spring that is still on its top-out stop has shortened by a little less than its preload.
    slack = np.array([float(parameters[f"{unit}.preload"]) + _LEAST_SLACK for unit in sags])
    wanted = np.array([sag * float(parameters[STROKES[unit].longest]) for unit, sag in sags.items()])

    def excess(strengths: np.ndarray) -> np.ndarray:
        rig.set(dict(zip(names, np.exp(strengths).tolist(), strict=True)))
        strokes = rig.get([STROKES[unit].output for unit in sags])
        return np.asarray(np.log((np.maximum(strokes, 0) + slack) / (wanted + slack)))

    strengths, slopes = np.log([float(parameters[name]) for name in names]), -np.eye(len(names))
    asked = " and ".join(f"{unit}.sag = {sag:g}" for unit, sag in sags.items())
    error = excess(strengths)
    for _ in range(_TRIALS):
        if np.abs(error).max() < _TOLERANCE:
            return dict(zip(names, np.exp(strengths).tolist(), strict=True))
        change = np.clip(np.linalg.solve(slopes, -error), -_LARGEST_CHANGE, _LARGEST_CHANGE)
        strengths, before = strengths + change, error
        try:
            error = excess(strengths)
        except SingletrackError as refusal:
            raise SingletrackError(f"no spring gives {asked}: {refusal}") from None
        if max(np.abs(error).max(), np.abs(before).max()) < _NEARLY_RIGHT:
            slopes += np.outer(error - before - slopes @ change, change) / (change @ change)
    raise SingletrackError(f"no spring gives {asked}")


class Spring(NamedTuple):
    """At rest."""

    stroke: float
    force: float
    rate: float
    """The slope of the force."""
    wheel_travel: float
    wheel_rate: float


@dataclass(frozen=True)
class AtRest:
    """On level ground. A point is x + iz, from the rear contact."""

    turn: complex
    """Of the frame from the design pose, as a unit number."""
    origin: complex
    """Where the frame has carried the design pose's."""
    hubs: tuple[complex, complex]
    mass_centre: complex
    loads: tuple[float, float]
    """On the rear and the front wheel."""
    springs: dict[str, Spring]
    """Of those of the fork and the shock that are not locked."""
    linkage: dict[str, complex]
    """Its points, in the frame's design axes."""

    def placed(self, point: complex) -> complex:
        """Where a point of the frame is."""
        return self.origin + self.turn * point


def at_rest(rig: Rig, parameters: Mapping[str, Any], geometry: Geometry) -> AtRest:
    """`rig` has the `parameters` and stands still on level ground."""
    rear_x, pitch, *loads = rig.get(["rear_wheel.x", "frame.pitch", *(f"{w}.normal_force" for w in WHEELS)]).tolist()

    def place(body: str) -> complex:
        return complex(*rig.get([f"{body}.x", f"{body}.z"]) - (rear_x, 0))

    turn, poses = cmath.rect(1, -pitch), dict(zip(geometry.outputs(), rig.get(geometry.outputs()), strict=True))
    return AtRest(
        turn=turn,
        origin=place("frame") - turn * complex(parameters["frame.com_x"], parameters["frame.com_z"]),
        hubs=(place("rear_wheel"), place("front_wheel")),
        mass_centre=place("mass_centre"),
        loads=(loads[0], loads[1]),
        linkage=geometry.places(poses),
        springs={unit: _spring(rig, unit) for unit in STROKES if not parameters[f"{unit}.locked"]},
    )


def _spring(rig: Rig, unit: str) -> Spring:
    offset, travel = _TRAVELS[unit]
    readings = []
    for nudge in (_NUDGE, -_NUDGE, 0.0):
        rig.set({offset: nudge})
        readings.append(rig.get([STROKES[unit].output, f"{unit}.force", travel]))
    stroke, force, wheel_travel = readings[2].tolist()
    stroke_step, force_step, travel_step = readings[0] - readings[1]
    ahead, behind = ((reading - readings[2]) for reading in readings[:2])
    bend = (ahead[0] / ahead[2] - behind[0] / behind[2]) / (travel_step / 2)
    wheel_rate = force_step * stroke_step / travel_step**2 + force * bend
    return Spring(stroke, force, float(force_step / stroke_step), wheel_travel, float(wheel_rate))
