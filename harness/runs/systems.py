"""Units and their wiring: from the standard descriptions, with a user's controller, or from a user's SSP."""

import functools
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from singletrack.harness.cosim.controllers import check_units, open_controller, wire_controller
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.cosim.libraries import unpack
from singletrack.harness.cosim.master import System
from singletrack.harness.cosim.units import Unit
from singletrack.harness.files.names import checked, flattened, suggestion
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.setups import Setup
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.controls import CONTROLS
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.structure import Port, Structure, read_structure, standard_system


def standard(
    setup: Setup,
    controller: str | Path | None,
    step: float,
    cleanup: ExitStack,
    connect: Mapping[str, str] | None = None,
    joystick: Unit | None = None,
    keep_gains: bool = True,
) -> System:
    """The units live as long as `cleanup`."""
    units: dict[str, Unit] = {"joystick": joystick} if joystick else {}
    values: dict[str, dict[str, Value]] = {"bicycle": setup.parameters}
    connections: dict[Port, Port] = {}
    if controller == "rider":
        units["rider"] = cleanup.enter_context(FmuUnit("rider"))
        values["rider"] = rider_values(setup, step, keep_gains)
        connections = dict(_standard_wiring("ride" if joystick else "autopilot"))
    elif controller:
        units["controller"] = cleanup.enter_context(open_controller(Path(controller)))
    units["bicycle"] = cleanup.enter_context(FmuUnit("bicycle"))

    if "controller" in units:
        connections, held = wire_controller(units, connect or {})
        values["controller"] = checked(
            held | setup.others["controller"], units["controller"].variables, "--set controller"
        )
    elif connect:
        raise SingletrackError("--connect maps the ports of your own controller; give one with --controller")
    if joystick:
        values["joystick"] = checked(setup.others["joystick"], joystick.variables, "joystick settings")
        connections = {Port("bicycle", c.drives): Port("joystick", c.drives) for c in CONTROLS} | connections
    for name, given in setup.others.items():
        if given and name not in units:
            raise SingletrackError(f"--set {name}.{next(iter(given))}: there is no {name} in this run")
    return System(units, values, connections)


@functools.cache
def _standard_wiring(name: str) -> Mapping[Port, Port]:
    return read_structure(standard_system(name), name).connections


def from_archive(archive: Path, settings: Mapping[str, Any], cleanup: ExitStack) -> tuple[System, Structure]:
    """`settings` are named COMPONENT.VARIABLE, or bare for the component called bicycle."""
    if not archive.is_file():
        raise SingletrackError(f"{archive}: no such file")
    description = archive if archive.suffix.lower() == ".ssd" else unpack(archive, cleanup) / "SystemStructure.ssd"
    structure = read_structure(description, str(archive))
    units, values = dict[str, Unit](), {}
    for name, component in structure.components.items():
        if not component.source.is_file():
            raise SingletrackError(f"{archive} lacks {component.source.name}, the source of {name}")
        unit = units[name] = cleanup.enter_context(FmuUnit(name, component.source))
        values[name] = checked(component.values, unit.variables, f"{archive}: {name}")
        for variable, stated in component.units:
            _check_port(archive, units, Port(name, variable))
            if stated and unit.variables[variable].unit not in (stated, ""):
                raise SingletrackError(
                    f"{archive}: {name}.{variable} is given in {stated}, but its FMU has it in "
                    f"{unit.variables[variable].unit}; converting units is not supported"
                )
    for key, value in flattened(settings).items():
        owner, _, rest = key.partition(".")
        owner, rest = (owner, rest) if owner in units else ("bicycle", key)
        if owner not in units:
            raise SingletrackError(f"--set {key}: begin the name with one of the components {', '.join(units)}")
        values[owner] |= checked({rest: value}, units[owner].variables, f"--set {owner}")
    for target, source in structure.connections.items():
        _check_port(archive, units, source, "output")
        _check_port(archive, units, target, "input")
    check_units(units, structure.connections)
    return System(units, values, structure.connections), structure


def _check_port(archive: Path, units: Mapping[str, Unit], port: Port, role: str | None = None) -> None:
    variables = units[port.component].variables
    if port.name not in variables:
        raise SingletrackError(
            f"{archive}: {port.component} has no variable {port.name}{suggestion(port.name, variables)}"
        )
    if role and (variables[port.name].role != role or variables[port.name].kind is str):
        raise SingletrackError(
            f"{archive}: only numeric outputs and inputs can be connected, and {port} is no such {role}"
        )
