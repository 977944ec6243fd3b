"""A chain of controllers on a bench: a stand-in for the bicycle holds its outputs still, and pulses them one by one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from singletrack.fmu.interface import Interface
from singletrack.harness.cosim.clock import clock
from singletrack.harness.cosim.components import PythonComponent
from singletrack.harness.cosim.master import Master
from singletrack.harness.cosim.system import System
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Variable

PULSE = 1e-5
"""Small against any limit, and large against the round-off of an output of a thousand."""
FAINTEST = 1e-6
"""An answer to a unit pulse that stays under this is round-off."""
LEAD_IN = 2
"""Frames before the pulse, since a controller may take its first sample for its reference."""
SHORTEST_WATCH, FEWEST_FRAMES = 0.6, 21
"""How long each answer is watched, in seconds and in frames. A delay of up to half as long is seen whole."""
MOST_FRAMES = 201


class Answers(NamedTuple):
    outputs: list[str]
    """The bicycle's, to which some controller answers."""
    inputs: list[str]
    """Those with which it does."""
    tick: float
    values: Array
    """By frame, tick and input, then by the tick and output of a unit pulse."""


class _StandIn:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.interface = Interface("bicycle", "A stand-in", variables)
        self._inputs = self.interface.names("input")
        self.applied: list[list[float]] = []
        self.changes: dict[int, dict[str, float]] = {}
        """Of the outputs, by the tick from which they hold."""

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        self.applied.append([values[name] for name in self._inputs])
        return self.changes.get(len(self.applied), {})


class Bench:
    def __init__(self, system: System, step: float) -> None:
        assert system.plant
        self._plant, variables = system.plant, system.components[system.plant].variables
        sources = {each.source.name for each in system.connections.values() if each.source.component == system.plant}
        self.sensed = sorted(sources)
        self._inputs = [name for name, variable in variables.items() if variable.role == "input"]
        self._pulsed = [name for name in self.sensed if variables[name].kind is float]
        self._stand_in = _StandIn([variables[name] for name in (*self._inputs, *self.sensed)])
        component = PythonComponent(system.plant, lambda: self._stand_in)
        benched = replace(
            system,
            components={**system.components, system.plant: component},
            values={**system.values, system.plant: {}},
        )
        self._master, timing = Master(benched, step, wanted=()), clock(system, step)
        self._tick, self._ticks_in_step = timing.tick, timing.ticks_in_step
        self._ticks = math.lcm(*(rate.every for rate in timing.rates.values()))
        self._frames = min(max(round(SHORTEST_WATCH / (self._tick * self._ticks)), FEWEST_FRAMES), MOST_FRAMES)

    @property
    def signals(self) -> list[str]:
        """What `answers` needs the steady values of."""
        return [*self._inputs, *self.sensed]

    def answers(self, steady: Mapping[str, float], delays: Mapping[str, float]) -> Answers:
        """`delays` are those of the bicycle's own sensors, in seconds by output."""
        found = {}
        for name in self._pulsed:
            # Every controller samples at a frame's first tick, so an output with no answer there has none at all.
            if (first := self._answer(steady, name, 0, 0.0)).any():
                delay = delays.get(name, 0.0)
                found[name] = [
                    self._answer(steady, name, tick, delay) if tick or delay else first for tick in range(self._ticks)
                ]
        shape = len(found), self._ticks, self._frames, self._ticks, len(self._inputs)
        values = np.reshape(list(found.values()), shape).transpose(2, 3, 4, 1, 0)
        moved = values.any(axis=(0, 1, 3, 4))
        inputs = np.array(self._inputs)[moved].tolist()
        return Answers(list(found), inputs, self._tick, values[:, :, moved])

    def _answer(self, steady: Mapping[str, float], name: str, tick: int, delay: float) -> Array:
        """Pulses both ways, so that whatever the controllers do unasked drops out."""
        whole, late = divmod(round(delay / self._tick, 6), 1)
        first, stand_in, rides = LEAD_IN * self._ticks + tick + int(whole), self._stand_in, []
        count = (LEAD_IN + self._frames) * self._ticks
        for size in (PULSE, -PULSE):
            shares = enumerate((1 - late, late, 0))
            stand_in.applied, stand_in.changes = [], {first + n: {name: steady[name] + size * s} for n, s in shares}
            self._master.count = 0
            self._master.start({self._plant: steady})
            for _ in range(math.ceil(count / self._ticks_in_step)):
                self._master.advance_one()
            rides.append(stand_in.applied[LEAD_IN * self._ticks : count])
        answer = np.subtract(rides[0], rides[1]) / (2 * PULSE)
        return np.where(np.abs(answer).max(axis=0) > FAINTEST, answer, 0)
