"""A bicycle held at its start, and the slopes of its equations there.

The slopes are the FMU's own exact derivatives, so these are the very equations that are ridden.
Which states matter, and which of them are lateral, is read from the slopes: a part declares nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.symbolic.variables import Value, Variable

Mask = NDArray[np.bool_]

INPUT_NUDGE = 1e-9
"""An input's slope is taken this far above its value, since a brake and a freewheel act only one way from zero."""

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
        for wheel in WHEELS for prefix, name in (("", "spin_rate"), ("state.", "carcass_x"))
    },
    "x": "rear_wheel.contact_x",
}  # fmt: skip
READINGS = LATERAL_READINGS | IN_PLANE_READINGS
"""The output that stands for a state in a linear model, so that a controller designed there can be wired by name.
Any other state keeps its own name."""
BOUND_BY_ROLLING = ("z", "pitch", "vy", "vz", "wy", "wz", *(f"{wheel}.spin_rate" for wheel in WHEELS))
"""In ideal rolling these follow from the other states."""


class Rig(Protocol):
    """A bicycle that is held at its start: setting anything moves the start."""

    @property
    def variables(self) -> Mapping[str, Variable]: ...

    def set(self, values: Mapping[str, Value]) -> None: ...

    def get(self, names: Sequence[str]) -> Array: ...

    def derivatives(self, unknowns: Sequence[str], knowns: Sequence[str], directions: Array) -> Array:
        """A row for each direction. They are exact by states and inputs."""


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
        count, rig = len(self.states), self.rig
        watched, point = (*self._watched[count:], *self.outputs), self.point()
        moves, matrix = np.zeros((count, len(self.knobs))), np.zeros((len(watched), len(self.knobs)))
        wanted, done = np.ones(count, bool) if of is None else of.copy(), np.zeros(count, bool)
        while (pending := np.flatnonzero(wanted & ~done)).size:
            directions = self._directions(pending)
            moves[:, pending] = directions.T
            matrix[:, pending] = rig.derivatives(watched, self._watched[:count], directions).T
            done[pending] = True
            wanted |= matrix[:count].any(axis=1)
        for number, name in enumerate(self.inputs, count):
            rig.set({name: float(point[number]) + INPUT_NUDGE})
            matrix[:, number] = rig.derivatives(watched, [name], np.ones((1, 1)))[0]
            rig.set({name: float(point[number])})
        return Slopes(moves, *np.split(matrix, [count, 2 * count]))

    def slopes_past_lags(self) -> Slopes:
        """A state that lags a one-way input, as a brake's does, acts only once it too is above zero."""
        slopes, point, count = self.slopes(), self.point(), len(self.states)
        one_way = point[count:] == [self.rig.variables[name].minimum for name in self.inputs]
        if (lagging := slopes.rates[:, count:][:, one_way].any(axis=1) & self.driven(slopes)).any():
            self.move_to(point + INPUT_NUDGE * np.pad(lagging, (0, len(self.inputs))))
            slopes = self.slopes()
            self.move_to(point)
        return slopes

    def _directions(self, numbers: NDArray[np.intp]) -> Array:
        """In which the state moves when each of these is offset: along any constraints, and not at all if locked."""
        count, units = len(self.states), np.eye(len(self.states))[numbers]
        states, offsets = self._watched[:count], self.knobs[:count]
        if self._ideal:
            return self.rig.derivatives(states, offsets, units)
        return np.where(self.rig.derivatives(states, offsets, np.ones((1, count))) != 0, units, 0)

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
