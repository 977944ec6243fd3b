"""The rider's gains, from a bicycle's own linearisation.

Feedback is a gentle discrete LQR on the no-slip model, with the torque that is on its way as a state. A firmer one
excites the tyres, so each design is checked on the true model, with and without a sample of delay: masters differ in
that. Feedforward from the curvature ahead is then fitted to the true model in closed loop.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import linalg

from singletrack.model.analysis.linear import Array, StateSpace
from singletrack.model.rider.variables import PREVIEW_COUNT, PREVIEW_SPACING, SCHEDULED, SPEEDS, gain_name
from singletrack.model.symbolic.variables import Value

SCALES = np.array([0.05, 0.05, 0.05, 0.5, 0.1, 5.0])
"""Offset, heading, roll, steer, roll rate and steer rate that cost as much as the torque scale does."""
TORQUE_SCALE = 1.0
"""In N·m, and far below what a person can give."""
SENSED = len(SCALES)


def design(
    parameters: Mapping[str, Value], model_at: Callable[[float, bool], StateSpace], step: float
) -> tuple[dict[str, float], list[float]]:
    """The rider's parameters, and any speeds at which no design is stable.

    `model_at(speed, no_slip)` is the bicycle's lateral state space.
    """
    values, unstable = dict[str, float](), []
    for node, speed in enumerate(SPEEDS):
        no_slip, true = (_Sampled(model_at(speed, no_slip), step) for no_slip in (True, False))
        (path, path_holds), (turn, turn_holds) = (_feedback(no_slip, true, first) for first in (0, 1))
        gains = [*path, *turn[1:], true.steady_feedforward(turn), *true.preview(path)]
        values |= {gain_name(node, name): float(gain) for name, gain in zip(SCHEDULED, gains, strict=True)}
        if not (path_holds and turn_holds):
            unstable.append(speed)
    return values | {
        "bicycle.mass": sum(float(value) for name, value in parameters.items() if name.endswith(".mass")),
        "bicycle.wheel_radius": float(parameters["rear_wheel.radius"]),
        "bicycle.steer_inertia": true.steer_inertia,
    }, unstable


class _Sampled:
    """The bicycle against a path, held over each step. Inputs: steer torque and the path's curvature."""

    def __init__(self, model: StateSpace, step: float) -> None:
        model = model.select(model.states[:-2], ["steer_torque"])
        size = len(model.states)
        turning = np.zeros((size, 1))
        turning[1] = -model.speed
        if "frame.vy" in model.states:
            turning[model.states.index("frame.vy")] = -(model.speed**2)
        held = linalg.expm(np.vstack([np.hstack([model.A, model.B, turning]), np.zeros((2, size + 2))]) * step)
        self.step, self.size = step, size
        self.transition, self.by_torque, self.by_curvature = (
            held[:size, :size],
            held[:size, size],
            held[:size, size + 1],
        )
        self.steer_inertia = float(1 / model.B[model.states.index("steer_rate"), 0])

    def closed(self, gain: Array, delayed: bool = True) -> Array:
        """The last state is the last torque."""
        law = np.concatenate([gain[:SENSED], np.zeros(self.size - SENSED), gain[SENSED:]])
        applied = np.eye(self.size + 1)[-1] if delayed else law
        return np.vstack([np.pad(self.transition, ((0, 0), (0, 1))) + np.outer(self.by_torque, applied), law])

    def holds(self, gain: Array, first: int) -> bool:
        """With a margin, since the gains are interpolated and the bicycle leans."""
        loops = [
            self.closed(gain * factor, delayed)[first:, first:] for factor in (0.9, 1.2) for delayed in (True, False)
        ]
        return bool(np.abs(np.linalg.eigvals(np.array(loops))).max() < 1)

    def _responses(self, gain: Array, first: int, frequencies: Array) -> tuple[Array, Array]:
        """Of the state `first` to the feedforward torque and to the curvature."""
        loop = self.closed(gain)[first:, first:]
        inputs = np.stack([np.eye(self.size + 1)[-1], np.append(self.by_curvature, 0)], axis=1)[first:]
        shifts = np.exp(1j * frequencies * self.step)[:, None, None] * np.eye(len(loop))
        response = np.linalg.solve(shifts - loop, inputs[None])
        return response[:, 0, 0], response[:, 0, 1]

    def steady_feedforward(self, gain: Array) -> float:
        to_torque, to_curvature = self._responses(gain, 1, np.zeros(1))
        return float(-(to_curvature / to_torque).real[0])

    def preview(self, gain: Array) -> Array:
        """Weights that cancel the offset over the frequencies of real paths, and exactly in a steady turn."""
        frequencies = np.linspace(0, 6, 49)
        to_torque, to_curvature = self._responses(gain, 0, frequencies)
        ahead = np.exp(1j * np.outer(frequencies, PREVIEW_SPACING * np.arange(PREVIEW_COUNT)))
        importance = 1 / (1 + (frequencies / 2) ** 2) / abs(to_torque[0])
        importance[0] *= 1e3
        effect, wanted = (importance * to_torque)[:, None] * ahead, -importance * to_curvature
        restraint = 0.05 * np.eye(PREVIEW_COUNT)
        target = np.concatenate([wanted.real, wanted.imag, np.zeros(PREVIEW_COUNT)])
        weights: Array = np.linalg.lstsq(np.vstack([effect.real, effect.imag, restraint]), target)[0]
        return weights


def _feedback(no_slip: _Sampled, true: _Sampled, first: int) -> tuple[Array, bool]:
    """Gains on the states from `first` on, since a turn has no offset to hold, and whether they are stable."""
    transition = no_slip.closed(np.zeros(SENSED + 1))[first:, first:]
    by_torque, cost = np.eye(len(transition))[:, -1:], np.diag(np.append(SCALES, np.inf)[first:] ** -2)
    for gentleness in (1, 2, 5, 15, 50):
        price = (gentleness / TORQUE_SCALE) ** 2
        value = linalg.solve_discrete_are(transition, by_torque, cost, [[price]])
        gain = np.pad(-(value @ transition)[-1] / (price + value[-1, -1]), (first, 0))
        if true.holds(gain, first):
            return gain, True
    return gain, False
