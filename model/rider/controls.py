"""The controls of a bicycle, as a stick gives them and as the bicycle takes them.

This module is packed into the joystick's FMU, so it needs neither SymPy nor the bicycle's model.
"""

import math
from typing import Any, NamedTuple

from singletrack.model.symbolic.variables import Variable, parameter, signal


class Control(NamedTuple):
    name: str
    meaning: str
    lowest: float
    """−1 for a control that works both ways, else 0."""
    full_scale: float
    command: Variable
    """The output that drives the bicycle's input of the same name, unit and limits."""
    explosive: bool = False
    """Needed both gently and all at once, as in pumping and hopping: it goes with the square of the stick."""

    @property
    def drives(self) -> str:
        return self.command.name

    def scaled(self, stick: Any, gain: Any) -> Any:
        """The command, from numbers or from symbols."""
        return gain * stick * abs(stick) if self.explosive else gain * stick


def _command(name: str, unit: str, limits: tuple[float, float], description: str) -> Variable:
    return Variable(name, "output", unit, description, 0.0, *limits)


CONTROLS = [
    Control(
        "steer", "steer to the left", -1.0, 8.0,
        _command("steer_torque", "N.m", (-1e3, 1e3), "Between frame and handlebar, to the left"),
    ),
    Control(
        "pedal", "pedal", 0.0, 60.0,
        _command("pedal_torque", "N.m", (-5e3, 5e3), "Driving torque at the rear wheel"),
    ),
    Control(
        "lean", "lean to the right", -1.0, 0.4,
        _command("lean_command", "rad", (-math.pi / 2, math.pi / 2), "Torso angle asked for, to the right"),
    ),
    Control(
        "front_brake", "brake in front", 0.0, 120.0,
        _command("front_brake_torque", "N.m", (0.0, 1e5), "The most that the front brake can hold"),
    ),
    Control(
        "rear_brake", "brake behind", 0.0, 80.0,
        _command("rear_brake_torque", "N.m", (0.0, 1e5), "The most that the rear brake can hold"),
    ),
    Control(
        "crouch", "crouch", -1.0, 1.0,
        _command("crouch_command", "m", (-1.0, 1.0), "How far down the rider asks the body to go"),
        explosive=True,
    ),
    Control(
        "shift", "shift forward", -1.0, 0.3,
        _command("shift_command", "m", (-1.0, 1.0), "How far forward the rider asks the body to go"),
    ),
]  # fmt: skip
COMMANDS = [control.command for control in CONTROLS]
GAINS = [
    parameter(
        f"{c.name}.gain", c.full_scale, c.command.unit, (0.0, c.command.maximum), f"{c.drives} at full stick",
        tunable=True,
    )
    for c in CONTROLS
]  # fmt: skip


def normalised(prefix: str) -> list[Variable]:
    return [signal(f"{prefix}.{c.name}", "1", (c.lowest, 1.0), f"How hard to {c.meaning}") for c in CONTROLS]
