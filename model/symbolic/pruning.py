"""Cuts a procedure down to the statements that its wanted results depend on."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import sympy

from singletrack.model.symbolic.procedure import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Refusal,
    Scalar,
    Statement,
)


def pruned(procedure: Procedure, wanted: Callable[[Scalar], bool]) -> tuple[Procedure, set[Scalar]]:
    """What remains, and the symbols that it reads. `wanted` tells which stored values must be assigned."""
    live: set[Scalar] = set()

    def read(expressions: Iterable[Scalar]) -> None:
        for expression in expressions:
            live.update(sympy.sympify(expression).free_symbols)

    def keep(statement: Statement, in_live_loop: bool) -> Statement | None:
        match statement:
            case Assignment(target, value, declares) if target in live or (not declares and wanted(target)):
                read([value, *target.args])
            case Refusal(condition, _, detail):
                read([condition, detail])
            case Call(_, arguments, results) if not live.isdisjoint(results):
                read(arguments)
            case Exit(condition) if in_live_loop:
                read([condition])
            case Branch(condition, body, other):
                body, other = sweep(body, in_live_loop), sweep(other, in_live_loop)
                if not (body or other):
                    return None
                read([condition])
                return Branch(condition, body, other)
            case Loop(index, count, body) if sweep(body, False):
                read([count])
                return Loop(index, count, sweep(body, True))
            case _:
                return None
        return statement

    def sweep(block: list[Statement], in_live_loop: bool) -> list[Statement]:
        return [kept for statement in reversed(block) if (kept := keep(statement, in_live_loop))][::-1]

    read(procedure.results)
    while True:  # a loop can read what its later statements assign, so one pass is not enough
        known = len(live)
        body = sweep(procedure.body, False)
        if len(live) == known:
            return replace(procedure, body=body), live
