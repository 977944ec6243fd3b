"""The bicycle's modes against speed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from singletrack.harness.analysis.steady_riding import checked_speed, level_rig
from singletrack.harness.scenario.options import Choices
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.linear import Array, about_straight, steering_model
from singletrack.model.analysis.modes import LATERAL_MODES, Eigenvalues, free_motion, is_lateral, named
from singletrack.model.analysis.ranges import negative_ranges
from singletrack.model.errors import SingletrackError

SPEEDS = np.linspace(0, 15, 151)
MOST_SPEEDS = 10_000


class Mode(NamedTuple):
    speed: float
    name: str
    eigenvalue: complex


@dataclass(frozen=True)
class Stability:
    modes: list[Mode]
    """Both of a complex pair are listed. Position, heading and the driven torso are left out."""
    self_stable: list[tuple[float, float]]
    """The ranges of speed in which no lateral mode grows. An end is exact, unless it is the lowest or the highest
    speed asked for."""

    def eigenvalues(self, speed: float, names: Sequence[str] = LATERAL_MODES) -> Eigenvalues:
        return np.sort(
            [mode.eigenvalue for mode in self.modes if abs(mode.speed - speed) < 1e-9 and mode.name in names]
        )

    def verdict(self) -> str:
        first, last = self.modes[0].speed, self.modes[-1].speed
        if first == last:
            return f"{'Self' if self.self_stable else 'Not self'}-stable at {first:g} m/s"
        if not self.self_stable:
            return f"Not self-stable at any speed from {first:g} to {last:g} m/s"
        ranges = [
            f"from {f'{low:.3f}' if low > first else f'below {first:g}'} "
            f"to {f'{high:.3f}' if high < last else f'beyond {last:g}'}"
            for low, high in self.self_stable
        ]
        return f"Self-stable {' and '.join(ranges)} m/s"


def stability(speeds: Sequence[float] | Array = SPEEDS, **choices: Unpack[Choices]) -> Stability:
    if not 0 < len(speeds) <= MOST_SPEEDS:
        raise SingletrackError(f"there are {len(speeds)} speeds; there must be from 1 to {MOST_SPEEDS:,}")
    scenario = resolve(**choices)
    with level_rig(scenario) as rig, level_rig(scenario, {"ideal_rolling": True}) as no_slip_rig:

        def growth(speed: float) -> float:
            linear = about_straight(rig, speed)
            modes = free_motion(linear.model, linear.driven_states)
            return float(modes.values[is_lateral(modes, linear)].real.max())

        modes, growths = [], {}
        for speed in sorted({checked_speed(rig, speed) for speed in speeds}):
            linear = about_straight(rig, speed)
            found = list(
                named(free_motion(linear.model, linear.driven_states), linear, steering_model(no_slip_rig, speed))
            )
            modes += [Mode(speed, name, complex(value)) for name, value in found]
            growths[speed] = max(value.real for name, value in found if name in LATERAL_MODES)
        return Stability(modes, negative_ranges(growth, growths))
