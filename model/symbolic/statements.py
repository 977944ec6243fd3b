"""The statement tree: what a procedure is made of once it has been written. Its expressions are terms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from singletrack.model.symbolic.terms import Name, Operation, Term

Kind: TypeAlias = Literal["", "value", "mutable", "index"]


@dataclass
class Assignment:
    target: Term
    """A name, or an `element` of a stored array."""
    value: Term
    declares: Kind = ""
    """An index takes the whole part of the value."""

    @property
    def name(self) -> Name:
        return self.target.operands[0] if isinstance(self.target, Operation) else self.target


@dataclass
class Branch:
    condition: Term
    body: list["Statement"]
    otherwise: list["Statement"] = field(default_factory=list)


@dataclass
class Loop:
    """Runs while the index, which counts from 0, is below `count`."""

    index: Name
    count: Term
    body: list["Statement"]


@dataclass
class Exit:
    """Leaves the innermost loop."""

    condition: Term
    converged: bool = False
    """Whether going round again would do no harm."""


@dataclass
class Refusal:
    """Ends the procedure with a message for the user. `{}` in it stands for `detail`."""

    condition: Term
    message: str
    detail: Term


@dataclass
class Call:
    """Of a subroutine, which neither refuses nor changes a stored value."""

    callee: "Procedure"
    arguments: list[Term]
    results: list[Name]


Statement = Assignment | Branch | Loop | Exit | Refusal | Call


@dataclass(eq=False)
class Procedure:
    """Any name that is neither an argument nor declared in the body is that of a stored value."""

    name: str
    arguments: list[Name]
    body: list[Statement] = field(default_factory=list)
    results: list[Term] = field(default_factory=list)


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement, at any depth, but not those of subroutines."""
    for statement in block:
        yield statement
        if isinstance(statement, Branch):
            yield from walk(statement.body)
            yield from walk(statement.otherwise)
        elif isinstance(statement, Loop):
            yield from walk(statement.body)


def terms_of(statement: Statement) -> list[Term]:
    """What the statement itself evaluates."""
    match statement:
        case Assignment(Operation(_, (_, index)), value):
            return [value, index]
        case Assignment(_, term) | Branch(term) | Loop(_, term) | Exit(term):
            return [term]
        case Refusal(condition, _, detail):
            return [condition, detail]
        case Call(_, arguments):
            return arguments


def locals_of(procedure: Procedure) -> set[Name]:
    return {*procedure.arguments, *declared_in(procedure.body)}


def declared_in(block: Iterable[Statement]) -> set[Name]:
    names: set[Name] = set()
    for statement in walk(block):
        match statement:
            case Assignment(name, _, "value" | "mutable" | "index") | Loop(name):
                names.add(name)
            case Call(_, _, results):
                names.update(results)
    return names


def changed_in(block: Iterable[Statement]) -> set[Name]:
    """The mutables and stored values that the block assigns to."""
    return {statement.name for statement in walk(block) if isinstance(statement, Assignment) and not statement.declares}
