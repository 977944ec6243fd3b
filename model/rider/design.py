"""The rider's gains, from a bicycle's own linearisation.

Feedback is a gentle discrete LQR on the no-slip model and the arms' lag. It acts on the state that is predicted for
when the command will arrive. A firmer one excites the tyres, so each design is checked on the true model, and softened
until it holds. All speeds are solved at once: matrices have a leading axis for them.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from singletrack.model.analysis.state_space import Array, StateSpace
from singletrack.model.errors import SingletrackError
from singletrack.model.rider.reaction import queue_of
from singletrack.model.rider.variables import OWN_STATES, SPEEDS, Errors, gain_name

SCALES = {
    "path": Errors(offset=0.055, heading=0.11, roll=0.03, steer=0.3, roll_rate=0.038, steer_rate=3.0),
    "turn": Errors(offset=math.inf, heading=0.05, roll=0.05, steer=0.5, roll_rate=0.1, steer_rate=5.0),
}
"""For each law, the errors that cost as much as one of `TORQUE_SCALES` does. A turn has no offset to hold."""
TORQUE_SCALES = (1.0, 0.5, 0.2, 0.07, 0.02)
"""In N·m, far below what a person can give. Each speed gets the first that is stable."""
MARGINS, HUMAN_MARGINS = (0.9, 1.2), (0.97, 1.03)
"""The loop must hold with its torque times these, since the gains are interpolated and the bicycle leans. No design
has much of a margin on a bicycle that falls faster than its rider reacts."""
ARM_DAMPING, MOST_DAMPING_PER_STEP = 20.0, 0.3
"""Against a wobble the arms damp the steering at this rate, in 1/s, but by no more than the second in one step."""
WOBBLE, LEAST_WOBBLE_DAMPING = 25.0, 0.03
"""A mode faster than this, in rad/s, with a lower damping ratio than this is a wobble, and too quick to steer out."""
READINGS = Errors("rear_wheel.contact_y", "frame.yaw", "frame.roll", "steer_angle", "frame.roll_rate", "steer_rate")
NO_SLIP_SPEEDS, TRUE_SPEEDS = (2.0, 8.0, 18.0), (1.5, 5.0, 12.0, 19.0)
"""Where the bicycle is linearised. The no-slip model is quadratic in speed, and the true one nearly cubic."""
DOUBLINGS = 14
"""Of the horizon of the Riccati equation, and of the time for which a loop is watched, from `_SHORTEST` seconds."""
_SHORTEST = 0.01
_SENSED = len(READINGS)


class Design(NamedTuple):
    gains: dict[str, float]
    unstable: list[float]
    """The speeds at which no design holds."""
    arm_damping: float
    steer_inertia: float


class _Plant(NamedTuple):
    """The bicycle against a line and the arms, over one interval between commands. The arms' states come last."""

    transition: Array
    by_command: Array
    by_curvature: Array

    def part(self, speeds: NDArray[np.intp], first: int) -> "_Plant":
        transition, by_command, by_curvature = (matrix[speeds, first:] for matrix in self)
        return _Plant(transition[..., first:], by_command, by_curvature)

    def amplified(self, factor: float) -> "_Plant":
        return self._replace(by_command=self.by_command * factor)


def design(
    model_at: Callable[[float, bool], StateSpace], step: float, delay: float, lag: float, damping: float | None
) -> Design:
    """`model_at(speed, no_slip)` is the bicycle's lateral state space. The arms' `damping` is chosen if not given."""
    share, true, no_slip = _on_both_wheels(model_at)
    inertia = float(1 / no_slip[0].B[READINGS.index("steer_rate"), 0])
    if damping is None:
        damping = inertia * min(ARM_DAMPING, MOST_DAMPING_PER_STEP / step) if any(map(_wobbles, true)) else 0.0
    true, no_slip = ([_damped(model, damping) for model in models] for models in (true, no_slip))
    gains, unstable = _gains(true, no_slip, step, delay, lag)
    beyond = [speed for speed in SPEEDS if share < 1 and speed > true[-1].speed]
    return Design(gains, sorted({*unstable, *beyond}), damping, inertia)


