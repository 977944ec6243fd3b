"""The ground of a ride, for users' own planners and sensors."""

from typing import Unpack

from singletrack.harness.scenario.options import Choices, Use, only
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.ground import Ground


def ground(**choices: Unpack[Choices]) -> Ground:
    """The ground that such a ride has. Its `height`, `normal` and `friction` take x and y, as numbers or arrays."""
    return Ground(resolve(Use(takes_path=True), **only(Choices, choices)).parameters)
