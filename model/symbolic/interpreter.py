"""Runs a procedure with NumPy's arithmetic and functions. It is slow and plain: the oracle for the printed code."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.program import Program
from singletrack.model.symbolic.statements import Assignment, Branch, Call, Exit, Loop, Procedure, Refusal, Statement
from singletrack.model.symbolic.terms import Name, Operation, Term

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("negative", "abs", "sqrt", "floor", "sin", "cos", "tanh", "power")},
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "atan2")},
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "larger": lambda a, b: a if a > b else b,
    "smaller": lambda a, b: a if a < b else b,
    "element": lambda array, index: array[int(index)],
    "entry": lambda index, *numbers: numbers[int(index)],
}


def interpret(
    program: Program,
    procedure: Procedure,
    arguments: Sequence[float],
    stored: dict[Name, Any],
    table: Sequence[float] = (),
) -> list[float]:
    """The results. `stored` has a number or an array for each stored value, and the procedure may change it.

    Constants are worked out from it as they are needed. A refusal is raised as a `SingletrackError`.
    """
    constants = {name: term for term, name in program.constants.items()}
    with np.errstate(all="ignore"):
        return _Frame(constants, stored, table).run(procedure, arguments)


class _Frame:
    def __init__(self, constants: dict[Name, Term], stored: dict[Name, Any], table: Sequence[float]) -> None:
        self._constants, self._stored, self._table = constants, stored, table
        self._locals: dict[Name, Any] = {}

    def run(self, procedure: Procedure, arguments: Sequence[float]) -> list[float]:
        self._locals = dict(zip(procedure.arguments, arguments, strict=True))
        self._block(procedure.body)
        return [float(self._value(result)) for result in procedure.results]

    def _block(self, block: list[Statement]) -> bool:
        """Whether it has left its loop."""
        value = self._value
        for statement in block:
            match statement:
                case Assignment(Operation(_, (array, index)), term):
                    self._stored[array][int(value(index))] = value(term)
                case Assignment(name, term, declares):
                    place = self._locals if declares or name in self._locals else self._stored
                    place[name] = np.trunc(value(term)) if declares == "index" else value(term)
                case Branch(condition, body, other):
                    if self._block(body if value(condition) else other):
                        return True
                case Loop(index, count, body):
                    self._locals[index] = 0.0
                    while self._locals[index] < value(count) and not self._block(body):
                        self._locals[index] += 1
                case Exit(condition) if value(condition):
                    return True
                case Refusal(condition, message, detail) if value(condition):
                    raise SingletrackError(message.replace("{}", f"{value(detail):.4g}", 1))
                case Call(callee, arguments, results):
                    frame = _Frame(self._constants, self._stored, self._table)
                    self._locals.update(zip(results, frame.run(callee, list(map(value, arguments))), strict=True))
        return False

    def _value(self, term: Term) -> Any:
        match term:
            case float() | bool():
                return term
            case Operation("choose", (condition, if_true, if_false)):
                return self._value(if_true if self._value(condition) else if_false)
            case Operation("sample", (index,)):
                return float(self._table[int(self._value(index))])
            case Operation(name, operands):
                return _FUNCTIONS[name](*map(self._value, operands))
        if term in self._locals:
            return self._locals[term]
        return self._stored[term] if term in self._stored else self._value(self._constants[term])
