"""Steady riding on level ground, and the linear model about it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.files.names import checked, seconds
from singletrack.harness.scenario.options import Choices
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.analysis.linear import INPUTS, about_held, about_straight, level_riding
from singletrack.model.analysis.state_space import StateSpace, places
from singletrack.model.analysis.trim import Trim, curvature_of, held_trim, hold_turn
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")


def trim(speed: float, radius: float | None = None, **choices: Unpack[Choices]) -> Trim:
    """The steady turn of this radius, positive to the left, or else straight riding."""
    scenario, curvature = resolved(choices), curvature_of(radius)
    with level_rig(scenario) as rig:
        speed = checked_speed(rig, speed)
        hold_turn(rig, scenario.parameters, speed, curvature)
        turn = held_trim(rig, scenario.parameters, speed, curvature)
    given = scenario.options["values"] or {}
    return replace(turn, values={name: given[name] for name in given if name.lower() not in turn.values} | turn.values)


def state_space(
    speed: float,
    radius: float | None = None,
    inputs: Sequence[str] = INPUTS,
    outputs: Sequence[str] = (),
    step: float | None = None,
    **choices: Unpack[Choices],
) -> StateSpace:
    """About that `trim`, with the lateral states first. With no `outputs` they are the states. A `step` samples it."""
    scenario, curvature = resolved(choices), curvature_of(radius)
    with level_rig(scenario) as rig:
        speed = checked_speed(rig, speed)
        known_inputs, known_outputs = rig.names("input"), rig.names("output") + rig.names("local")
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
    if scenario.options.get("terrain") and changes is None:
        log.info("The analysis is on level ground; of the terrain, only its friction counts.")
    level = level_riding(scenario.parameters) | {"terrain.friction": scenario.parameters["terrain.friction"]}
    with FmuComponent(native.bicycle(scenario.configuration)) as rig:
        try:
            rig.initialise({**level, **(changes or {})})
            rig.get(["speed"])  # which makes it check the parameters
        except SingletrackError as error:
            raise scenario.bike.explained(error) from None
        yield rig


def checked_speed(rig: FmuComponent, speed: object) -> float:
    return float(checked({"initial.speed": speed}, rig.variables, "the speed")["initial.speed"])


def resolved(choices: Choices) -> Scenario:
    if unknown := choices.keys() - Choices.__annotations__.keys():
        raise TypeError(f"unknown argument {min(unknown)!r}")
    return resolve(**choices)
