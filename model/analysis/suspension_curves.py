"""The rear suspension's curves, read from a bicycle whose axle is placed along its travel.

Anti-squat, anti-rise and kickback come from virtual work. A point of the frame's plane is x + iz.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from singletrack.model.analysis.rig import Rig
from singletrack.model.analysis.state_space import Array
from singletrack.model.analysis.suspension_geometry import Geometry
from singletrack.model.errors import SingletrackError

SPACING = 0.001
_NUDGE = 1e-7
AT_REST = {"ideal_rolling": False, "posture": 0, "initial.speed": 0.0, "shock.bumper_force": 0.0}
"""What the rig is given besides its parameters. The curves are those of the spring alone."""
_RISING = {"offset.rear_travel_rate": 1.0, "pedal_torque": 1.0}
"""At 1 m/s, every rate is a derivative by travel. The pedal only engages the freewheel."""


@dataclass(frozen=True)
class Curves:
    """`curves["leverage"]` is a column. Anti-squat, anti-rise and progression are in percent, the rest in SI units."""

    columns: dict[str, Array]
    sag: float
    """The axle's travel at rest on level ground."""
    geometry: Geometry
    poses: dict[str, Array]
    """The outputs that place the links, along the travel."""

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def at_sag(self, name: str) -> float:
        return float(np.interp(self.sag, self["travel"], self[name]))


class _Stations:
    """Places the axle along its travel, and reads outputs there."""

    def __init__(self, rig: Rig, longest_stroke: float) -> None:
        self._rig, self.sag = rig, float(rig.get(["rear_wheel.travel"])[0])
        longest = self.sag
        for _ in range(20):  # Newton's method
            stroke, further = (self._at(longest + step, ["shock.stroke"])[0] for step in (0, _NUDGE))
            longest += (longest_stroke - stroke) * _NUDGE / (further - stroke)
            if abs(stroke - longest_stroke) < 1e-13:
                break
        self.travel = np.append(np.arange(math.ceil(longest / SPACING - 1e-3)) * SPACING, longest).round(12)
        self._inward = np.where(self.travel < longest / 2, _NUDGE, -_NUDGE)  # away from the end stops

    def _at(self, travel: float, names: Sequence[str]) -> Array:
        self._rig.set({"offset.rear_travel": float(travel) - self.sag})
        return self._rig.get(names)

    def read(self, names: Sequence[str], nudges: int = 0) -> dict[str, Array]:
        rows = [self._at(travel, names) for travel in self.travel + nudges * self._inward]
        return dict(zip(names, np.array(rows).T, strict=True))

    def with_slopes(self, names: Sequence[str]) -> tuple[dict[str, Array], dict[str, Array]]:
        near, nearer = self.read(names, 1), self.read(names, 2)
        return near, {name: (nearer[name] - near[name]) / self._inward for name in names}


def curves(rig: Rig, parameters: Mapping[str, Any], geometry: Geometry) -> Curves:
    """`rig` has the `parameters`, which come from `level_riding`, and `AT_REST`."""
    if parameters["shock.locked"]:
        raise SingletrackError("this bike's rear does not move (shock.locked is true), so it has no curves")
    stations, radius = _Stations(rig, parameters["shock.max_stroke"]), parameters["rear_wheel.radius"]
    force, stiffness = (readings["shock.force"] for readings in stations.with_slopes(["shock.force"]))

    rig.set(_RISING)
    brake = geometry.angle_output(geometry.graph.brake)
    _, slope = stations.with_slopes(["rear_wheel.x", "rear_wheel.z", "rear_wheel.axle_x", "shock.rate", brake])
    centres = [f"{body}.{axis}" for body in ("mass_centre", "rear_wheel", "front_wheel") for axis in "xz"]
    at = stations.read(
        [*geometry.outputs(), *centres, "shock.stroke", "shock.rate", "swingarm.rate", "rate.crank_angle"]
    )

    def place(values: dict[str, Array], body: str) -> Any:
        return values[f"{body}.x"] + 1j * values[f"{body}.z"]

    # The ground is the line that touches both wheels, with the fork at its sag.
    span = place(at, "front_wheel") - place(at, "rear_wheel")
    forward = np.exp(1j * (np.angle(span) - np.arcsin((parameters["front_wheel.radius"] - radius) / np.abs(span))))
    centre = place(at, "mass_centre") - place(at, "rear_wheel")
    load_transfer = ((centre / forward).imag + radius) / (span / forward).real
    axle = place(slope, "rear_wheel") / forward

    # How the tyre's tread moves along the ground while the cranks, or the brake, hold the wheel.
    gear = parameters["drivetrain.sprocket_radius"] / parameters["drivetrain.chainring_radius"]
    driven = axle.real - radius * (at["swingarm.rate"] - at["rate.crank_angle"] / gear)
    braked = axle.real - radius * slope[brake]

    travel, ratio, places = stations.travel, at["shock.rate"], geometry.places(at)
    kickback_rate = -driven / radius * gear
    bracket = complex(parameters["drivetrain.bottom_bracket_x"], parameters["drivetrain.bottom_bracket_z"])
    with np.errstate(divide="ignore", invalid="ignore"):  # a carrier that does not turn has its centre at infinity
        instant_centre = places["axle"] - bracket + (1 - 1j * slope["rear_wheel.axle_x"]) / at["swingarm.rate"]
    top_run = _top_run(parameters, places["axle"], places.get(geometry.graph.idler or ""), bracket)
    columns = {
        "travel": travel,
        "axle_x": at["rear_wheel.axle_x"],
        "stroke": at["shock.stroke"],
        "leverage": 1 / ratio,
        "wheel_force": force * ratio,
        "wheel_rate": stiffness * ratio + force * slope["shock.rate"],
        "anti_squat": -100 * driven / axle.imag / load_transfer,
        "anti_rise": -100 * braked / axle.imag / load_transfer,
        "pedal_kickback": np.append(0, np.cumsum(np.diff(travel) * (kickback_rate[1:] + kickback_rate[:-1]) / 2)),
        "chain_growth": top_run - top_run[0],
        "progression": 100 * (1 - ratio[0] / ratio),
        "instant_centre_x": instant_centre.real,
        "instant_centre_z": instant_centre.imag,
    }
    return Curves(columns, stations.sag, geometry, {name: at[name] for name in geometry.outputs()})


def _top_run(parameters: Mapping[str, Any], axle: Any, idler: Any, bracket: complex) -> Array:
    """The length of the chain's straight parts between the sprocket and the chainring."""
    centres = {"sprocket": axle, "idler": idler, "chainring": bracket}
    wheels = [
        (centre, parameters[f"drivetrain.{name}_radius"]) for name, centre in centres.items() if centre is not None
    ]
    return np.asarray(sum(np.sqrt(np.abs(b[0] - a[0]) ** 2 - (b[1] - a[1]) ** 2) for a, b in pairwise(wheels)))
