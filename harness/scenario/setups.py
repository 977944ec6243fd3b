"""For two tests, until they have moved."""

from types import SimpleNamespace
from typing import Any

from singletrack.harness.scenario import scenario
from singletrack.harness.scenario.options import Use


def resolve(**choices: Any) -> Any:
    made = scenario.resolve(Use(takes_path=True), **choices)
    return SimpleNamespace(parameters=made.parameters, layers=made)
