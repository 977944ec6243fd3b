"""Symmetric linear systems, unrolled."""

from collections.abc import Mapping
from typing import Any

from sympy import Matrix

from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Condition, Scalar, Vector
from singletrack.model.symbolic.procedure import choose, let


class Factors:
    """LᵀDL of a positive definite matrix. Eliminating the last unknown first keeps the zeros of a tree."""

    def __init__(self, matrix: Any, held: Mapping[int, Condition] | None = None) -> None:
        """An unknown stays zero while its condition in `held` is true, as if its mass were infinite."""
        rest = matrix.tolist()
        self._inverse: list[Scalar] = [0] * len(rest)
        self._lower: list[dict[int, Scalar]] = [{} for _ in rest]
        for pivot in reversed(range(len(rest))):
            inverse = 1 / let("pivot", rest[pivot][pivot])
            self._inverse[pivot] = let(
                "inverse", choose(held[pivot], 0, inverse) if held and pivot in held else inverse
            )
            row = {column: let("entry", rest[pivot][column]) for column in range(pivot) if rest[pivot][column] != 0}
            self._lower[pivot] = {column: let("factor", entry * self._inverse[pivot]) for column, entry in row.items()}
            for upper, factor in self._lower[pivot].items():
                for column, entry in row.items():
                    if column <= upper:
                        rest[upper][column] -= factor * entry

    def forward(self, right_side: Vector) -> Vector:
        """The first half of a solution. The product of two of these, one of them `weighted`, is aᵀ M⁻¹ b."""
        values = list(right_side)
        for pivot in reversed(range(len(values))):
            values[pivot] = let("forward", values[pivot])
            for column, factor in self._lower[pivot].items():
                values[column] -= factor * values[pivot]
        return vector(*values)

    def weighted(self, forward: Vector) -> Vector:
        return let("weighted", forward.multiply_elementwise(Matrix(self._inverse)))

    def backward(self, weighted: Vector) -> Vector:
        values: list[Scalar] = []
        for value, lower in zip(weighted, self._lower, strict=True):
            values.append(let("solution", value - sum(factor * values[column] for column, factor in lower.items())))
        return vector(*values)

    def solve(self, right_side: Vector) -> Vector:
        return self.backward(self.weighted(self.forward(right_side)))


class Constrained:
    """Solves M a = f + Aᵀλ together with A a + b = 0, for any f and b."""

    def __init__(self, mass: Factors, rows: list[Vector]) -> None:
        self._mass = mass
        forward = [mass.forward(row) for row in rows]
        self._weighted = [mass.weighted(row) for row in forward]
        count = len(rows)
        self._coupling = Factors(Matrix(count, count, lambda i, j: forward[max(i, j)].dot(self._weighted[min(i, j)])))

    def solve(self, forces: Vector, bias: Vector) -> tuple[Vector, Vector]:
        """The accelerations a and the multipliers λ."""
        forward = self._mass.forward(forces)
        multipliers = self._coupling.solve(-bias - Matrix([row.dot(forward) for row in self._weighted]))
        total = self._mass.weighted(forward) + Matrix.hstack(*self._weighted) * multipliers
        return self._mass.backward(total), multipliers
