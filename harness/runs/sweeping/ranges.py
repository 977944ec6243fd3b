"""A range as the user gave it, turned into numbers of the kind and in the unit of its setting."""

import math
from collections.abc import Sequence

from singletrack.harness.files.quantities import quantity
from singletrack.harness.runs.sweeping.points import Interval, Range, spaced
from singletrack.harness.runs.systems import SAMPLE_TIME
from singletrack.harness.scenario.chain import RIDER, of_bicycle
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.variables import VARIABLES as RIDER_VARIABLES
from singletrack.model.symbolic.variables import Variable


def values_of(name: str, given: Range, setting: Variable | None) -> Interval | list[float]:
    """With no `setting` to say its unit, as for a user's controller, the ends are plain numbers."""
    unit, ends = setting.unit if setting else "1", (given.low, given.high)
    low, high = (quantity(end, unit, f"--vary {name}: {end}") if isinstance(end, str) else end for end in ends)
    if not math.isfinite(high - low):
        raise SingletrackError(f"--vary {name}: the ends of a range must be finite")
    if given.count is not None:
        return spaced(low, high, given.count)
    low, high = sorted((low, high))
    if setting is None or setting.kind is float:
        return Interval(low, high)
    if math.ceil(low) > high:
        raise SingletrackError(f"--vary {name}: there is no whole number from {low:g} to {high:g}")
    return Interval(math.ceil(low), math.floor(high), whole=True)


def setting_named(name: str, scenarios: Sequence[Scenario]) -> Variable | None:
    """Of a bicycle or of the built-in rider, or any controller's sample time."""
    name = name.strip().lower()
    unit, _, rest = name.partition(".")
    for scenario in scenarios:
        settings = scenario.bike.naming([name]).settings
        if found := next((setting for key, setting in settings.items() if key.lower() == name), None):
            return found
    if of_bicycle({name: 0}):
        scenarios[0].bike.with_values({name: 0}, "--vary")  # refuses it, with the nearest name
    if rest == SAMPLE_TIME.name:
        return SAMPLE_TIME
    if unit == RIDER:
        return next((setting for setting in RIDER_VARIABLES if setting.name.lower() == rest), None)
    return None
