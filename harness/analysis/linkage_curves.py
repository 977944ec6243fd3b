"""The rear suspension's curves of a bike, and the peak loads of a ride."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.files.csv_reading import read_csv
from singletrack.harness.scenario.bikes import Bike, read_bike
from singletrack.harness.scenario.bikes.lumps import point_of
from singletrack.harness.scenario.options import Choices, only
from singletrack.harness.scenario.recorded import settings_of
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.linear import level_riding
from singletrack.model.analysis.suspension_curves import AT_REST, Curves, curves
from singletrack.model.analysis.suspension_loads import LoadRow, needed_outputs, peak_loads
from singletrack.model.errors import SingletrackError


@dataclass(frozen=True)
class Linkage(Curves):
    bike: Bike


def linkage(**choices: Unpack[Choices]) -> Linkage:
    """Along the whole travel, with the fork at its sag."""
    return linkage_of(resolve(**only(Choices, choices)).bike)


def linkage_of(bike: Bike) -> Linkage:
    parameters = level_riding(bike.parameters)
    with FmuComponent(native.bicycle(bike.configuration)) as rig:
        try:
            rig.initialise(parameters | AT_REST)
            return Linkage(**vars(curves(rig, parameters, bike.linkage)), bike=bike)
        except SingletrackError as error:
            raise bike.explained(error) from None


def load_cases(results: str | Path, parts: tuple[str | Path, ...] = ()) -> list[LoadRow]:
    """Of a ride that `simulate` or `ride` has written, with its bike file beside it."""
    if not (settings := settings_of(Path(results))).is_file():
        raise SingletrackError(f"{settings} is missing; simulate -o and ride --record write it beside their results")
    bike = read_bike(settings, None, parts)
    names = needed_outputs(bike.linkage)
    units = {v.name: v.unit for v in native.bicycle(bike.configuration).interface.variables} | {"time": "s"}
    table = read_csv(Path(results), {name: units[name] for name in names}, names, lambda _: True)
    return peak_loads(table.columns, bike.linkage, point_of(bike.parameters, "drivetrain.bottom_bracket"))
