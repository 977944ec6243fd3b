"""What a model's procedures tell of its interface: which variable depends on which."""

from sympy import Symbol

from singletrack.fmu.generation.dependencies import dependencies
from singletrack.fmu.generation.exchange import DERIVATIVES, INDICATORS, derivative_of
from singletrack.fmu.generation.layout import symbols
from singletrack.fmu.generation.routines import Routines
from singletrack.fmu.interface import Exchange, Interface
from singletrack.model.symbolic.pruning import pruned


def interface_of(routines: Routines) -> Interface:
    return Interface(
        name=routines.definition.name,
        summary="",
        variables=routines.definition.variables,
        start_needs_inputs=_start_needs_inputs(routines),
        references=routines.references,
        differentiable=bool(routines.tangents),
        exchange=_exchange(routines) if DERIVATIVES in routines.reports else None,
    )


def _start_needs_inputs(routines: Routines) -> list[str]:
    """Every output does if the first state does, and otherwise those that read an input themselves."""
    inputs, computed = symbols(routines.layout.inputs), [variable.name for variable in routines.layout.computed]
    starting = routines.entries.get("settle"), routines.entries["start"], routines.stepper.get("constraints")
    if any(procedure and not pruned(procedure)[1].isdisjoint(inputs) for procedure in starting):
        return computed
    found = dependencies(routines.reports.values(), inputs)
    return [name for name in computed if found[Symbol(name)]]


def _exchange(routines: Routines) -> Exchange:
    layout = routines.layout
    knowns = symbols([*layout.states, *layout.inputs, *layout.parameters])
    found = dependencies([routines.entries["prepare"], *routines.reports.values()], knowns)
    return Exchange(
        states={derivative_of(state.name): state.name for state in layout.states},
        indicators=routines.members(INDICATORS),
        dependencies={each.name: sorted(map(str, found[Symbol(each.name)])) for each in layout.computed},
    )
