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
from singletrack.harness.cosim.components import Component, PythonComponent
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.master import Master
from singletrack.harness.files.extras import check_installed
from singletrack.harness.files.writing import claim, guarded
from singletrack.harness.runs.held import refuse_overridden
from singletrack.harness.runs.recordings import Recorder, about, claim_recording, recording
from singletrack.harness.runs.summary import fall_cause
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario.joystick_settings import own_settings
from singletrack.harness.scenario.limits import step_count
from singletrack.harness.scenario.options import Control, File, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.harness.view import CAMERAS
from singletrack.harness.view.display import check_view
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

KEYS = {
    "key.steer": {"left": 1, "a": 1, "right": -1, "d": -1},
    "key.pedal": {"up": 1, "w": 1},
    "key.lean": {"e": 1, "q": -1},
    "key.crouch": {"z": 1, "x": -1},
    "key.shift": {"k": 1, "j": -1},
    "key.front_brake": {"down": 1, "s": 1},
    "key.rear_brake": {"down": 1, "s": 1, "space": 1},
}
_HELP = """\
 Left Right  turn (or A D)
 Up Down     pedal, brake (or W S)
 Space       rear brake
 Q E         lean the torso
 Z X         crouch, spring up
 J K         weight back, forward
 M           assisted or direct torques
 R           restart on the spot
"""
HELP_SECONDS = 6.0


class Ride(NamedTuple):
    simulated: float
    elapsed: float
    frames: int


@guarded
def ride(
    *,
    direct: bool = False,
    camera: str = CAMERAS[0],
    duration: float | None = None,
    record: File | None = None,
    screenshot: File | None = None,
    joystick_settings: File | None = None,
    smooth: bool = False,
    **options: Unpack[Control],
) -> Ride:
    """Rides in a window until it is closed, or for `duration`.

    The `controller` is the built-in rider unless another is given. The step is fixed, so a slow frame never changes
    the physics.
    """
    claim(record, screenshot)
    use = Use("hills", takes_path=True, has_joystick=True, joystick_settings=own_settings(joystick_settings))
    options.setdefault("controller", "rider")
    scenario = resolve(use, duration=duration, **only(Control, options))
    if record:
        claim_recording(Path(record), about(scenario))
    check_installed("pygame", "ride")
    check_view(camera, screenshot, on_screen=True)
    from singletrack.harness.view import scene, window

    step = scenario.step
    last = math.inf if scenario.duration is None else step_count(scenario.duration, step)
    with ExitStack() as cleanup, scenario.explaining():
        master = _master(scenario, cleanup)
        if direct and scenario.controllers and "assist" not in master.outside:
            raise SingletrackError("--direct switches off a controller's `assist`, and none of these has that input")
        keys = dict.fromkeys(master.outside, 0.0) | {"assist": float(not direct)}
        master.from_outside[:] = [keys[name] for name in master.outside]
        master.start()
        view = scene.Scene(scenario, camera, on_screen=True, smooth=smooth)
        cleanup.callback(view.close)
        screen = window.Window(view, cleanup)
        recorder = None
        if record:
            recorder = cleanup.enter_context(recording(Path(record), master.columns, about(scenario), live=True))
        loads, outputs = [master.columns.index(name) for name in scene.LOADS], _outputs(master)
        view.draw(outputs)  # the first frame compiles shaders, which is no part of the ride
        view.shown.add("help")

        start, due, frames, help_ends = time.perf_counter(), 0.0, 0, HELP_SECONDS
        while screen.is_open and master.count < last and not master.ended:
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
            banner = "Paused" if screen.paused else ""
            if outputs["fallen"]:
                banner = f"Fallen ({fall_cause(outputs['fall_cause'])}). Press R to get up"
            view.draw(outputs, f"{_mode(scenario, keys)}, {screen.status()}", banner, _HELP + window.HELP)
            frames += 1
        elapsed = time.perf_counter() - start
        if recorder:
            recorder.add(master.row()[None])
        if screenshot:
            view.save(Path(screenshot))
    return Ride(master.time, elapsed, frames)


def open_joystick() -> Component:
    """The FMU; or, where pythonfmu has no binary, the same class in this process."""
    target = host_target()
    if (
        target.triple.startswith("x86_64")
        and (package_folder("pythonfmu") / "resources" / "binaries" / fmpy.platform).is_dir()
    ):
        return FmuComponent(packed_joystick({}), "joystick")
    return PythonComponent("joystick", Joystick)


def _master(scenario: Scenario, cleanup: ExitStack) -> Master:
    system = system_of(scenario, cleanup, cleanup.enter_context(open_joystick()))
    refuse_overridden(scenario.held, system)
    return Master(system, scenario.step, outside=[name for name in (*KEYS, "assist") if name in system.inputs])


def _mode(scenario: Scenario, keys: Mapping[str, float]) -> str:
    if scenario.rider:
        return "assisted" if keys["assist"] else "direct"
    return "controller" if scenario.controllers else "direct"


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
