"""Writing procedures: what they mean, what is hoisted and pruned, and how mistakes are reported."""

import traceback
from dataclasses import replace

import pytest
import sympy
from procedures import ARRAY, TABLE, random_case, random_procedures
from sympy import Matrix, Piecewise, Symbol, sin

from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.interpreter import interpret
from singletrack.model.symbolic.procedure import (
    Program,
    assign,
    bound,
    choose,
    element,
    leave_if,
    let,
    lookup,
    mutable,
    otherwise,
    refuse_if,
    repeat,
    subroutine,
    when,
)
from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.statements import Assignment, walk

x, y, k, stored = sympy.symbols("x y k stored")


def written(write):
    program = Program([k], lambda name: name in (stored, ARRAY))
    with program.procedure("test", [x, y]) as procedure:
        procedure.results = write()
    return program, procedure


def results(write, values=None):
    return interpret(*written(write), [2.0, 3.0], values or {k: 10.0})


def test_a_matrix_is_assigned_at_once():
    def write():
        ring = mutable("ring", Matrix([x, y, 0]))
        assign(ring, Matrix([ring[2], ring[0], ring[1]]))
        cells = Matrix([element(ARRAY, 0), element(ARRAY, 1)])
        assign(cells, cells[::-1, 0])
        return [*ring, *cells]

    assert results(write, {ARRAY: [5.0, 6.0]}) == [0, 2, 3, 6, 5]


def test_a_named_value_does_not_follow_later_assignments():
    def write():
        changing = mutable("changing", x)
        named = [let("one", changing), let("other", -changing), let("kept", stored)]
        assign(Matrix([changing, stored]), Matrix([0, 0]))
        return named

    assert results(write, {stored: 5.0}) == [2, -2, 5]


def test_subroutines_of_one_name_keep_their_own_bodies():
    def scaled(factor):
        @subroutine
        def scale(value):
            return (factor * value,)

        return scale

    double, triple = scaled(2), scaled(3)
    assert results(lambda: [*double(x), *triple(x), *double(y), *double(Matrix([x, y]))[0]]) == [4, 6, 6, 4, 6]


def test_a_subroutine_sees_what_its_caller_sees():
    @subroutine
    def offset(value):
        return (value + x + stored,)

    def write():
        with bound({stored: 100}):
            first = offset(y)
        return [*first, *offset(y)]

    assert results(write, {stored: 20.0}) == [105, 25]


def test_a_loop_counts_as_its_count_was_at_the_start():
    def write():
        count = mutable("count", y)
        with repeat("round", count):
            assign(count, count + 1)
        return [count]

    assert results(write) == [6]


def test_what_depends_on_parameters_alone_is_computed_once():
    program, procedure = written(lambda: [let("a", x * sin(k) / k + y), let("b", -y * sin(k) / k), let("c", k**2)])
    assert len(program.constants) == 2 and procedure.results[2] in program.constants.values()
    assert k not in pruned(procedure)[1]


def test_pruning_keeps_what_a_loop_carries_and_what_refuses():
    def write():
        older, old, unused = mutable("older", 0), mutable("old", 1), mutable("unused")
        with repeat("round", 10):
            leave_if(let("reached", older - 5) >= 0)
            assign(Matrix([older, old, unused]), Matrix([old, old + older, unused + 1]))
        assign(stored, let("report", x * y))
        refuse_if(let("excess", y - 4) > 0, "too much")
        return [older]

    program, procedure = written(write)
    kept, read = pruned(procedure, lambda _: False)
    names = {s.name.name.rpartition("_")[0] for s in walk(kept.body) if isinstance(s, Assignment)}
    assert names == {"older", "old", "reached", "before", "excess"} and x not in read
    assert interpret(program, kept, [2.0, 3.0], {}) == [5]
    assert x in pruned(procedure)[1]


def test_pruning_changes_no_result_of_random_procedures():
    program, procedures = random_procedures(8)
    for seed, procedure in enumerate(procedures):
        for number, expected in enumerate(interpret(program, procedure, *random_case(seed), TABLE)):
            alone, _ = pruned(replace(procedure, results=[procedure.results[number]]), lambda _: False)
            assert interpret(program, alone, *random_case(seed), TABLE) == [expected]


def escaped():
    with when(x > 0):
        inner = let("inner", x * y)
    let("outer", inner + 1)


MISTAKES = {
    "the function besselj cannot be compiled": lambda: let("a", 1 + sympy.besselj(0, x)),
    "the function erf cannot": lambda: mutable("a", sympy.erf(k)),
    "the function f cannot": lambda: refuse_if(sympy.Function("f")(x) > 0, ""),
    "the function Derivative cannot": lambda: assign(stored, sympy.Abs(x).diff(x)),
    "Piecewise must end with": lambda: let("a", Piecewise((1, x > 0), (2, y > 0))),
    "not a real number": lambda: let("a", x * sympy.sqrt(-2)),
    "division by zero": lambda: let("a", x / 0),
    "the symbol mass has no value": lambda: let("a", x * Symbol("mass")),
    "is a condition, not a number": lambda: let("a", x > 0),
    "is a number, not a condition": lambda: let("a", choose(x, 1, 2)),
    "is not a number or a SymPy expression": lambda: let("a", "x + 1"),
    "matrix stands where one number": lambda: refuse_if(x > 0, "{}", Matrix([x, y])),
    "inner was named inside a branch": escaped,
    "cannot be assigned to; make it with mutable": lambda: assign(let("a", x * y), 1),
    "k cannot be assigned to": lambda: assign(k, 1),
    "2 values cannot be assigned to 1": lambda: assign(stored, Matrix([x, y])),
    "leave_if must be inside": lambda: leave_if(x > 0),
    "straight after a when": lambda: otherwise().__enter__(),
    "can neither refuse nor assign": lambda: subroutine(lambda a: (assign(stored, a), a)[1:])(x),
    "must rise, but 1 follows 1": lambda: lookup(x, [0, 1, 1], [0, 1, 2]),
    "as many xs as ys": lambda: lookup(x, [0, 1, 2], [0, 1]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_reported_from_the_line_that_makes_it(message):
    with pytest.raises(SingletrackError, match=message) as error:
        written(MISTAKES[message])
    assert MISTAKES[message].__code__ in [frame.f_code for frame, _ in traceback.walk_tb(error.tb)]
