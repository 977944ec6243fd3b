"""Seeded random procedures, and a way to run any procedure as compiled C."""

import ctypes
import random
from dataclasses import replace

import numpy as np
import sympy
from sympy import Abs, And, Matrix, Max, Or, Piecewise, Symbol, atan2, cos, exp, log, sin, sqrt, tanh

from singletrack.fmu.batch.structures import padded
from singletrack.fmu.codegen.spreading import SpreadingPrinter
from singletrack.fmu.packaging import compiler
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.procedure import (
    Program,
    assign,
    choose,
    clamp,
    element,
    larger,
    leave_if,
    let,
    lookup,
    mutable,
    otherwise,
    refuse_if,
    repeat,
    sample,
    smaller,
    subroutine,
    when,
    whole,
)
from singletrack.model.symbolic.statements import Assignment

ARGUMENTS = sympy.symbols("x y z")
PARAMETERS = sympy.symbols("p.a p.b p.c")
INPUT, ARRAY, LENGTH = Symbol("u"), Symbol("array"), 6
TABLE = padded((32,), np.float32)
TABLE[:] = np.random.default_rng(0).uniform(-1, 1, 32)
TABLE_LENGTH = 2
"""Its slot in model.h."""

_FORMS = [
    lambda a, b: a * b / 2 - b,
    lambda a, b: (a - 2 * b) / 3,
    lambda a, b: a / (1 + b**2),
    lambda a, b: sin(3 * a) * cos(b),
    lambda a, b: sqrt(larger(a, 0) ** 3) + tanh(b),
    lambda a, b: exp(-(a**2)) - log(1 + b**2),
    lambda a, b: (1 + Abs(a)) ** tanh(b),
    lambda a, b: atan2(a, b + 0.1),
    lambda a, b: smaller(a, b + 0.1),
    lambda a, b: choose(a < b + 0.1, a, -b),
    lambda a, b: Piecewise((a, b > 0.5), (Max(a, 0.3), True)),
    lambda a, b: lookup(a, [-1, -0.3, 0.2, 0.9], [0.5, -1, 0, 0.7]) + b,
    lambda a, b: lookup(a, [-1, 0.1, 2], [PARAMETERS[0], b, 1]),
    lambda a, b: b * sample(whole("row", clamp(9.3 * a + 16.1, 0, len(TABLE) - 2)) + 1),
    lambda a, b: b * element(ARRAY, whole("place", clamp(2.1 * a + 3.1, 0, LENGTH - 1))),
]


class _Author:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def formula(self, values):
        one, other = self.random.sample(values[-8:], 2)
        if self.random.random() < 0.3:
            other = self.random.choice([*PARAMETERS, INPUT, PARAMETERS[0] * PARAMETERS[1]])
        return clamp(self.random.choice(_FORMS)(one, other), -3, 3)

    def condition(self, values):
        one, other = (self.formula(values) > self.random.uniform(-0.5, 0.5) for _ in range(2))
        switch = self.random.choice(PARAMETERS) > 0
        return self.random.choice([one, ~one, switch, ~switch, And(one, switch), Or(one, other)])

    def block(self, values, mutables, depth, in_loop=False, in_subroutine=False):
        """Writes some statements, and returns the values that are then in reach."""
        values, mutables = list(values), list(mutables)
        for _ in range(self.random.randint(2, 4) if depth else 10):
            nested = depth + 1, in_loop, in_subroutine
            match self.random.choice(["let", "mutable", "assign", "assign", "swap", "store", "when", "repeat", "call"]):
                case "let":
                    values.append(let("value", self.formula(values)))
                case "mutable":
                    mutables.append(mutable("mutable", self.random.choice([0, 1, self.formula(values)])))
                    values.append(mutables[-1])
                case "assign":
                    assign(self.random.choice(mutables), self.formula(values))
                case "swap":
                    one, other = self.random.sample(mutables, 2)
                    assign(Matrix([one, other]), Matrix([other, self.formula([one, other])]))
                case "store" if not in_subroutine:
                    place = whole("place", clamp(3.1 + 2.1 * self.formula(values), 0, LENGTH - 1))
                    assign(element(ARRAY, place), self.formula(values))
                case "when" if depth < 3:
                    with when(self.condition(values)):
                        self.block(values, mutables, *nested)
                    with otherwise():
                        self.block(values, mutables, *nested)
                case "repeat" if depth < 2:
                    with repeat("round", self.formula(values) + 2.1) as index:
                        self.block([*values, index / 3], mutables, depth + 1, True, in_subroutine)
                case "call" if not in_subroutine:
                    values += self.called(values)
            if in_loop and self.random.random() < 0.3:
                leave_if(self.condition(values))
        return values

    def called(self, values):
        @subroutine
        def part(a, b):
            mutables = [mutable("mutable", a), mutable("mutable")]
            inside = self.block([a, b, values[0], *mutables], mutables, 1, in_subroutine=True)
            return self.formula(inside), mutables[1]

        return [*part(*self.random.sample(values, 2)), *part(values[-1], 0.5)]


