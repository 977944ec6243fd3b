"""Cuts a procedure down to the statements that its wanted results depend on."""

from collections.abc import Callable
from dataclasses import replace

from singletrack.model.symbolic.statements import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Refusal,
    Statement,
    changed_in,
    locals_of,
    terms_of,
)
from singletrack.model.symbolic.terms import Name, names_in


def pruned(procedure: Procedure, wanted: Callable[[Name], bool] = lambda _: True) -> tuple[Procedure, set[Name]]:
    """What remains, and the names that it or its subroutines read.

    `wanted` tells which stored values must be assigned.
    """
    kept_stores = set(filter(wanted, changed_in(procedure.body) - locals_of(procedure)))
    live, called = set(names_in(*procedure.results)), set[Procedure]()

    def keep(statement: Statement, in_live_loop: bool) -> Statement | None:
        match statement:
            case Assignment() if statement.name in live or statement.name in kept_stores:
                pass
            case Call(callee, _, results) if not live.isdisjoint(results):
                if callee not in called:
                    called.add(callee)
                    live.update(pruned(callee)[1] - locals_of(callee))
            case Refusal(condition) if condition is not False:
                pass
            case Exit(condition) if in_live_loop and condition is not False:
                pass
            case Branch(condition, body, other):
                other = sweep(other, in_live_loop) if condition is not True else []
                body = sweep(body, in_live_loop) if condition is not False else []
                if not (body or other):
                    return None
                statement = Branch(condition, body, other)
            case Loop(index, count, body) if sweep(body, False):
                statement = Loop(index, count, until_steady(body))
            case _:
                return None
        live.update(names_in(*terms_of(statement)))
        return statement

    def sweep(block: list[Statement], in_live_loop: bool) -> list[Statement]:
        return [kept for statement in reversed(block) if (kept := keep(statement, in_live_loop))][::-1]

    def until_steady(loop: list[Statement]) -> list[Statement]:
        """A loop can read what its later statements assign, so one sweep is not enough."""
        while True:
            known, body = len(live), sweep(loop, True)
            if len(live) == known:
                return body

    return replace(procedure, body=sweep(procedure.body, False)), live
