"""One running unit, whether an FMU or a Python class, as the master and the analyses use it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from singletrack.fmu.packaging.description import base_units
from singletrack.fmu.python_units.behaviour import Behaviour, start_values
from singletrack.harness.files.names import checked
from singletrack.model.analysis.linear import Array
from singletrack.model.symbolic.variables import Value, Variable

Action = Callable[[], None]


class Dimension(NamedTuple):
    """What a unit of measurement means, however it is spelt."""

    exponents: Mapping[str, int]
    factor: float = 1.0


class Unit(ABC):
    name: str
    variables: Mapping[str, Variable]
    resources = Path()
    """What its file names are relative to."""

    def dimension(self, name: str) -> Dimension | None:
        """None if the variable's unit is not one that can be compared."""
        unit = self.variables[name].unit
        exponents = base_units("N.m" if unit == "Nm" else unit.replace("*", ".").replace("·", ".").replace("^", ""))
        return Dimension(exponents) if exponents or unit == "1" else None

    def names(self, role: str) -> list[str]:
        """Of the numbers with this role; reals first, which lets them be moved as one block."""
        variables = [v for v in self.variables.values() if v.role == role and v.kind is not str]
        return [variable.name for variable in sorted(variables, key=lambda variable: variable.kind is not float)]

    @abstractmethod
    def set(self, values: Mapping[str, Value]) -> None: ...

    @abstractmethod
    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        """A call that fills the buffer. All looking up is done here, once."""

    @abstractmethod
    def writer(self, names: Sequence[str], buffer: Array) -> Action: ...

    @abstractmethod
    def step(self, time: float, span: float) -> None: ...

    @abstractmethod
    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        """Goes back to the start with these values. Outputs can then be read, and anything can still be set."""

    @abstractmethod
    def start(self) -> None:
        """Ends the initialisation."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class PythonUnit(Unit):
    """Runs in this process, so that its errors come with their tracebacks."""

    def __init__(self, name: str, create: Callable[[], Behaviour]) -> None:
        self.name, self._create, self._used = name, create, False
        self._behaviour = create()
        self.variables = {variable.name: variable for variable in self._behaviour.interface.variables}
        self._values = start_values(self._behaviour)

    def set(self, values: Mapping[str, Value]) -> None:
        self._values.update(checked(values, self.variables, self.name))

    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        def read() -> None:
            buffer[:] = [self._values[name] for name in names]

        return read

    def writer(self, names: Sequence[str], buffer: Array) -> Action:
        return lambda: self._values.update(zip(names, buffer.tolist(), strict=True))

    def step(self, time: float, span: float) -> None:
        self._used = True
        self._values.update(self._behaviour.step(time, span, self._values))

    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        if self._used:
            self._behaviour, self._used = self._create(), False
        self._values.update(start_values(self._behaviour))
        self.set(values)

    def start(self) -> None:
        """There is nothing to end."""

    def close(self) -> None:
        """There is nothing to free."""


def same_unit(one: Unit, its_name: str, other: Unit, other_name: str) -> bool:
    """A variable that states no unit fits any."""
    spellings = one.variables[its_name].unit, other.variables[other_name].unit
    if spellings[0] == spellings[1] or not all(spellings):
        return True
    first, second = one.dimension(its_name), other.dimension(other_name)
    if not (first and second):
        return False
    bare = [{base: power for base, power in d.exponents.items() if base != "rad"} for d in (first, second)]
    return bare[0] == bare[1] and math.isclose(first.factor, second.factor)
