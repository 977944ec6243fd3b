"""Forward differentiation: beside each value, a procedure computes its tangent, its rate of change in one direction.

The result is the exact derivative of what the procedure computes, on the branches that it takes. At a kink, `larger`
and `smaller` follow their first operand, so a value that rests on its bound can still move off it; `abs` is level.
"""

from collections.abc import Iterable, Iterator, Set

from sympy import Symbol

from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.statements import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Statement,
    changed_in,
    locals_of,
)
from singletrack.model.symbolic.terms import (
    Name,
    Operation,
    Term,
    add,
    apply,
    divide,
    is_known,
    is_zero,
    multiply,
    negative,
    select,
    subtract,
)


def tangent(name: Name) -> Name:
    return Symbol(f"d.{name.name}")


def forward(procedure: Procedure, varying: Iterable[Name] = ()) -> Procedure:
    """From the arguments followed by their tangents, to the results followed by theirs.

    The stored values and arrays in `varying`, and all that the procedure assigns to, keep their tangents under the
    names that `tangent` gives. Other stored values are constant.
    """
    stored = {*varying, *(changed_in(procedure.body) - locals_of(procedure))}
    return _Forward(stored, {}).procedure(pruned(procedure)[0], procedure.arguments)


class _Forward:
    def __init__(self, stored: Set[Name], subroutines: dict[object, Procedure]) -> None:
        self._stored, self._subroutines = stored, subroutines
        self._varying = set(stored)

    def procedure(self, procedure: Procedure, varying: list[Name]) -> Procedure:
        self._varying.difference_update(procedure.arguments)
        self._varying.update(varying)
        arguments, body = [*procedure.arguments, *map(tangent, varying)], self._block(procedure.body)
        results = [*procedure.results, *map(self._tangent, procedure.results)]
        return Procedure(f"{procedure.name}_tangent", arguments, body, results)

    def _block(self, block: list[Statement]) -> list[Statement]:
        return [made for statement in block for made in self._statements(statement)]

    def _statements(self, statement: Statement) -> Iterator[Statement]:
        match statement:
            case Assignment(target, value, ""):
                yield Assignment(self._tangent(target), self._tangent(value))  # first, since it reads the old value
                yield statement
            case Assignment(name, value, "value" | "mutable" as kind):
                yield statement
                if not is_zero(rate := self._tangent(value)) or kind == "mutable":
                    self._varying.add(name)
                    yield Assignment(tangent(name), rate, kind)
            case Branch(condition, body, other):
                yield Branch(condition, self._block(body), self._block(other))
            case Loop():
                yield from self._loop(statement)
            case Call():
                yield self._call(statement)
            case _:
                yield statement

    def _loop(self, loop: Loop) -> Iterator[Statement]:
        """An iteration that has converged goes round once more: its tangents converge one round after its values."""
        body: list[Statement] = []
        for statement in self._block(loop.body):
            if isinstance(statement, Exit) and statement.converged:
                done = Symbol(f"{loop.index.name}_converged_{len(body)}")
                yield Assignment(done, 0.0, "mutable")
                body.append(Exit(apply("and", statement.condition, apply("<", 0.0, done))))
                body.append(Assignment(done, select(statement.condition, 1.0, 0.0)))
            else:
                body.append(statement)
        yield Loop(loop.index, loop.count, body)

    def _call(self, call: Call) -> Call:
        pairs = zip(call.callee.arguments, map(self._tangent, call.arguments), strict=True)
        rates = {name: rate for name, rate in pairs if not is_zero(rate)}
        if (key := (call.callee, *rates)) not in self._subroutines:
            self._subroutines[key] = _Forward(self._stored, self._subroutines).procedure(call.callee, list(rates))
        self._varying.update(call.results)
        results = [*call.results, *map(tangent, call.results)]
        return Call(self._subroutines[key], [*call.arguments, *rates.values()], results)

    def _tangent(self, term: Term) -> Term:
        match term:
            case Operation(_, _, reads) if reads.isdisjoint(self._varying):
                return 0.0
            case Operation("element", (array, index)):
                return apply("element", tangent(array), index) if array in self._varying else 0.0
            case Operation("floor" | "sample" | "entry"):
                return 0.0
            case Operation("choose", (condition, if_true, if_false)):
                return select(condition, self._tangent(if_true), self._tangent(if_false))
            case Operation(name, (x,)):
                return _of_one(name, term, x, self._tangent(x))
            case Operation(name, (x, y)):
                return _of_two(name, term, x, y, self._tangent(x), self._tangent(y))
        return 0.0 if is_known(term) or term not in self._varying else tangent(term)


def _of_one(name: str, value: Term, x: Term, dx: Term) -> Term:
    match name:
        case "negative":
            return negative(dx)
        case "abs":
            return select(apply("<", x, 0.0), negative(dx), select(apply("<", 0.0, x), dx, 0.0))
        case "sqrt":
            return _unless_still(dx, divide(dx, multiply(2.0, value)))
        case "sin":
            return multiply(apply("cos", x), dx)
        case "cos":
            return negative(multiply(apply("sin", x), dx))
        case "exp" | "expm1":
            return multiply(apply("exp", x), dx)
        case "tanh":
            return multiply(subtract(1.0, multiply(value, value)), dx)
        case "log":
            return divide(dx, x)
        case "log1p":
            return divide(dx, add(1.0, x))
    raise NotImplementedError(name)


def _of_two(name: str, value: Term, x: Term, y: Term, dx: Term, dy: Term) -> Term:
    match name:
        case "+" | "-":
            return apply(name, dx, dy)
        case "*":
            return add(multiply(dx, y), multiply(x, dy))
        case "/":
            return divide(subtract(dx, multiply(value, dy)), y)
        case "larger":
            return select(apply("<=", y, x), dx, dy)
        case "smaller" if isinstance(x, Operation) and x.name == "larger":  # a clamp, whose bounds may coincide
            return select(apply("and", apply("<=", x, y), apply("<", x.operands[1], y)), dx, dy)
        case "smaller":
            return select(apply("<=", x, y), dx, dy)
        case "atan2":
            turning = subtract(multiply(y, dx), multiply(x, dy))
            return _unless_still(turning, divide(turning, add(multiply(x, x), multiply(y, y))))
        case "power":
            by_base = multiply(multiply(y, apply("power", x, subtract(y, 1.0))), dx)
            growth = multiply(value, dy)
            return add(_unless_still(dx, by_base), _unless_still(growth, multiply(growth, apply("log", x))))
    raise NotImplementedError(name)


def _unless_still(rate: Term, result: Term) -> Term:
    """What does not move has no effect, even where the slope is infinite, as in the root of a load that is zero."""
    return select(apply("==", rate, 0.0), 0.0, result)
