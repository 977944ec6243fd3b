"""Printed and compiled procedures against the interpreter, and ordinary mathematics against SymPy's own values."""

import copy
import re

import mpmath
import numpy as np
import pytest
import sympy
from procedures import ARRAY, TABLE, Compiled, random_case, random_procedures
from support import within
from sympy import Abs, Heaviside, Max, Min, Mod, Piecewise, Rational

from singletrack.fmu.codegen.printing import Printer
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.interpreter import interpret
from singletrack.model.symbolic.procedure import Program, let, lookup, whole

x, y = sympy.symbols("x y")
NAMES = "sin cos tan cot sec csc sinc asin acos atan acot sinh cosh tanh coth sech csch asinh atanh exp sign floor"
FORMULAS = [
    *(getattr(sympy, name)(x) for name in f"{NAMES} ceiling frac".split()),
    *(function(y + 1) for function in (sympy.acosh, sympy.asec, sympy.acsc, sympy.cbrt)),
    *(y**power for power in (1.5, -2.5, 2.0, -3, 0.37, Rational(2, 3), 40, x)),
    x**41, 2**x, sympy.log(y), sympy.log(y, 10), sympy.atan2(x, y - 1), Mod(7 * x, y), Heaviside(x), Abs(sympy.exp(x)),
    Min(x, y, 0.5), Max(x, y - 1), sympy.Matrix([x, y]).norm(), sympy.pi * x / 3 - sympy.sqrt(2) / y - 1,
    Piecewise((x, x < -0.5), (y, (x < 0.5) ^ (y > 1)), (1, ~((x > 0) & (y > 0.5))), (2, True)),
]  # fmt: skip


def compiled(folder, formulas):
    program = Program([])
    with program.procedure("formulas", [x, y]) as procedure:
        procedure.results = formulas() if callable(formulas) else formulas
    run = Compiled(folder, program, [procedure])
    return lambda *arguments: run(procedure, arguments, {})


def outcome(run):
    try:
        return run()
    except SingletrackError as refusal:
        return str(refusal)


def test_random_procedures_give_the_same_interpreted_and_compiled(tmp_path):
    program, procedures = random_procedures(12, refusing=True)
    run, refusals = Compiled(tmp_path, program, procedures), 0
    for number, procedure in enumerate(procedures):
        for seed in range(12):
            arguments, stored = random_case([number, seed])
            other = copy.deepcopy(stored)
            expected = outcome(lambda: interpret(program, procedure, arguments, stored, TABLE))  # noqa: B023
            refusals += isinstance(expected, str)
            assert outcome(lambda: run(procedure, arguments, other)) == pytest.approx(expected, abs=1e-11)  # noqa: B023
            assert other[ARRAY] == pytest.approx(stored[ARRAY], abs=1e-11)
    assert 5 < refusals < 40


def test_ordinary_mathematics_has_sympys_values(tmp_path):
    run = compiled(tmp_path, FORMULAS)
    for point in np.random.default_rng(1).uniform((-1, 0), (1, 2), (12, 2)):
        exact = {x: sympy.Float(point[0], 30), y: sympy.Float(point[1], 30)}
        for formula, value in zip(FORMULAS, run(*point), strict=True):
            assert value == pytest.approx(float(formula.xreplace(exact)), rel=3e-14, abs=0), formula


def test_no_function_of_the_c_library_is_called_that_could_round_differently():
    with Program([]).procedure("formulas", [x, y]) as procedure:
        procedure.results = FORMULAS
    called = set(re.findall(r"(\w+)\(", text := Printer({}).file([procedure])))
    defined = set(re.findall(r"(?:double |\*)(\w+)\(double", text))
    assert called - defined == {
        "sqrt",
        "fabs",
        "floor",
        "larger",
        "smaller",
    }


ELEMENTARY = {
    "sin": (mpmath.sin, -8, 6), "cos": (mpmath.cos, -8, 6), "exp": (mpmath.exp, -8, 2.8), "tanh": (mpmath.tanh, -20, 2),
    "expm1": (mpmath.expm1, -20, 2.8), "log": (mpmath.log, -300, 300), "log1p": (mpmath.log1p, -20, 20),
    "atan2": (mpmath.atan2, -3, 3),
}  # fmt: skip
"""With the powers of ten between which each is tried."""


@pytest.fixture(scope="module")
def elementary(tmp_path_factory):
    formulas = [sympy.Function(name)(*([x, y] if name == "atan2" else [x])) for name in ELEMENTARY]
    run = compiled(tmp_path_factory.mktemp("elementary"), [*formulas, x**y])
    return lambda name, *arguments: run(*[*arguments, 0][:2])[[*ELEMENTARY, "power"].index(name)]


@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_are_good_to_three_units_in_the_last_place(elementary, name):
    exact, *decades = ELEMENTARY[name]
    random, errors = np.random.default_rng(2), []
    points = np.vstack([10 ** random.uniform(*decades, (300, 2)), random.uniform(0, 4, (300, 2))])
    points *= 1 if "log" in name else random.choice([-1, 1], points.shape)
    with mpmath.workdps(40):
        for point in points[:, : 1 + (name == "atan2")].tolist():
            value = elementary(name, *point)
            errors.append(float(value - exact(*point)) / np.spacing(abs(value)))
    within(errors, 3, f"{name}, in units of the last place")


def test_elementary_functions_at_their_limits(elementary):
    with np.errstate(all="ignore"):
        for name in ("exp", "expm1", "tanh", "log", "log1p"):
            for value in (0.0, -1.0, -2.0, 709.7, 710.0, -800.0, 1e308, np.inf, -np.inf, np.nan):
                expected = getattr(np, name)(value)
                assert elementary(name, value) == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True), (name, value)
        for name in ("atan2", "power"):
            for a, b in [(a, b) for a in (0.0, 2.0, -2.0, 1.0) for b in (0.0, 0.5, 3.0, -2.0)] + [(np.nan, 1.0)]:
                assert elementary(name, a, b) == pytest.approx(getattr(np, name)(a, b), rel=1e-15, nan_ok=True), (a, b)
    assert [elementary(name, 0.0) for name in ("sin", "cos")] == [0, 1]
    assert np.isnan([elementary("sin", np.nan), elementary("cos", np.inf)]).all()


def test_lookups_of_any_length_interpolate_as_numpy_does(tmp_path):
    random = np.random.default_rng(3)
    tables = [(np.sort(random.uniform(-1, 1, rows)), random.normal(size=rows)) for rows in (2, 3, 4, 5, 9, 10, 300)]
    run = compiled(tmp_path, lambda: [lookup(x, *table) for table in tables])
    for place in (*random.uniform(-1.2, 1.2, 200), *tables[4][0], np.inf, -np.inf, np.nan):
        expected = [np.interp(place, *table) for table in tables]
        assert run(place, 0) == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_indices_divide_as_real_numbers_and_any_name_is_valid_c(tmp_path):
    run = compiled(tmp_path, lambda: [let("2 θ */", whole("int", x) / whole("v", y))])
    assert run(7.9, 2.1) == [3.5]
