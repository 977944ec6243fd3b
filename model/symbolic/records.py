"""Variables declared as the attributes of a class, so that one line gives a table its row and a formula its symbol.

    class Damper(Record):
        rate = Parameter(300.0, "N.s/m", (0, 1e5), "Force per speed")

`Damper("fork").rate` is then the symbol `fork.rate`, and a type checker refuses `.rte`. SymPy is imported only when a
symbol is asked for.
"""

import functools
import inspect
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar, Vector
from singletrack.model.symbolic.variables import Variable

RATE_SCALE = 100.0
"""An error in a rate matters as much as the displacement that it causes in the time of a wheel's bounce."""
UNWATCHED = math.inf
"""The scale of a state whose error does not bound the step."""
PLACE = (-5.0, 5.0)


@functools.cache
def symbol(name: str) -> Any:
    from sympy import Symbol

    return Symbol(name)


def _caller() -> tuple[str, int]:
    """The file and line that declared something, for errors."""
    caller = inspect.currentframe()
    while caller and caller.f_globals is globals():
        caller = caller.f_back
    return (caller.f_code.co_filename, caller.f_lineno) if caller else ("", 0)


class Record:
    def __init__(self, name: str | None = None, what: str = "", **starts: Any) -> None:
        """`name` begins the names of the variables; by default it is the class's, in lower case with underscores.

        `what` replaces `{what}` in their descriptions, and `starts` their start values.
        """
        self.name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(self).__name__).lower() if name is None else name
        self.what, self.starts, self.source = what or self.name, starts, _caller()
        if unknown := starts.keys() - self._members().keys():
            raise TypeError(f"{type(self).__name__} has no parameter {min(unknown)}")

    def _members(self) -> dict[str, object]:
        """Its attributes, with those of its base classes first."""
        return {name: member for owner in (*reversed(type(self).__mro__), self) for name, member in vars(owner).items()}

    def records(self) -> Iterator["Record"]:
        """This record and those that it holds."""
        yield self
        for member in self._members().values():
            if isinstance(member, Record):
                yield from member.records()

    def declarations(self) -> Iterator[tuple["Declaration", Variable]]:
        for member in self._members().values():
            if isinstance(member, Record):
                yield from member.declarations()
            elif isinstance(member, Declaration):
                yield from ((member, variable) for variable in member.variables(self))

    def variables(self) -> list[Variable]:
        return [variable for _, variable in self.declarations()]


class Declaration:
    """A variable is named RECORD.ATTRIBUTE, unless it is given a `name`; `{}` in that stands for the record's."""

    def __init__(self, variable: Variable) -> None:
        self._variable = variable
        self.source = _caller()

    def __set_name__(self, _: type, attribute: str) -> None:
        self._attribute = attribute

    def _name(self, record: Record) -> str:
        return (self._variable.name or f"{{}}.{self._attribute}").format(record.name).lstrip(".")

    def _declared(self, record: Record) -> Variable:
        description = self._variable.description.replace("{what}", record.what)
        return replace(self._variable, name=self._name(record), description=description)

    def variables(self, record: Record) -> Iterable[Variable]:
        variable = self._declared(record)
        return [replace(variable, start=variable.kind(record.starts.get(self._attribute, variable.start)))]


class DeclarationError(SingletrackError):
    def __init__(self, declaration: Declaration | Record, message: str) -> None:
        super().__init__(message)
        self.source = declaration.source


class _Number(Declaration):
    def __get__(self, record: Record, _: type) -> Expression:
        found: Expression = symbol(self._name(record))
        return found


class Parameter(_Number):
    def __init__(
        self, start: float, unit: str, limits: tuple[float, float], description: str,
        *, tunable: bool = False, name: str = "",
    ) -> None:  # fmt: skip
        """A `tunable` one may change in mid-ride."""
        super().__init__(Variable(name, "parameter", unit, description, float(start), *limits, tunable=tunable))


class Whole(_Number):
    """A parameter that is a whole number."""

    def __init__(
        self, start: int, limits: tuple[int, int], description: str, *, choices: Sequence[str] = (), name: str = ""
    ) -> None:
        """`choices` are words for the numbers from 0, which users may type instead."""
        super().__init__(Variable(name, "parameter", "", description, start, *limits, choices=tuple(choices)))


class Switch(Declaration):
    def __init__(self, start: bool, description: str, *, name: str = "") -> None:
        super().__init__(Variable(name, "parameter", "", description, start))

    def __get__(self, record: Record, _: type) -> Condition:
        found: Condition = symbol(self._name(record)) > 0
        return found


