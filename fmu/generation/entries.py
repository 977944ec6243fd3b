"""The procedures that the runtime calls, in the form that `runtime/model.h` asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Symbol

from singletrack.fmu.generation.layout import Layout, symbols
from singletrack.model.symbolic.definition import SHORTEST_STEP, Definition
from singletrack.model.symbolic.differentiation import forward
from singletrack.model.symbolic.lowering import FormulaError
from singletrack.model.symbolic.procedure import assign, choose
from singletrack.model.symbolic.program import Program
from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.specialising import specialised
from singletrack.model.symbolic.statements import Assignment, Procedure, Refusal, changed_in, walk
from singletrack.model.symbolic.terms import Name, Term


def fused(name: str, arguments: Sequence[Name], procedures: Sequence[Procedure]) -> Procedure:
    """One procedure with all their results. A body that they share is computed once."""
    bodies = {id(procedure.body): procedure.body for procedure in procedures}
    return replace(
        procedures[0],
        name=name,
        arguments=list(arguments),
        body=[statement for body in bodies.values() for statement in body],
        results=[result for procedure in procedures for result in procedure.results],
    )


def reordered(procedure: Procedure, given: Sequence[Name], wanted: Sequence[Name]) -> Procedure:
    """For a procedure with a result for each of the `given` states."""
    results = dict(zip(given, procedure.results, strict=True))
    return replace(procedure, results=[results[state] for state in wanted])


def stepping(definition: Definition, layout: Layout) -> dict[str, Procedure]:
    """By their fields in `Stepper`."""
    if not (dynamics := definition.dynamics):
        return {}
    for statement in walk(dynamics.derivatives.body):
        if isinstance(statement, Refusal):  # a stage of a step may be a state that the ride never reaches
            raise FormulaError(f"refuse_if cannot stop a ride; it belongs in `prepare`: {statement.message!r}")
    given, states = dynamics.derivatives.arguments, symbols(layout.integrated)
    derivatives, projection = (reordered(each, given, states) for each in (dynamics.derivatives, dynamics.projection))
    observations = [dynamics.observations] if dynamics.observations else []
    return {
        "motion": fused("model_motion", states, [derivatives, dynamics.step_limit, *observations]),
        "constraints": fused("model_constraints", states, [projection, dynamics.event_indicators]),
    }


def for_cases(program: Program, general: Mapping[str, Procedure], cases: Sequence[Term]) -> list[dict[str, Procedure]]:
    """The same for each case, without what that case does not need. It gives the same bits."""
    return [
        {
            field: replace(specialised(procedure, {program.condition(case): True}), name=f"{procedure.name}_{number}")
            for field, procedure in general.items()
        }
        for number, case in enumerate(cases, 1)
    ]


def choice(program: Program, cases: Sequence[Term]) -> Procedure:
    """Gives the number of the first case that holds, counted from 1, or else 0."""
    with program.procedure("model_choice") as procedure:
        chosen: Term = 0
        for number, case in reversed(list(enumerate(cases, 1))):
            chosen = choose(case, number, chosen)
        procedure.results = [chosen]
    return procedure


def starting_and_updating(definition: Definition, layout: Layout) -> dict[str, Procedure]:
    """By their fields in `Model`. `prepare` fills the program's constants, so make every other procedure first."""
    states = symbols(variable for variable in definition.variables if variable.role == "state")
    entries = {
        "prepare": _preparation(definition),
        "guess": definition.guess,
        "settle": definition.settle,
        "start": reordered(definition.start, states, symbols([*layout.memory, *layout.integrated])),
        "update": definition.update,
    }
    return {field: replace(entry, name=f"model_{field}") for field, entry in entries.items() if entry}


def _preparation(definition: Definition) -> Procedure:
    with definition.program.procedure("bound") as bound:
        assign(SHORTEST_STEP, definition.dynamics.shortest_step if definition.dynamics else 0)
    constants = [Assignment(symbol, value) for value, symbol in definition.program.constants.items()]
    return replace(definition.prepare, body=[*constants, *definition.prepare.body, *bound.body])


def tangents(definition: Definition, layout: Layout, reports: Mapping[str, Procedure]) -> dict[str, Procedure]:
    """For each group, what assigns its tangents. The model's own groups share one procedure, which compiles sooner."""
    if not definition.dynamics:
        return {}
    varying = symbols([*layout.states, *layout.inputs])
    of_outputs = forward(replace(definition.outputs, name="model_outputs", arguments=[]), varying)
    assigned = changed_in(definition.outputs.body)
    own = {variable.group for variable in layout.computed if Symbol(variable.name) in assigned}
    return {group: of_outputs if group in own else forward(report, varying) for group, report in reports.items()}


def reporting(definition: Definition, layout: Layout) -> dict[str, Procedure]:
    """For each group, what assigns its variables. They read the state from its slots."""
    assigned = changed_in(definition.outputs.body)
    missing = [variable.name for variable in layout.computed if Symbol(variable.name) not in assigned]
    assert not missing, f"declared but never computed: {missing}"
    reports = {}
    for number, group in enumerate(layout.groups):
        wanted = set(symbols(variable for variable in layout.computed if variable.group == group))
        whole = replace(definition.outputs, name=f"model_report_{number}", arguments=[])
        reports[group] = pruned(whole, wanted.__contains__)[0]
    return reports
