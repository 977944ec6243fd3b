"""Which knowns each value is computed from, for a host that uses the sparsity of a Jacobian or sorts equations."""

from collections import defaultdict
from collections.abc import Iterable, Set

from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.statements import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Statement,
    locals_of,
    terms_of,
    walk,
)
from singletrack.model.symbolic.terms import Name, names_in


def dependencies(procedures: Iterable[Procedure], knowns: Iterable[Name]) -> defaultdict[Name, set[Name]]:
    """For each name that the procedures assign: the knowns that can change it, on any branch."""
    readers: defaultdict[Name, set[Name]] = defaultdict(set)
    for procedure in procedures:
        _note_readers(procedure.body, frozenset(), readers)
    found: defaultdict[Name, set[Name]] = defaultdict(set)
    for known in knowns:
        reached, waiting = {known}, [known]
        while waiting:
            new = readers[waiting.pop()] - reached
            reached |= new
            waiting += new
        for name in reached:
            found[name].add(known)
    return found


def _note_readers(block: list[Statement], deciding: Set[Name], readers: defaultdict[Name, set[Name]]) -> None:
    """`deciding` is what decides whether, and how often, the block runs."""
    for statement in block:
        read = {*deciding, *names_in(*terms_of(statement))}
        match statement:
            case Assignment():
                for name in read:
                    readers[name].add(statement.name)
            case Call(callee, _, results):
                for name in read | (pruned(callee)[1] - locals_of(callee)):
                    readers[name].update(results)
            case Branch(_, body, otherwise):
                _note_readers([*body, *otherwise], read, readers)
            case Loop(_, _, body):
                exits = (inner.condition for inner in walk(body) if isinstance(inner, Exit | Branch))
                _note_readers(body, read | names_in(*exits), readers)
