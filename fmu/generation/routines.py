"""All the procedures of one C file, and where their numbers are stored."""

from singletrack.fmu.generation import entries, exchange
from singletrack.fmu.generation.layout import Layout
from singletrack.fmu.generation.references import TIME, value_references
from singletrack.model.symbolic.definition import Definition


class Routines:
    def __init__(self, definition: Definition, model_exchange: bool = False) -> None:
        self.reports = entries.reporting(definition, Layout(definition))
        """By group, as are the tangents."""
        if model_exchange:
            definition, more = exchange.for_exchange(definition)
            self.reports |= more
        self.definition, self.layout = definition, Layout(definition)
        self.references = value_references(definition.name, [*(each.name for each in definition.variables), TIME])
        self.tangents = entries.tangents(definition, self.layout, self.reports)

        cases = definition.dynamics.cases if definition.dynamics and not model_exchange else ()
        self.stepper = entries.stepping(definition, self.layout)
        self.cases = entries.for_cases(definition.program, self.stepper, cases)
        self.entries = {"choice": entries.choice(definition.program, cases)}
        """By their fields in `Model`."""
        self.entries |= entries.starting_and_updating(definition, self.layout)

    def members(self, group: str) -> list[str]:
        return [variable.name for variable in self.layout.computed if variable.group == group]
