"""The FMUs and SSPs, with the chosen settings as their start values."""

import logging
import re
import shutil
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.fmu.python_units.joystick import Joystick
from singletrack.fmu.python_units.packing import packed_joystick
from singletrack.harness.cosim.components import PythonComponent
from singletrack.harness.cosim.system import System
from singletrack.harness.files.writing import claim, guarded, replacing
from singletrack.harness.runs import archives
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario import chain
from singletrack.harness.scenario.options import Control, File, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve

log = logging.getLogger("singletrack")

_DESCRIPTIONS = {".fmu": "modelDescription.xml", ".ssp": "SystemStructure.ssd"}


@guarded
def build(
    output: File = "dist",
    *,
    joystick_settings: File | None = None,
    portable: bool = True,
    fmi: int = 2,
    model_exchange: bool = False,
    **options: Unpack[Control],
) -> dict[str, Path]:
    """Writes the FMUs and SSPs into the folder `output`, and returns the files by name.

    The SSPs hold the `controller` or the chain of them, by default the built-in rider. Python controllers are packed as
    FMUs. `step` is the SSPs', and what the rider is designed for. `fmi` is the version of the bicycle and the rider,
    and `model_exchange` adds `bicycle_me.fmu`. Unless `portable`, they run on this kind of machine only.
    """
    given = only(Control, options).get("controller")
    asked = chain.sources(chain.RIDER if given is None else given)
    rides = any(source is chain.RIDER for source in asked)
    options["controller"] = asked if rides else [chain.RIDER, *asked]  # rider.fmu is always built
    whole = resolve(Use(has_joystick=True, joystick_settings=joystick_settings), **options)
    scenario = replace(whole, controllers=tuple(each for each in whole.controllers if rides or each is not whole.rider))
    with ExitStack() as cleanup, scenario.explaining():
        joystick = PythonComponent("joystick", Joystick)
        systems = {"ride": system_of(scenario, cleanup, joystick), "autopilot": system_of(scenario, cleanup)}
        _check_start(systems["autopilot"])
        rider = (systems["ride"] if scenario.rider else _rider_alone(whole, cleanup)).values[chain.RIDER]
        controllers = archives.controller_fmus(systems["autopilot"])
        bicycle = native.bicycle(scenario.configuration)
        units = {"bicycle": (bicycle, scenario.parameters), "rider": (native.RIDER, rider)}
        if model_exchange:
            units["bicycle_me"] = native.for_model_exchange(bicycle), scenario.parameters
        files = _claimed(Path(output), [*units, "joystick", *_python_controllers(scenario)], systems)

        with ThreadPoolExecutor() as pool:
            jobs = {name: pool.submit(native.packed, *unit, portable, fmi) for name, unit in units.items()}
            jobs["joystick"] = pool.submit(packed_joystick, scenario.joystick or {})
        fmus = {name: job.result() for name, job in jobs.items()} | controllers
        for file in files.values():
            with replacing(file, _is_own) as unfinished:
                if file.suffix == ".fmu":
                    shutil.copyfile(fmus[file.stem], unfinished)
                else:
                    archives.pack(file.stem, systems[file.stem], scenario.step, fmus, unfinished)
    for file in sorted(set(Path(output).glob("*.fmu")) - set(files.values())):
        if _is_own(file):
            log.warning("%s is left from an earlier build, and has that build's settings.", file)
    return files


def _python_controllers(scenario: Scenario) -> list[str]:
    files = {each.name: each.source for each in scenario.controllers if isinstance(each.source, Path)}
    return [name for name, file in files.items() if file.suffix.lower() == ".py"]


def _claimed(folder: Path, fmus: Iterable[str], systems: Iterable[str]) -> dict[str, Path]:
    names = [*(f"{name}.fmu" for name in fmus), *(f"{name}.ssp" for name in systems)]
    folder.mkdir(parents=True, exist_ok=True)
    claim(*(folder / name for name in names), own=_is_own)
    return {name: folder / name for name in names}


def _check_start(system: System) -> None:
    """So that no FMU is written that would refuse its own start values."""
    bicycle = system.components["bicycle"]
    bicycle.initialise(system.values["bicycle"])
    bicycle.start()


def _rider_alone(scenario: Scenario, cleanup: ExitStack) -> System:
    assert scenario.rider
    return system_of(replace(scenario, controllers=(scenario.rider,), connect=()), cleanup)


def _is_own(file: Path) -> bool:
    """An earlier build's names singletrack as its tool. The SSPs of release 0.1 name none."""
    try:
        with zipfile.ZipFile(file) as archive:
            tool = re.search(rb'generationTool="([^"]*)', archive.read(_DESCRIPTIONS[file.suffix]))
            return tool[1].startswith(b"singletrack") if tool else "resources/bicycle.fmu" in archive.namelist()
    except (zipfile.BadZipFile, KeyError):
        return False
