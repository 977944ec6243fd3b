"""Terms: expressions in the few operations that every pass and printer knows.

A SymPy expression leaves the order of its arithmetic open, and is slow to take apart. A term fixes that order, so all
code that is printed from it gives the same bits.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

Name: TypeAlias = Any
"""A SymPy symbol."""
Term: TypeAlias = Any
"""A float, a bool, a `Name` or an `Operation`."""

COMPARISONS = ("<", "<=", "==", "!=")
LOGIC = ("and", "or", "not")
ELEMENTARY = ("sin", "cos", "exp", "expm1", "log", "log1p", "tanh", "atan2", "power")
"""Functions that no processor has, and on whose last bit C libraries disagree."""
BITWISE = ("nearest", "two_to", "exponent", "mantissa")
"""What those are made of, besides arithmetic."""

_EXACT: dict[str, Callable[..., float | bool]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
    "negative": operator.neg,
    "abs": abs,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "larger": lambda a, b: a if a > b else b,
    "smaller": lambda a, b: a if a < b else b,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "not": operator.not_,
}
"""What Python computes just as the printed code would."""
_NO_NAMES: frozenset[Name] = frozenset()


class Operation(NamedTuple):
    """Besides those above there are `floor`, `choose(condition, if_true, if_false)`, `element(first, index)` of a
    stored array, `sample(index)` of the table file, and `entry(index, *numbers)`. Make one with `apply`."""

    name: str
    operands: tuple[Term, ...]
    reads: frozenset[Name]


def is_known(term: Term) -> bool:
    return isinstance(term, float | bool)


def is_zero(term: Term) -> bool:
    return isinstance(term, float) and term == 0


def is_condition(term: Term) -> bool:
    return isinstance(term, bool) or (isinstance(term, Operation) and term.name in (*COMPARISONS, *LOGIC))


def names_in(*terms: Term) -> frozenset[Name]:
    names = _NO_NAMES
    for term in terms:
        if isinstance(term, Operation):
            names |= term.reads
        elif not isinstance(term, float | bool):
            names |= {term}
    return names


def operations_in(term: Term) -> Iterator[Operation]:
    """Each before its operands."""
    if isinstance(term, Operation):
        yield term
        for operand in term.operands:
            yield from operations_in(operand)


def apply(name: str, *operands: Term) -> Term:
    """The operation, or something simpler that has the same value for all finite operands."""
    if any(map(is_known, operands)):
        if name in _EXACT and all(map(is_known, operands)):
            return _EXACT[name](*operands)
        if (simpler := _simplified(name, operands)) is not None:
            return simpler
    elif name in ("negative", "not") and isinstance(operands[0], Operation) and operands[0].name == name:
        return operands[0].operands[0]
    return Operation(name, operands, names_in(*operands))


def _simplified(name: str, operands: tuple[Term, ...]) -> Term:
    match name, *operands:
        case ("+", float(0), other) | ("+" | "-", other, float(0)) | ("*", float(1), other) | ("*", other, float(1)):
            return other
        case ("*" | "/", float(0), _) | ("*", _, float(0)):
            return 0.0
        case ("-", float(0), other) | ("*", float(-1), other) | ("*", other, float(-1)):
            return apply("negative", other)
        case ("/", other, float(1)) | ("choose", True, other, _) | ("choose", False, _, other):
            return other
        case "choose", _, float(one), float(other) if one == other:
            return one
        case ("and" | "or", bool(known), other) | ("and" | "or", other, bool(known)):
            return other if known == (name == "and") else known
    return None


add = functools.partial(apply, "+")
subtract = functools.partial(apply, "-")
multiply = functools.partial(apply, "*")
divide = functools.partial(apply, "/")
negative = functools.partial(apply, "negative")
select = functools.partial(apply, "choose")
