"""Rides one segment of a log from any state, together with a copy for each slope."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from singletrack.fmu.batch.batch import Batch
from singletrack.fmu.batch.running import Run
from singletrack.fmu.packaging import native
from singletrack.harness.analysis.fitting.logs import Log
from singletrack.harness.analysis.steady_riding import level_rig
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.analysis.rig import Probe
from singletrack.model.analysis.state_space import Array
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

NUDGE = 1e-3
"""In typical sizes. It is well above the solver's error, which changes as a copy takes other steps."""
TYPICAL = {"m": 0.005, "m/s": 0.5, "rad": 0.1, "rad/s": 0.5}
"""How much a state of this unit changes in ordinary riding; any other by about 1."""
TYPICAL_PLACE = 0.5
MOTION = ("x", "y", "yaw", "roll", "steer", "vx", "wx", "wz", "steer_rate")
MOTION_SPREAD, SETTLED_SPREAD = 4.0, 0.2
"""At a log's start these states may be anything, while springs and tyres are near their settled places. In typical
sizes."""
ANCHORS = {"x": 50.0, "y": 50.0, "yaw": 8 * math.tau}
"""An offset has limits, so the start that it is added to follows the ride in strides of this size."""
WRAP = 8 * math.tau
"""An angle that only grows, as a wheel's does, is taken back by whole turns."""


class Shot(NamedTuple):
    outputs: Array
    """By sample and name, after the start."""
    output_slopes: Array
    end: Array
    """All states."""
    end_slopes: Array
    """Of the sought states."""


class Shooter:
    """The first row rides as asked. Each of the next has one sought state nudged, and each of the last a parameter.

    In its states the velocity is along and across the heading, and each wheel's spin is that beyond rolling. So a
    change of heading or of speed alone makes no tyre slip.
    """

    def __init__(self, scenario: Scenario, log: Log, matched: Sequence[str], parameter_count: int) -> None:
        with level_rig(scenario, {}) as rig:
            rig.set({"initial.speed": 5.0, "steering.friction": scenario.parameters["steering.friction"]})
            probe = Probe(rig, (), matched)
            slopes, self._states = probe.slopes(), probe.states
            shown = slopes.outputs.any(axis=0) | probe.mask("roll", "vx")
            self._idle, self._most_offset = ~probe.acting_on(slopes, shown), rig.variables["offset.x"].maximum
            self.sought = np.flatnonzero(~self._idle)
            """The states that act on the match. The others only ride along."""
            self.lateral = probe.lateral(slopes)[self.sought]
            units = [rig.variables[f"state.{name}"].unit for name in self._states]
        sizes = np.where(probe.mask("x", "y"), TYPICAL_PLACE, [TYPICAL.get(unit, 1.0) for unit in units])
        self.first_spreads = np.where(probe.mask(*MOTION), MOTION_SPREAD, SETTLED_SPREAD)[self.sought]
        self._yaw, self._vx, self._vy = probe.place("yaw", "vx", "vy")
        self._spins = probe.place(*(f"{wheel}.spin_rate" for wheel in WHEELS))
        self._radii = np.array([scenario.number(f"{wheel}.radius") for wheel in WHEELS])
        self.sizes, self._is_angle = sizes[self.sought], np.equal(units, "rad")

        self._log, count = log, 1 + len(self.sought) + parameter_count
        self._nudges = np.zeros((count, len(units)))
        self._nudges[1 + np.arange(len(self.sought)), self.sought] = NUDGE * self.sizes
        self._batch = Batch(native.bicycle(scenario.configuration), count, scenario.parameters, threads=1)
        fed, recorded = ([("bicycle", name) for name in names] for names in (log.input_names, matched))
        self._run = Run({"bicycle": self._batch}, log.step, fed=fed, recorded=recorded)
        self._base = scenario.parameters
        self._parameters: dict[str, Array] = {}
        self._settled: dict[tuple[float, ...], Array] = {}

    def take(self, parameters: Mapping[str, Value], nudged: Sequence[Mapping[str, Value]]) -> None:
        rows = [*[parameters] * (1 + len(self.sought)), *nudged]
        changed = {name for row in (parameters, *nudged) for name in row if row[name] != self._base[name]}
        self._parameters = {name: np.array([row[name] for row in rows], float) for name in changed}
        self._settled = {}

    def first_state(self) -> Array:
        return np.array(self._along_heading(self._started(self._log.start))[0])

    def ride(self, state: Array, samples: slice) -> Shot:
        places = [self._states.index(name) for name in ANCHORS]
        anchor = tuple(stride * round(state[n] / stride) for n, stride in zip(places, ANCHORS.values(), strict=True))
        start = {f"initial.{name}": value for name, value in zip(ANCHORS, anchor, strict=True)}
        start |= {f"initial.{name}": 0.0 for name in ("roll", "steer", "roll_rate", "steer_rate", "height")}
        start |= {f"offset.{name}": 0.0 for name in self._states}
        if anchor not in self._settled:
            self._settled[anchor] = self._started(start)
        offsets = self._in_world(state + self._nudges) - self._settled[anchor]
        whole_turns = np.where(self._is_angle, WRAP * np.round(offsets[0] / WRAP), 0)
        offsets -= whole_turns
        offsets[:, self._idle] = offsets[:, self._idle].clip(-self._most_offset, self._most_offset)  # such as totals
        self._started(start | {f"offset.{name}": column for name, column in zip(self._states, offsets.T, strict=True)})

        inputs = self._log.inputs[samples]
        outputs, ends = self._run.advance(len(inputs), inputs), self._along_heading(self._now() + whole_turns)
        return Shot(
            outputs=outputs[0],
            output_slopes=np.moveaxis(outputs[1:] - outputs[0], 0, -1) / NUDGE,
            end=ends[0],
            end_slopes=((ends[1:] - ends[0])[:, self.sought] / self.sizes).T / NUDGE,
        )

    def _along_heading(self, states: Array) -> Array:
        velocity = (states[:, self._vx] + 1j * states[:, self._vy]) * np.exp(-1j * states[:, self._yaw])
        states[:, self._vx], states[:, self._vy] = velocity.real, velocity.imag
        states[:, self._spins] -= np.outer(velocity.real, 1 / self._radii)
        return states

    def _in_world(self, states: Array) -> Array:
        states[:, self._spins] += np.outer(states[:, self._vx], 1 / self._radii)
        velocity = (states[:, self._vx] + 1j * states[:, self._vy]) * np.exp(1j * states[:, self._yaw])
        states[:, self._vx], states[:, self._vy] = velocity.real, velocity.imag
        return states

    def _started(self, values: Mapping[str, float | Array]) -> Array:
        self._batch.start({**self._parameters, **values})
        return self._now()

    def _now(self) -> Array:
        for cause in self._batch.failures.values():
            raise SingletrackError(cause)
        states = self._batch.get([*(f"state.{name}" for name in self._states), "fallen"])
        if states[:, -1].any():
            raise SingletrackError("the bicycle falls")
        return states[:, :-1]