def _on_both_wheels(model_at: Callable[[float, bool], StateSpace]) -> tuple[float, list[StateSpace], list[StateSpace]]:
    """The true and the no-slip models, at the highest share of their speeds at which no wheel lifts, as by a wing."""
    for share in (1.0, 0.5, 0.25, 0.125):
        with suppress(SingletrackError):
            true = [model_at(share * speed, False) for speed in TRUE_SPEEDS]
            if len({model.states for model in true}) == 1:
                return share, true, [_stiffened(model_at(share * speed, True)) for speed in NO_SLIP_SPEEDS]
    raise SingletrackError("the rider cannot be designed: this bicycle does not ride straight on both wheels")


def _wobbles(model: StateSpace) -> bool:
    modes = np.linalg.eigvals(model.A)
    return bool(np.any((modes.imag > WOBBLE) & (modes.real > -LEAST_WOBBLE_DAMPING * modes.imag)))


def _gains(
    true_models: list[StateSpace], no_slip_models: list[StateSpace], step: float, delay: float, lag: float
) -> tuple[dict[str, float], list[float]]:
    stride, waiting = queue_of(delay, step, math.floor)
    interval, arms = stride * step, 2 if lag > 0 else 0
    doublings = DOUBLINGS + max(round(math.log2(_SHORTEST / interval)), 0)
    true, no_slip = _sampled(true_models, interval, lag), _sampled(no_slip_models, interval, lag)
    # Some masters pass a signal on a step late, so a rider with no delay is designed for one, and must hold with both.
    slots = max(waiting, 1)
    trials = list(product(HUMAN_MARGINS, [waiting]) if waiting else product(MARGINS, [0, 1]))

    gains, unstable = dict[str, float](), set[float]()
    for law, scales in SCALES.items():
        first = int(math.isinf(scales.offset))
        names = [*Errors._fields[first:], *OWN_STATES[:arms], *OWN_STATES[2 : 2 + slots]]
        costs = np.pad(np.array(scales[first:]) ** -2.0, (0, arms))
        found, left = np.zeros((len(SPEEDS), len(names))), np.arange(len(SPEEDS))
        for torque in TORQUE_SCALES:
            found[left] = _regulator(no_slip.part(left, first), costs * torque**2, slots, doublings)
            plant = true.part(left, first)
            loops = [_closed(plant.amplified(k), found[left], _SENSED - first, slots, late) for k, late in trials]
            left = left[~_dies_out(np.array(loops), doublings).all(0)]
            if not left.size:
                break
        else:
            bare = _closed(true.part(left, first), found[left], _SENSED - first, slots, waiting)
            unstable |= {SPEEDS[node] for node in left[~_dies_out(bare, doublings)]}
        if law == "turn":
            steady = _steady_feedforward(true.part(np.arange(len(SPEEDS)), first), found, slots)
            found, names = np.column_stack([found, steady]), [*names, "curvature"]
        for node, row in enumerate(found.tolist()):
            gains |= {gain_name(node, f"{law}_{name}"): gain for name, gain in zip(names, row, strict=True)}
    return gains, sorted(unstable)


def _damped(model: StateSpace, damping: float) -> StateSpace:
    by_torque = model.select(model.states, ["steer_torque"]).B
    return replace(model, A=model.A - damping * by_torque * np.equal(model.states, "steer_rate"))


def _stiffened(model: StateSpace) -> StateSpace:
    """With only the states that the rider senses. Others, as of a frame that flexes, are taken to settle at once."""
    ordered = model.select(_sensed_first(model), ["steer_torque"])
    rates = np.hstack([ordered.A, ordered.B])
    others = np.s_[_SENSED : len(ordered.states)]
    rates = rates[:_SENSED] - rates[:_SENSED, others] @ np.linalg.lstsq(rates[others, others], rates[others])[0]
    return replace(model.select(READINGS, ["steer_torque"]), A=rates[:, :_SENSED], B=rates[:, -1:])


