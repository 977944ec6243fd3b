"""A configuration's equations, gathered into the procedures that a solver calls."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from pkgutil import resolve_name

from sympy import And, Not, false

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.configuration import Configuration, optional_class
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.solving import falls, rolling, user_parts
from singletrack.model.bicycle.solving.motion import SOLVER, Motion
from singletrack.model.bicycle.solving.start import ROUGHNESS, UNSETTLED, Start
from singletrack.model.bicycle.solving.table import continuous_states, declarations, table
from singletrack.model.contact.ground import GRID, HAS_GRID, HAS_WAVES, check_grid
from singletrack.model.contact.wheel_parameters import IDEAL
from singletrack.model.symbolic.algebra import Condition, Expression, Scalar
from singletrack.model.symbolic.definition import (
    HALTED,
    HALTING_EVENT,
    SHORTEST_STEP,
    TABLE_LENGTH,
    Definition,
    Dynamics,
    returning,
)
from singletrack.model.symbolic.procedure import Assignment, Procedure, Program, assign, choose, mutable, smaller, when
from singletrack.model.symbolic.records import DeclarationError, symbol

IDEAL_TOLERANCE = 1e-4
"""Ideal rolling is for exact work, so it takes this share of the tolerance."""


def define(configuration: Configuration) -> Definition:
    with user_parts.blaming(configuration.files):
        kinds: list[Callable[[], Part]] = [
            *(partial(optional_part, name) for name in configuration.optional),
            *(kind for file in configuration.files for kind in user_parts.load(file)),
        ]
        return _define(lambda: Bicycle([kind() for kind in kinds], configuration.linkage))


def optional_part(name: str) -> Part:
    kind: type[Part] = resolve_name(f"{__package__}.optional.{optional_class(name)}")
    return kind(name)


def _define(new_bicycle: Callable[[], Bicycle]) -> Definition:
    """Each procedure derives a bicycle of its own."""
    bicycle = new_bicycle()
    variables, parts = table(bicycle), bicycle.all_parts()
    # Offsets are left out of the constants, since they change without a new preparation.
    fixed = [symbol(v.name) for v in variables if v.role == "parameter" and not v.after_settling]
    storage = {ROUGHNESS: 1} | {array: length for part in parts for array, length in part.storage().items()}
    buffers = {array: length for part in parts for array, length in part.buffers().items()}
    stored = {
        *(symbol(variable.name) for variable in variables),
        *storage,
        *buffers,
        HALTED,
        HALTING_EVENT,
        SHORTEST_STEP,
    }
    program = Program([*fixed, *GRID, TABLE_LENGTH], is_stored=stored.__contains__)
    states = [symbol(variable.name) for variable in continuous_states(bicycle)]
    memory = [symbol(v.name) for v in variables if v.role == "state" and symbol(v.name) not in states]
    unknowns = Start(bicycle, variables).scales

    with program.procedure("prepare") as prepare:
        _prepare(new_bicycle())
    with program.procedure("motion", states) as moving:
        motion = Motion(new_bicycle())
        derivatives = returning(moving, _derivatives(motion))
        tolerance = SOLVER.tolerance * choose(IDEAL, IDEAL_TOLERANCE, 1)
        step_limit = returning(moving, [motion.longest_step(), tolerance])
        observed = {part: part.observe(motion) for part in motion.bicycle.all_parts()}
        observations = returning(moving, chain.from_iterable(observed.values()))
    with program.procedure("constraints", states) as constraining:
        projected, margins = _constrain(new_bicycle, states)
        projection, event_indicators = returning(constraining, projected), returning(constraining, margins)
    with program.procedure("guess") as guess:
        guess.results = Start(new_bicycle(), variables).guess()
    with program.procedure("settle", unknowns) as settle:
        settle.results = Start(new_bicycle(), variables).residuals()
    with program.procedure("start", unknowns) as start:
        start.results = Start(new_bicycle(), variables).first_state()
    with program.procedure("outputs", states) as outputs:
        _report(Motion(new_bicycle()), outputs)

    dynamics = Dynamics(
        derivatives=derivatives,
        step_limit=step_limit,
        shortest_step=SOLVER.min_step,
        projection=projection,
        event_indicators=event_indicators,
        observations=observations if memory else None,
        guesses=[slope for wheel in bicycle.wheels for slope in (wheel.slope_x, wheel.slope_y)],
        cases=_cases(bicycle),
    )
    return Definition(
        name="bicycle",
        variables=variables,
        program=program,
        table_header=GRID,
        prepare=prepare,
        storage=storage,
        guess=guess,
        settle=settle,
        unknown_scales=list(unknowns.values()),
        unsettled=UNSETTLED,
        start=start,
        dynamics=dynamics,
        update=_update(program, memory, observed) if memory else None,
        buffers=buffers,
        outputs=outputs,
    )


def _cases(bicycle: Bicycle) -> list[Condition]:
    """The benchmark bicycle on a plane, and any suspended one on tyres on each kind of ground."""
    parts, plane = bicycle.parts, And(Not(HAS_GRID), Not(HAS_WAVES))
    locks = parts.fork.strut.locked, parts.rear_suspension.strut.locked, parts.pelvis.is_rigid
    return [
        And(IDEAL, plane, *locks),
        And(Not(IDEAL), plane),
        And(Not(IDEAL), Not(HAS_GRID), Not(bicycle.on_rough_ground)),
        And(Not(IDEAL), HAS_GRID),
    ]


def _update(program: Program, memory: Sequence[Expression], observed: Mapping[Part, Sequence[Scalar]]) -> Procedure:
    step = program.symbol("step")
    arguments = {part: [program.symbol("observed") for _ in values] for part, values in observed.items()}
    with program.procedure("update", [*memory, step, *chain.from_iterable(arguments.values())]) as update:
        changes = {name: value for part in observed for name, value in part.remember(arguments[part], step).items()}
        update.results = [changes.get(name, name) for name in memory]
    return update


def _prepare(bicycle: Bicycle) -> None:
    rolling.check_ideal_rolling(bicycle)
    check_grid()
    for part in bicycle.all_parts():
        part.prepare(bicycle)


def _derivatives(motion: Motion) -> list[Scalar]:
    states = continuous_states(motion.bicycle)
    for state, declaration in states.items():
        if symbol(state.name) not in motion.rates:
            raise DeclarationError(declaration, f"{state.name} has no derivative: give it to a joint or to `integrate`")
    return [motion.rates[symbol(state.name)] for state in states]


def _constrain(new_bicycle: Callable[[], Bicycle], states: Sequence[Expression]) -> tuple[list[Scalar], list[Scalar]]:
    """The state on its constraints, and the margins of a fall."""
    bicycle = new_bicycle()
    bicycle.assemble()
    projected: dict[Scalar, Scalar] = {state: mutable("projected", state) for state in states}
    rolling_margin = mutable("margin", 1)
    with when(IDEAL):
        rigid = new_bicycle()  # derived anew inside the branch, so that tyres do not pay for it
        rigid.assemble()
        for wheel in rigid.wheels:
            assign(rolling_margin, smaller(rolling_margin, rolling.rolling_margin(wheel.touch(rigid, rough=false))))
        for state, change in rolling.projection(rigid).items():
            assign(projected[state], state + change)
    return list(projected.values()), list(falls.margins(bicycle, rolling_margin))


def _report(motion: Motion, outputs: Procedure) -> None:
    for state, rate in motion.rates.items():
        assign(symbol(str(state).replace("state.", "rate.", 1)), rate)
    for part in motion.bicycle.all_parts():
        part.report(motion)
    assigned = {str(statement.target) for statement in outputs.body if isinstance(statement, Assignment)}
    for variable, declaration in declarations(motion.bicycle).items():
        if variable.role == "output" and variable.name not in assigned:
            raise DeclarationError(declaration, f"the output {variable.name} is never assigned in `report`")
