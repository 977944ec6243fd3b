"""Equations as procedures: SymPy expressions, named as they are made, with branches and loops.

Naming each intermediate keeps every expression small, so the whole bicycle derives in seconds and its code can be
read. Whatever depends on parameters alone moves to the program's constants by itself. Outside a `Program`, `let`
returns its expression unchanged, so the same functions also give closed forms.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, overload

import sympy
from sympy import Function, Matrix

from singletrack.model.symbolic import algebra
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar
from singletrack.model.symbolic.lowering import FormulaError
from singletrack.model.symbolic.program import Program as Program
from singletrack.model.symbolic.program import current
from singletrack.model.symbolic.statements import Assignment as Assignment
from singletrack.model.symbolic.statements import Branch, Call, Exit, Loop, Refusal, locals_of, terms_of, walk
from singletrack.model.symbolic.statements import Procedure as Procedure
from singletrack.model.symbolic.terms import Name, Operation, Term, apply, names_in, operations_in

_Matrix = TypeVar("_Matrix", algebra.Vector, algebra.Tensor)

MOST_ROWS = 10_000
"""Of a `lookup`."""

# SymPy's own Max, Min and Piecewise work too, but they try to prove things about their arguments, which is slow.
larger: Callable[[Scalar, Scalar], Expression] = Function("larger")
smaller: Callable[[Scalar, Scalar], Expression] = Function("smaller")
clamp: Callable[[Scalar, Scalar, Scalar], Expression] = Function("clamp")
"""clamp(value, low, high), which is `low` for NaN and so is safe as an index."""
choose: Callable[[Condition | bool, Scalar, Scalar], Expression] = Function("choose", commutative=True)
"""choose(condition, if_true, if_false)"""
element = Function("element")
"""element(first, index): the stored value `index` places after `first`."""
sample = Function("sample")
"""sample(index): a number from the unit's table file."""
_entry = Function("entry")


@overload
def let(name: str, value: Scalar) -> Expression: ...
@overload
def let(name: str, value: _Matrix) -> _Matrix: ...
def let(name: str, value: Any) -> Any:
    """Names a scalar, or each entry of a matrix."""
    program = current.get(None)
    if program is None:
        return value
    if isinstance(value, sympy.MatrixBase):
        entries = value.flat()
        named = {entry: let(name, entry) for entry in dict.fromkeys(entries)}
        return Matrix(*value.shape, [named[entry] for entry in entries])
    match term := program.number(value, name):
        case float():
            number = program.substituted(value)
            return number if number.is_Number else sympy.Float(term)
        case Operation("negative", (alone,)) if _is_steady(program, alone):
            return -alone
    return term if _is_steady(program, term) else program.declare(name, term, "value")


def _is_steady(program: Program, term: Term) -> bool:
    """Whether this is a name whose value cannot change."""
    return not isinstance(term, Operation) and (term in program.fixed or program.kinds.get(term) in ("value", "index"))


def whole(name: str, value: Scalar) -> Expression:
    """Names the whole part of a value that is not negative, for use as an index."""
    program = current.get()
    index: Expression = program.declare(name, program.number(value), "index")
    return index


@overload
def mutable(name: str, value: Scalar = 0) -> Expression: ...
@overload
def mutable(name: str, value: _Matrix) -> _Matrix: ...
def mutable(name: str, value: Any = 0) -> Any:
    """A scalar or matrix that `assign` can change: how a value leaves a branch or a loop."""
    if isinstance(value, sympy.MatrixBase):
        return Matrix(*value.shape, [mutable(name, entry) for entry in value.flat()])
    program = current.get()
    return program.declare(name, program.number(value), "mutable")


def assign(target: Any, value: Any) -> None:
    """Changes a mutable or a stored value. The entries of a matrix all change at once, so they may swap."""
    program, targets, values = current.get(), _flatten([target]), _flatten([value])
    if len(targets) != len(values):
        raise FormulaError(f"{len(values)} values cannot be assigned to {len(targets)}")
    assignments: list[Assignment] = []
    changed: set[Name] = set()

    def before(term: Term) -> Term:
        return term if changed.isdisjoint(names_in(term)) else program.declare("before", term, "value")

    for one_target, one_value in zip(targets, values, strict=True):
        if getattr(one_target, "func", None) == element:
            place = apply("element", one_target.args[0], before(program.number(one_target.args[1])))
        elif isinstance(one_target, sympy.Symbol) and not _is_steady(program, one_target):
            place = one_target if one_target in program.bound else program.number(one_target)
        else:
            raise FormulaError(f"{one_target} cannot be assigned to; make it with mutable")
        assignments.append(Assignment(place, before(program.number(one_value))))
        changed.add(assignments[-1].name)
    program.block += assignments


