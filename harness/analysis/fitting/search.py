"""Gauss–Newton steps on the parameters, each from one pass of multiple shooting over the log."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from singletrack.harness.analysis.fitting.logs import Log
from singletrack.harness.analysis.fitting.shots import NUDGE, Shooter
from singletrack.harness.analysis.fitting.unknowns import Unknown, settings_of
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.analysis import shooting
from singletrack.model.analysis.shooting import Belief, Segment
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

SEGMENT = 0.5
"""In seconds. Even at walking pace, an error in a start grows less than tenfold in this time."""
SLACKS = (1e-3, 1e-2, 1e-1, 1.0)
"""How far a start may be from the end before it, in typical sizes. The log's likelihood chooses among them."""
FIRST_SLACK, FIRST_NOISE, LEAST_NOISE = 0.1, 0.1, 1e-3
"""The last two are shares of each output's standard deviation."""
LINEAR_REACH, MOST_TRIES = 1.0, 6
"""A start that needs a correction of more typical sizes than this is corrected, and ridden again."""
LARGEST_STEP = 0.5
"""Of a parameter, as a share of its size."""
SETTLED_SPREADS, SETTLED_SIZES = 0.3, 1e-4
"""The search ends when each step is under this share of its parameter's uncertainty, or of its size."""
FEWEST_PASSES, MOST_PASSES = 3, 20


class Found(NamedTuple):
    values: Array
    covariance: Array
    sizes: Array
    simulated: Array
    """By sample and matched output, with each segment from its best start."""
    settled: bool


class Search:
    def __init__(self, scenario: Scenario, log: Log, matched: Sequence[str], unknowns: Sequence[Unknown]) -> None:
        self._scenario, self._log, self._unknowns = scenario, log, unknowns
        self._shooter = Shooter(scenario, log, matched, len(unknowns))
        self._spreads = np.nanstd(log.measured, axis=0)
        self._noise, self._slack = FIRST_NOISE * self._spreads, np.full(len(self._shooter.sought), FIRST_SLACK)

    def run(self) -> Found:
        unknowns, count = self._unknowns, len(self._unknowns)
        values, step = np.array([unknown.start for unknown in unknowns]), np.zeros(count)
        low, high = np.array([(unknown.low, unknown.high) for unknown in unknowns]).T
        found = None
        for number in range(1, MOST_PASSES + 1):
            sizes = np.array([unknown.size(value) for unknown, value in zip(unknowns, values + step, strict=True)])
            sizes = np.where(values + step + NUDGE * sizes > high, -sizes, sizes)
            try:
                segments, simulated = self._pass(values + step, sizes)
            except SingletrackError:
                if not found:
                    raise
                step /= 2  # it led to an impossible bicycle, or to one that falls
                continue
            values = values + step
            self._noise = np.maximum(shooting.noise_of(self._log.measured - simulated), LEAST_NOISE * self._spreads)
            belief = self._with_likeliest_slack(segments)
            covariance = shooting.parameter_covariance(belief, count) * np.outer(sizes, sizes)
            step = _bounded_step(belief, np.sort([(low - values) / sizes, (high - values) / sizes], axis=0)) * sizes
            small = np.maximum(SETTLED_SPREADS * np.sqrt(np.diagonal(covariance)), SETTLED_SIZES * np.abs(sizes))
            settled = number >= FEWEST_PASSES and bool(np.all(np.abs(step) < small))
            found = Found((values + step * settled).clip(low, high), covariance, np.abs(sizes), simulated, settled)
            if settled:
                break
        assert found
        return found

    def _pass(self, values: Array, sizes: Array) -> tuple[list[Segment], Array]:
        shooter, length = self._shooter, max(round(SEGMENT / self._log.step), 1)
        parameters, *nudged = (
            self._scenario.variant(settings_of(self._unknowns, row.tolist()), "--free").parameters
            for row in (values, *(values + NUDGE * np.diag(sizes)))
        )
        shooter.take(parameters, nudged)
        with self._scenario.explaining():
            start = end = shooter.first_state()
        segments, simulated = list[Segment](), np.full(self._log.measured.shape, np.nan)
        belief: Belief | None = None
        for first in range(0, len(simulated) - 1, length):
            last = min(first + length, len(simulated) - 1)
            try:
                segment, belief, end = self._segment(start, end, slice(first, last), belief, segments)
            except SingletrackError as error:
                raise SingletrackError(
                    f"the model cannot follow the log at {first * self._log.step:g} s: {error}. "
                    "Check the log's signs and units, and start from a closer bike"
                ) from None
            segments.append(segment)
            correction, after = belief.correction(), slice(first + 1, last + 1)
            simulated[after] = self._log.measured[after] - segment.misfit + segment.output_slopes @ correction
            start = self._moved(end, segment.end_slopes @ correction)
        return segments, simulated

    def _segment(
        self, start: Array, end_before: Array, samples: slice, belief: Belief | None, earlier: Sequence[Segment]
    ) -> tuple[Segment, Belief, Array]:
        shooter, measured = self._shooter, self._log.measured[samples.start + 1 : samples.stop + 1]
        for _ in range(MOST_TRIES):
            shot, gap = shooter.ride(start, samples), (end_before - start)[shooter.sought] / shooter.sizes
            segment = Segment(gap, measured - shot.outputs, shot.output_slopes, shot.end_slopes)
            if belief is None:
                before = shooting.first_belief(segment, shooter.first_spreads)
            else:
                before = shooting.linked(belief, earlier[-1], gap, self._slack)
            after = shooting.measured(before, segment, self._noise)
            correction = after.correction()[: len(gap)]
            if (largest := np.abs(correction).max()) < LINEAR_REACH:
                break
            start = self._moved(start, correction * min(2 * LINEAR_REACH / largest, 1))
        return segment, after, shot.end

    def _moved(self, state: Array, correction: Array) -> Array:
        moved = state.copy()
        moved[self._shooter.sought] += correction * self._shooter.sizes
        return moved

    def _with_likeliest_slack(self, segments: Sequence[Segment]) -> Belief:
        """One for the lateral states and one for the rest, since a log often lacks the inputs of either."""
        for group in (~self._shooter.lateral, self._shooter.lateral):
            slacks = [np.where(group, slack, self._slack) for slack in SLACKS]
            trials = [
                (shooting.believed(segments, self._shooter.first_spreads, self._noise, slack), slack)
                for slack in slacks
            ]
            belief, self._slack = min(trials, key=lambda trial: trial[0].deviance())
        return belief


def _bounded_step(belief: Belief, room: Array) -> Array:
    from scipy.optimize import lsq_linear

    solve: Any = lsq_linear  # whose stub is shadowed by a module of its name
    count, (low, high) = room.shape[1], room.clip(-LARGEST_STEP, LARGEST_STEP)
    return np.asarray(solve(belief.root[-count:, -count:], belief.target[-count:], (low, high), "bvls").x)
