"""Code for one setting of the switches: branches that cannot be taken go, and so does arithmetic on their zeros.

What remains is computed in the same order, so it gives the same bits, but for the sign of a zero.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from singletrack.model.symbolic.pruning import pruned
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
    terms_of,
    walk,
)
from singletrack.model.symbolic.terms import COMPARISONS, Name, Operation, Term, apply, is_known, operations_in

_OPPOSITES = {"<": "<=", "<=": "<", "==": "!=", "!=": "=="}
"""With the operands swapped."""


def switches(procedures: Iterable[Procedure], fixed: Set[Name]) -> list[Term]:
    """The comparisons that the procedures make of `fixed` values alone, without their opposites."""
    found: dict[Term, None] = {}
    for procedure in procedures:
        statements = list(walk(procedure.body))
        terms = [*(term for statement in statements for term in terms_of(statement)), *procedure.results]
        called = switches({s.callee: None for s in statements if isinstance(s, Call)}, fixed)
        for part in (*(part for term in terms for part in operations_in(term)), *called):
            if part.name in COMPARISONS and part.reads <= fixed and _opposite(part) not in found:
                found[part] = None
    return list(found)


def specialised(procedure: Procedure, facts: Mapping[Term, Term]) -> Procedure:
    """`facts` gives the truth of conditions on fixed values, or terms to stand for names."""
    known: dict[Term, Term] = {}
    while True:  # one fact may simplify another
        count = len(known)
        for term, value in facts.items():
            _learn(known, _Folding(known, {}).term(term), value)
        if len(known) == count:
            return _Folding(known, {}).procedure(procedure)


def _opposite(comparison: Operation) -> Term:
    ordered = comparison.name in ("<", "<=")
    return apply(_OPPOSITES[comparison.name], *comparison.operands[:: -1 if ordered else 1])


def _learn(known: dict[Term, Term], term: Term, value: Term) -> None:
    if is_known(term) or term == value:
        return
    known[term] = value
    match term, value:
        case (Operation("and", parts), True) | (Operation("or", parts), False):
            for part in parts:
                _learn(known, part, value)
        case Operation("not", (part,)), bool():
            _learn(known, part, not value)
        case Operation(name), bool() if name in COMPARISONS:
            known[_opposite(term)] = not value


class _Folding:
    def __init__(self, facts: Mapping[Term, Term], subroutines: dict[Procedure, Procedure]) -> None:
        self._facts, self._subroutines = facts, subroutines
        self._numbers: dict[Name, Term] = {}
        """The names whose values are known at this point of the procedure."""

    def procedure(self, procedure: Procedure) -> Procedure:
        body = self._block(procedure.body)
        return pruned(replace(procedure, body=body, results=list(map(self.term, procedure.results))))[0]

    def term(self, term: Term) -> Term:
        match term:
            case Operation("element", (array, index)):
                return apply("element", array, self.term(index))
            case Operation(name, operands):
                term = apply(name, *map(self.term, operands))
        return term if is_known(term) else self._numbers.get(term, self._facts.get(term, term))

    def _block(self, block: list[Statement]) -> list[Statement]:
        return [made for statement in block for made in self._statements(statement)]

    def _forget(self, block: list[Statement]) -> None:
        for name in changed_in(block):
            self._numbers.pop(name, None)

    def _statements(self, statement: Statement) -> Iterator[Statement]:
        match statement:
            case Assignment(Operation() as place, value):
                yield Assignment(self.term(place), self.term(value))
            case Assignment(name, value, declares):
                value = self.term(value)
                self._numbers.pop(name, None)
                if is_known(value) and declares != "index":
                    self._numbers[name] = value
                yield Assignment(name, value, declares)
            case Branch(condition, body, other) if is_known(self.term(condition)):
                yield from self._block(body if self.term(condition) else other)
            case Branch(condition, body, other):
                condition, before = self.term(condition), dict(self._numbers)
                body, self._numbers, after_body = self._block(body), before, self._numbers
                other = self._block(other)
                self._numbers = dict(self._numbers.items() & after_body.items())
                yield Branch(condition, body, other)
            case Loop(index, count, body):
                self._forget(body)
                yield Loop(index, self.term(count), self._block(body))
                self._forget(body)
            case Exit(condition):
                yield replace(statement, condition=self.term(condition))
            case Refusal(condition, message, detail):
                yield Refusal(self.term(condition), message, self.term(detail))
            case Call(callee, arguments, results):
                if callee not in self._subroutines:
                    self._subroutines[callee] = _Folding(self._facts, self._subroutines).procedure(callee)
                callee = self._subroutines[callee]
                yield Call(callee, list(map(self.term, arguments)), results)
                self._numbers |= {n: value for n, value in zip(results, callee.results, strict=True) if is_known(value)}
