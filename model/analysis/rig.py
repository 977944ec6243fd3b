"""A bicycle held at its start, and the slopes of its equations there.

The bicycle is only ever asked for its state's derivative at a displaced start, so these are the very equations that
are ridden. Which states matter, and which of them are lateral, is read from the slopes: a part declares nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value, Variable

Mask = NDArray[np.bool_]

STATE_NUDGE = 1e-7
"""Lateral quantities are odd about zero, so even so small a central difference loses no digits in them."""
INPUT_NUDGE = 1e-4
"""Forward only, since a brake and a freewheel act one way."""

_WHEELS = ("rear_wheel", "front_wheel")
LATERAL_READINGS = {
    "y": "rear_wheel.contact_y", "yaw": "frame.yaw", "roll": "frame.roll", "steer": "steer_angle",
    "wx": "frame.roll_rate", "steer_rate": "steer_rate", "vy": "frame.vy", "wz": "frame.yaw_rate",
    "lean": "lean_angle", "lean_rate": "lean_rate",
}  # fmt: skip
IN_PLANE_READINGS = {
    "vx": "speed", "rear_travel": "rear_wheel.travel", "rear_travel_rate": "rear_wheel.travel_rate",
    "fork_travel": "fork.travel", "fork_travel_rate": "fork.rate",
    "z": "frame.z", "vz": "frame.vz", "pitch": "frame.pitch", "wy": "frame.pitch_rate",
    **{
        f"{wheel}.{name}": f"{prefix}{wheel}.{name}"
        for wheel in _WHEELS for prefix, name in (("", "spin_rate"), ("state.", "carcass_x"))
    },
    "x": "rear_wheel.contact_x",
}  # fmt: skip
READINGS = LATERAL_READINGS | IN_PLANE_READINGS
"""The output that stands for a state in a linear model, so that a controller designed there can be wired by name.
Any other state keeps its own name."""
BOUND_BY_ROLLING = ("z", "pitch", "vy", "vz", "wy", "wz", *(f"{wheel}.spin_rate" for wheel in _WHEELS))
"""In ideal rolling these follow from the other states."""


class Rig(Protocol):
    """A bicycle that is held at its start: setting anything moves the start."""

    @property
    def variables(self) -> Mapping[str, Variable]: ...

    def set(self, values: Mapping[str, Value]) -> None: ...

    def get(self, names: Sequence[str]) -> Array: ...


@dataclass(frozen=True)
class Slopes:
    """Derivatives by each state's offset, and then by each input."""

    states: Array
    """Of the state itself, which constraints and lockouts may not let move."""
    rates: Array
    readings: Array
    outputs: Array


class Probe:
    """Moves a rig's state and inputs, and takes slopes."""

    def __init__(self, rig: Rig, inputs: Sequence[str], outputs: Sequence[str] = ()) -> None:
        self.rig, self.inputs, self.outputs = rig, tuple(inputs), tuple(outputs)
        self.states = [name.removeprefix("offset.") for name in rig.variables if name.startswith("offset.")]
        self.readings = [READINGS.get(name, f"state.{name}") for name in self.states]
        self.knobs = [*(f"offset.{name}" for name in self.states), *inputs]
        self._watched = (*(f"{kind}.{name}" for kind in ("state", "rate") for name in self.states), *self.readings)
        self._ideal = bool(rig.get(["ideal_rolling"])[0])

    def place(self, *names: str) -> list[int]:
        return [self.states.index(name) for name in names]

    def mask(self, *names: str) -> Mask:
        return np.array([name in names for name in self.states])

    def point(self) -> Array:
        return self.rig.get(self.knobs)

    def move_to(self, point: Array) -> None:
        self.rig.set(dict(zip(self.knobs, point.tolist(), strict=True)))

    def read(self) -> Array:
        """Three rows: the states, their rates and their readings."""
        return self.rig.get(self._watched).reshape(3, -1)

    def slopes(self, of: Mask | None = None) -> Slopes:
        """By every state; or only by those given and those that they move, with zeros for the rest."""
        count = len(self.states)
        matrix = np.zeros((3 * count + len(self.outputs), len(self.knobs)))
        wanted, done = np.ones(len(self.knobs), bool), np.zeros(len(self.knobs), bool)
        wanted[:count], point = True if of is None else of, self.point().tolist()
        while (pending := np.flatnonzero(wanted & ~done)).size:
            for number in pending.tolist():
                nudges = (-STATE_NUDGE, STATE_NUDGE) if number < count else (0.0, INPUT_NUDGE)
                matrix[:, number] = self._difference(self.knobs[number], point[number], *nudges)
            done[pending] = True
            wanted[:count] |= matrix[count : 2 * count, :count].any(axis=1)
        return Slopes(*np.split(matrix, [count, 2 * count, 3 * count]))

    def _difference(self, knob: str, value: float, down: float, up: float) -> Array:
        rig, watched, low, high = self.rig, (*self._watched, *self.outputs), value + down, value + up
        rig.set({knob: low})
        before = rig.get(watched)
        rig.set({knob: high})
        after = rig.get(watched)
        rig.set({knob: value})
        return (after - before) / (high - low)

    def acting_on(self, slopes: Slopes, targets: Mask) -> Mask:
        """The targets, and the states that move them in the end. No locked state is among them."""
        unlocked: Mask = np.diagonal(slopes.states) != 0
        return _spread(self._influence(slopes).T, targets) & unlocked

    def freedoms(self, slopes: Slopes, acting: Mask) -> Mask:
        return acting & ~self.mask(*BOUND_BY_ROLLING) if self._ideal else acting

    def driven(self, slopes: Slopes) -> Mask:
        """The states that the bicycle's motion has no hold on, such as the torso's."""
        return ~_spread(self._influence(slopes), self.mask("roll", "vx", "x", "y"))

    def lateral(self, slopes: Slopes) -> Mask:
        """By symmetry, these are independent of the others in straight riding."""
        influence, others = self._influence(slopes), self.mask(*IN_PLANE_READINGS)
        return _spread((influence | influence.T) & ~others[:, None], self.mask(*LATERAL_READINGS))

    def _influence(self, slopes: Slopes) -> Mask:
        """Whether the state of a column moves that of a row."""
        count = len(self.states)
        return np.asarray((slopes.rates[:, :count] != 0) | (slopes.states[:, :count] != 0))


def _spread(links: Mask, found: Mask) -> Mask:
    """All that is reached from `found` along links from a column to a row."""
    while not np.array_equal(found, grown := found | links @ found):
        found = grown
    return found
