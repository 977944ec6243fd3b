"""The seam between a model and whatever runs it: its symbols, and the procedures that a solver calls.

A variable with the role `state` is one of two kinds. It is continuous if it is an argument of `Dynamics.derivatives`.
Otherwise it is memory, which only `Definition.update` changes, and which any procedure may read by its symbol.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Symbol

from singletrack.model.symbolic.procedure import mutable
from singletrack.model.symbolic.program import Program
from singletrack.model.symbolic.statements import Procedure
from singletrack.model.symbolic.terms import Name, Term
from singletrack.model.symbolic.variables import Role, Variable

HALTED = Symbol("halted")
"""1 once an event has frozen the state."""
HALTING_EVENT = Symbol("halting_event")
"""Which of the event indicators froze it, counted from 1; 0 while none has."""
TABLE_LENGTH = Symbol("table.length")
"""How many numbers the unit's table file holds; 0 with no file."""
SHORTEST_STEP = Symbol("shortest_step")
"""Where the solver finds the value of `Dynamics.shortest_step`."""


@dataclass(kw_only=True)
class Dynamics:
    """Motion in continuous time. Each procedure takes the continuous states, in one order.

    Procedures that `returning` has made from one body are computed together wherever a solver needs both.
    """

    derivatives: Procedure
    """The rate of each continuous state."""
    step_limit: Procedure
    """Two results: the longest step that is stable here, and the error allowed in one step."""
    projection: Procedure
    """The nearest state that meets the constraints. It may refuse."""
    event_indicators: Procedure
    """Each is positive until the motion must halt. The solver finds that moment and freezes the state."""
    guesses: Sequence[Name] = ()
    """Those arguments that only start an iteration, so that no result depends on them. They are the solver's memory:
    it carries them along at their rates, which saves iterations, and hosts are not offered them as states."""
    observations: Procedure | None = None
    """What `Definition.update` needs of the motion at the end of a step."""
    shortest_step: Term = 0
    """In the parameters. Above 0, the solver takes no shorter step whatever the error, which bounds its work."""
    cases: Sequence[Term] = ()
    """Settings that are worth code of their own, each a conjunction of conditions on the parameters. The first that
    holds is used. Each takes about half a second to compile."""


@dataclass
class Definition:
    """A unit's behaviour. Procedures may read parameters, inputs as the last step used them, and stored values."""

    name: str
    variables: Sequence[Variable]
    program: Program
    table_header: Sequence[Name]
    """What the numbers at the head of the table file mean."""
    prepare: Procedure
    """Refuses bad parameters and fills `storage`."""
    start: Procedure
    """From the settled unknowns to the first value of each state, memory included, in the order of `variables`."""
    outputs: Procedure
    """From the state, assigns every output and local variable."""
    storage: Mapping[Name, int] = field(default_factory=dict)
    """Arrays derived from the parameters, with their lengths."""
    guess: Procedure | None = None
    """A first value for each unknown of the start."""
    settle: Procedure | None = None
    """From those unknowns to as many residuals, zero at a settled start."""
    unknown_scales: Sequence[float] = ()
    unsettled: str = ""
    """What to tell the user when there is no settled start."""
    dynamics: Dynamics | None = None
    update: Procedure | None = None
    """From the memory, the step's length and the observations to the next memory. It runs after each step that the
    solver accepts, or with no dynamics once in each of the host's steps."""
    buffers: Mapping[Name, int] = field(default_factory=dict)
    """Arrays of memory, such as delay lines, with their lengths. They start as zeros, `start` and `update` assign
    their elements, and they are saved with the state."""


def returning(procedure: Procedure, results: Iterable[Term]) -> Procedure:
    """While `procedure` is being written: one with the same arguments and the very same body, but these results."""
    return replace(procedure, results=[mutable("result", result) for result in results])


def symbols_of(variables: Iterable[Variable], role: Role) -> dict[str, Name]:
    return {variable.name: Symbol(variable.name) for variable in variables if variable.role == role}
