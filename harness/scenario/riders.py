"""The built-in rider's parameters for a scenario: gains for its bicycle, and a plan for its path."""

import functools
import json
import logging
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from singletrack.fmu.cache import cached, file_digest
from singletrack.fmu.packaging import native
from singletrack.fmu.table_file import read_table, write_table
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.files.names import checked
from singletrack.harness.scenario.paths import read_path
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.analysis.linear import level_riding, steering_model
from singletrack.model.analysis.state_space import StateSpace
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.planning.machine import Machine, measured
from singletrack.model.rider.tables import PATH_COLUMNS, PATH_KIND
from singletrack.model.rider.variables import BALANCED_SPEEDS, VARIABLES
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")

HUMAN_LAG = 0.047
"""In seconds: that of a second-order response at 30 rad/s with a damping ratio of 0.707."""
LONGEST_STEP = 0.25
"""In seconds. A bicycle falls over in about one."""
MOST_TROUBLES = 5
"""How many of a path's troubles are named."""
_VARIABLES = {variable.name: variable for variable in VARIABLES}
_CODE = ("model", "fmu", "harness.scenario.riders")


class _Steering(NamedTuple):
    """All that the gains depend on."""

    configuration: Configuration
    bike: tuple[tuple[str, Value], ...]
    step: float
    delay: float
    lag: float
    arm_damping: float | None


class _Route(NamedTuple):
    """All else that a plan depends on."""

    path: Path
    terrain: tuple[tuple[str, Value], ...]
    settings: tuple[tuple[str, Value], ...]
    start_speed: float
    versions: tuple[object, ...]
    """Of the files."""


def rider_values(scenario: Scenario, keep: bool = True) -> dict[str, Value]:
    """`keep` caches the work on disk and tells of any trouble; a sweep's many variants do neither."""
    parameters = scenario.parameters
    given = checked(scenario.rider.values if scenario.rider else {}, _VARIABLES, "--set rider")
    if scenario.step > LONGEST_STEP:
        raise SingletrackError(
            f"the rider cannot balance with a step of {scenario.step:g} s; it needs {LONGEST_STEP:g} s or less"
        )
    delay = float(given.get("delay", 0.0))
    lag = float(given.get("lag", HUMAN_LAG if delay else 0.0))
    damping = float(given["arm_damping"]) if "arm_damping" in given else None
    unheeded = _unheeded(scenario.configuration)
    bike = tuple(sorted(item for item in level_riding(parameters).items() if item[0] not in unheeded))
    steering = _Steering(scenario.configuration, bike, scenario.step, delay, lag, damping)
    if keep:
        folder = cached("gains", steering, lambda folder: _write(folder / "gains.json", _designed(steering)[:2]), _CODE)
        designed, unstable = json.loads((folder / "gains.json").read_text())
        if speeds := [f"{speed:.1f}" for speed in unstable if BALANCED_SPEEDS[0] <= speed <= BALANCED_SPEEDS[1]]:
            log.warning("The rider cannot balance this bicycle at about %s m/s.", ", ".join(speeds))
    else:
        designed = _designed(steering)[0]
    own = {**designed, "lag": lag, "bicycle.friction": parameters["terrain.friction"], **_gears(parameters), **given}

    path = Path(str(given["path.file"])) if given.get("path.file") else scenario.path
    if path and not path.is_file():
        raise SingletrackError(f"--set rider.path.file: there is no file {path}")
    if path and read_table(path)[0][0] == PATH_KIND:
        route = _route(path, parameters, given)
        if keep:
            folder = cached("plan", (steering, route), functools.partial(_plan, steering, route), _CODE)
            _tell(json.loads((folder / "troubles.json").read_text()))
        else:
            folder = Path(_passing_plan(steering, route).name)
        own["path.file"] = str(folder / "plan.table")
    elif path:
        own["path.file"] = str(path.absolute())
    return own


@functools.cache
def _unheeded(configuration: Configuration) -> frozenset[str]:
    """Held inputs and the solver's settings change no gain."""
    variables = native.bicycle(configuration).interface.variables
    return frozenset(v.name for v in variables if v.role == "input" or v.name.startswith("solver."))


def _gears(parameters: Mapping[str, Value]) -> dict[str, Value]:
    """A rigid rider, as in the literature, has no legs to pulse the torque."""
    if not (parameters["drivetrain.chain"] and parameters["posture"]):
        return {"cadence": 0.0}
    sprockets = ("chainring", "largest_sprocket", "smallest_sprocket")
    chainring, largest, smallest = (float(parameters[f"drivetrain.{name}_radius"]) for name in sprockets)
    return {
        "bicycle.ripple": parameters["drivetrain.ripple"],
        "bicycle.gears": parameters["drivetrain.gears"],
        "bicycle.lowest_gear": chainring / largest,
        "bicycle.highest_gear": chainring / smallest,
    }