def _sensed_first(model: StateSpace) -> list[str]:
    return [*READINGS, *(name for name in model.states if name not in READINGS)]


def _sampled(models: list[StateSpace], interval: float, lag: float) -> _Plant:
    """At each of `SPEEDS`, from a polynomial through the models."""
    states = _sensed_first(models[0])
    chosen = [model.select(states, ["steer_torque"]) for model in models]
    speeds, size = np.array(SPEEDS), len(states)
    weights = np.vander(speeds, len(models)) @ np.linalg.inv(np.vander([model.speed for model in models]))
    total = size + (2 if lag > 0 else 0)
    rates = np.zeros((len(speeds), total + 2, total + 2))
    rates[:, :size, : size + 1] = np.tensordot(weights, [np.hstack([model.A, model.B]) for model in chosen], 1)
    if lag > 0:
        rates[:, size : size + 2, size : size + 3] = np.array([[0, 1, 0], [-2, -2 * lag, 2]]) / [[1], [lag**2]]
    rates[:, states.index("frame.yaw"), -1] = -speeds
    if "frame.vy" in states:
        rates[:, states.index("frame.vy"), -1] = -(speeds**2)
    held = linalg.expm(rates * interval)[:, :total]
    return _Plant(held[..., :total], held[..., -2:-1], held[..., -1:])


def _regulator(plant: _Plant, costs: Array, slots: int, doublings: int) -> Array:
    """Gains on the plant's states, then on the commands that are on their way, from the latest back."""
    transition, by_command = plant.transition, plant.by_command
    # The structure-preserving doubling algorithm: each round doubles the horizon of the Riccati equation.
    motion, reach, value = transition, by_command @ by_command.mT, np.diag(costs)
    for _ in range(doublings):
        inverse = np.linalg.inv(np.eye(len(costs)) + reach @ value)
        ahead = inverse @ motion
        reach, value = reach + motion @ inverse @ reach @ motion.mT, value + motion.mT @ value @ ahead
        motion = motion @ ahead
        if np.abs(motion).max() < 1e-4:
            break
    gain = -by_command.mT @ value @ transition / (1 + by_command.mT @ value @ by_command)
    on_commands = []
    for _ in range(slots):
        on_commands.append(gain @ by_command)
        gain = gain @ transition
    return np.concatenate([gain, *on_commands], axis=2)[:, 0]


def _closed(plant: _Plant, gains: Array, sensed: int, slots: int, delay: int) -> Array:
    """The loop's transition. Its states are the plant's, then the commands from the latest back."""
    count, size = plant.transition.shape[:2]
    own = gains.shape[1] - sensed
    loop = np.zeros((count, size + slots, size + slots))
    loop[:, :size, :size] = plant.transition
    loop[:, size, :sensed], loop[:, size, -own:] = gains[:, :sensed], gains[:, sensed:]
    loop[:, size + 1 :, size:-1] = np.eye(slots - 1)
    applied = np.eye(size + slots)[size + delay - 1] if delay else loop[:, size, None]
    loop[:, :size] += plant.by_command * applied
    return loop


def _dies_out(loops: Array, doublings: int) -> NDArray[np.bool_]:
    """By squaring, which is several times quicker than finding eigenvalues."""
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        return np.asarray(np.abs(np.linalg.matrix_power(loops, 2**doublings)).max((-2, -1)) < 1)


def _steady_feedforward(plant: _Plant, gains: Array, slots: int) -> Array:
    """The command per curvature that leaves no error of heading, which is the first state."""
    size = plant.transition.shape[1]
    loop = _closed(plant, gains, _SENSED - 1, slots, slots)
    inputs = np.zeros((*loop.shape[:2], 2))
    inputs[:, size, 0], inputs[:, :size, 1:] = 1, plant.by_curvature
    by_command, by_curvature = np.linalg.solve(np.eye(size + slots) - loop, inputs)[:, 0].T
    return np.asarray(-by_curvature / by_command)
