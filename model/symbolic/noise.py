"""Seeded noise with no state: each number is a hash of its seed and its place in the sequence."""

from sympy import cos, floor, log, pi, sqrt

from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.procedure import let, subroutine

MODULUS = 16_777_213.0
"""A prime whose square is exact in double precision with bits to spare, so that every platform hashes alike."""
ROUND_KEYS = (1_414_213, 1_732_050, 2_236_067, 2_645_751, 3_162_277, 2_718_281)
"""Any large numbers serve. These are the digits of some square roots and of e."""


def normal(seed: Scalar, index: Scalar) -> Expression:
    """A standard normal number for each pair of whole numbers, which are from 0 to 10¹²."""
    number: Expression = _normal(seed, index)[0]
    return number


@subroutine
def _normal(seed: Expression, index: Expression) -> tuple[Expression]:
    """A Feistel network of modular squares gives two uniform numbers, and Box and Muller's formula a normal one."""
    (seed_high, left), (index_high, right) = _divided(seed), _divided(index)
    overflows: tuple[Scalar, ...] = (0, seed_high, index_high, 0, 0, 0)
    for key, more in zip(ROUND_KEYS, overflows, strict=True):
        left, right = right, _divided(left + more + let("keyed", right + key) ** 2)[1]
    return (sqrt(-2 * log((left + 0.5) / MODULUS)) * cos(2 * pi * right / MODULUS),)


def _divided(value: Scalar) -> tuple[Expression, Expression]:
    value = let("dividend", value)
    # The half keeps round-off from carrying the quotient across a whole number.
    quotient: Expression = floor(let("centred", value + 0.5) / MODULUS)
    quotient = let("quotient", quotient)
    return quotient, let("remainder", value - MODULUS * quotient)
