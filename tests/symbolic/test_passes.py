"""Differentiation against differences and closed forms, and specialised procedures against the general ones."""

import copy
import itertools

import numpy as np
import pytest
import sympy
from procedures import ARRAY, INPUT, PARAMETERS, TABLE, Compiled, random_case, random_procedures
from support import within
from sympy import And, Not, Or, sqrt

from singletrack.model.symbolic.differentiation import forward, tangent
from singletrack.model.symbolic.interpreter import interpret
from singletrack.model.symbolic.procedure import (
    Program,
    assign,
    choose,
    clamp,
    larger,
    leave_if,
    let,
    mutable,
    repeat,
    when,
)
from singletrack.model.symbolic.specialising import specialised, switches
from singletrack.model.symbolic.statements import Assignment, Procedure, walk

x, y = sympy.symbols("x y")
a, b, c = PARAMETERS


@pytest.fixture(scope="module")
def randoms():
    return random_procedures(12)


def test_tangents_of_random_procedures_agree_with_differences(randoms, tmp_path):
    """In the arguments, an input, a stored array and the parameters, the last through the constants."""
    program, procedures = randoms
    constants = [Assignment(name, term) for term, name in program.constants.items()]
    varying = [*PARAMETERS, INPUT, ARRAY]
    whole = [Procedure(p.name, p.arguments, [*constants, *p.body], p.results) for p in procedures]
    tangents = [forward(procedure, varying) for procedure in whole]
    run = Compiled(tmp_path, program, tangents, [*varying, *map(tangent, [*varying, *program.constants.values()])])
    errors, sizes, nudge = [], [], 1e-6
    for number, seed in itertools.product(range(len(procedures)), range(5)):
        (arguments, stored), (direction, rates) = random_case([number, seed]), random_case([number, seed, 1])

        def moved(by, number=number, arguments=arguments, stored=stored, direction=direction, rates=rates):
            values = {name: stored[name] + by * rates[name] for name in stored}
            return [*interpret(program, procedures[number], arguments + by * direction, values, TABLE), *values[ARRAY]]

        both = stored | {tangent(name): rate for name, rate in rates.items()}
        values, exact = run(tangents[number], [*arguments, *direction], both).reshape(2, -1)
        assert values == pytest.approx(moved(0)[: len(values)], abs=1e-11)
        differences = np.subtract(moved(nudge), moved(-nudge)) / (2 * nudge)
        errors += list(([*exact, *both[tangent(ARRAY)]] - differences) / (1 + abs(differences)))
        sizes += list(differences)
    within(errors, 1e-7, "tangents against differences")
    assert np.mean(np.abs(sizes) > 1e-3) > 0.7


def derivative(write, at, direction):
    program = Program([])
    with program.procedure("test", [x, y]) as procedure:
        procedure.results = write()
    return interpret(program, forward(procedure), [*at, *direction], {})[len(procedure.results) :]


def test_a_converged_iteration_has_the_derivative_of_its_solution_whatever_its_guess():
    def square_root():
        root, slope = mutable("root", y), mutable("slope")
        with repeat("iteration", 20):
            assign(slope, 2 * root)
            step = let("step", (root**2 - x) / slope)
            assign(root, root - step)
            leave_if(step**2 < 1e-20, converged=True)
        return [root, slope]

    for guess in (3.0, 1.0):
        assert derivative(square_root, (9.0, guess), (1.0, 5.0)) == pytest.approx([1 / 6, 1 / 3], rel=1e-14)


def test_tangents_are_finite_where_a_value_rests_at_a_singular_point():
    def write():
        return [sqrt(larger(x - 1, 0)), x * sqrt(x**2 + y**2), sympy.atan2(x, y), larger(x, 0), larger(x - 1, 0) ** 0.3]

    assert derivative(write, (0.0, 0.0), (1.0, 1.0)) == [0, 0, 0, 1, 0]


def test_a_clamp_moves_off_either_bound_unless_they_coincide():
    def write():
        return [clamp(x, 0, 1), clamp(x, -1, 0), clamp(x, -y, y)]

    assert derivative(write, (0.0, 0.0), (1.0, 0.0)) == [1, 1, 0]


def test_specialised_random_procedures_give_the_same_bits_with_fewer_statements(randoms):
    program, procedures = randoms
    sizes = []
    for (number, procedure), seed in itertools.product(enumerate(procedures), range(4)):
        arguments, stored = random_case([number, seed])
        other = copy.deepcopy(stored)
        special = specialised(procedure, {program.condition(name > 0): bool(stored[name] > 0) for name in PARAMETERS})
        expected = interpret(program, procedure, arguments, stored, TABLE)
        assert interpret(program, special, arguments, other, TABLE) == expected
        assert list(other[ARRAY]) == list(stored[ARRAY])
        assert not set(switches([special], program.fixed)) & {program.condition(name > 0) for name in PARAMETERS}
        sizes.append([len(list(walk(p.body))) for p in (special, specialised(procedure, {}))])
    assert np.sum(sizes, 0)[0] < 0.9 * np.sum(sizes, 0)[1]


def test_facts_are_combined_and_zeros_are_folded_away():
    rough = And(Or(a > 0, b > 0), Not(c > 0))
    program = Program(PARAMETERS)
    with program.procedure("test", [x, y]) as procedure:
        force = mutable("force")
        with when(a > 0):
            assign(force, sympy.sin(x))
        procedure.results = [choose(Not(c > 0), x + force * y, 0)]
    assert len(switches([procedure], program.fixed)) == 2
    special = specialised(procedure, {program.condition(rough): False, program.condition(c > 0): False})
    assert (special.body, special.results) == ([], [x])
