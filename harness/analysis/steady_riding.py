"""Steady riding on level ground, and the linear model about it."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.files.names import checked, seconds
from singletrack.harness.files.quantities import quantity
from singletrack.harness.scenario.options import Choices, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.analysis.linear import INPUTS, about_held, about_straight, level_riding
from singletrack.model.analysis.state_space import StateSpace, places
from singletrack.model.analysis.steady import HOLDING
from singletrack.model.analysis.trim import Trim, curvature_of, held_trim, hold_turn
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")


def trim(speed: float | str, radius: float | str | None = None, **choices: Unpack[Choices]) -> Trim:
    """The steady turn of this radius, positive to the left, or else straight riding."""
    scenario, curvature = resolve(**only(Choices, choices)), _curvature(radius)
    if uneven := _unevenness(scenario):
        raise SingletrackError(f"trim finds steady riding only on level ground, and {uneven} is set")
    with level_rig(scenario) as rig:
        speed = checked_speed(rig, speed)
        hold_turn(rig, scenario.parameters, speed, curvature)
        turn = held_trim(rig, scenario.parameters, speed, curvature)
    given = scenario.options["values"] or {}
    named = {name.strip().lower() for name in given}
    if "initial.roll" not in named:  # which an earlier trim's values have; those only say where to look
        for name in sorted(named.intersection(("initial.speed", *HOLDING))):
            if not math.isclose(scenario.number(name), float(turn.values[name]), abs_tol=1e-6):
                raise SingletrackError(f"trim sets {name} itself, to {turn.values[name]:g}; leave it out of the values")
    return replace(turn, values={name: given[name] for name in given if name.lower() not in turn.values} | turn.values)


def state_space(
    speed: float | str,
    radius: float | str | None = None,
    inputs: Sequence[str] = INPUTS,
    outputs: Sequence[str] = (),
    step: float | str | None = None,
    **choices: Unpack[Choices],
) -> StateSpace:
    """The linear model about a `trim`, with the lateral states first.

    With no `outputs`, they are the states. With a `step`, it is sampled.
    """
    inputs, outputs = ([names] if isinstance(names, str) else names for names in (inputs, outputs))
    scenario, curvature = resolve(Use(names=(*inputs, *outputs)), **only(Choices, choices)), _curvature(radius)
    with level_rig(scenario) as rig:
        speed = checked_speed(rig, speed)
        known_inputs, known_outputs = (
            [name for role in roles for name in rig.names(role) if rig.variables[name].kind is float]
            for roles in (["input"], ["output", "local"])
        )
        inputs = [known_inputs[n] for n in places(inputs, known_inputs, "input")]
        outputs = [known_outputs[n] for n in places(outputs, known_outputs, "output")]
        if curvature:
            hold_turn(rig, scenario.parameters, speed, curvature)
            model = about_held(rig, speed, curvature, inputs, outputs).model
        else:
            model = about_straight(rig, speed, inputs, outputs).model
    return model if step is None else model.sampled(seconds(step, "the step"))


@contextmanager
def level_rig(scenario: Scenario, changes: Mapping[str, Value] | None = None) -> Iterator[FmuComponent]:
    """The scenario's bicycle, held at its start on level ground of the same friction."""
    if changes is None and (uneven := _unevenness(scenario)):
        log.warning("This analysis is on level ground, so %s has no effect.", uneven)
    level = level_riding(scenario.parameters) | {"terrain.friction": scenario.parameters["terrain.friction"]}
    with FmuComponent(native.bicycle(scenario.configuration)) as rig:
        with scenario.explaining():
            rig.initialise({**level, **(changes or {})})
            rig.get(["speed"])  # which makes it check the parameters
        yield rig


def checked_speed(rig: FmuComponent, speed: object) -> float:
    return float(checked({"initial.speed": speed}, rig.variables, "the speed")["initial.speed"])


def _curvature(radius: float | str | None) -> float:
    return curvature_of(quantity(radius, "m", "the radius") if isinstance(radius, str) else radius)


def _unevenness(scenario: Scenario) -> str | None:
    """The first setting that makes the ground other than level."""
    shaping = ("terrain.file", "terrain.amplitude_", "terrain.slope_")
    return next((name for name, value in scenario.parameters.items() if value and name.startswith(shaping)), None)