def lookup(x: Scalar, xs: Sequence[Scalar], ys: Sequence[Scalar]) -> Expression:
    """The straight lines through the points (xs, ys), at x. Beyond its ends the table keeps its first and last y.

    The xs rise. Points may be numbers or formulas.
    """
    xs, ys = ([sympy.sympify(value, strict=True) for value in column] for column in (xs, ys))
    if len(xs) != len(ys) or not 2 <= len(xs) <= MOST_ROWS:
        raise FormulaError(f"a lookup needs as many xs as ys, from 2 to {MOST_ROWS}, not {len(xs)} and {len(ys)}")
    widths, rises = ([after - before for before, after in itertools.pairwise(column)] for column in (xs, ys))
    for row, width in enumerate(widths):
        if sympy.sympify(width).is_positive is False:
            raise FormulaError(f"the xs of a lookup must rise, but {xs[row + 1]} follows {xs[row]}")
    slopes = [rise / width for rise, width in zip(rises, widths, strict=True)]

    x = let("place", x)
    piece: Scalar = 0
    for halving in reversed(range((len(slopes) - 1).bit_length())):
        later = let("later", smaller(piece + 2**halving, len(slopes) - 1))
        piece = let("piece", choose(x >= _entry(later, *xs[:-1]), later, piece))
    inside = choose(x < xs[0], xs[0], choose(x > xs[-1], xs[-1], x))
    value: Expression = _entry(piece, *ys[:-1]) + _entry(piece, *slopes) * (inside - _entry(piece, *xs[:-1]))
    return let("looked_up", value)


@contextmanager
def bound(values: Mapping[Expression, Scalar]) -> Iterator[None]:
    """Within the block, these symbols stand for these values in whatever is named, assigned or tested."""
    program = current.get()
    outer = program.bound
    program.bound = {**outer, **{symbol: program.substituted(value) for symbol, value in values.items()}}
    yield
    program.bound = outer


@contextmanager
def when(condition: Condition | bool) -> Iterator[None]:
    program = current.get()
    branch = Branch(program.condition(condition), [])
    program.block.append(branch)
    with program.inside(branch.body):
        yield


@contextmanager
def otherwise() -> Iterator[None]:
    """The other way of the `when` that has just ended."""
    program = current.get()
    if not (program.block and isinstance(branch := program.block[-1], Branch)):
        raise FormulaError("otherwise must come straight after a when")
    with program.inside(branch.otherwise):
        yield


@contextmanager
def repeat(name: str, count: Scalar) -> Iterator[Expression]:
    """Gives the index, from 0. The count is evaluated once."""
    program = current.get()
    loop = Loop(program.symbol(name), program.number(let("count", count)), [])
    program.block.append(loop)
    program.depth_of_loops += 1
    with program.inside(loop.body, [loop.index]):
        yield loop.index
    program.depth_of_loops -= 1


def leave_if(condition: Condition | bool, converged: bool = False) -> None:
    """Leaves the innermost loop. `converged` marks the end of an iteration, so that its derivative converges too."""
    program = current.get()
    if not program.depth_of_loops:
        raise FormulaError("leave_if must be inside a repeat")
    program.block.append(Exit(program.condition(condition), converged))


def refuse_if(condition: Condition | bool, message: str, detail: Scalar = 0) -> None:
    program = current.get()
    program.block.append(Refusal(program.condition(condition), message, program.number(detail)))


def subroutine(function: Callable[..., tuple[Any, ...]]) -> Callable[..., tuple[Any, ...]]:
    """Derives a function of scalars and matrices once, however often it is called."""
    name = function.__name__.strip("_<>")

    @functools.wraps(function)
    def call(*arguments: Any) -> tuple[Any, ...]:
        program = current.get()
        key = function, tuple(getattr(argument, "shape", None) for argument in arguments)
        if key not in program.subroutines:
            formal = tuple(map(_placeholder, itertools.cycle(function.__code__.co_varnames), arguments))
            outer, program.bound = program.bound, {}
            with program.procedure(name, _flatten(formal)) as procedure:
                returned = function(*formal)
                procedure.results = _flatten(returned)
            program.bound = outer
            program.subroutines[key] = procedure, _capture(program, procedure), returned
        procedure, captured, returned = program.subroutines[key]
        given = [program.number(value) for value in (*_flatten(arguments), *captured)]
        results = tuple(_placeholder(name, result) for result in returned)
        program.block.append(Call(procedure, given, _flatten(results)))
        program.kinds |= dict.fromkeys(_flatten(results), "value")
        return results

    return call


def _capture(program: Program, procedure: Procedure) -> list[Name]:
    """Makes arguments of the other values that a subroutine reads, since its callers may each see their own."""
    own, terms = locals_of(procedure), list(procedure.results)
    for statement in walk(procedure.body):
        if isinstance(statement, Refusal) or (isinstance(statement, Assignment) and statement.name not in own):
            raise FormulaError(f"the subroutine {procedure.name} can neither refuse nor assign to what is outside it")
        terms += terms_of(statement)
    arrays = {part.operands[0] for term in terms for part in operations_in(term) if part.name == "element"}
    captured = sorted(names_in(*terms) - own - program.fixed - arrays, key=str)
    procedure.arguments += captured
    return captured


def _placeholder(name: str, like: Any) -> Any:
    program = current.get()
    if isinstance(like, sympy.MatrixBase):
        return Matrix(*like.shape, [program.symbol(name) for _ in like])
    return program.symbol(name)


def _flatten(values: Iterable[Any]) -> list[Any]:
    return [entry for value in values for entry in (value.flat() if isinstance(value, sympy.MatrixBase) else [value])]
