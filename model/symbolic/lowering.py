"""From SymPy's expressions to terms. This is where mathematics that cannot be computed is refused."""

import functools
import math
from collections.abc import Callable, Sequence, Set
from typing import Any

import sympy
from sympy import Abs, Function, cos, exp, floor, sin, sqrt

from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.terms import (
    BITWISE,
    ELEMENTARY,
    Name,
    Operation,
    Term,
    add,
    apply,
    divide,
    is_condition,
    is_known,
    multiply,
    names_in,
    negative,
    select,
    subtract,
)

HIGHEST_PRODUCT = 16
"""Whole and half powers up to this one are multiplied out."""

# Undefined functions, which SymPy leaves as they are.
_choose, _atan2, _expm1, _log1p = map(Function, ("choose", "atan2", "expm1", "log1p"))
_larger, _smaller = Function("larger"), Function("smaller")

_OPERATIONS = {name: name for name in (*ELEMENTARY, *BITWISE, "floor", "larger", "smaller", "sample", "element")}
_OPERATIONS["Abs"] = "abs"
_COMPARISONS = {"StrictLessThan": "<", "LessThan": "<=", "Equality": "==", "Unequality": "!="}
_REVERSED = {"StrictGreaterThan": "<", "GreaterThan": "<="}
_REWRITTEN: dict[str, Callable[..., Any]] = {
    "tan": lambda x: sin(x) / cos(x),
    "cot": lambda x: cos(x) / sin(x),
    "sec": lambda x: 1 / cos(x),
    "csc": lambda x: 1 / sin(x),
    "sinc": lambda x: _choose(sympy.Eq(x, 0), 1, sin(x) / x),
    "asin": lambda x: _atan2(x, sqrt((1 - x) * (1 + x))),
    "acos": lambda x: _atan2(sqrt((1 - x) * (1 + x)), x),
    "atan": lambda x: _atan2(x, 1),
    "acot": lambda x: _atan2(_choose(x < 0, -1, 1), Abs(x)),
    "asec": lambda x: sympy.acos(1 / x),
    "acsc": lambda x: sympy.asin(1 / x),
    "sinh": lambda x: (_expm1(x) - _expm1(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "coth": lambda x: 1 / sympy.tanh(x),
    "sech": lambda x: 1 / sympy.cosh(x),
    "csch": lambda x: 1 / sympy.sinh(x),
    "asinh": lambda x: _choose(x < 0, -_asinh(-x), _asinh(x)),
    "acosh": lambda x: _log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)),
    "atanh": lambda x: (_log1p(x) - _log1p(-x)) / 2,
    "sign": lambda x: _choose(x > 0, 1, _choose(x < 0, -1, 0)),
    "Heaviside": lambda x, at_zero: _choose(x > 0, 1, _choose(x < 0, 0, at_zero)),
    "ceiling": lambda x: -Function("floor")(-x),
    "frac": lambda x: x - floor(x),
    "Mod": lambda x, period: x - period * floor(x / period),
    "Max": lambda *values: functools.reduce(_larger, values),
    "Min": lambda *values: functools.reduce(_smaller, values),
    "clamp": lambda x, low, high: _smaller(_larger(x, low), high),
    # SymPy takes symbols to be complex. Here they are real.
    "re": lambda x: x,
    "conjugate": lambda x: x,
    "im": lambda _: 0,
    "UnevaluatedExpr": lambda x: x,
}


class FormulaError(SingletrackError):
    """A mistake in a formula or a procedure. It is raised from the line that hands the formula over."""


def _asinh(x: Any) -> Any:
    return _log1p(x + x**2 / (1 + sqrt(1 + x**2)))


