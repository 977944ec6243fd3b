"""The standard wiring: the joystick, a chain of controllers, and the bicycle."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.chain import chained
from singletrack.harness.cosim.components import Component
from singletrack.harness.cosim.controllers import open_controller
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.cosim.libraries import unpack
from singletrack.harness.cosim.master import System as Unchecked
from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import checked, flattened, suggestion
from singletrack.harness.scenario.chain import RIDER, overlaid
from singletrack.harness.scenario.limits import STEP_LIMITS
from singletrack.harness.scenario.options import Controller
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import Scenario
from singletrack.harness.scenario.setups import Setup
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.controls import CONTROLS, normalised
from singletrack.model.symbolic.variables import Value, parameter
from singletrack.ssp.structure import Port, Structure, read_structure

HANDS_OFF: dict[str, Value] = {**{variable.name: 0.0 for variable in normalised("stick")}, "assist": True}
"""What a person at the joystick supplies, as it is when there is none."""
SAMPLE_TIME = parameter("sample_time", 0.01, "s", STEP_LIMITS, "From one step of a controller to its next")
"""A setting that every controller takes."""


def system_of(
    scenario: Scenario, cleanup: ExitStack, joystick: Component | None = None, keep_gains: bool = True
) -> System:
    """The components live as long as `cleanup`. `keep_gains` caches the rider's design on disk."""
    bicycle = cleanup.enter_context(FmuComponent(native.bicycle(scenario.configuration)))
    chain, sample_times = [joystick] if joystick else [], {}
    values: dict[str, Mapping[str, Value]] = {bicycle.name: scenario.parameters}
    if joystick:
        values[joystick.name] = checked(scenario.joystick or {}, joystick.variables, "joystick settings")
    for controller in scenario.controllers:
        name = controller.name
        component = (
            FmuComponent(native.RIDER) if name == RIDER else open_controller(controller.source, name, bicycle.variables)
        )
        chain.append(cleanup.enter_context(component))
        own, sample_time = _without_sample_time(controller, component)
        if sample_time:
            sample_times[name] = sample_time
        if name == RIDER:
            values[name] = _rider_values(scenario, controller._replace(values=own), sample_time, keep_gains)
        else:
            values[name] = checked(own, component.settings, f"--set {name}")
    users = [controller.name for controller in scenario.controllers if controller.name != RIDER]
    return chained(
        chain, bicycle, values, users=users, connect=scenario.connect, at_rest=HANDS_OFF, sample_times=sample_times
    )


def _without_sample_time(controller: Controller, component: Component) -> tuple[dict[str, Any], float | None]:
    """Its other settings, and its sample time. A controller that has a parameter of that name gets it too."""
    given = {name: value for name, value in controller.values.items() if name.strip().lower() == SAMPLE_TIME.name}
    others = {name: value for name, value in controller.values.items() if name not in given}
    if not given:
        return others, component.own_step
    period = float(checked(given, {SAMPLE_TIME.name: SAMPLE_TIME}, f"--set {controller.name}")[SAMPLE_TIME.name])
    fixed = component.own_step if isinstance(component, FmuComponent) else None
    if fixed and not math.isclose(period, round(period / fixed) * fixed):
        raise SingletrackError(
            f"{controller.name}.sample_time is {period:g} s, but that FMU steps by multiples of {fixed:g} s"
        )
    return others | ({SAMPLE_TIME.name: period} if SAMPLE_TIME.name in component.variables else {}), period


def _rider_values(scenario: Scenario, rider: Controller, sample_time: float | None, keep: bool) -> dict[str, Value]:
    """It is designed for its own sample time. When it does not assist, it scales the stick as the joystick would."""
    gains = {f"{control.name}.gain" for control in CONTROLS}
    stick = {name: value for name, value in (scenario.joystick or {}).items() if name in gains}
    rider = rider._replace(values=overlaid(stick, rider.values))
    return rider_values(replace(scenario, controllers=(rider,), step=sample_time or scenario.step), keep=keep)


def standard(
    setup: Setup,
    controller: str | Path | None,
    step: float,
    cleanup: ExitStack,
    connect: Mapping[str, str] | None = None,
    joystick: Component | None = None,
    keep_gains: bool = True,
) -> Unchecked:
    """The units live as long as `cleanup`."""
    units: dict[str, Component] = {"joystick": joystick} if joystick else {}
    values: dict[str, dict[str, Value]] = {"bicycle": setup.parameters}
    connections: dict[Port, Port] = {}
    if controller == "rider":
        units["rider"] = cleanup.enter_context(FmuUnit("rider"))
        values["rider"] = rider_values(setup, step, keep_gains)
    elif controller:
        table = {variable.name: variable for variable in native.BICYCLE.interface.variables}
        units["controller"] = cleanup.enter_context(open_controller(Path(controller), "controller", table))
    units["bicycle"] = cleanup.enter_context(FmuUnit("bicycle"))

    if "controller" in units:
        wired = chained(
            list(units.values())[:-1], units["bicycle"], {}, users=["controller"],
            connect=list((connect or {}).items()), at_rest=HANDS_OFF, sample_times={},
        )  # fmt: skip
        connections, held = {port: c.source for port, c in wired.connections.items()}, dict(wired.values["controller"])
        values["controller"] = checked(
            held | setup.others["controller"], units["controller"].variables, "--set controller"
        )
    elif connect:
        raise SingletrackError("--connect maps the ports of your own controller; give one with --controller")
    else:
        *before, bicycle = units.values()
        wired = chained(before, bicycle, {}, users=[], connect=[], at_rest={}, sample_times={})
        connections = {port: c.source for port, c in wired.connections.items()}
    if joystick:
        values["joystick"] = checked(setup.others["joystick"], joystick.variables, "joystick settings")
        connections = {Port("bicycle", c.drives): Port("joystick", c.drives) for c in CONTROLS} | connections
    for name, given in setup.others.items():
        if given and name not in units:
            raise SingletrackError(f"--set {name}.{next(iter(given))}: there is no {name} in this run")
    return Unchecked(units, values, connections)


def from_archive(archive: Path, settings: Mapping[str, Any], cleanup: ExitStack) -> tuple[Unchecked, Structure]:
    """`settings` are named COMPONENT.VARIABLE, or bare for the component called bicycle."""
    if not archive.is_file():
        raise SingletrackError(f"{archive}: no such file")
    description = archive if archive.suffix.lower() == ".ssd" else unpack(archive, cleanup) / "SystemStructure.ssd"
    structure = read_structure(description, str(archive))
    units, values = dict[str, Component](), {}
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
    return Unchecked(units, values, structure.connections), structure


def _check_port(archive: Path, units: Mapping[str, Component], port: Port, role: str | None = None) -> None:
    variables = units[port.component].variables
    if port.name not in variables:
        raise SingletrackError(
            f"{archive}: {port.component} has no variable {port.name}{suggestion(port.name, variables)}"
        )
    if role and (variables[port.name].role != role or variables[port.name].kind is str):
        raise SingletrackError(
            f"{archive}: only numeric outputs and inputs can be connected, and {port} is no such {role}"
        )
