"""The linear algebra of multiple shooting. docs/fitting.md explains the method.

A log is ridden in short segments, each from a start of its own. The unknowns are a correction to each start, and one
to the parameters, all in units of their typical sizes. Each segment's start is eliminated as soon as the next is
linked to it, so the work grows only as the log does.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from singletrack.model.analysis.state_space import Array

STEP_SPREAD = 1.0
"""A weak pull towards the present parameters. It keeps a step finite where the log says nothing."""


class Segment(NamedTuple):
    """Slopes are by the start's states, and then by the parameters."""

    gap: Array
    """The end of the segment before, less this one's start."""
    misfit: Array
    """Measured less simulated, by sample and output; NaN where nothing was measured."""
    output_slopes: Array
    end_slopes: Array


class Belief(NamedTuple):
    """What the log so far says of the latest start and the parameters: root × correction ≈ target."""

    root: Array
    target: Array
    surprise: float
    """−2 log of the likelihood of the log so far, but for a constant and the root's own determinant."""

    def correction(self) -> Array:
        return np.asarray(np.linalg.solve(self.root, self.target), float)

    def deviance(self) -> float:
        return self.surprise + 2 * _log_determinant(self.root)


def first_belief(segment: Segment, spreads: Array) -> Belief:
    """`spreads` is how little is known of each state at the log's start."""
    count, size = segment.end_slopes.shape
    root = np.diag(1 / np.pad(spreads, (0, size - count), constant_values=STEP_SPREAD))
    return Belief(root, root @ np.pad(segment.gap, (0, size - count)), 0.0)


def linked(belief: Belief, before: Segment, gap: Array, slack: Array) -> Belief:
    """Moves on to the next start, which may differ from the end `before` it by about `slack`."""
    count, size = before.end_slopes.shape
    by_start, by_parameter = np.split(before.end_slopes, [count], axis=1)
    known = np.column_stack([belief.root[:, :count], np.zeros((size, count)), belief.root[:, count:], belief.target])
    joined = np.column_stack([-by_start, np.eye(count), -by_parameter, gap]) / slack[:, None]
    reduced = _triangle(np.vstack([known, joined]))
    spent = 2 * (_log_determinant(reduced[:count, :count]) + float(np.log(slack).sum()))
    return Belief(reduced[count:, count:-1], reduced[count:, -1], belief.surprise + spent)


def measured(belief: Belief, segment: Segment, noise: Array) -> Belief:
    """With what this segment's samples say. `noise` is that of each output."""
    rows = np.dstack([segment.output_slopes, segment.misfit]) / noise[:, None]
    stacked = np.vstack([np.column_stack([belief.root, belief.target]), rows[~np.isnan(segment.misfit)]])
    size, reduced = len(belief.root), _triangle(stacked)
    return Belief(reduced[:size, :-1], reduced[:size, -1], belief.surprise + float(np.sum(reduced[size:, -1] ** 2)))


def believed(segments: Sequence[Segment], spreads: Array, noise: Array, slack: Array) -> Belief:
    """After the whole log."""
    belief = measured(first_belief(segments[0], spreads), segments[0], noise)
    for before, segment in pairwise(segments):
        belief = measured(linked(belief, before, segment.gap, slack), segment, noise)
    return belief


def parameter_covariance(belief: Belief, count: int) -> Array:
    """From the log alone. Where that says nothing, the spread is a thousand times the parameter's size."""
    root = belief.root[-count:, -count:]
    strengths, directions = np.linalg.eigh(root.T @ root)
    return np.asarray(directions / np.maximum(strengths - STEP_SPREAD**-2, 1e-6) @ directions.T)


def noise_of(misfit: Array) -> Array:
    """Of each output, as white noise that would say as little: a misfit that lasts counts as fewer samples."""
    levels = []
    for column in misfit.T:
        known = column[~np.isnan(column)]
        power = float(known @ known) + 1e-300
        lasting = min(max(float(known[1:] @ known[:-1]) / power, 0.0), 0.99)
        levels.append(np.sqrt(power / len(known) * (1 + lasting) / (1 - lasting)))
    return np.array(levels)


def _triangle(rows: Array) -> Array:
    """Fewer rows with the same least squares."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _log_determinant(triangle: Array) -> float:
    return float(np.log(np.abs(np.diagonal(triangle))).sum())