class Lowering:
    def __init__(self, fixed: Set[Name]) -> None:
        """The `fixed` parts of each sum and product are gathered, so that they can become one constant."""
        self._fixed = fixed

    def number(self, expression: Any) -> Term:
        term = self._term(expression)
        if is_condition(term):
            raise FormulaError(f"{expression} is a condition, not a number; write choose(condition, 1, 0)")
        return term

    def condition(self, expression: Any) -> Term:
        term = self._term(expression)
        if not is_condition(term):
            raise FormulaError(f"{expression} is a number, not a condition; compare it, with > or sympy.Eq")
        return term

    def _term(self, expression: Any) -> Term:
        if expression.is_Symbol:
            return expression
        if expression.is_Add:
            return self._sum(list(map(self.number, expression.args)))
        if expression.is_Mul:
            return self._product(expression.args)
        if expression.is_Pow:
            return self._power(*expression.args)
        if expression is sympy.true or expression is sympy.false:
            return bool(expression)
        if expression.is_number:
            return _real(expression)
        return self._function(type(expression).__name__, expression.args)

    def _function(self, name: str, arguments: Sequence[Any]) -> Term:
        if name in _OPERATIONS:
            return apply(_OPERATIONS[name], *map(self.number, arguments))
        if name in _REWRITTEN:
            return self.number(sympy.sympify(_REWRITTEN[name](*arguments)))
        if name in _COMPARISONS:
            return apply(_COMPARISONS[name], *map(self.number, arguments))
        if name in _REVERSED:
            return apply(_REVERSED[name], *map(self.number, reversed(arguments)))
        match name, *arguments:
            case "choose", condition, if_true, if_false:
                return select(self.condition(condition), self.number(if_true), self.number(if_false))
            case "Piecewise", *_:
                return self._pieces(arguments)
            case "entry", index, *values:
                return _entry(self.number(index), list(map(self.number, values)))
            case "Not", condition:
                return apply("not", self.condition(condition))
            case "And" | "Or", *conditions:
                return functools.reduce(functools.partial(apply, name.lower()), map(self.condition, conditions))
            case "Xor" | "ITE" | "Implies" | "Equivalent", *conditions:
                return self.condition(getattr(sympy, name)(*conditions).to_nnf(simplify=False))
        raise FormulaError(
            f"the function {name} cannot be compiled. Write it with arithmetic, powers, exp, log, the trigonometric "
            "and hyperbolic functions and their inverses, Abs, sign, floor, Min, Max and Piecewise, or as a lookup"
        )

    def _pieces(self, pieces: Sequence[Any]) -> Term:
        if pieces[-1].cond is not sympy.true:
            raise FormulaError("a Piecewise must end with (value, True), so that it always has a value")
        term = self.number(pieces[-1].expr)
        for piece in reversed(pieces[:-1]):
            term = select(self.condition(piece.cond), self.number(piece.expr), term)
        return term

    def _split(self, terms: Sequence[Term]) -> tuple[list[Term], list[Term]]:
        fixed: list[Term] = []
        varying: list[Term] = []
        for term in terms:
            (fixed if names_in(term) <= self._fixed else varying).append(term)
        return fixed, varying

    def _sum(self, terms: Sequence[Term]) -> Term:
        fixed, varying = self._split(terms)
        return _total([_total(fixed), *varying] if fixed else varying)

    def _product(self, factors: Sequence[Any]) -> Term:
        above, below, negated = [], [], False
        for factor in factors:
            if factor.is_Pow and factor.exp.is_Number and factor.exp.is_negative:
                below.append(self._power(factor.base, -factor.exp))
            elif isinstance(term := self.number(factor), float) and term < 0:
                above.append(-term)
                negated = not negated
            else:
                above.append(term)
        (fixed_above, above), (fixed_below, below) = self._split(above), self._split(below)
        fixed = divide(_multiplied(fixed_above), _multiplied(fixed_below))
        product = divide(_multiplied([fixed, *above]), _multiplied(below))
        return negative(product) if negated else product

    def _power(self, base: Any, exponent: Any) -> Term:
        value, power = self.number(base), self.number(exponent)
        if not (is_known(power) and abs(power) <= HIGHEST_PRODUCT and (2 * power).is_integer()):
            return apply("power", value, power)
        product = _multiplied([value] * int(abs(power)) + [apply("sqrt", value)] * (power % 1 != 0))
        return divide(1.0, product) if power < 0 else product


def _real(number: Any) -> float:
    try:
        value = float(number)
    except TypeError:
        value = math.nan
    if math.isnan(value):
        raise FormulaError(f"the formula holds {number}, which is not a real number; is there a division by zero?")
    return value


def _multiplied(factors: Sequence[Term]) -> Term:
    return functools.reduce(multiply, factors) if factors else 1.0


def _total(terms: Sequence[Term]) -> Term:
    """Long sums are halved, which keeps terms shallow and lets the processor work on both halves."""
    if len(terms) > 1:
        middle = (len(terms) + 1) // 2
        match _total(terms[:middle]), _total(terms[middle:]):
            case Operation("negative", (one,)), Operation("negative", (other,)):
                return negative(add(one, other))
            case (Operation("negative", (other,)), one) | (one, Operation("negative", (other,))):
                return subtract(one, other)
            case one, other:
                return add(one, other)
    return terms[0]


def _entry(index: Term, values: Sequence[Term], first: int = 0) -> Term:
    """From an array of numbers, or by halving where some are formulas."""
    if len(values) == 1:
        return values[0]
    if first == 0 and all(map(is_known, values)):
        return apply("entry", index, *values)
    half = len(values) // 2
    lower, upper = _entry(index, values[:half], first), _entry(index, values[half:], first + half)
    return select(apply("<", index, float(first + half)), lower, upper)
