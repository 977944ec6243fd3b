"""The seam between a model and whatever runs it: its symbols, and the procedures that a solver calls."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from sympy import Symbol

from singletrack.model.symbolic.procedure import Procedure, Program, Scalar
from singletrack.model.symbolic.variables import Role, Variable

HALTED = Symbol("halted")
"""1 once the solver has frozen the state."""
TABLE_LENGTH = Symbol("table.length")
"""How many numbers the unit's table file holds; 0 with no file."""


@dataclass
class Definition:
    """A unit's behaviour. Procedures may read parameters, inputs as the last step used them, and stored values."""

    name: str
    variables: Sequence[Variable]
    program: Program
    table_header: Sequence[Scalar]
    """What the numbers at the head of the table file mean."""
    prepare: Procedure
    """Refuses bad parameters and fills `storage`."""
    start: Procedure
    """From the settled unknowns to the first state."""
    outputs: Procedure
    """From the state, assigns every output and local variable."""
    storage: Mapping[Scalar, int] = field(default_factory=dict)
    """Arrays derived from the parameters, with their lengths."""
    guess: Procedure | None = None
    """A first value for each unknown of the start."""
    settle: Procedure | None = None
    """From those unknowns to as many residuals, zero at a settled start."""
    unknown_scales: Sequence[float] = ()
    unsettled: str = ""
    """What to tell the user when there is no settled start."""
    rates: Procedure | None = None
    """From the state to its derivative, followed by the longest stable step and the error allowed in it."""
    correct: Procedure | None = None
    """From the state after a step to the state on its constraints, followed by a margin that halts when negative."""
    update: Procedure | None = None
    """For a sampled unit: from the state and the step's length to the next state."""


def symbols_of(variables: Iterable[Variable], role: Role) -> dict[str, Scalar]:
    return {variable.name: Symbol(variable.name) for variable in variables if variable.role == role}


def namespace(values: Mapping[str, Scalar]) -> Any:
    """Dotted names as attributes: `frame.mass` becomes `namespace(...).frame.mass`."""
    root = SimpleNamespace()
    for name, value in values.items():
        *path, last = name.split(".")
        node = root
        for part in path:
            node = vars(node).setdefault(part, SimpleNamespace())
        setattr(node, last, value)
    return root
