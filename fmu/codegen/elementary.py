"""Sine, exponential and the like as procedures of plain arithmetic.

C libraries differ in the last bit of these, and have no versions for vector lanes. Printed from here, they give the
same bits everywhere. Each reduces its argument to a short interval and sums a Taylor series there. They are good to
three units in the last place; `power` loses a further |y log x| units, and sine and cosine beyond 10⁶ rad are as good
as the angle's own last place.
"""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import sympy
from sympy import Abs, And, Eq, Function, Ne, Or, exp, log

from singletrack.model.symbolic.procedure import Program, choose, let
from singletrack.model.symbolic.statements import Procedure

_nearest, _two_to, _exponent, _mantissa = map(Function, ("nearest", "two_to", "exponent", "mantissa"))
_expm1, _floor = Function("expm1"), Function("floor")
INFINITY = sympy.oo
EXP_RANGE = 750
"""Beyond this, exp is zero or infinite."""


def _parts(constant: Any, count: int) -> list[float]:
    """Numbers that add up to the constant. All but the last have 33 bits, so that a whole multiple is exact."""
    rest, parts = Fraction(str(constant.evalf(60))), []
    for _ in range(count - 1):
        unit = Fraction(2) ** (math.frexp(rest)[1] - 33)
        parts.append(float(rest // unit * unit))
        rest %= unit
    return [*parts, float(rest)]


def _reduced(x: Any, period: Any, count: int) -> tuple[Any, Any]:
    """The nearest whole number of periods, and what is left of x."""
    periods = let("periods", _nearest(x * float(1 / period)))
    for part in _parts(period, count):
        x = let("rest", x - periods * part)
    return periods, x


def _series(x: Any, coefficients: Sequence[Any]) -> Any:
    """By Estrin's scheme, whose terms the processor can work on side by side."""
    terms = list(coefficients)
    while len(terms) > 1:
        pairs = zip(terms[::2], [*terms[1::2], 0], strict=False)
        terms, x = [let("pair", even + odd * x) for even, odd in pairs], let("square", x * x)
    return terms[0]


def _sine_and_cosine(x: Any) -> tuple[Any, Any]:
    quarters, rest = _reduced(x, sympy.pi / 2, 3)
    square = let("square", rest * rest)
    odd = _series(square, [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9)])
    even = _series(square, [(-1) ** n / math.factorial(2 * n) for n in range(1, 9)])
    sine, cosine = let("sine", rest + let("cube", rest * square) * odd), let("cosine", 1 + square * even)
    quadrant = let("quadrant", quarters - 4 * _nearest(quarters / 4))
    along, across = let("along", 1 - Abs(quadrant)), let("across", quadrant * (2 - Abs(quadrant)))
    return along * sine + across * cosine, along * cosine - across * sine


def _exponential(x: Any) -> tuple[Any, Any, Any]:
    """exp(x) = (1 + excess) × one × other. The power of two is split so that neither half overflows."""
    x = let("bounded", choose(x > EXP_RANGE, EXP_RANGE, choose(x < -EXP_RANGE, -EXP_RANGE, x)))
    doublings, rest = _reduced(x, log(2), 2)
    tail = _series(rest, [1 / math.factorial(n) for n in range(2, 14)])
    half = let("half", _nearest(doublings / 2))
    return let("excess", rest + rest**2 * tail), let("one", _two_to(half)), let("other", _two_to(doublings - half))


def _exp(x: Any) -> Any:
    excess, one, other = _exponential(x)
    return let("partly", (1 + excess) * one) * other


def _exp_less_one(x: Any) -> Any:
    excess, one, other = _exponential(x)
    scale = let("scale", one * other)
    return choose(x > 40, let("partly", (1 + excess) * one) * other, let("whole", scale - 1) + scale * excess)


def _tanh(x: Any) -> Any:
    fall = let("fall", _expm1(-2 * Abs(x)))
    size = let("size", fall / (-2 - fall))
    return choose(x < 0, -size, size)


def _log(x: Any) -> Any:
    """log(1 + f) = 2 atanh(s), with s = f / (2 + f)."""
    mantissa = let("mantissa", _mantissa(x))
    high = mantissa > math.sqrt(2)
    doublings = let("doublings", _exponent(x) + choose(high, 1, 0))
    f = let("f", choose(high, mantissa / 2, mantissa) - 1)
    s = let("s", f / (2 + f))
    square = let("square", s * s)
    tail = let("tail", f - square * _series(square, [2 / (2 * n + 1) for n in range(1, 11)]))
    leading, trailing = _parts(log(2), 2)
    value = doublings * leading + let("near", f + let("small", doublings * trailing - s * tail))
    return choose(x > 0, choose(Eq(x, INFINITY), x, value), choose(Eq(x, 0), -INFINITY, sympy.sqrt(x)))


def _log_of_one_plus(x: Any) -> Any:
    """The quotient undoes the rounding of 1 + x."""
    total = let("total", 1 + x)
    return choose(Or(Eq(total, 1), Eq(x, INFINITY)), x, log(total) * let("rounding", x / (total - 1)))


def _atan2(y: Any, x: Any) -> Any:
    steep = Abs(y) > Abs(x)
    short, long = let("short", choose(steep, Abs(x), Abs(y))), let("long", choose(steep, Abs(y), Abs(x)))
    turned = short > math.tan(math.pi / 8) * long
    tangent = let("tangent", choose(turned, short - long, short) / choose(turned, short + long, long))
    square = let("square", tangent**2)
    tail = _series(square, [(-1) ** n / (2 * n + 1) for n in range(1, 21)])
    angle = let("angle", choose(turned, math.pi / 4, 0) + let("near", tangent + tangent * square * tail))
    angle = let("angle", choose(steep, math.pi / 2 - angle, choose(And(Eq(x, 0), Eq(y, 0)), 0, angle)))
    angle = let("angle", choose(x < 0, math.pi - angle, angle))
    return choose(y < 0, -angle, angle)


def _power(x: Any, y: Any) -> Any:
    """A negative number has whole powers only."""
    size = let("size", exp(y * log(Abs(x))))
    signed = choose(Ne(y, _floor(y)), sympy.sqrt(x), choose(Eq(y, 2 * _floor(y / 2)), size, -size))
    return choose(Eq(y, 0), 1, choose(x < 0, signed, size))


_FORMULAS: dict[str, Callable[..., Any]] = {
    "sin": lambda x: _sine_and_cosine(x)[0],
    "cos": lambda x: _sine_and_cosine(x)[1],
    "exp": _exp,
    "expm1": _exp_less_one,
    "tanh": _tanh,
    "log": _log,
    "log1p": _log_of_one_plus,
    "atan2": _atan2,
    "power": _power,
}


@functools.cache
def elementary(name: str) -> Procedure:
    formula = _FORMULAS[name]
    arguments = sympy.symbols(formula.__code__.co_varnames[: formula.__code__.co_argcount])
    with Program([]).procedure(name, arguments) as procedure:
        procedure.results = [formula(*arguments)]
    return procedure
