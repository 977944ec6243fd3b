"""The five controls of a bicycle, as a stick gives them and as the bicycle takes them."""

from dataclasses import replace
from typing import NamedTuple

from singletrack.model.bicycle.variables import INPUTS
from singletrack.model.symbolic.variables import Variable, parameter, signal


class Control(NamedTuple):
    name: str
    drives: str
    """The bicycle's input."""
    full_scale: float
    lowest: float
    """−1 for a control that works both ways, else 0."""
    meaning: str


CONTROLS = [
    Control("steer", "steer_torque", 8.0, -1.0, "steer to the left"),
    Control("pedal", "pedal_torque", 60.0, 0.0, "pedal"),
    Control("lean", "lean_command", 0.4, -1.0, "lean to the right"),
    Control("front_brake", "front_brake_torque", 120.0, 0.0, "brake in front"),
    Control("rear_brake", "rear_brake_torque", 80.0, 0.0, "brake behind"),
]
_DRIVEN = {variable.name: variable for variable in INPUTS}


def normalised(prefix: str) -> list[Variable]:
    return [signal(f"{prefix}.{c.name}", "1", (c.lowest, 1.0), f"How hard to {c.meaning}") for c in CONTROLS]


GAINS = [
    parameter(
        f"{c.name}.gain", c.full_scale, _DRIVEN[c.drives].unit, (0.0, _DRIVEN[c.drives].maximum),
        f"{c.drives} at full stick", tunable=True,
    )
    for c in CONTROLS
]  # fmt: skip
COMMANDS = [replace(_DRIVEN[control.drives], role="output") for control in CONTROLS]
