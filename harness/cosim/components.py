"""One running component, whether an FMU or a Python class, as the master and the analyses use it."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from singletrack.fmu.python_units.behaviour import Behaviour, memory, start, start_values
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable
from singletrack.ssp.routes import Unit

Action = Callable[[], None]


def numbers(variables: Mapping[str, Variable], role: str) -> list[str]:
    chosen = [variable for variable in variables.values() if variable.role == role and variable.kind is not str]
    return [variable.name for variable in sorted(chosen, key=lambda variable: variable.kind is not float)]


class Component(ABC):
    name: str
    variables: Mapping[str, Variable]
    resources = Path()
    """What its file names are relative to."""
    own_step: float | None = None
    """The step that it is made for, if it cannot take any."""

    @property
    def settings(self) -> Mapping[str, Variable]:
        """What can be given a start value, as `checked` takes it."""
        return self.variables

    @property
    def left_out(self) -> Mapping[str, Variable]:
        """Variables that hold no single number or text. The description of each says what it is instead."""
        return {}

    def unit(self, name: str) -> Unit:
        return Unit(self.variables[name].unit)

    def needs_at_start(self, name: str) -> Collection[str] | None:
        """The variables on which the initial value of this one depends. None stands for all."""
        return ()

    def names(self, role: str) -> list[str]:
        """Of the numbers with this role; reals first, which lets them be moved as one block."""
        return numbers(self.variables, role)

    def get(self, names: Sequence[str]) -> Array:
        buffer = np.empty(len(names))
        self.reader(names, buffer)()
        return buffer

    @abstractmethod
    def set(self, values: Mapping[str, Value]) -> None: ...

    @abstractmethod
    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        """A call that fills the buffer. All looking up is done here, once."""

    @abstractmethod
    def writer(self, names: Sequence[str], buffer: Array) -> Action: ...

    @abstractmethod
    def step(self, time: float, span: float) -> float | None:
        """If the component asks for the simulation to end, the time that it has reached."""

    @abstractmethod
    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        """Goes back to the start with these values. Outputs can then be read, and anything can still be set."""

    @abstractmethod
    def start(self) -> None:
        """Ends the initialisation."""

    @abstractmethod
    def save(self) -> bytes: ...

    @abstractmethod
    def restore(self, saved: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class PythonComponent(Component):
    """Runs in this process, so that its errors come with their tracebacks."""

    def __init__(self, name: str, create: Callable[[], Behaviour]) -> None:
        """`create` is called again for each new start."""
        self.name, self._create, self._used = name, create, False
        self.behaviour = create()
        self.variables = {variable.name: variable for variable in self.behaviour.interface.variables}
        self._values = start_values(self.behaviour)

    def set(self, values: Mapping[str, Value]) -> None:
        self._values.update({name: self.variables[name].kind(value) for name, value in values.items()})

    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        def read() -> None:
            buffer[:] = [self._values[name] for name in names]

        return read

    def writer(self, names: Sequence[str], buffer: Array) -> Action:
        return lambda: self._values.update(zip(names, buffer.tolist(), strict=True))

    def step(self, time: float, span: float) -> None:
        self._used = True
        self._values.update(self.behaviour.step(time, span, self._values))

    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        if self._used:
            self.renew()
        self._values.update(start_values(self.behaviour))
        self.set(values)

    def renew(self) -> None:
        self.behaviour, self._used = self._create(), False

    def start(self) -> None:
        start(self.behaviour, self._values)

    def save(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps((memory(self.behaviour), self._values)))
        except (TypeError, pickle.PicklingError) as error:
            raise SingletrackError(f"{self.name} holds something that cannot be saved: {error}") from None

    def restore(self, saved: bytes) -> None:
        attributes, values = pickle.loads(saved)
        memory(self.behaviour).clear()
        memory(self.behaviour).update(attributes)
        self._values.update(values)
        self._used = True

    def close(self) -> None:
        """There is nothing to free."""
