"""A model for Model Exchange: its derivatives and event indicators become variables, with procedures of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sympy import Symbol

from singletrack.fmu.generation.entries import fused
from singletrack.fmu.generation.layout import Layout
from singletrack.model.symbolic.definition import HALTED, Definition
from singletrack.model.symbolic.procedure import choose
from singletrack.model.symbolic.program import Program
from singletrack.model.symbolic.statements import Assignment, Procedure
from singletrack.model.symbolic.terms import Term
from singletrack.model.symbolic.variables import Variable, per_second

DERIVATIVES, INDICATORS = "der()", "indicator()"
"""The two groups, named so that no model has them already."""
RECOVERY_RATE = 100.0
"""In 1/s. A host never projects, so the derivatives also pull the state toward its projection at this rate."""
HYSTERESIS = 1e-3
"""Taken off the indicators at a halt: the standard wants none to be zero when the integration goes on."""


def derivative_of(state: str) -> str:
    return f"der({state})"


def for_exchange(definition: Definition) -> tuple[Definition, dict[str, Procedure]]:
    """The definition with the new variables, and what assigns each of their groups."""
    dynamics = definition.dynamics
    assert dynamics, "a sampled model has no derivatives to give a host"
    derivatives = {
        Symbol(state.name): Variable(
            derivative_of(state.name), "local", per_second(state.unit), f"Derivative of {state.name}", group=DERIVATIVES
        )
        for state in Layout(definition).states
    }
    indicators = [
        Variable(f"event_indicator_{number}", "local", "1", "The state freezes when this reaches 0", group=INDICATORS)
        for number in range(1, len(dynamics.event_indicators.results) + 1)
    ]
    states = dynamics.derivatives.arguments

    def stabilised(results: Sequence[Term]) -> dict[Variable, Term]:
        return {
            derivatives[state]: choose(HALTED > 0, 0, rate + RECOVERY_RATE * (projected - state))
            for state, rate, projected in zip(states, results[: len(states)], results[len(states) :], strict=True)
            if state in derivatives
        }

    def shifted(margins: Sequence[Term]) -> dict[Variable, Term]:
        return {variable: margin - HYSTERESIS * HALTED for variable, margin in zip(indicators, margins, strict=True)}

    moving = fused("model_derivatives", [], [dynamics.derivatives, dynamics.projection])
    watching = fused("model_indicators", [], [dynamics.event_indicators])
    reports = {
        DERIVATIVES: _report(definition.program, moving, stabilised),
        INDICATORS: _report(definition.program, watching, shifted),
    }
    return replace(definition, variables=[*definition.variables, *derivatives.values(), *indicators]), reports


def _report(
    program: Program, procedure: Procedure, formulas: Callable[[Sequence[Term]], dict[Variable, Term]]
) -> Procedure:
    """The procedure, followed by assignments of what `formulas` makes of its results."""
    with program.procedure("ending", [program.symbol("result") for _ in procedure.results]) as ending:
        values = formulas(ending.arguments)
        ending.results = list(values.values())
    named = [Assignment(*pair, "value") for pair in zip(ending.arguments, procedure.results, strict=True)]
    stored = [Assignment(Symbol(variable.name), term) for variable, term in zip(values, ending.results, strict=True)]
    return replace(procedure, body=[*procedure.body, *named, *ending.body, *stored], results=[])
