"""Springs from sags: the search in `model.analysis.suspension`, run on the FMU."""

import functools
from collections.abc import Mapping

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.model.analysis.linear import level_riding
from singletrack.model.analysis.suspension import springs_for_sags
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.symbolic.variables import Value


def springs(
    configuration: Configuration, parameters: Mapping[str, Value], sags: Mapping[str, float]
) -> dict[str, float]:
    """The parameter that sets each of these springs, so that it sags by its share of the travel."""
    return dict(_springs(configuration, tuple(level_riding(parameters).items()), tuple(sags.items())))


@functools.lru_cache(maxsize=64)
def _springs(
    configuration: Configuration, level: tuple[tuple[str, Value], ...], sags: tuple[tuple[str, float], ...]
) -> dict[str, float]:
    with FmuComponent(native.bicycle(configuration)) as rig:
        rig.initialise(dict(level) | {"initial.speed": 0.0} | {f"{unit}.locked": False for unit, _ in sags})
        return springs_for_sags(rig, dict(level), dict(sags))
