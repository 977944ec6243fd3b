"""A linear model whose states, inputs and outputs have names."""

import difflib
import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.model.errors import SingletrackError

Array = NDArray[np.float64]
MOST_LISTED = 12
"""An error lists up to this many names; of more, it gives the nearest."""


@dataclass(frozen=True)
class StateSpace:
    """d(states)/dt = A states + B inputs and outputs = C states + D inputs, as departures from steady riding."""

    speed: float
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    A: Array
    B: Array
    C: Array
    D: Array
    step: float | None = None
    """In a sampled model, A and B give the states this much later, with the inputs held."""

    def select(
        self, states: Sequence[str], inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> "StateSpace":
        """Keeps these states, inputs and outputs. That is exact if the other states stay zero or do not act on these.

        Outputs that are simply the states stay so.
        """
        inputs = self.inputs if inputs is None else inputs
        if outputs is None:
            follows_states = self.outputs == self.states
            outputs = states if follows_states else self.outputs
        x, u, y = (
            places(states, self.states, "state"),
            places(inputs, self.inputs, "input"),
            places(outputs, self.outputs, "output"),
        )
        return replace(
            self,
            states=tuple(self.states[n] for n in x),
            inputs=tuple(self.inputs[n] for n in u),
            outputs=tuple(self.outputs[n] for n in y),
            A=self.A[np.ix_(x, x)],
            B=self.B[np.ix_(x, u)],
            C=self.C[np.ix_(y, x)],
            D=self.D[np.ix_(y, u)],
        )

    def sampled(self, step: float) -> "StateSpace":
        """The exact model from one sample to the next, with each input held in between."""
        from scipy.linalg import expm

        if self.step is not None:
            raise SingletrackError(f"this model is sampled already, every {self.step:g} s")
        if not 0 < step < np.inf:
            raise SingletrackError(f"the step must be over 0 s, and is {step}")
        count = len(self.states)
        held = expm(np.pad(np.hstack([self.A, self.B]), ((0, len(self.inputs)), (0, 0))) * step)
        return replace(self, A=held[:count, :count], B=held[:count, count:], step=step)

    def to_control(self) -> Any:
        """As a system of python-control. That allows no dot in a name, so `frame.roll` becomes `frame_roll`."""
        try:
            control = importlib.import_module("control")
        except ImportError:
            raise SingletrackError("to_control needs python-control, which the `control` extra installs") from None

        names = {"states": self.states, "inputs": self.inputs, "outputs": self.outputs}
        labels = {kind: [name.replace(".", "_") for name in names[kind]] for kind in names}
        return control.ss(self.A, self.B, self.C, self.D, self.step or 0, **labels)


def places(names: Sequence[str], among: Sequence[str], kind: str) -> list[int]:
    """Where each name stands. `kind` says what they name, for the error."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in among:
            close = difflib.get_close_matches(str(name), among, 1, cutoff=0.6 if len(among) <= MOST_LISTED else 0)
            hint = f"did you mean {close[0]}?" if close else f"it has {', '.join(among)}"
            raise SingletrackError(f"this model has no {kind} {name}; {hint}")
        if names.count(name) > 1:
            raise SingletrackError(f"the {kind} {name} is named twice")
    return [among.index(name) for name in names]
