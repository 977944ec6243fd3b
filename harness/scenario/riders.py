"""The built-in rider's parameters for a bicycle."""

import functools
import json
import logging
from collections.abc import Mapping
from pathlib import Path

from threadpoolctl import threadpool_limits

from singletrack.fmu.cache import cached
from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.files.names import checked
from singletrack.harness.scenario.setups import Setup
from singletrack.model.analysis.linear import StateSpace, level_riding, linearise
from singletrack.model.rider import variables as rider_variables
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")
_VARIABLES = {variable.name: variable for variable in rider_variables.VARIABLES}


def rider_values(setup: Setup, step: float, keep: bool = True) -> dict[str, Value]:
    """The gains are designed for this communication step. `keep` caches them on disk."""
    bike = tuple(sorted(item for item in level_riding(setup.parameters).items() if not item[0].startswith("solver.")))

    def make(folder: Path) -> None:
        (folder / "gains.json").write_text(json.dumps(_designed(bike, step)))

    gains, unstable = (
        json.loads((cached("gains", (bike, step), make) / "gains.json").read_text()) if keep else _designed(bike, step)
    )
    if unstable := [f"{speed:.1f}" for speed in unstable if 2 <= speed <= 15 and keep]:
        log.warning("The rider cannot balance this bicycle at about %s m/s.", ", ".join(unstable))
    own: dict[str, Value] = {"cruise_speed": min(max(setup.number("initial.speed"), 0.0), 30.0)}
    if setup.layers.path:
        own["path.file"] = str(setup.layers.path)
    return {**gains, **own, **checked(setup.others["rider"], _VARIABLES, "--set rider")}


@functools.lru_cache(maxsize=64)
def _designed(bike: tuple[tuple[str, Value], ...], step: float) -> tuple[Mapping[str, float], list[float]]:
    from singletrack.model.rider.design import design

    true = dict(bike)
    no_slip = true | {"ideal_rolling": True}
    with FmuUnit("bicycle") as true_rig, FmuUnit("bicycle") as no_slip_rig:
        true_rig.initialise(true)
        no_slip_rig.initialise(no_slip)

        def model_at(speed: float, rolling: bool) -> StateSpace:
            return (linearise(no_slip_rig, no_slip, speed) if rolling else linearise(true_rig, true, speed)).lateral

        with threadpool_limits(1):  # on matrices this small, threads only wait for each other
            return design(true, model_at, step)
