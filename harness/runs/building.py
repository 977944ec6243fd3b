"""The FMUs and SSPs, with the chosen settings as their start values."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.fmu.python_units import joystick
from singletrack.fmu.python_units.packing import packed_controller, packed_joystick
from singletrack.harness.cosim.controllers import open_controller
from singletrack.harness.files.names import checked
from singletrack.harness.files.writing import replacing
from singletrack.harness.runs.simulation import STEP, check_step
from singletrack.harness.scenario.joystick_settings import joystick_values
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.setups import Choices, resolve
from singletrack.model.errors import SingletrackError
from singletrack.ssp.packing import pack_system


def build(
    output: str | Path = "dist",
    *,
    controller: str | Path | None = None,
    joystick_settings: str | Path | None = None,
    step: float | None = None,
    portable: bool = True,
    **choices: Unpack[Choices],
) -> dict[str, Path]:
    """Returns the files by name. A Python `controller` is packed too. `step` is what the rider is designed for."""
    setup, folder, step = resolve(**choices), Path(output), check_step(STEP if step is None else step)
    folder.mkdir(parents=True, exist_ok=True)
    values = {
        "bicycle": setup.parameters,
        "rider": rider_values(setup, step),
        "joystick": joystick_values(joystick_settings, setup.others["joystick"]),
    }
    with ThreadPoolExecutor() as pool:
        jobs = {
            "bicycle": pool.submit(native.packed, native.BICYCLE, values["bicycle"], portable),
            "rider": pool.submit(native.packed, native.RIDER, values["rider"], portable),
            "joystick": pool.submit(packed_joystick, values["joystick"]),
        }
        if controller and controller != "rider":
            if Path(controller).suffix.lower() != ".py":
                raise SingletrackError(f"{controller}: only a Python controller needs packing")
            starts = checked(
                setup.others["controller"], open_controller(Path(controller)).variables, "--set controller"
            )
            jobs["controller"] = pool.submit(packed_controller, Path(controller), starts)
        fmus = {name: job.result() for name, job in jobs.items()}

    files = {name: folder / name for name in (*(f"{name}.fmu" for name in fmus), "ride.ssp", "autopilot.ssp")}
    for name, fmu in fmus.items():
        with replacing(files[f"{name}.fmu"], lambda _: True) as unfinished:
            shutil.copyfile(fmu, unfinished)
    bound = {}
    for interface in (native.BICYCLE.interface, native.RIDER.interface, joystick.INTERFACE):
        # A file is packed in its FMU, whose start value names it already.
        defaults = {variable.name: variable.start for variable in interface.variables if variable.kind is not str}
        bound[interface.name] = {n: v for n, v in values[interface.name].items() if v != defaults.get(n, v)}
    for system in ("ride", "autopilot"):
        with replacing(files[f"{system}.ssp"], lambda _: True) as unfinished:
            pack_system(system, fmus, bound, step, unfinished)
    return files
