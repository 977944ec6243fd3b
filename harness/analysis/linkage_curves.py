"""The rear suspension's curves, read from the FMU with its axle placed along the travel."""

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.scenario.setups import Choices, Setup, resolve
from singletrack.model.analysis.linear import Array, level_riding
from singletrack.model.bicycle.layout import BODIES, LINKS
from singletrack.model.errors import SingletrackError

SPACING = 0.001
_NUDGE = 1e-7
_READINGS = (
    "rear_wheel.travel", "rear_wheel.axle_x", "shock.stroke", "shock.rate", "shock.force", "swingarm.rate",
    "rate.crank_angle", *(f"{body}.{axis}" for body in BODIES for axis in "xz"),
    *(f"{link}.{part}" for link in LINKS[1:] for part in ("x", "z", "angle")),
)  # fmt: skip


@dataclass(frozen=True)
class Linkage:
    """`linkage["leverage"]` is a column. Anti-squat and anti-rise are in percent, the rest in SI units."""

    columns: dict[str, Array]
    sag: float
    """The axle's travel at rest on level ground."""
    poses: dict[str, Array]
    """The FMU's outputs for the links, along the travel."""
    setup: Setup

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def at_sag(self, name: str) -> float:
        return float(np.interp(self.sag, self["travel"], self[name]))


def linkage(**choices: Unpack[Choices]) -> Linkage:
    from scipy.integrate import cumulative_trapezoid
    from scipy.optimize import newton

    setup = resolve(**choices)
    if setup.parameters["shock.locked"]:
        raise SingletrackError("this bike's rear does not move (shock.locked is true), so it has no curves")
    number = setup.number
    # Rising at 1 m/s with no damper, every rate is a derivative by travel. The pedal only engages the freewheel.
    held = {"ideal_rolling": False, "initial.speed": 0.0, "offset.rear_travel_rate": 1.0, "pedal_torque": 1.0}
    with FmuUnit("bicycle") as rig:
        rig.initialise(level_riding(setup.parameters) | held | {"shock.compression_damping": 0.0})
        sag = float(rig.get(["rear_wheel.travel"])[0])

        def read(travel: float, names: tuple[str, ...] = _READINGS) -> Array:
            rig.set({"offset.rear_travel": float(travel) - sag})
            return rig.get(names)

        longest = newton(lambda travel: read(travel, ("shock.stroke",))[0] - number("shock.max_stroke"), sag, tol=1e-12)
        travel = np.append(np.arange(math.ceil(longest / SPACING - 1e-3)) * SPACING, longest).round(12)
        inward = np.where(travel < longest / 2, _NUDGE, -_NUDGE)  # away from the end stops
        rows, near, nearer = (np.array([read(t) for t in travel + n * inward]) for n in (0, 1, 2))
    at = dict(zip(_READINGS, rows.T, strict=True))
    slope = dict(zip(_READINGS, (nearer - near).T / inward, strict=True))

    def place(values: dict[str, Array], body: str) -> Array:
        return values[f"{body}.x"] + 1j * values[f"{body}.z"]

    # The ground is the line that touches both wheels, with the fork at its sag.
    radius, span = number("rear_wheel.radius"), place(at, "front_wheel") - place(at, "rear_wheel")
    forward = np.exp(1j * (np.angle(span) - np.arcsin((number("front_wheel.radius") - radius) / np.abs(span))))
    masses = [number(f"{body}.mass") for body in BODIES]
    centre = np.average([place(at, body) for body in BODIES], 0, masses) - place(at, "rear_wheel")
    transfer = ((centre / forward).imag + radius) / (span / forward).real
    axle = place(slope, "rear_wheel") / forward

    gear = number("drivetrain.sprocket_radius") / number("drivetrain.chainring_radius")
    brake_link = LINKS[int(number("linkage.brake_link")) if setup.parameters["linkage.four_bar"] else 1]
    # How the tyre's tread moves along the ground while the cranks, or the brake, hold the wheel.
    driven = axle.real - radius * (at["swingarm.rate"] - at["rate.crank_angle"] / gear)
    braked = axle.real - radius * slope[f"{brake_link}.angle"]
    columns = {
        "travel": travel,
        "axle_x": at["rear_wheel.axle_x"],
        "stroke": at["shock.stroke"],
        "leverage": 1 / at["shock.rate"],
        "wheel_force": dict(zip(_READINGS, near.T, strict=True))["shock.force"] * at["shock.rate"],
        "wheel_rate": slope["shock.force"] * at["shock.rate"] + at["shock.force"] * slope["shock.rate"],
        "anti_squat": -100 * driven / axle.imag / transfer,
        "anti_rise": -100 * braked / axle.imag / transfer,
        "pedal_kickback": cumulative_trapezoid(-driven / radius * gear, travel, initial=0),
    }
    return Linkage(columns, sag, {name: at[name] for name in _READINGS if name.startswith(LINKS[1:])}, setup)
