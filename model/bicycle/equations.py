"""The bicycle's equations, gathered into the procedures that a solver calls."""

from sympy import Symbol

from singletrack.model.bicycle import linkage, start
from singletrack.model.bicycle.checks import check
from singletrack.model.bicycle.correction import corrected
from singletrack.model.bicycle.motion import Motion
from singletrack.model.bicycle.outputs import outputs
from singletrack.model.bicycle.symbols import IDEAL, INPUT_SYMBOLS, PARAMETER_SYMBOLS, STATE_SYMBOLS, p
from singletrack.model.bicycle.variables import VARIABLES
from singletrack.model.contact.ground import GRID
from singletrack.model.symbolic.definition import TABLE_LENGTH, Definition, namespace
from singletrack.model.symbolic.procedure import Program, assign, choose


def define() -> Definition:
    # Offsets are left out of the constants, since they change without a new preparation.
    fixed = [symbol for name, symbol in PARAMETER_SYMBOLS.items() if not name.startswith("offset.")]
    program = Program([*fixed, *GRID, TABLE_LENGTH])
    states, unknowns = STATE_SYMBOLS.values(), start.UNKNOWNS.values()
    x, u = namespace(STATE_SYMBOLS), namespace(INPUT_SYMBOLS)

    with program.procedure("prepare") as prepare:
        check()
        linkage.tabulate()
    with program.procedure("guess") as guess:
        guess.results = start.guess()
    with program.procedure("settle", unknowns) as settle:
        settle.results = start.residuals()
    with program.procedure("start", unknowns) as first:
        first.results = start.first_state()
    with program.procedure("rates", states) as rates:
        motion = Motion(x, u)
        derivative = motion.rates()
        tolerance = p.solver.tolerance * choose(IDEAL, 1e-4, 1)
        rates.results = [*(derivative[name] for name in STATE_SYMBOLS), motion.longest_step(), tolerance]
    with program.procedure("correct", states) as correct:
        state, margin = corrected(STATE_SYMBOLS)
        correct.results = [*state.values(), margin]
    with program.procedure("outputs", states) as report:
        for name, value in outputs(Motion(x, u)).items():
            assign(Symbol(name), value)

    return Definition(
        "bicycle",
        VARIABLES,
        program,
        GRID,
        prepare,
        first,
        report,
        storage={**linkage.STORAGE, start.ROUGHNESS: 1},
        guess=guess,
        settle=settle,
        unknown_scales=list(start.UNKNOWN_SCALES.values()),
        unsettled=start.UNSETTLED,
        rates=rates,
        correct=correct,
    )
