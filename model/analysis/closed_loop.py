"""A linear bicycle under sampled controllers that are known only by how they answer pulses.

A *frame* is the time after which all controllers sample together again, and has one or more of the bicycle's ticks.
With the signals of a frame's ticks stacked, controllers of several rates are one time-invariant system.
"""

from typing import NamedTuple

import numpy as np

from singletrack.model.analysis.linear import Linearisation
from singletrack.model.analysis.modes import CONTROLLER, PLACE, Spectrum, in_heading_axes, spectrum
from singletrack.model.analysis.state_space import Array, StateSpace
from singletrack.model.errors import SingletrackError

RANK_TOLERANCE = 1e-5
"""A state that gives less than this share of the strongest answer is the round-off of the pulses."""
MATCH_TOLERANCE = 1e-2
"""By how much of the strongest answer the system that was found may miss any other."""
DEAD = 1e-4
"""A mode that shrinks by this in one frame only passes a sample on. It has no rate to speak of."""


class Realisation(NamedTuple):
    """x′ = A x + B y and u = C x + D y, from one frame to the next."""

    A: Array
    B: Array
    C: Array
    D: Array


def realised(answers: Array) -> Realisation:
    """The smallest system with these answers to unit pulses, by frame, output and input (Ho and Kalman's method)."""
    size, (_, outputs, inputs) = (len(answers) - 1) // 2, answers.shape
    by_output = np.abs(answers).max(axis=(0, 2), initial=0)[:, None] + 1e-300
    by_input = np.abs(answers / by_output).max(axis=(0, 1), initial=0) + 1e-300
    scaled, lags = answers / by_output / by_input, np.add.outer(np.arange(size), np.arange(size))
    hankel, shifted = (scaled[lags + n].transpose(0, 2, 1, 3).reshape(size * outputs, size * inputs) for n in (1, 2))

    left, strengths, right = np.linalg.svd(hankel, full_matrices=False)
    order = int(np.count_nonzero(strengths > RANK_TOLERANCE * strengths.max(initial=1)))
    left, root, right = left[:, :order], np.sqrt(strengths[:order]), right[:order]
    transition = left.T @ shifted @ right.T / np.outer(root, root)
    to_state, from_state = root[:, None] * right[:, :inputs], left[:outputs] * root

    state, worst = to_state, 0.0
    for answer in scaled[1:]:
        state, worst = transition @ state, max(worst, float(np.abs(from_state @ state - answer).max()))
    if worst > MATCH_TOLERANCE or order >= max(size - 1, 1) * min(inputs, outputs):
        raise SingletrackError(
            "the controller answers small pulses as no linear system does, or later than they are watched for; "
            "so its modes cannot be found"
        )
    return Realisation(transition, to_state * by_input, by_output * from_state, answers[0])


def closed_loop(linear: Linearisation, tick: float, answers: Array) -> Spectrum:
    """`answers` are of the model's inputs to its outputs: by frame, tick and input, then by tick and output."""
    model = _without_unseen_place(in_heading_axes(linear.model)).sampled(tick)
    frames, ticks, inputs, _, outputs = answers.shape
    plant, law = _over_frame(model, ticks), realised(answers.reshape(frames, ticks * inputs, ticks * outputs))

    # Within a frame, each tick's inputs act on the outputs of later ticks.
    to_inputs = np.linalg.solve(np.eye(ticks * inputs) - law.D @ plant.D, np.hstack([law.D @ plant.C, law.C]))
    to_outputs = np.hstack([plant.C, np.zeros((ticks * outputs, len(law.A)))]) + plant.D @ to_inputs
    count = len(plant.A)
    matrix = np.vstack([plant.B @ to_inputs, law.B @ to_outputs])
    matrix[:count, :count] += plant.A
    matrix[count:, count:] += law.A

    modes = spectrum((*model.states, *[CONTROLLER] * (len(matrix) - len(model.states))), matrix)
    modes = modes.only(np.abs(modes.values) > DEAD)
    return modes._replace(values=np.log(modes.values) / (tick * ticks))


def _without_unseen_place(model: StateSpace) -> StateSpace:
    """Place and heading are states of the loop only if a controller sees them, or sees what follows from them."""
    seen = {name for name, column in zip(model.states, model.C.T, strict=True) if np.any(np.abs(column) > 1e-6)}
    if "rear_wheel.contact_y" in seen:
        seen.add("frame.yaw")
    return model.select([name for name in model.states if name in seen or name not in PLACE], outputs=model.outputs)


def _over_frame(model: StateSpace, ticks: int) -> Realisation:
    """An output shows the inputs of the tick before, so these are states too."""
    count, inputs = model.B.shape
    transition = np.pad(model.A, (0, inputs))
    by_input, shown = np.vstack([model.B, np.eye(inputs)]), np.hstack([model.C, model.D])
    size = count + inputs
    state, outputs = np.eye(size, size + ticks * inputs), []
    for tick in range(ticks):
        outputs.append(shown @ state)
        state = transition @ state
        state[:, size + tick * inputs : size + (tick + 1) * inputs] += by_input
    stacked = np.vstack(outputs)
    return Realisation(state[:, :size], state[:, size:], stacked[:, :size], stacked[:, size:])
