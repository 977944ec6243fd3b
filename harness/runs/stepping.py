"""The bicycle in a loop of your own."""

import contextlib
import copy
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

from numpy.typing import ArrayLike

from singletrack.harness.runs.held import refuse_overridden
from singletrack.harness.runs.steppers import ControlledStepper, Stepper
from singletrack.harness.scenario.options import Choices, Use, only
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

OUTPUTS = ("frame.roll", "frame.roll_rate", "steer_angle", "steer_rate", "speed", "fallen")


class Saved(NamedTuple):
    """A moment of a ride. It can be pickled."""

    values: Mapping[str, Any]
    """As given to `reset`."""
    parameters: Mapping[str, Value]
    controllers: tuple[str, ...]
    step: float
    steps: int
    state: Any


class Bicycle:
    """The bicycle in a loop of your own.

    `step` takes the `inputs` and returns the `outputs`, each in the order in which they are named here.
    By default the inputs are `steer_torque`, `pedal_torque` and `lean_command`, less any that a controller drives.
    A copy, or a pickled one, goes on from the same moment by itself.
    """

    _ground: Ground | None

    def __init__(
        self,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] = OUTPUTS,
        step: float | None = None,
        *,
        controller: object = None,
        connect: Mapping[str, str | float | Sequence[str]] | None = None,
        **choices: Unpack[Choices],
    ) -> None:
        inputs = [inputs] if isinstance(inputs, str) else inputs
        outputs = [outputs] if isinstance(outputs, str) else outputs
        use = Use(names=(*(inputs or ()), *outputs))
        scenario = resolve(use, step=step, controller=controller, connect=connect, **only(Choices, choices))
        self._open(scenario, inputs, outputs)

    @classmethod
    def of(
        cls, scenario: Scenario, inputs: Sequence[str] | None, outputs: Sequence[str], saved: Saved | None = None
    ) -> Self:
        bicycle = cls.__new__(cls)
        bicycle._open(scenario, inputs, outputs)
        if saved:
            bicycle.restore(saved)
        return bicycle

    def _open(self, scenario: Scenario, inputs: Sequence[str] | None, outputs: Sequence[str]) -> None:
        self._base = self._untouched = self.scenario = scenario
        if scenario.controllers:  # a copy must start again with the users' objects as they are now
            with contextlib.suppress(Exception):
                self._untouched = copy.deepcopy(scenario)
        self.outputs, self._values = tuple(outputs), dict[str, Any]()
        self._connect(scenario, inputs)
        self.inputs = self._stepper.input_names
        self.reset()

    def _connect(self, scenario: Scenario, inputs: Sequence[str] | None) -> None:
        """The rider's design for a single episode is not worth a place in the cache."""
        kind = ControlledStepper if scenario.controllers else Stepper
        self._stepper = kind(scenario, inputs, self.outputs, keep_gains=scenario is self._base)
        # Its grid may be large, and Python does not see that memory.
        self._close = weakref.finalize(self, self._stepper.close)

    @property
    def time(self) -> float:
        """Since the last reset."""
        return self._stepper.count * self._stepper.span

    @property
    def ground(self) -> Ground:
        """Of this ride: `bicycle.ground.height(x, y)`."""
        self._ground = self._ground or Ground(self.scenario.parameters)
        return self._ground

    def reset(self, values: Mapping[str, Any] | None = None) -> Array:
        """Back to the start, with these settings changed for this ride only. Returns the outputs there."""
        self._check_open()
        scenario, stepper = self._base.variant(values, "reset") if values else self._base, self._stepper
        refuse_overridden(scenario.held, stepper.system, self.inputs)
        if isinstance(stepper, ControlledStepper) and scenario is not self.scenario:
            stepper.rewind_controllers()
            self._reconnect(scenario)
        elif scenario.configuration != self.scenario.configuration:
            self._reconnect(scenario)
        self.scenario, self._values = scenario, dict(values or {})
        self._ground = None
        with scenario.explaining():
            self._stepper.start(scenario)
        return self._stepper.outputs.copy()

    def _check_open(self) -> None:
        if not self._close.alive:
            raise SingletrackError("this Bicycle is closed") from None

    def _reconnect(self, scenario: Scenario) -> None:
        close_the_former = self._close
        self._connect(scenario, self.inputs)
        close_the_former()

    def step(self, inputs: ArrayLike = ()) -> Array:
        """Holds these inputs for one step, and returns the outputs at its end."""
        stepper = self._stepper
        try:
            count = len(inputs)  # type: ignore[arg-type]
        except TypeError:
            count = 1
        if count != len(self.inputs):
            raise SingletrackError(f"step takes a value for each of {list(self.inputs)}, and was given {count}")
        stepper.inputs[:] = inputs
        try:
            stepper.advance()
        except SingletrackError:
            self._check_open()
            raise
        return stepper.outputs.copy()

    def get(self, name: str) -> float:
        """Any output, state or parameter. A controller's begin with its name."""
        self._check_open()
        return self._stepper.get(name)

    def all_outputs(self) -> dict[str, float]:
        """The bicycle's, with the time."""
        names = self._stepper.bicycle.names("output")
        return {"time": self.time, **dict(zip(names, self._stepper.bicycle.get(names).tolist(), strict=True))}

    def set(self, values: Mapping[str, Any]) -> None:
        """Tunable parameters, and inputs other than those of `step`."""
        self._check_open()
        self._stepper.set(values, self.scenario.bike.settings)

    def save(self) -> Saved:
        """This moment, controllers included. It can be pickled."""
        stepper, names = self._stepper, tuple(each.name for each in self.scenario.controllers)
        return Saved(self._values, self.scenario.parameters, names, stepper.span, stepper.count, stepper.save())

    def restore(self, saved: Saved) -> Array:
        """Back to that moment, from which the ride goes on bit for bit as it did. Returns the outputs there."""
        if not isinstance(saved, Saved):
            raise SingletrackError(f"restore takes what Bicycle.save returns, not a {type(saved).__name__}")
        scenario = self.scenario if saved.values == self._values else self._base.variant(saved.values, "restore")
        names = tuple(each.name for each in scenario.controllers)
        if (saved.parameters, saved.controllers, saved.step) != (scenario.parameters, names, scenario.step):
            raise SingletrackError("this state was saved from a Bicycle with other options")
        if scenario is not self.scenario:
            self.reset(saved.values)
        self._stepper.restore(saved.state, saved.steps)
        return self._stepper.outputs.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, (self._untouched, self.inputs, self.outputs, self.save())

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def close(self) -> None:
        """Frees its memory, as the end of a `with` block does."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
