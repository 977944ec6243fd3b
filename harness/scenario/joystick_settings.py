"""The joystick's settings file, and a live view of the axes for writing one."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

from singletrack.fmu.python_units.behaviour import start_values
from singletrack.fmu.python_units.gamepad import GAMEPAD_AXES
from singletrack.fmu.python_units.joystick import SETTINGS, Joystick
from singletrack.harness.files.extras import check_installed
from singletrack.harness.files.names import checked, flattened
from singletrack.harness.files.text_files import read_toml
from singletrack.model.rider.controls import CONTROLS
from singletrack.model.symbolic.variables import Value

_VARIABLES = {variable.name: variable for variable in SETTINGS}


def usual_file() -> Path:
    return platformdirs.user_config_path("singletrack") / "joystick.toml"


def joystick_values(file: str | Path | None, changes: Mapping[str, Any]) -> dict[str, Value]:
    given = checked(flattened(read_toml(Path(file))), _VARIABLES, str(file)) if file else {}
    return given | checked(changes, _VARIABLES, "--set joystick")


def own_settings(file: str | Path | None) -> str | Path | None:
    return file or (usual_file() if usual_file().is_file() else None)


def show_axes(file: str | Path | None, duration: float | None) -> None:
    """Prints a line whenever anything changes, until Ctrl-C."""
    check_installed("pygame", "ride")
    joystick = Joystick()
    values = start_values(joystick) | joystick_values(own_settings(file), {})
    print(f"Settings: {own_settings(file) or f'the defaults; yours go in {usual_file()}'}")
    start, shown, device_shown = time.monotonic(), "", None
    while duration is None or time.monotonic() - start < duration:
        sticks, device = joystick.step(0.0, 0.1, values), joystick.device
        assert device
        if device.name != device_shown:
            kind = f"a gamepad; axes from 0: {', '.join(GAMEPAD_AXES)}" if device.is_gamepad else "a plain joystick"
            print(
                f"{device.name}: {kind}" if device.name else "No joystick is plugged in. Waiting for one; Ctrl-C ends."
            )
        line = "  ".join(
            [*(f"{number}:{axis:+.2f}" for number, axis in enumerate(device.axes())), "->"]
            + [f"{control.name} {sticks[f'stick.{control.name}']:+.2f}" for control in CONTROLS]
        )
        if device.name and line != shown:
            print(line, flush=True)
        shown, device_shown = line, device.name
        time.sleep(0.1)
