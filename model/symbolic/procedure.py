"""Equations as procedures: SymPy expressions, named as they are made, with branches and loops.

Naming each intermediate keeps every expression small, so the whole bicycle derives in seconds and its code can be
read. Whatever depends on parameters alone moves to the program's constants by itself. Outside a `Program`, `let`
returns its expression unchanged, so the same functions also give closed forms.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar, overload

import sympy
from sympy import Function, Matrix, Symbol

from singletrack.model.symbolic import algebra
from singletrack.model.symbolic.algebra import Expression

Scalar: TypeAlias = Any
"""A SymPy expression or a number."""
Vector: TypeAlias = Any
"""A SymPy column matrix."""
Condition: TypeAlias = Any
"""A SymPy relation."""
_Matrix = TypeVar("_Matrix", algebra.Vector, algebra.Tensor)

# SymPy's own Max, Min and Piecewise try to prove things about their arguments, which is slow and buys nothing here.
larger: Callable[[algebra.Scalar, algebra.Scalar], Expression] = Function("larger")
smaller: Callable[[algebra.Scalar, algebra.Scalar], Expression] = Function("smaller")
clamp: Callable[[algebra.Scalar, algebra.Scalar, algebra.Scalar], Expression] = Function("clamp")
"""clamp(value, low, high), which is `low` for NaN and so is safe as an index."""
choose: Callable[[algebra.Condition | bool, algebra.Scalar, algebra.Scalar], Expression] = Function(
    "choose", commutative=True
)
"""choose(condition, if_true, if_false)"""
element = Function("element")
"""element(first, index): the stored value `index` places after `first`."""
sample = Function("sample")
"""sample(index): a number from the unit's table file."""


@dataclass
class Assignment:
    target: Scalar
    value: Scalar
    declares: Literal["", "value", "mutable", "index"] = ""


@dataclass
class Branch:
    condition: Condition
    body: list["Statement"]
    otherwise: list["Statement"] = field(default_factory=list)


@dataclass
class Loop:
    index: Scalar
    count: Scalar
    body: list["Statement"]


@dataclass
class Exit:
    """Leaves the innermost loop."""

    condition: Condition


@dataclass
class Refusal:
    """Ends the procedure with a message for the user. `{}` in it stands for `detail`."""

    condition: Condition
    message: str
    detail: Scalar


@dataclass
class Call:
    name: str
    arguments: list[Scalar]
    results: list[Scalar]


Statement = Assignment | Branch | Loop | Exit | Refusal | Call


@dataclass
class Procedure:
    name: str
    arguments: list[Scalar]
    body: list[Statement] = field(default_factory=list)
    results: list[Scalar] = field(default_factory=list)


class Program:
    """The procedures of one unit, and the constants that they share."""

    def __init__(self, parameters: Iterable[Scalar]) -> None:
        self.constants: dict[Scalar, Scalar] = {}
        """From each expression in the parameters to the symbol that holds it, in an order fit for evaluation."""
        self.subroutines: dict[str, tuple[Procedure, tuple[Any, ...]]] = {}
        self.mutable: set[Scalar] = set()
        self.block: list[Statement] = []
        self.bound: Mapping[Scalar, Scalar] = {}
        self._fixed = set(parameters)
        self._count = 0

    @contextmanager
    def procedure(self, name: str, arguments: Iterable[Scalar] = ()) -> Iterator[Procedure]:
        procedure = Procedure(name, list(arguments))
        token = _program.set(self)
        try:
            with self.inside(procedure.body):
                yield procedure
                procedure.results = [self.hoist(result) for result in procedure.results]
        finally:
            _program.reset(token)

    @contextmanager
    def inside(self, block: list[Statement]) -> Iterator[None]:
        outer, self.block = self.block, block
        yield
        self.block = outer

    def symbol(self, name: str) -> Scalar:
        self._count += 1
        return Symbol(f"{name}_{self._count}")

    def declare(self, name: str, value: Scalar, kind: Literal["value", "mutable", "index"]) -> Scalar:
        symbol = self.symbol(name)
        self.block.append(Assignment(symbol, value, kind))
        return symbol

    def hoist(self, expression: Scalar, name: str = "constant") -> Scalar:
        """The expression, with each part that depends on parameters alone replaced by a constant."""
        return self._hoist(sympy.sympify(expression).xreplace(self.bound), name)

    def _hoist(self, expression: Scalar, name: str = "constant") -> Scalar:
        if _is_trivial(expression):
            return expression
        if isinstance(expression, sympy.Expr) and expression.free_symbols <= self._fixed:
            if expression not in self.constants:
                self.constants[expression] = self.symbol(name)
                self._fixed.add(self.constants[expression])
            return self.constants[expression]
        parts = list(expression.args)
        if expression.is_Add or expression.is_Mul:
            fixed, parts = sympy.sift(parts, lambda part: part.free_symbols <= self._fixed, binary=True)
            parts.append(expression.func(*fixed))
        return expression.func(*map(self._hoist, parts))


