"""The bicycle in a loop of your own."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.files.names import checked, suggestion
from singletrack.harness.scenario.settings import BICYCLE_SETTINGS
from singletrack.harness.scenario.setups import Choices, resolve
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError

INPUTS = ("steer_torque", "pedal_torque", "lean_command")
OUTPUTS = ("frame.roll", "frame.roll_rate", "steer_angle", "steer_rate", "speed", "fallen")


class Bicycle:
    """`step` takes the `inputs` and returns the `outputs`, each in the order in which they are named here."""

    def __init__(
        self,
        inputs: Sequence[str] = INPUTS,
        outputs: Sequence[str] = OUTPUTS,
        step: float = 0.01,
        **choices: Unpack[Choices],
    ) -> None:
        self._setup, self._span, self._count = resolve(**choices), step, 0
        self._unit = FmuUnit("bicycle")
        weakref.finalize(self, self._unit.close)  # its grid may be large, and Python does not see that memory
        self._inputs, self._outputs = np.zeros(len(inputs)), np.zeros(len(outputs))
        self._write = self._unit.writer(self._known(inputs, self._unit.names("input")), self._inputs)
        self._read = self._unit.reader(self._known(outputs), self._outputs)
        self.reset()

    @property
    def time(self) -> float:
        return self._count * self._span

    def reset(self, values: Mapping[str, Any] | None = None) -> Array:
        """Back to the start, with these parameters changed for this ride only. Returns the outputs there."""
        changes = checked(values or {}, BICYCLE_SETTINGS, "reset")
        plain = changes.keys() <= self._unit.variables.keys() and "terrain.file" not in changes
        self._unit.initialise(
            self._setup.parameters | changes if plain else self._setup.with_values(changes).parameters
        )
        self._unit.start()
        self._count = 0
        self._read()
        return self._outputs.copy()

    def step(self, inputs: ArrayLike) -> Array:
        self._inputs[:] = inputs
        self._write()
        self._unit.step(self._count * self._span, self._span)
        self._count += 1
        self._read()
        return self._outputs.copy()

    def get(self, name: str) -> float:
        """Any output, state or parameter."""
        return float(self._unit.get(self._known([name]))[0])

    def set(self, values: Mapping[str, Any]) -> None:
        """Tunable parameters, and inputs other than those of `step`."""
        self._unit.set(checked(values, self._unit.variables, "set"))

    def close(self) -> None:
        self._unit.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _known(self, names: Sequence[str], among: Sequence[str] | None = None) -> Sequence[str]:
        variables = self._unit.variables
        for name in names:
            if name not in (among or variables) or variables[name].kind is str:
                kind = "input" if among else "numeric variable"
                raise SingletrackError(f"the bicycle has no {kind} {name}{suggestion(name, among or variables)}")
        return names
