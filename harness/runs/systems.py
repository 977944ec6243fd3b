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
from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import checked
from singletrack.harness.scenario.chain import RIDER, overlaid
from singletrack.harness.scenario.limits import STEP_LIMITS
from singletrack.harness.scenario.options import Controller
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.controls import CONTROLS, normalised
from singletrack.model.symbolic.variables import Value, parameter

HANDS_OFF: dict[str, Value] = {**{variable.name: 0.0 for variable in normalised("stick")}, "assist": True}
"""What a person at the joystick supplies, as it is when there is none."""
SAMPLE_TIME = parameter("sample_time", 0.01, "s", STEP_LIMITS, "From one step of a controller to its next")
"""A setting that every controller takes."""


def system_of(
    scenario: Scenario, cleanup: ExitStack, joystick: Component | None = None, keep_gains: bool = True
) -> System:
    """The components live as long as `cleanup`. `keep_gains` caches the rider's design on disk."""
    bicycle = cleanup.enter_context(FmuComponent(native.bicycle(scenario.configuration)))
    chain = [joystick] if joystick else []
    for name, source, _ in scenario.controllers:
        if isinstance(source, Path) and not source.is_file():
            raise SingletrackError(f"{source}: no such controller; give `rider`, an .fmu or a .py file")
        component = FmuComponent(native.RIDER) if name == RIDER else open_controller(source, name, bicycle.variables)
        chain.append(cleanup.enter_context(component))
    values, sample_times = start_values_of(scenario, {each.name: each for each in chain}, keep_gains)
    users = [controller.name for controller in scenario.controllers if controller.name != RIDER]
    return chained(
        chain, bicycle, values, users=users, connect=scenario.connect, at_rest=HANDS_OFF, sample_times=sample_times
    )


def start_values_of(
    scenario: Scenario, components: Mapping[str, Component], keep_gains: bool
) -> tuple[dict[str, Mapping[str, Value]], dict[str, float]]:
    """The start values and the sample times, by component."""
    values: dict[str, Mapping[str, Value]] = {"bicycle": scenario.parameters}
    sample_times = {}
    if "joystick" in components:
        values["joystick"] = checked(scenario.joystick or {}, components["joystick"].variables, "joystick settings")
    for controller in scenario.controllers:
        name, component = controller.name, components[controller.name]
        own, sample_time = _without_sample_time(controller, component)
        if sample_time:
            sample_times[name] = sample_time
        if name == RIDER:
            values[name] = _rider_values(scenario, controller._replace(values=own), sample_time, keep_gains)
        else:
            values[name] = checked(own, component.settings, f"--set {name}")
    return values, sample_times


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