_program: ContextVar[Program] = ContextVar("program")


def _is_trivial(expression: Scalar) -> bool:
    return bool(expression.is_Atom or (expression.is_Mul and (-expression).is_Atom))


@overload
def let(name: str, value: algebra.Scalar) -> Expression: ...
@overload
def let(name: str, value: _Matrix) -> _Matrix: ...
def let(name: str, value: Any) -> Any:
    """Names a scalar, or each entry of a matrix."""
    program = _program.get(None)
    if program is None:
        return value
    if isinstance(value, sympy.MatrixBase):
        named = {entry: let(name, entry) for entry in dict.fromkeys(value)}
        return Matrix(*value.shape, [named[entry] for entry in value])
    value = program.hoist(value, name)
    if _is_trivial(value) and not value.free_symbols & program.mutable:
        return value
    return program.declare(name, value, "value")


def whole(name: str, value: Scalar) -> Scalar:
    """Names the whole part of a value that is not negative, for use as an index."""
    program = _program.get()
    return program.declare(name, program.hoist(value), "index")


@overload
def mutable(name: str, value: algebra.Scalar = 0) -> Expression: ...
@overload
def mutable(name: str, value: _Matrix) -> _Matrix: ...
def mutable(name: str, value: Any = 0) -> Any:
    """A scalar or matrix that `assign` can change: how a value leaves a branch or a loop."""
    if isinstance(value, sympy.MatrixBase):
        return Matrix(*value.shape, [mutable(name, entry) for entry in value])
    program = _program.get()
    symbol = program.declare(name, program.hoist(value), "mutable")
    program.mutable.add(symbol)
    return symbol


def assign(target: Any, value: Any) -> None:
    """Changes a mutable or a stored value; matrices, entry by entry."""
    program = _program.get()
    for one_target, one_value in zip(_flatten([target]), _flatten([value]), strict=True):
        program.block.append(Assignment(one_target, program.hoist(one_value)))


@contextmanager
def bound(values: Mapping[Expression, algebra.Scalar]) -> Iterator[None]:
    """Within the block, these symbols stand for these values in whatever is named, assigned or tested."""
    program = _program.get()
    outer, program.bound = program.bound, {symbol: program.hoist(value) for symbol, value in values.items()}
    yield
    program.bound = outer


@contextmanager
def when(condition: Condition) -> Iterator[None]:
    program = _program.get()
    branch = Branch(program.hoist(condition), [])
    program.block.append(branch)
    with program.inside(branch.body):
        yield


@contextmanager
def otherwise() -> Iterator[None]:
    """The other way of the `when` that has just ended."""
    program = _program.get()
    branch = program.block[-1]
    assert isinstance(branch, Branch)
    with program.inside(branch.otherwise):
        yield


@contextmanager
def repeat(name: str, count: Scalar) -> Iterator[Scalar]:
    program = _program.get()
    loop = Loop(program.symbol(name), program.hoist(count), [])
    program.block.append(loop)
    with program.inside(loop.body):
        yield loop.index


def leave_if(condition: Condition) -> None:
    program = _program.get()
    program.block.append(Exit(program.hoist(condition)))


def refuse_if(condition: Condition, message: str, detail: Scalar = 0) -> None:
    program = _program.get()
    program.block.append(Refusal(program.hoist(condition), message, program.hoist(detail)))


def subroutine(function: Callable[..., tuple[Any, ...]]) -> Callable[..., tuple[Any, ...]]:
    """Derives a function of scalars and matrices once, however often it is called."""
    name = function.__name__.lstrip("_")

    @functools.wraps(function)
    def call(*arguments: Any) -> tuple[Any, ...]:
        program = _program.get()
        if name not in program.subroutines:
            formal = tuple(map(_placeholder, function.__code__.co_varnames, arguments))
            with program.procedure(name, _flatten(formal)) as procedure:
                returned = function(*formal)
                procedure.results = _flatten(returned)
            program.subroutines[name] = procedure, returned
        results = tuple(_placeholder(name, result) for result in program.subroutines[name][1])
        program.block.append(Call(name, [program.hoist(value) for value in _flatten(arguments)], _flatten(results)))
        return results

    return call


def _placeholder(name: str, like: Any) -> Any:
    program = _program.get()
    if isinstance(like, sympy.MatrixBase):
        return Matrix(*like.shape, [program.symbol(name) for _ in like])
    return program.symbol(name)


def _flatten(values: Iterable[Any]) -> list[Scalar]:
    return [entry for value in values for entry in (value if isinstance(value, sympy.MatrixBase) else [value])]
