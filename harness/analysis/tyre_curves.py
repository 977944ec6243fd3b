"""The front tyre's steady curves."""

from typing import Unpack

from singletrack.harness.analysis.steady_riding import level_rig
from singletrack.harness.files.names import checked
from singletrack.harness.scenario.options import Choices, only
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.state_space import Array
from singletrack.model.analysis.tyre_rig import steady_curves
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import parameter

LOAD = parameter("load", 0.0, "N", (1.0, 10_000.0), "On the tyre")


def tyre(load: float | str | None = None, **choices: Unpack[Choices]) -> dict[str, Array]:
    """The front tyre's steady curves, as columns by name. The `load` is by default that of the bicycle at rest."""
    scenario = resolve(**only(Choices, choices))
    if scenario.parameters["ideal_rolling"]:
        raise SingletrackError("this bicycle rolls ideally, and so has no tyre; give it one, as with --set tyre=city")
    with level_rig(scenario) as rig:
        rig.set({"initial.speed": 0.0})
        given = rig.get(["front_wheel.normal_force"])[0] if load is None else load
        return steady_curves(rig, float(checked({"load": given}, {"load": LOAD}, "tyre")["load"]))
