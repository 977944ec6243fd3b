"""The parameters that a fit may change."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from singletrack.harness.files.names import suggestion
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable

MOST_UNKNOWNS = 40
_NOT_OF_THE_BICYCLE = ("initial.", "offset.", "solver.")


class Unknown(NamedTuple):
    """One number. With a pattern for a name, it sets several parameters, which keep their ratios."""

    name: str
    ratios: Mapping[str, float]
    start: float
    low: float
    high: float
    least_size: float

    def size(self, value: float) -> float:
        """Against which its steps and its uncertainty are judged."""
        return max(abs(value), self.least_size)


def unknowns_of(names: Sequence[str], scenario: Scenario, variables: Mapping[str, Variable]) -> list[Unknown]:
    if not 0 < len(names) <= MOST_UNKNOWNS:
        raise SingletrackError(f"--free must name from 1 to {MOST_UNKNOWNS} parameters")
    offered = {
        name.lower(): variable
        for name, variable in variables.items()
        if variable.role == "parameter" and variable.kind is float and not name.startswith(_NOT_OF_THE_BICYCLE)
    }
    unknowns, taken = [], set[str]()
    for name in names:
        found = [variable for key, variable in offered.items() if fnmatchcase(key, name.strip().lower())]
        if not found:
            hint = suggestion(name, (variable.name for variable in offered.values()))
            raise SingletrackError(f"--free: {name} is no real parameter of the bicycle's FMU{hint}")
        if twice := taken.intersection(variable.name for variable in found):
            raise SingletrackError(f"--free: {min(twice)} is named twice")
        taken.update(variable.name for variable in found)
        unknowns.append(_unknown(name if len(found) > 1 else found[0].name, found, scenario))
    return unknowns


def _unknown(name: str, variables: Sequence[Variable], scenario: Scenario) -> Unknown:
    largest = max(variables, key=lambda variable: abs(scenario.number(variable.name)))
    start = scenario.number(largest.name)
    ratios = {variable.name: scenario.number(variable.name) / start if start else 1.0 for variable in variables}
    ranges = [sorted((v.minimum / ratios[v.name], v.maximum / ratios[v.name])) for v in variables if ratios[v.name]]
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    usual = abs(start) or abs(float(largest.start)) or min((high - low) / 100, 1.0)
    return Unknown(name, ratios, start, low, high, least_size=usual / 2)


def settings_of(unknowns: Sequence[Unknown], values: Sequence[float]) -> dict[str, float]:
    pairs = zip(unknowns, values, strict=True)
    return {name: float(value) * ratio for unknown, value in pairs for name, ratio in unknown.ratios.items()}
