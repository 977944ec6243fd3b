"""A bike's figures: its geometry unloaded and at sag, its masses and its springs."""

import cmath
import math
from dataclasses import dataclass
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.scenario.bikes.chart import Skeleton, chart_of
from singletrack.harness.scenario.options import Choices
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.linear import level_riding
from singletrack.model.analysis.suspension import AtRest, at_rest
from singletrack.model.errors import SingletrackError


@dataclass(frozen=True)
class Sheet:
    bike: Bike
    rest: AtRest
    static: dict[str, float]
    """The entries of a geometry chart, in the design pose."""
    sagged: dict[str, float]
    """And at rest on level ground, with the rider."""


def bike_sheet(**choices: Unpack[Choices]) -> Sheet:
    bike = resolve(**choices).bike
    parameters = level_riding(bike.parameters) | {"initial.speed": 0.0}
    with FmuComponent(native.bicycle(bike.configuration)) as rig:
        try:
            rig.initialise(parameters)
            rest = at_rest(rig, parameters, bike.linkage)
        except SingletrackError as error:
            raise bike.explained(error) from None
    outline = bike.outline
    static, seat_tube = outline.skeleton, outline.cockpit.saddle - outline.skeleton.bracket
    return Sheet(bike, rest, _entries(static, seat_tube), _entries(sagged(static, rest), seat_tube * rest.turn))


def sagged(skeleton: Skeleton, rest: AtRest) -> Skeleton:
    return Skeleton(
        rear_hub=rest.hubs[0],
        bracket=rest.placed(skeleton.bracket),
        front_hub=rest.hubs[1],
        head_top=rest.placed(skeleton.head_top),
        steer_axis=skeleton.steer_axis * rest.turn,
        turn=skeleton.turn * rest.turn,
    )


def _entries(skeleton: Skeleton, seat_tube: complex) -> dict[str, float]:
    chart = chart_of(skeleton)
    foot = skeleton.head_top - skeleton.steer_axis * skeleton.head_top.imag / skeleton.steer_axis.imag
    return {
        **chart._asdict(),
        "seat_angle": math.pi - cmath.phase(seat_tube),
        "bb_height": skeleton.bracket.imag,
        "wheelbase": (skeleton.front_hub - skeleton.rear_hub).real,
        "trail": (foot - skeleton.front_hub).real,
    }
