"""The bicycle's modes against speed, and its state-space matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.scenario.setups import Choices, resolve
from singletrack.model.analysis.linear import Array, Linearisation, StateSpace, level_riding, linearise
from singletrack.model.errors import SingletrackError

SPEEDS = np.linspace(0, 15, 151)
MOST_SPEEDS = 10_000
LATERAL_MODES = ("weave", "capsize", "castering", "wobble", "tyre")
_IN_PLANE_MODES = {
    "speed": ("speed",),
    "suspension": ("frame.z", "frame.vz", "frame.pitch", "frame.pitch_rate"),
    "wheel hop": ("rear_wheel.travel", "rear_wheel.travel_rate", "fork.travel", "fork.rate"),
    "wheel spin": tuple(n for w in ("rear", "front") for n in (f"{w}_wheel.spin_rate", f"state.{w}_wheel.carcass_x")),
}


class Mode(NamedTuple):
    speed: float
    name: str
    eigenvalue: complex


@dataclass(frozen=True)
class Stability:
    modes: list[Mode]
    """Both of a complex pair are listed. Position, heading and the driven torso are left out."""
    self_stable: list[tuple[float, float]]
    """The ranges of speed in which no lateral mode grows. An end that is not the last speed asked for is exact."""

    def eigenvalues(self, speed: float, names: Sequence[str] = LATERAL_MODES) -> NDArray[np.complex128]:
        return np.sort(
            [mode.eigenvalue for mode in self.modes if abs(mode.speed - speed) < 1e-9 and mode.name in names]
        )

    def verdict(self) -> str:
        last = self.modes[-1].speed
        if not self.self_stable:
            return f"Not self-stable at any speed from {self.modes[0].speed:g} to {last:g} m/s"
        ranges = [
            f"from {low:.3f} to " + (f"{high:.3f}" if high < last else f"beyond {last:g}")
            for low, high in self.self_stable
        ]
        return f"Self-stable {' and '.join(ranges)} m/s"


def state_space(speed: float, **choices: Unpack[Choices]) -> StateSpace:
    """About steady, upright, straight riding on level ground: the lateral states first, then those in the plane."""
    from scipy.linalg import block_diag

    parameters = level_riding(resolve(**choices).parameters)
    with FmuUnit("bicycle") as rig:
        rig.initialise(parameters)
        both = linearise(rig, parameters, speed)
    side, plane = both.lateral, both.in_plane
    return StateSpace(
        speed,
        side.states + plane.states,
        side.inputs + plane.inputs,
        block_diag(side.A, plane.A),
        block_diag(side.B, plane.B),
    )


def stability(speeds: Sequence[float] | Array = SPEEDS, **choices: Unpack[Choices]) -> Stability:
    from scipy.optimize import brentq

    if not 0 < len(speeds) <= MOST_SPEEDS:
        raise SingletrackError(f"there are {len(speeds)} speeds; there must be from 1 to {MOST_SPEEDS:,}")
    ordered = sorted(map(float, speeds))
    parameters = level_riding(resolve(**choices).parameters)
    no_slip = parameters | {"ideal_rolling": True}
    with FmuUnit("bicycle") as rig, FmuUnit("bicycle") as no_slip_rig:
        rig.initialise(parameters)
        no_slip_rig.initialise(no_slip)

        def growth(speed: float) -> float:
            return float(np.linalg.eigvals(_balance(linearise(rig, parameters, speed).lateral)).real.max())

        modes, stable = [], []
        for speed in ordered:
            model = linearise(rig, parameters, speed)
            rolling = model if parameters["ideal_rolling"] else linearise(no_slip_rig, no_slip, speed)
            lateral = list(_lateral_modes(model.lateral, rolling.lateral))
            modes += [Mode(speed, name, complex(value)) for name, value in (*lateral, *_in_plane_modes(model))]
            stable.append(max(value.real for _, value in lateral) < 0)
        changes = zip(pairwise(ordered), pairwise(stable), strict=True)
        edges = [brentq(growth, *pair, xtol=1e-12) for pair, (before, after) in changes if before != after]
    edges = ordered[:1] * int(stable[0]) + edges + ordered[-1:] * int(stable[-1])
    return Stability(modes, list(zip(edges[::2], edges[1::2], strict=True)))


def _balance(lateral: StateSpace) -> Array:
    """The matrix without position, heading and torso. The side velocity is then the one in the heading's axes."""
    matrix = lateral.A.copy()
    if "frame.vy" in lateral.states:
        matrix[lateral.states.index("frame.vy")] -= lateral.speed * matrix[lateral.states.index("frame.yaw")]
    return matrix[2:-2, 2:-2]


def _participation(matrix: Array) -> tuple[NDArray[np.complex128], Array]:
    """The eigenvalues, and in each one's column how much each state takes part in it, whatever their units."""
    values, shapes = np.linalg.eig(matrix)
    shares = np.abs(shapes * np.linalg.pinv(shapes).T)
    return values.astype(complex), shares / shares.sum(0)


def _lateral_modes(lateral: StateSpace, no_slip: StateSpace) -> Iterator[tuple[str, complex]]:
    """On tyres, the Whipple bicycle's names go to the nearest eigenvalues."""
    from scipy.optimize import linear_sum_assignment

    whipple = np.sort(np.linalg.eigvals(_balance(no_slip)).astype(complex))
    whipple_names = ["castering", "capsize", "weave", "weave"]
    if np.count_nonzero(whipple.imag) == 2:
        unpaired = iter(whipple_names)
        whipple_names = ["weave" if value.imag else next(unpaired) for value in whipple]
    values, shares = _participation(_balance(lateral))
    names = ["tyre"] * len(values)
    for ours, theirs in zip(*linear_sum_assignment(np.abs(values[:, None] - whipple)), strict=True):
        # Where castering has merged with a tyre mode into an oscillation, it is no longer itself.
        if whipple_names[theirs] != "castering" or whipple[theirs].imag or not values[ours].imag:
            names[ours] = whipple_names[theirs]
    steering = shares[lateral.states.index("steer_rate") - 2]
    if ringing := [n for n, name in enumerate(names) if name == "tyre" and values[n].imag]:
        wobble = values[max(ringing, key=steering.__getitem__)]
        names = [
            "wobble" if value in (wobble, wobble.conjugate()) else name
            for name, value in zip(names, values, strict=True)
        ]
    return zip(names, values, strict=True)


def _in_plane_modes(model: Linearisation) -> Iterator[tuple[str, complex]]:
    states = model.in_plane.states
    values, shares = _participation(model.in_plane.A)
    totals = [shares[np.isin(states, members)].sum(0) for members in _IN_PLANE_MODES.values()]
    for value, best in zip(values, np.argmax(totals, 0), strict=True):
        name = list(_IN_PLANE_MODES)[best]
        body_moves = "frame.z" not in states or abs(value) < 40  # rigid wheels cannot hop, and no wheel hops so slowly
        yield "suspension" if name == "wheel hop" and body_moves else name, value
