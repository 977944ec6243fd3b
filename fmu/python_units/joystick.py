"""The joystick unit: axes and keys in, the controls out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from singletrack.fmu.interface import Interface
from singletrack.fmu.python_units.gamepad import Device
from singletrack.model.rider.controls import COMMANDS, CONTROLS, GAINS, Control, normalised
from singletrack.model.symbolic.variables import flag, parameter, switch

AUTOMATIC, NO_AXIS = -1, -2
EXPLOSIVE_KEYS = 4
"""How much quicker than the others the keys for a hop ramp up."""
# For each control: the axis, whether it is inverted, and whether it is a trigger, which rests at one end.
_GAMEPAD = {
    "steer": (0, True, False),
    "pedal": (5, False, True),
    "lean": (2, False, False),
    "front_brake": (4, False, True),
    "rear_brake": (4, False, True),
    "crouch": (3, False, False),
    "shift": (1, True, False),
}
_PLAIN = {
    "steer": (0, True, False),
    "pedal": (1, True, False),
    "lean": (2, False, False),
    "front_brake": (1, False, False),
    "rear_brake": (1, False, False),
    "crouch": (NO_AXIS, False, False),  # further axes are often throttles, which rest anywhere
    "shift": (NO_AXIS, False, False),
}

SETTINGS = [
    *GAINS,
    *(
        variable
        for name in _PLAIN
        for variable in (
            parameter(f"{name}.axis", AUTOMATIC, "", (NO_AXIS, 63), "The axis; −1 is the usual one, −2 none"),
            switch(f"{name}.inverted", False, "Reverse the axis"),
            switch(f"{name}.trigger", False, "The chosen axis rests at one end instead of in the middle"),
            parameter(f"{name}.dead_zone", 0.08, "1", (0.0, 0.9), "Share of the travel that does nothing"),
        )
    ),
    parameter("keys.ramp_time", 0.3, "s", (0.001, 10.0), "From rest to full while a key is held; back takes half"),
]
INTERFACE = Interface(
    "joystick",
    "A joystick or gamepad, and keys",
    [
        *normalised("key"),
        *(replace(variable, role="output") for variable in normalised("stick")),
        *COMMANDS,
        flag("connected", "A device is plugged in"),
        *SETTINGS,
    ],
)


class Joystick:
    interface = INTERFACE

    def __init__(self) -> None:
        self.device: Device | None = None
        self._keys = dict.fromkeys(_PLAIN, 0.0)

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        self.device = self.device or Device()
        axes, outputs = self.device.axes(), {}
        for control in CONTROLS:
            total = self._axis(control, self.device, axes, values) + self._key(control, span, values)
            outputs[f"stick.{control.name}"] = stick = min(max(total, control.lowest), 1.0)
            outputs[control.drives] = control.scaled(stick, values[f"{control.name}.gain"])
        return outputs | {"connected": bool(axes)}

    def _key(self, control: Control, span: float, values: Mapping[str, Any]) -> float:
        wanted, now = values[f"key.{control.name}"], self._keys[control.name]
        reach = span / values["keys.ramp_time"] * (1 if wanted * now >= now * now else 2)
        reach *= EXPLOSIVE_KEYS if control.explosive else 1
        self._keys[control.name] = now = min(max(wanted, now - reach), now + reach)
        return float(now)

    @staticmethod
    def _axis(control: Control, device: Device, axes: list[float], values: Mapping[str, Any]) -> float:
        axis, inverted, trigger, dead_zone = (
            values[f"{control.name}.{key}"] for key in ("axis", "inverted", "trigger", "dead_zone")
        )
        if axis == AUTOMATIC:
            axis, usually_inverted, trigger = (_GAMEPAD if device.is_gamepad else _PLAIN)[control.name]
            inverted = inverted != usually_inverted
        if not 0 <= axis < len(axes) or (trigger and not device.has_moved(axis)):
            return 0.0
        position = -axes[axis] if inverted else axes[axis]
        position = max((position + 1) / 2 if trigger else position, control.lowest)
        return float((position - min(max(position, -dead_zone), dead_zone)) / (1 - dead_zone))