def random_procedures(count, refusing=False):
    """With branches, loops, exits, subroutines, a stored array and a table, and values that stay near 1."""
    program, procedures = Program(PARAMETERS), []
    for seed in range(count):
        author = _Author(seed)
        with program.procedure(f"random{seed}", ARGUMENTS) as procedure:
            mutables = [mutable("mutable", value) for value in (*ARGUMENTS[:2], 0)]
            values = author.block([*ARGUMENTS, *mutables], mutables, 0)
            if refusing:
                with when(ARGUMENTS[0] > 0.5):
                    refuse_if(ARGUMENTS[1] > 0, "100% too far: {}", ARGUMENTS[2])
                assign(element(ARRAY, 0), 7)
            procedure.results = [*mutables, *values[-3:]]
        procedures.append(procedure)
    return program, procedures


def scanning(program):
    """As a wheel scans the ground: each sample is independent of the others, and at a peak there is more to do."""
    x, y, z = ARGUMENTS

    @subroutine
    def height(place):
        row = whole("row", clamp(15 + 14 * sin(place), 0, len(TABLE) - 2))
        return (sample(row) * PARAMETERS[0] + sample(row + 1) * element(ARRAY, whole("place", row / 6)),)

    with program.procedure("scanning", ARGUMENTS) as procedure:
        before, middle, total = mutable("before"), mutable("middle"), mutable("total")
        with repeat("sample", clamp(20 + 22 * x, 0, 50)) as number:
            after = let("after", height(let("place", y + number * z))[0] + INPUT)
            with when((middle > before) & (middle > after)), repeat("round", 2 + 2 * sin(number)):
                assign(total, total / 2 + before * middle + number * after)
            assign(Matrix([before, middle]), Matrix([middle, after]))
        procedure.results = [total, before]
    return procedure


def random_case(seed):
    """Arguments and stored values."""
    uniform = np.random.default_rng(seed).uniform
    return uniform(-1, 1, 3), {**{name: uniform(-1, 1) for name in (*PARAMETERS, INPUT)}, ARRAY: uniform(-1, 1, LENGTH)}


def slots_of(program, names):
    """Each gets room for an array."""
    return {name: 64 + LENGTH * number for number, name in enumerate([*names, *program.constants.values()])}


def library(folder, source, flags=()):
    target = compiler.host_target()
    (folder / "code.c").write_text(source)
    compiler.compile_objects([folder / "code.c"], target, folder, *flags)
    return ctypes.CDLL(str(compiler.link("code", [folder / "code.o"], target, folder)))


def exported(procedures):
    names = ", ".join(procedure.name for procedure in procedures)
    return f'__attribute__((visibility("default"))) void *const procedures[] = {{{names}}};\n'


class Compiled:
    """Is called as `interpret` is, but without the program."""

    def __init__(self, folder, program, procedures, stored=(*PARAMETERS, INPUT, ARRAY), spread=False):
        self.slots = slots_of(program, stored)
        constants = [Assignment(name, term) for term, name in program.constants.items()]
        self._prepare = replace(procedures[0], name="prepare", arguments=[], body=constants, results=[])
        procedures = [self._prepare, *procedures]
        printer = SpreadingPrinter({name: str(slot) for name, slot in self.slots.items()})
        text = printer.file([] if spread else procedures)
        text += f"BEGIN_CASES\n{printer.cases(procedures)}END_CASES\n" if spread else ""
        self.text = text = f"enum {{ VALUE_COUNT = {max(self.slots.values()) + LENGTH} }};\n{text}"
        self._library = library(folder, f'#include "model.h"\n{text}{exported(procedures)}')
        signature = ctypes.CFUNCTYPE(ctypes.c_char_p, *[ctypes.c_void_p] * 4)
        self._functions = dict(
            zip(procedures, (signature * len(procedures)).in_dll(self._library, "procedures"), strict=True)
        )

    def prepared(self, stored):
        values = np.zeros(max(self.slots.values(), default=0) + LENGTH)
        values[TABLE_LENGTH] = len(TABLE)
        for name, value in stored.items():
            values[self.slots[name] + np.arange(np.size(value))] = value
        self._functions[self._prepare](values.ctypes.data, TABLE.ctypes.data, None, None)
        return values

    def __call__(self, procedure, arguments, stored):
        values, arguments, results = self.prepared(stored), np.array(arguments, float), np.zeros(len(procedure.results))
        refusal = self._functions[procedure](*(array.ctypes.data for array in (values, TABLE, arguments, results)))
        for name, value in stored.items():
            stored[name] = values[self.slots[name] + np.arange(np.size(value))].reshape(np.shape(value))
        if refusal:
            raise SingletrackError(refusal.decode() % values[0])
        return results
