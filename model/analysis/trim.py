"""Steady turns, and how a ride starts in one."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from singletrack.model.analysis.rig import Probe, Rig
from singletrack.model.analysis.steady import HOLDING, hold_steady
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

STEEPEST_GUESS = 1.4
"""Of the roll, in rad: just inside what a start allows."""
NEGLIGIBLE = 1e-14
"""An offset under this is round-off."""


@dataclass(frozen=True)
class Trim:
    """Steady riding on level ground."""

    speed: float
    radius: float
    """Of the rear hub's circle; positive to the left, and infinite in straight riding."""
    inputs: dict[str, float]
    """What holds it."""
    outputs: dict[str, float]
    values: dict[str, Value]
    """The settings that start a ride in it, with its inputs."""


def curvature_of(radius: float | None) -> float:
    if radius is not None and not abs(radius) > 0:
        raise SingletrackError(f"a radius of {radius} is no turn; leave it out for straight riding")
    return 0.0 if radius is None else 1 / radius


def hold_turn(rig: Rig, start: Mapping[str, Value], speed: float, curvature: float) -> None:
    """Holds a rig in the steady turn nearest to the roll and steer of `start`, or else in the usual one."""
    gravity, wheelbase, tilt, *wind = rig.get(
        ["gravity", "geometry.wheelbase", "geometry.steer_axis_tilt", "wind_x", "wind_y"]
    ).tolist()
    if curvature and any(wind):
        raise SingletrackError("no turn is steady in a wind; set wind_x and wind_y to 0")
    roll = -math.atan2(speed**2 * curvature, gravity)
    steer = math.atan(wheelbase * curvature * math.cos(roll) / math.cos(tilt))
    guess = {
        "initial.roll": start["initial.roll"] or min(max(roll, -STEEPEST_GUESS), STEEPEST_GUESS),
        "initial.steer": start["initial.steer"] or steer,
    }
    rig.set({"initial.speed": speed, "pedal_torque": 0.0, **(guess if curvature else {})})
    try:
        found = hold_steady(rig, speed, curvature) and not rig.get(["fallen"])[0]
    except SingletrackError:  # the search has left the poses in which the bicycle can stand
        found = False
    if not found:
        asked = f"turn of radius {1 / curvature:g} m" if curvature else "straight riding"
        need = f", which takes {abs(math.tan(roll)):.2f} g sideways" if curvature else ""
        raise SingletrackError(
            f"no steady {asked} was found at {speed:g} m/s{need}. "
            "The tyres' grip, the steering's reach or the freewheel may not allow it"
        )


def held_trim(rig: Rig, start: Mapping[str, Value], speed: float, curvature: float) -> Trim:
    """The steady riding in which the rig is held, for a ride that otherwise starts as `start` says."""
    names = {role: [v.name for v in rig.variables.values() if v.role == role] for role in ("input", "output")}
    inputs, outputs = (dict(zip(names[role], rig.get(names[role]).tolist(), strict=True)) for role in names)
    inputs = {name: value for name, value in inputs.items() if value or name in HOLDING}

    # The start itself takes the turn's roll and steer, so that the offsets are only what it cannot know.
    probe = Probe(rig, ())
    state = probe.read()[0]
    pose = {"initial.speed": speed, "initial.roll": outputs["frame.roll"]}
    pose["initial.steer"] = math.remainder(outputs["steer_angle"], math.tau)
    rig.set({**dict.fromkeys(probe.knobs, 0.0), **pose})
    offsets = np.where(probe.mask("x", "y"), 0, state - probe.read()[0])
    velocity = complex(*offsets[probe.place("vx", "vy")]) * cmath.exp(1j * float(start["initial.yaw"]))
    offsets[probe.place("vx", "vy")] = velocity.real, velocity.imag

    disturbances = ("initial.roll_rate", "initial.steer_rate", "initial.height", *probe.knobs)
    values: dict[str, Value] = {name: 0.0 for name in disturbances if start.get(name)}
    values |= {name: size for name, size in zip(probe.knobs, offsets.tolist(), strict=True) if abs(size) > NEGLIGIBLE}
    return Trim(speed, 1 / curvature if curvature else math.inf, inputs, outputs, {**pose, **inputs, **values})
