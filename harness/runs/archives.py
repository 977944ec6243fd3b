"""SSPs: a user's, opened to be run, and the standard wiring, packed for other tools."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from singletrack.fmu.python_units.packing import packed_controller
from singletrack.harness.cosim.clock import clock
from singletrack.harness.cosim.components import Component
from singletrack.harness.cosim.controllers import PythonController
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.structures import open_ssp
from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import flattened
from singletrack.harness.scenario.bikes.terms import TERMS
from singletrack.harness.scenario.chain import RIDER
from singletrack.model.bicycle.layout import POSTURES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.routes import Leg, Route
from singletrack.ssp.structure import Experiment
from singletrack.ssp.writing import Member, Timing, system_description, write_ssp

log = logging.getLogger("singletrack")


def from_archive(archive: Path, settings: Mapping[str, Any], cleanup: ExitStack) -> tuple[System, Experiment]:
    """`settings` are named COMPONENT.VARIABLE, or bare for the component called bicycle."""
    if archive.suffix.lower() == ".fmu":
        raise SingletrackError(
            f"{archive} is an FMU, not a system; give an .ssp or an .ssd, or for a controller use --controller"
        )
    settings = {name: _posture_numbered(name, value) for name, value in flattened(settings).items()}
    try:
        system, experiment = open_ssp(archive, settings, "bicycle", cleanup)
    except SingletrackError as error:
        for name in settings:
            if name.lower() in TERMS and f"unknown parameter {name}" in str(error):
                raise SingletrackError(
                    f"--set {name}: an SSP takes only the parameters of its FMUs; give this one to `build`"
                ) from None
        raise
    if settings and (rider := system.components.get(RIDER)) and "cruise_speed" in rider.variables:
        log.warning(
            "The rider in this system keeps the gains and the plan that it was built with. "
            "For a rider designed for these settings, give them to `build`."
        )
    return system, experiment


def _posture_numbered(name: str, value: Any) -> Any:
    """The FMU's description has only the numbers of the postures."""
    word = str(value).strip().lower()
    return POSTURES.index(word) if name.lower().removeprefix("bicycle.") == "posture" and word in POSTURES else value


def controller_fmus(system: System) -> dict[str, Path]:
    """The users' controllers as FMUs, by name: one that is a Python file is packed."""
    fmus = {}
    for name, component in system.components.items():
        if isinstance(component, FmuComponent) and isinstance(component.source, Path):
            fmus[name] = component.source
        elif isinstance(component, PythonController):
            if not isinstance(component.source, Path):
                raise SingletrackError(f"{name} is a Python object; to be packed, its class needs a file of its own")
            starts = {key: value for key, value in system.values[name].items() if key in component.names("parameter")}
            fmus[name] = packed_controller(component.source, starts, component.behaviour, system.sample_times.get(name))
    return fmus


def pack(name: str, system: System, step: float, fmus: Mapping[str, Path], archive: Path) -> None:
    """`fmus` has a file for each component."""
    write_ssp(archive, description(name, system, step), {member: fmus[member] for member in system.components})


def description(name: str, system: System, step: float) -> bytes:
    members = {
        member: Member(
            component.variables, _bound(component, system.values.get(member, {})), system.sample_times.get(member)
        )
        for member, component in system.components.items()
    }
    routes = [
        Route(source, target, (Leg(factor=conversion.factor, offset=conversion.offset),))
        for source, target, conversion in system.connections.values()
    ]
    return system_description(name, members, routes, Timing(step, round(clock(system, step).tick, 12)))


def _bound(component: Component, values: Mapping[str, Value]) -> dict[str, Value]:
    """What differs from the defaults. A file of a built-in unit is packed in its FMU, whose start value names it."""
    built_in = isinstance(component, FmuComponent) and not isinstance(component.source, Path)
    return {
        name: value
        for name, value in values.items()
        if value != component.variables[name].start and not (built_in and isinstance(value, str))
    }
