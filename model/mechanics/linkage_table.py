"""Curves of one travel, as quintic pieces. They reproduce a linkage to round-off, and cost the same for any."""

from collections.abc import Sequence

import sympy
from sympy import Dummy, Eq

from singletrack.model.mechanics.linkage import Curve
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import assign, choose, clamp, element, let, repeat, smaller, whole
from singletrack.model.symbolic.records import symbol

SPACING = 0.004
MARGIN = 6
"""Nodes beyond each end stop. Past the last one, the curves go on as straight lines."""
NODES = 112
"""With `SPACING` and `MARGIN`, this sets the longest travel: 0.42 m."""
_TERMS = 6

_PIECES, FIRST_NODE, LAST_NODE = (symbol(f"linkage.{name}") for name in ("pieces", "first_node", "last_node"))


class Table:
    """Node `MARGIN` is at zero travel."""

    def __init__(self, curves: int) -> None:
        self._curves = curves
        self.storage: dict[Expression, int] = {_PIECES: NODES * curves * _TERMS, FIRST_NODE: 1, LAST_NODE: 1}

    def piece(self, node: Scalar, curve: Scalar) -> Scalar:
        return (node * self._curves + curve) * _TERMS

    def store(self, node: Scalar, curves: Sequence[Curve]) -> None:
        for number, (value, slope, bend) in enumerate(curves):
            for power, term in enumerate((value, slope, bend / 2)):
                assign(element(_PIECES, self.piece(node, number) + power), term)

    def join_nodes(self) -> None:
        """Once all from the first node to the last are stored."""
        with repeat("node", LAST_NODE - FIRST_NODE) as count, repeat("curve", self._curves) as number:
            here = whole("here", self.piece(FIRST_NODE + count, number))
            ends = [here + self.piece(node, 0) + power for node in range(2) for power in range(3)]
            for power, term in enumerate(_upper_terms([let("known", element(_PIECES, end)) for end in ends]), 3):
                assign(element(_PIECES, here + power), term)


class Reading:
    """A table at one travel."""

    def __init__(self, table: Table, travel: Scalar) -> None:
        position = let("position", travel / SPACING + MARGIN)
        inside = let("inside", clamp(position, FIRST_NODE, LAST_NODE))
        self._table, self._node = table, whole("node", smaller(inside, LAST_NODE - 1))
        self._along = let("along", (inside - self._node) * SPACING)
        self._beyond = let("beyond", (position - inside) * SPACING)

    def curve(self, number: Scalar) -> Curve:
        start = whole("piece", self._table.piece(self._node, whole("curve", number)))
        terms = [let("term", element(_PIECES, start + power)) for power in range(_TERMS)]
        values = []
        for order in range(3):
            total = 0
            for power in reversed(range(order, _TERMS)):
                total = total * self._along + sympy.ff(power, order) * terms[power]
            values.append(let("curve", total))
        value, slope, bend = values
        return Curve(
            let("curve", value + slope * self._beyond), slope, let("bend", choose(Eq(self._beyond, 0), bend, 0))
        )


def _upper_terms(known: list[Expression]) -> Vector:
    """The terms that take a quintic from its first three at one node to those at the next."""
    along, upper = Dummy(), sympy.symbols("upper3:6", cls=Dummy)
    quintic = sympy.Poly([*upper[::-1], *known[2::-1]], along)
    end = sympy.nsimplify(SPACING)
    conditions = [quintic.diff((along, n)).eval(end) - known[3 + n] * sympy.factorial(n) for n in range(3)]
    matrix, mismatch = sympy.linear_eq_to_matrix(conditions, upper)
    terms: Vector = matrix.inv() * let("mismatch", mismatch)
    return terms
