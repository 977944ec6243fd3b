"""Where each of a model's numbers is stored in an instance's one array, `v`. `runtime/model.h` fixes the first few."""

import re
from collections.abc import Iterable, Sequence

from sympy import Symbol

from singletrack.model.symbolic.definition import HALTED, HALTING_EVENT, SHORTEST_STEP, TABLE_LENGTH, Definition
from singletrack.model.symbolic.differentiation import tangent
from singletrack.model.symbolic.terms import Name
from singletrack.model.symbolic.variables import Variable


def slot(name: str | Name) -> str:
    """With a prefix, so that no variable's name is one of the runtime's."""
    return "AT_" + re.sub(r"\W", "__", str(name))


def held_slot(name: str) -> str:
    return f"HELD_{slot(name)}"


def symbols(variables: Iterable[Variable]) -> list[Name]:
    return [Symbol(variable.name) for variable in variables]


class Layout:
    def __init__(self, definition: Definition) -> None:
        self._definition, dynamics = definition, definition.dynamics
        self.parameters, self.inputs = self._with_role("parameter"), self._with_role("input")
        self.computed = self._with_role("output", "local")
        self.groups = list(dict.fromkeys(variable.group for variable in self.computed))

        by_symbol = {Symbol(variable.name): variable for variable in self._with_role("state")}
        integrated, guesses = (dynamics.derivatives.arguments, dynamics.guesses) if dynamics else ((), ())
        self.states = [by_symbol[symbol] for symbol in integrated if symbol not in guesses]
        """The continuous ones."""
        self.integrated = [*self.states, *(by_symbol[symbol] for symbol in guesses)]
        self.memory = [variable for symbol, variable in by_symbol.items() if symbol not in integrated]

    def _with_role(self, *roles: str) -> list[Variable]:
        return [variable for variable in self._definition.variables if variable.role in roles]

    @property
    def slots(self) -> dict[Name, str]:
        """The index into `v` of each stored symbol, as C. Each new procedure may add constants, so ask last."""
        definition = self._definition
        own = (*symbols(definition.variables), *definition.buffers, *definition.storage, *self._constants())
        return {
            **{symbol: slot(symbol) for symbol in own},
            **{Symbol(variable.name): held_slot(variable.name) for variable in self.inputs},
            **{symbol: f"TABLE_HEADER + {n}" for n, symbol in enumerate(definition.table_header)},
            **{symbol: symbol.name.upper() for symbol in (HALTED, HALTING_EVENT, SHORTEST_STEP)},
            TABLE_LENGTH: "TABLE_LENGTH",
            **{tangent(symbol): f"TANGENT_OFFSET + {place}" for symbol, place in self._with_tangents().items()},
        }

    def _with_tangents(self) -> dict[Name, str]:
        """One run of slots, which the tangents mirror."""
        return {
            **{symbol: slot(symbol) for symbol in symbols(self.integrated)},
            **{symbol: held_slot(symbol.name) for symbol in symbols(self.inputs)},
            **{symbol: slot(symbol) for symbol in symbols(self.computed)},
        }

    def _constants(self) -> list[Name]:
        return list(self._definition.program.constants.values())

    def enumeration(self) -> str:
        """The C enum of the slots. Each run of them begins with a name of its own."""
        definition = self._definition

        def single(variables: Sequence[Variable]) -> list[tuple[str, int]]:
            return [(slot(variable.name), 1) for variable in variables]

        runs = {
            "FIRST_PARAMETER": single(self.parameters),
            "FIRST_INPUT": single(self.inputs),
            "FIRST_BUFFER": [(slot(symbol), length) for symbol, length in definition.buffers.items()],
            "FIRST_MEMORY": single(self.memory),
            "FIRST_INTEGRATED": single(self.integrated),
            "FIRST_HELD_INPUT": [(held_slot(variable.name), 1) for variable in self.inputs],
            "FIRST_COMPUTED": single(self.computed),
            "FIRST_CONSTANT": [(slot(symbol), 1) for symbol in self._constants()],
            "FIRST_STORED": [(slot(symbol), length) for symbol, length in definition.storage.items()],
            "FIRST_TANGENT": [("TANGENTS", len(self._with_tangents()))],
            "VALUE_COUNT": [],
        }
        lines, offset = [], 0
        for first, run in runs.items():
            for name, length in [(first, 0), *run]:
                lines.append(f"    {name} = FIRST_VARIABLE + {offset},\n")
                offset += length
        return f"enum {{\n{''.join(lines)}    TANGENT_OFFSET = FIRST_TANGENT - FIRST_INTEGRATED\n}};\n"