class FileName(Declaration):
    """The parameter that names the unit's table file."""

    def __init__(self, description: str, *, name: str = "") -> None:
        super().__init__(Variable(name, "parameter", "", description, ""))


class Point(Declaration):
    """A point of the middle plane in the design pose: the parameters NAME_x and NAME_z."""

    def __init__(self, x: float, z: float, description: str, *, name: str = "") -> None:
        super().__init__(Variable(name, "parameter", "m", description, 0.0, *PLACE))
        self._start = x, z

    def variables(self, record: Record) -> Iterable[Variable]:
        point, (x, z) = self._declared(record), record.starts.get(self._attribute, self._start)
        return [
            replace(point, name=f"{point.name}_{axis}", start=float(start), description=f"{point.description}, {way}")
            for axis, start, way in (("x", x, "ahead of the rear contact"), ("z", z, "above the ground"))
        ]

    def __get__(self, record: Record, _: type) -> Vector:
        from sympy import Matrix

        found: Vector = Matrix([symbol(f"{self._name(record)}_x"), 0, symbol(f"{self._name(record)}_z")])
        return found


class Input(_Number):
    def __init__(
        self, unit: str, limits: tuple[float, float], description: str, *, start: float = 0.0, name: str = ""
    ) -> None:
        super().__init__(Variable(name, "input", unit, description, start, *limits))


class State(_Number):
    def __init__(self, unit: str, description: str, *, scale: float = 1.0, name: str = "") -> None:
        """The solver measures its error against `scale`."""
        super().__init__(Variable(name, "state", unit, description, scale=scale))

    def _name(self, record: Record) -> str:
        return f"state.{super()._name(record)}"


class Memory(State):
    """A state that holds its value through each of the solver's steps, and changes between them."""


class Coordinate(NamedTuple):
    position: Expression
    rate: Expression


class Freedom(Declaration):
    """A joint's coordinate: the states NAME and NAME_rate."""

    def __init__(self, unit: str, description: str, *, settles: float = 0.0, name: str = "") -> None:
        """With `settles`, about as large as it may become, it starts where it is at rest."""
        super().__init__(Variable(name, "state", unit, description, settles=settles))

    def variables(self, record: Record) -> Iterable[Variable]:
        position = self._declared(record)
        name, unit = f"state.{position.name}", f"{position.unit}/s"
        rate = Variable(f"{name}_rate", "state", unit, f"Rate of {position.name}", scale=RATE_SCALE)
        return [replace(position, name=name), rate]

    def __get__(self, record: Record, _: type) -> Coordinate:
        return Coordinate(symbol(f"state.{self._name(record)}"), symbol(f"state.{self._name(record)}_rate"))


def _report(name: str, value: Scalar) -> None:
    from singletrack.model.symbolic.procedure import assign

    assign(symbol(name), value)


class Output(Declaration):
    """Assigning to it gives its formula."""

    def __init__(self, unit: str, description: str, *, group: str = "forces", name: str = "") -> None:
        super().__init__(Variable(name, "output", unit, description, group=group))

    def __set__(self, record: Record, value: Scalar) -> None:
        _report(self._name(record), value)


class Flag(Declaration):
    """An output that is true or false."""

    def __init__(self, description: str, *, group: str = "forces", name: str = "") -> None:
        super().__init__(Variable(name, "output", "", description, False, group=group))

    def __set__(self, record: Record, condition: Condition) -> None:
        from singletrack.model.symbolic.procedure import choose

        _report(self._name(record), choose(condition, 1, 0))


class WholeOutput(Declaration):
    def __init__(self, description: str, *, choices: Sequence[str] = (), group: str = "forces", name: str = "") -> None:
        super().__init__(Variable(name, "output", "", description, 0, group=group, choices=tuple(choices)))

    def __set__(self, record: Record, value: Scalar) -> None:
        _report(self._name(record), value)


class Outputs(Declaration):
    """An output for each axis of a vector. Their names are RECORD.ATTRIBUTE_x and so on, or `name` and the axis."""

    def __init__(
        self, unit: str, description: str, *, axes: str = "xyz", group: str = "forces", name: str = ""
    ) -> None:
        super().__init__(Variable(name, "output", unit, description, group=group))
        self._axes = axes

    def _name(self, record: Record) -> str:
        return super()._name(record) + ("" if self._variable.name else "_")

    def variables(self, record: Record) -> Iterable[Variable]:
        vector = self._declared(record)
        return [
            replace(vector, name=vector.name + axis, description=f"{vector.description}: {axis}") for axis in self._axes
        ]

    def __set__(self, record: Record, vector: Iterable[Scalar]) -> None:
        for axis, value in zip(self._axes, vector, strict=True):
            _report(self._name(record) + axis, value)
