"""The bicycle's modes against speed."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Unpack

import numpy as np

from singletrack.harness.analysis.controller_bench import Bench
from singletrack.harness.analysis.steady_riding import checked_speed, level_rig
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario.options import Control, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.analysis.closed_loop import closed_loop
from singletrack.model.analysis.linear import Linearisation, about_held, about_straight, held_straight, steering_model
from singletrack.model.analysis.modes import LATERAL_MODES, Eigenvalues, Spectrum, free_motion, is_lateral, named
from singletrack.model.analysis.ranges import negative_ranges
from singletrack.model.analysis.rig import Rig
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

SPEEDS = np.linspace(0, 15, 151)
CONTROLLED_SPEEDS = np.linspace(0, 15, 61)
MOST_SPEEDS = 10_000
NEUTRAL = 1e-4
"""In 1/s. A closed loop's mode that is slower is a quantity that it keeps, such as a speed that nothing acts on."""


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
    controlled: bool = False
    """The loop is closed. Then it has the modes of all that it moves or sees, and all of them decide."""

    def eigenvalues(self, speed: float, names: Sequence[str] = LATERAL_MODES) -> Eigenvalues:
        return np.sort(
            [mode.eigenvalue for mode in self.modes if abs(mode.speed - speed) < 1e-9 and mode.name in names]
        )

    def verdict(self) -> str:
        first, last = self.modes[0].speed, self.modes[-1].speed
        stable = "stable under control" if self.controlled else "self-stable"
        if first == last:
            return f"{stable.capitalize() if self.self_stable else f'Not {stable}'} at {first:g} m/s"
        if not self.self_stable:
            return f"Not {stable} at any speed from {first:g} to {last:g} m/s"
        ranges = [
            f"from {f'{low:.3f}' if low > first else f'below {first:g}'} "
            f"to {f'{high:.3f}' if high < last else f'beyond {last:g}'}"
            for low, high in self.self_stable
        ]
        return f"{stable.capitalize()} {' and '.join(ranges)} m/s"


def stability(speeds: Sequence[float] | Array | None = None, **options: Unpack[Control]) -> Stability:
    """The modes of straight riding at each speed, and the stable range. With a `controller`, of the closed loop."""
    scenario = resolve(**only(Control, options))
    if scenario.path:
        raise SingletrackError("stability is that of straight riding, so it takes no --path")
    if options.get("step") is not None and not scenario.controllers:
        raise SingletrackError("--step is the controller's; add --controller, or leave it out")
    speeds = (CONTROLLED_SPEEDS if scenario.controllers else SPEEDS) if speeds is None else speeds
    if not 0 < len(speeds) <= MOST_SPEEDS:
        raise SingletrackError(f"there are {len(speeds)} speeds; there must be from 1 to {MOST_SPEEDS:,}")
    with ExitStack() as cleanup:
        rig = cleanup.enter_context(level_rig(scenario))
        no_slip_rig = cleanup.enter_context(level_rig(scenario, {"ideal_rolling": True}))
        modes_at = _closed(scenario, rig, cleanup) if scenario.controllers else partial(_open, rig)

        modes, growths = [], {}
        for speed in sorted({checked_speed(rig, speed) for speed in speeds}):
            linear, found, growths[speed] = modes_at(speed)
            modes += [Mode(speed, n, complex(s)) for n, s in named(found, linear, steering_model(no_slip_rig, speed))]
        ranges = negative_ranges(lambda speed: modes_at(speed).growth, growths)
    return Stability(modes, ranges, controlled=bool(scenario.controllers))


class _Motion(NamedTuple):
    linear: Linearisation
    modes: Spectrum
    growth: float
    """Of the modes that decide the verdict."""


def _open(rig: Rig, speed: float) -> _Motion:
    linear = about_straight(rig, speed, inputs=())
    modes = free_motion(linear.model, linear.driven_states)
    return _Motion(linear, modes, float(modes.values[is_lateral(modes, linear)].real.max()))


def _closed(scenario: Scenario, rig: Rig, cleanup: ExitStack) -> Callable[[float], _Motion]:
    bench = Bench(system_of(scenario, cleanup), scenario.step)
    delays = {name: float(scenario.parameters.get(f"{name.partition('.')[0]}.delay", 0)) for name in bench.sensed}

    def modes_at(speed: float) -> _Motion:
        with held_straight(rig, speed):
            answers = bench.answers(dict(zip(bench.signals, rig.get(bench.signals).tolist(), strict=True)), delays)
            linear = about_held(rig, speed, 0.0, answers.inputs, answers.outputs)
        if not answers.outputs:
            return _open(rig, speed)
        modes = closed_loop(linear, answers.tick, answers.values)
        return _Motion(linear, modes, float(modes.values[np.abs(modes.values) > NEUTRAL].real.max()))

    return modes_at