@functools.lru_cache(maxsize=64)
def _designed(steering: _Steering) -> tuple[dict[str, float], list[float], Machine]:
    from singletrack.model.rider.design import design

    parameters = dict(steering.bike)
    unit = native.bicycle(steering.configuration)
    with FmuComponent(unit) as true, FmuComponent(unit) as no_slip:
        true.initialise(parameters)
        no_slip.initialise(parameters | {"ideal_rolling": True})

        def model_at(speed: float, rolling: bool) -> StateSpace:
            return steering_model(no_slip if rolling else true, speed)

        with _threads().limit(limits=1):  # on matrices this small, threads only wait for each other
            gains, unstable, arm_damping, steer_inertia = design(
                model_at, steering.step, steering.delay, steering.lag, steering.arm_damping
            )
        machine = measured(true, parameters, steer_inertia)
    known = {
        "arm_damping": arm_damping,
        "bicycle.gravity": max(machine.gravity, _VARIABLES["bicycle.gravity"].minimum),
        "bicycle.mass": machine.mass,
        "bicycle.moving_share": machine.moving_share,
        "bicycle.reach_back": machine.reach_back,
        "bicycle.reach_forward": machine.reach_forward,
        "bicycle.reach_up": machine.reach_up,
        "bicycle.centre_x": machine.centre_x,
        "bicycle.centre_z": machine.centre_z,
        "bicycle.wheel_radius": machine.rear.radius,
        "bicycle.steer_inertia": steer_inertia,
        "bicycle.steer_per_curvature": machine.wheelbase / math.cos(machine.tilt),
    }
    return gains | known, unstable, machine


@functools.cache
def _threads() -> Any:
    """Finding the libraries takes as long as a design."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _route(path: Path, parameters: Mapping[str, Value], given: Mapping[str, Value]) -> _Route:
    names = ("cruise_speed", "pace", "movement", "limit.acceleration", "limit.pedal_torque", "limit.power")
    grid = Path(str(parameters["terrain.file"]))
    return _Route(
        path,
        terrain=tuple(item for item in parameters.items() if item[0].startswith("terrain.")),
        settings=tuple((name, given.get(name, _VARIABLES[name].start)) for name in names),
        start_speed=min(max(float(parameters["initial.speed"]), 0.0), _VARIABLES["cruise_speed"].maximum),
        versions=(file_digest(path), (grid.stat().st_size, grid.stat().st_mtime_ns) if grid.is_file() else None),
    )


def _plan(steering: _Steering, route: _Route, folder: Path) -> None:
    from singletrack.harness.scenario.terrain.ground import Ground
    from singletrack.model.rider.planning.plan import plan
    from singletrack.model.rider.planning.speeds import Effort

    settings = {name.removeprefix("limit."): float(value) for name, value in route.settings}
    header, rows = read_path(route.path)
    if (cruise_speed := settings.pop("cruise_speed")) >= 0:
        rows[:, PATH_COLUMNS.index("speed")] = 0
    else:
        cruise_speed = route.start_speed
    ground, machine = Ground(dict(route.terrain)), _designed(steering)[2]
    made = plan(header, rows, ground, machine, Effort(**settings), route.start_speed, cruise_speed)
    write_table(folder / "plan.table", made.header, [made.rows])
    _write(folder / "troubles.json", made.troubles)


@functools.lru_cache(maxsize=64)
def _passing_plan(steering: _Steering, route: _Route) -> tempfile.TemporaryDirectory[str]:
    """Its folder goes when later plans have pushed it out, long after a unit has read it."""
    folder = tempfile.TemporaryDirectory(prefix="singletrack-plan-")
    _plan(steering, route, Path(folder.name))
    return folder


def forget_passing_plans() -> None:
    """Call it before forking: a process that pushed out an inherited plan would delete it under the others."""
    _passing_plan.cache_clear()


def _tell(troubles: list[str]) -> None:
    for trouble in troubles[:MOST_TROUBLES]:
        log.warning("%s%s.", trouble[0].upper(), trouble[1:])
    if len(troubles) > MOST_TROUBLES:
        log.warning("The path has %d more such places.", len(troubles) - MOST_TROUBLES)


def _write(file: Path, content: object) -> None:
    file.write_text(json.dumps(content))
