"""SSPs: a user's, opened to be run, and the standard wiring, packed for other tools."""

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
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.routes import Leg, Route
from singletrack.ssp.structure import Experiment
from singletrack.ssp.writing import Member, Timing, system_description, write_ssp


def from_archive(archive: Path, settings: Mapping[str, Any], cleanup: ExitStack) -> tuple[System, Experiment]:
    """`settings` are named COMPONENT.VARIABLE, or bare for the component called bicycle."""
    return open_ssp(archive, settings, "bicycle", cleanup)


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
