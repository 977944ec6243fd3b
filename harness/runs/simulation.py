"""A ride as fast as it can be computed."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import seconds
from singletrack.harness.files.writing import claim, guarded, note_read
from singletrack.harness.runs.recordings import About, about
from singletrack.harness.runs.running import Result as Result
from singletrack.harness.runs.running import Run
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario.limits import STEP, check_step
from singletrack.harness.scenario.options import File, Options, Use, only
from singletrack.harness.scenario.paths.line import read_path
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

SLOWEST_ON_A_PATH = 1.0
"""In m/s. A rider who is slower than this is taken to be stuck."""
_WITH_AN_SSP = ("values", "inputs", "step", "duration")


@guarded
def simulate(
    system: File | None = None,
    *,
    output: File | None = None,
    keep: Sequence[str] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Rides open loop, with a `controller`, or as the SSP `system` says.

    All columns go to the CSV `output`. The result holds those named in `keep`, by default all, as
    `result[name]`; it also has the `summary` and the bicycle's `parameters`.
    """
    claim(output)
    keep, file = [keep] if isinstance(keep, str) else keep, Path(output) if output else None
    if system is None:
        return run(resolve(Use(names=tuple(keep or ())), **options), file, keep)
    with ExitStack() as cleanup:
        return _run_of_archive(Path(system), options, cleanup).ride(file, keep)


def run(
    scenario: Scenario, output: Path | None = None, keep: Sequence[str] | None = None, *, keep_gains: bool = True
) -> Result:
    """`keep_gains` caches the rider's design on disk, which is not worth it for each of many variants."""
    with ExitStack() as cleanup, scenario.explaining():
        system = system_of(scenario, cleanup, keep_gains=keep_gains)
        return run_of(scenario, system, about(scenario) if output else None).ride(output, keep)


def run_of(scenario: Scenario, system: System, about: About | None = None) -> Run:
    path_time = None
    if scenario.path and scenario.rider:
        header, _ = read_path(scenario.path)
        path_time = header.rows * header.spacing / SLOWEST_ON_A_PATH
    return Run(
        system=system,
        step=scenario.step,
        parameters=scenario.parameters,
        about=about,
        inputs=scenario.inputs,
        held=scenario.held,
        restarts=scenario.restarts,
        duration=scenario.duration,
        path_time=path_time,
        path=scenario.path,
        has_path=path_time is not None,
    )


def _run_of_archive(archive: Path, options: Options, cleanup: ExitStack) -> Run:
    from singletrack.harness.runs.archives import from_archive

    for option, given in only(Options, options).items():
        if option not in _WITH_AN_SSP and not (given is None or (isinstance(given, tuple | list | dict) and not given)):
            name = option.replace("_", "-").replace("parts", "part")
            raise SingletrackError(f"--{name} does not apply to an SSP, which has its own")
    system, experiment = from_archive(archive, options.get("values") or {}, cleanup)
    inputs, step, duration = options.get("inputs"), options.get("step"), options.get("duration")
    step = check_step((experiment.step or STEP) if step is None else seconds(step, "the step"))
    parameters = _bicycle_parameters(system)
    if parameters and parameters["terrain.file"]:
        note_read(Path(str(parameters["terrain.file"])))
    return Run(
        system=system,
        step=step,
        parameters=parameters,
        about=About(parameters, None, step) if parameters else None,
        inputs=Path(inputs) if isinstance(inputs, str | Path) else inputs,
        held=[
            name
            for name in map(str.lower, options.get("values") or ())
            if name in system.drivers or name in system.inputs
        ],
        duration=None if duration is None else seconds(duration, "the duration"),
        start_time=experiment.start_time,
        stop_time=experiment.stop_time,
        has_path=_has_path(system),
    )


def _bicycle_parameters(system: System) -> dict[str, Value]:
    """Empty unless the system has one of singletrack's bicycles."""
    bicycle = system.components.get("bicycle")
    if not bicycle or not bicycle.variables.keys() >= {"terrain.file", "fork.max_travel", "shock.max_stroke"}:
        return {}
    starts = {
        name: variable.start
        for name, variable in bicycle.variables.items()
        if variable.role == "parameter" and not name.startswith("offset.")
    }
    parameters = starts | dict(system.values["bicycle"])
    if parameters["terrain.file"]:
        parameters["terrain.file"] = str(bicycle.resources / str(parameters["terrain.file"]))
    return parameters


def _has_path(system: System) -> bool:
    rider = system.components.get("rider")
    if not rider or "path.file" not in rider.variables:
        return False
    return bool(system.values["rider"].get("path.file", rider.variables["path.file"].start))
