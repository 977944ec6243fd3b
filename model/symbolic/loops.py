"""What in a loop may be done out of turn. Printers use that to keep the lanes of a vector busy."""

from collections.abc import Iterable, Set
from typing import NamedTuple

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
    declared_in,
    terms_of,
    walk,
)
from singletrack.model.symbolic.terms import Name, names_in


class Fission(NamedTuple):
    independent: Procedure
    """From the index and values from before the loop, to what the rest needs of it."""
    rest: list[Statement]


class Deferral(NamedTuple):
    branch: Branch
    needs: list[Name]
    """The values of its own round that it reads."""


def fission(loop: Loop, own: Set[Name]) -> Fission | None:
    """The part that needs nothing of earlier rounds, if it calls a subroutine. `own` are the procedure's locals."""
    dependent, independent, rest = changed_in(loop.body), list[Statement](), list[Statement]()
    if not dependent <= own or _may_leave(loop.body):
        return None
    for statement in loop.body:
        names_a_value = isinstance(statement, Assignment) and statement.declares == "value"
        if (names_a_value or isinstance(statement, Call)) and dependent.isdisjoint(_read_in([statement])):
            independent.append(statement)
        else:
            rest.append(statement)
            dependent |= declared_in([statement])
    if not any(isinstance(statement, Call) for statement in independent):
        return None
    given = sorted(_read_in(independent) & own - declared_in(independent) - {loop.index}, key=str)
    handed = sorted(declared_in(independent) & _read_in(rest), key=str)
    return Fission(Procedure(loop.index.name, [loop.index, *given], independent, handed), rest)


def deferral(loop: Loop, own: Set[Name]) -> Deferral | None:
    """A branch that holds a loop, and whose results no other statement of this loop reads or changes."""
    if not changed_in(loop.body) <= own or _may_leave(loop.body):
        return None
    for branch in loop.body:
        if isinstance(branch, Branch) and not branch.otherwise and any(isinstance(s, Loop) for s in walk(branch.body)):
            others = [statement for statement in loop.body if statement is not branch]
            of_the_round = {loop.index, *declared_in(others), *changed_in(others)}
            if changed_in(branch.body).isdisjoint(of_the_round | _read_in(others) | names_in(branch.condition)):
                return Deferral(branch, sorted(_read_in(branch.body) & of_the_round, key=str))
    return None


def _read_in(block: Iterable[Statement]) -> set[Name]:
    return {name for statement in walk(block) for name in names_in(*terms_of(statement))}


def _may_leave(body: Iterable[Statement]) -> bool:
    return any(
        isinstance(statement, Exit)
        or any(isinstance(inner, Refusal) for inner in walk([statement]))
        or (isinstance(statement, Branch) and _may_leave([*statement.body, *statement.otherwise]))
        for statement in body
    )
