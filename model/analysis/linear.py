"""Trim and linearisation about upright, straight riding on level ground, on the very equations that are ridden.

The bicycle is only ever asked for its state's derivative at a displaced start. The result is in terms of its outputs,
so that a controller designed on it can be wired by name. By symmetry, motion in the bicycle's plane and out of it
are independent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from singletrack.model.bicycle.parameters import PARAMETERS, WHEELS
from singletrack.model.bicycle.variables import OFFSETS
from singletrack.model.symbolic.variables import Value

Array = NDArray[np.float64]

NUDGE = 1e-7
"""Lateral quantities are odd about zero, so even so small a difference loses no digits in them."""
LATERAL_INPUTS = ("steer_torque", "lean_command", "roll_torque")
_LATERAL = (
    "y", "yaw", "roll", "steer", "lean", "vy", "wx", "wz", "steer_rate", "lean_rate",
    *(f"{wheel}.carcass_y" for wheel in WHEELS),
)  # fmt: skip
_IN_PLANE = (
    "z", "pitch", "rear_travel", "fork_travel", "vx", "vz", "wy", "rear_travel_rate", "fork_travel_rate",
    *(f"{wheel}.{name}" for wheel in WHEELS for name in ("spin_rate", "carcass_x")),
)  # fmt: skip


class Rig(Protocol):
    """A bicycle that is held at its start: setting anything moves the start."""

    def set(self, values: Mapping[str, Value]) -> None: ...

    def get(self, names: Sequence[str]) -> Array: ...


@dataclass(frozen=True)
class StateSpace:
    """d(states)/dt = A states + B inputs, for departures from steady riding at `speed`."""

    speed: float
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    A: Array
    B: Array

    def select(self, states: Sequence[str], inputs: Sequence[str] | None = None) -> "StateSpace":
        """Keeps these states and inputs. That is exact if the others stay zero or do not act on these."""
        inputs = self.inputs if inputs is None else inputs
        rows, columns = [self.states.index(s) for s in states], [self.inputs.index(name) for name in inputs]
        return StateSpace(
            self.speed, tuple(states), tuple(inputs), self.A[np.ix_(rows, rows)], self.B[np.ix_(rows, columns)]
        )


@dataclass(frozen=True)
class Linearisation:
    lateral: StateSpace
    in_plane: StateSpace
    pedal_torque: float
    """What holds the speed."""


def level_riding(parameters: Mapping[str, Value]) -> dict[str, Value]:
    """The same bicycle without its terrain and start, and with the mean of compression and rebound damping."""
    neutral = {
        v.name: v.start for v in (*PARAMETERS, *OFFSETS) if v.name.startswith(("terrain.", "initial.", "offset."))
    }
    level = {**parameters, **neutral}
    for unit in ("fork", "shock"):
        names = f"{unit}.compression_damping", f"{unit}.rebound_damping"
        level |= dict.fromkeys(names, sum(float(parameters[name]) for name in names) / 2)
    return level


def linearise(rig: Rig, parameters: Mapping[str, Value], speed: float) -> Linearisation:
    """`rig` already has the `parameters`, which come from `level_riding`."""
    tyres = not parameters["ideal_rolling"]
    lateral = ["rear_wheel.contact_y", "frame.yaw", "frame.roll", "steer_angle", "frame.roll_rate", "steer_rate"]
    lateral += ["frame.vy", "frame.yaw_rate", *(f"state.{wheel}.carcass_y" for wheel in WHEELS)] * tyres
    lateral += ["lean_angle", "lean_rate"]
    in_plane = ["speed"]
    in_plane += ["rear_wheel.travel", "rear_wheel.travel_rate"] * (not parameters["shock.locked"])
    in_plane += ["fork.travel", "fork.rate"] * (not parameters["fork.locked"])
    in_plane += ["frame.z", "frame.vz", "frame.pitch", "frame.pitch_rate"] * tyres
    in_plane += [name for wheel in WHEELS for name in (f"{wheel}.spin_rate", f"state.{wheel}.carcass_x")] * tyres

    rig.set({"initial.speed": speed})
    plane = _Block(rig, speed, _IN_PLANE, in_plane, ("pedal_torque",))
    plane.trim()
    result = Linearisation(
        _Block(rig, speed, _LATERAL, lateral, LATERAL_INPUTS).state_space(), plane.state_space(), float(plane.point[-1])
    )
    plane.move_to(0 * plane.point)
    return result


class _Block:
    """Some of the model's states, which may be more than it has freedoms, and outputs that are just as many."""

    def __init__(
        self, rig: Rig, speed: float, states: Sequence[str], outputs: Sequence[str], inputs: Sequence[str]
    ) -> None:
        self._rig, self._speed, self._outputs, self._inputs = rig, speed, tuple(outputs), tuple(inputs)
        self._count = len(states)
        self._knobs = [*(f"offset.{name}" for name in states), *inputs]
        self._readings = (*(f"rate.{name}" for name in states), *outputs)
        self.point = np.zeros(len(self._knobs))

    def move_to(self, point: Array) -> None:
        self.point = point
        self._rig.set(dict(zip(self._knobs, point.tolist(), strict=True)))

    def state_space(self) -> StateSpace:
        return self._differentiate()[0]

    def trim(self) -> None:
        """Newton's method on every output but the first, which is the speed, and on the one input."""
        model, to_outputs = self._differentiate()
        jacobian = np.block([[model.A, model.B], [np.eye(1, len(self._outputs) + 1)]])
        to_states = np.linalg.pinv(to_outputs)
        for _ in range(20):
            rates, outputs = np.split(self._rig.get(self._readings), [self._count])
            change = np.linalg.lstsq(jacobian, np.append(-to_outputs @ rates, self._speed - outputs[0]))[0]
            if np.abs(change).max() < 1e-9:
                break
            self.move_to(self.point + np.append(to_states @ change[:-1], change[-1]))

    def _differentiate(self) -> tuple[StateSpace, Array]:
        columns = []
        for number, (knob, value) in enumerate(zip(self._knobs, self.point.tolist(), strict=True)):
            # Inputs act linearly, but a freewheel only one way.
            low, high = (value - NUDGE, value + NUDGE) if number < self._count else (value, value + 0.01)
            readings = []
            for trial in (low, high):
                self._rig.set({knob: trial})
                readings.append(self._rig.get(self._readings))
            self._rig.set({knob: value})
            columns.append((readings[1] - readings[0]) / (high - low))
        rates, outputs = np.split(np.array(columns).T, [self._count])
        to_outputs = outputs[:, : self._count]
        by_state, by_input = np.split(to_outputs @ rates, [self._count], axis=1)
        return StateSpace(
            self._speed, self._outputs, self._inputs, by_state @ np.linalg.pinv(to_outputs), by_input
        ), to_outputs
