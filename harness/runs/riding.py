"""A ride in real time: joystick, rider and bicycle behind a window."""

import math
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import fmpy
import numpy as np

from singletrack.fmu.packaging.compiler import host_target, package_folder
from singletrack.fmu.python_units.joystick import Joystick
from singletrack.fmu.python_units.packing import packed_joystick
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.cosim.master import OUTSIDE, Master
from singletrack.harness.cosim.units import PythonUnit, Unit
from singletrack.harness.files.extras import check_installed
from singletrack.harness.runs import systems
from singletrack.harness.runs.recordings import About, Recorder, recording
from singletrack.harness.runs.simulation import STEP, check_step, step_count
from singletrack.harness.scenario.joystick_settings import joystick_values, own_settings
from singletrack.harness.scenario.setups import Choices, Setup, resolve
from singletrack.harness.view import CAMERAS
from singletrack.harness.view.display import check_view
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.controls import CONTROLS
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.structure import Port

KEYS = {
    "key.steer": {"left": 1, "a": 1, "right": -1, "d": -1},
    "key.pedal": {"up": 1, "w": 1},
    "key.lean": {"e": 1, "q": -1},
    "key.front_brake": {"down": 1, "s": 1},
    "key.rear_brake": {"down": 1, "s": 1, "space": 1},
}
_HELP = """\
 Left Right  turn (or A D)
 Up Down     pedal, brake (or W S)
 Space       rear brake
 Q E         lean the torso
 M           assisted or direct torques
 R           restart on the spot
"""
HELP_SECONDS = 6.0


class Ride(NamedTuple):
    simulated: float
    elapsed: float
    frames: int


def ride(
    *,
    controller: str | Path | None = "rider",
    connect: Mapping[str, str] | None = None,
    direct: bool = False,
    camera: str = CAMERAS[0],
    duration: float | None = None,
    step: float | None = None,
    record: str | Path | None = None,
    screenshot: str | Path | None = None,
    joystick_settings: str | Path | None = None,
    smooth: bool = False,
    **choices: Unpack[Choices],
) -> Ride:
    """Until the window is closed, or for `duration`. The step is fixed, so a slow frame never changes the physics."""
    step = check_step(STEP if step is None else step)
    last = math.inf if duration is None else step_count(duration, step)
    check_installed("pygame", "ride")
    check_view(camera, screenshot, on_screen=True)
    from singletrack.harness.view import scene, window

    setup = resolve("hills", **choices)
    setup.others["joystick"] = joystick_values(own_settings(joystick_settings), setup.others["joystick"])
    with ExitStack() as cleanup:
        master = _master(setup, controller, connect, step, cleanup)
        keys = dict.fromkeys(master.outside, 0.0) | {"assist": float(not direct)}
        master.from_outside[:] = [keys[name] for name in master.outside]
        master.start()
        view = scene.Scene(setup.parameters, setup.layers.path, camera, on_screen=True, smooth=smooth)
        cleanup.callback(view.close)
        screen = window.Window(view, cleanup)
        about = About(setup.parameters, setup.layers.path, step)
        recorder = cleanup.enter_context(recording(Path(record), master.columns, about, live=True)) if record else None
        loads, outputs = [master.columns.index(name) for name in scene.LOADS], _outputs(master)
        view.draw(outputs)  # the first frame compiles shaders, which is no part of the ride
        view.shown.add("help")

        start, due, frames, help_ends = time.perf_counter(), 0.0, 0, HELP_SECONDS
        while screen.is_open and master.count < last:
            due += screen.poll() / step
            keys |= {name: min(max(sum(way.get(key, 0) for key in screen.held), -1), 1) for name, way in KEYS.items()}
            keys["assist"] = (keys["assist"] + screen.struck.count("m")) % 2
            master.from_outside[:] = [keys[name] for name in master.outside]
            if "r" in screen.struck:
                _restart(master, outputs, recorder)
            help_ends = math.inf if "h" in screen.struck else help_ends
            view.shown -= {"help"} if master.time > help_ends else set()

            rows = master.advance(int(min(due, last)) - master.count, keep=recorder.add if recorder else None)
            if recorder:
                recorder.add(rows)
            outputs = _outputs(master)
            view.overlay.note_loads(np.vstack([rows, master.row()])[:, loads])
            mode = (
                "assisted"
                if controller == "rider" and keys["assist"]
                else "direct"
                if controller in ("rider", None)
                else "controller"
            )
            banner = "Fallen. Press R to get up" if outputs["fallen"] else "Paused" * screen.paused
            view.draw(outputs, f"{mode}, {screen.status()}", banner, _HELP + window.HELP)
            frames += 1
        elapsed = time.perf_counter() - start
        if recorder:
            recorder.add(master.row()[None])
        if screenshot:
            view.save(Path(screenshot))
    return Ride(master.time, elapsed, frames)


def open_joystick() -> Unit:
    """The FMU; or, where pythonfmu has no binary, the same class in this process."""
    target = host_target()
    if (
        target.triple.startswith("x86_64")
        and (package_folder("pythonfmu") / "resources" / "binaries" / fmpy.platform).is_dir()
    ):
        return FmuUnit("joystick", packed_joystick({}))
    return PythonUnit("joystick", Joystick)


def _master(
    setup: Setup, controller: str | Path | None, connect: Mapping[str, str] | None, step: float, cleanup: ExitStack
) -> Master:
    gains = {f"{control.name}.gain" for control in CONTROLS} & setup.others["joystick"].keys()
    if controller == "rider":  # which scales the stick itself when it does not assist
        setup.others["rider"] = {name: setup.others["joystick"][name] for name in gains} | setup.others["rider"]
    system = systems.standard(setup, controller, step, cleanup, connect, cleanup.enter_context(open_joystick()))
    outside = [Port("joystick", name) for name in KEYS]
    outside += [Port(name, "assist") for name, unit in system.units.items() if "assist" in unit.names("input")]
    return Master(
        system._replace(connections={port: Port(OUTSIDE, port.name) for port in outside} | dict(system.connections)),
        step,
    )


def _outputs(master: Master) -> dict[str, Any]:
    return dict(zip(master.columns, master.row().tolist(), strict=True))


def _restart(master: Master, outputs: Mapping[str, float], recorder: Recorder | None) -> None:
    """Upright, where the bicycle lies; or from the start, if it cannot stand there."""
    changes: dict[str, Value] = {f"initial.{name}": outputs[f"frame.{name}"] for name in ("x", "y")}
    changes["initial.yaw"] = math.remainder(outputs["frame.yaw"], math.tau)
    changes |= {f"initial.{name}": 0.0 for name in ("roll", "roll_rate", "steer", "steer_rate", "height")}
    try:
        master.start({"bicycle": changes})
    except SingletrackError:
        changes = {}
        master.start()
    if recorder:
        recorder.note_restart(master.time, changes)
