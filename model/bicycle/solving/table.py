"""The table of a bicycle's variables, gathered from its parts."""

import re
from dataclasses import replace

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.geometry import GEOMETRY, INITIAL
from singletrack.model.bicycle.solving.motion import SOLVER
from singletrack.model.contact.ground import TERRAIN
from singletrack.model.contact.wheel_parameters import CONTACT_LAW
from singletrack.model.symbolic.records import Declaration, DeclarationError, Memory
from singletrack.model.symbolic.variables import Variable, per_second

_ROLES = ("input", "output", "parameter", "state", "local")


def declarations(bicycle: Bicycle) -> dict[Variable, Declaration]:
    records = [CONTACT_LAW, GEOMETRY, bicycle.parts, *bicycle.extras, TERRAIN, INITIAL, SOLVER]
    declared: dict[str, tuple[Variable, Declaration]] = {}
    for declaration, variable in (entry for record in records for entry in record.declarations()):
        _check(variable, declaration)
        if declared.setdefault(variable.name.lower(), (variable, declaration)) != (variable, declaration):
            raise DeclarationError(declaration, f"the bicycle has a variable {variable.name} already")
    return dict(declared.values())


def _check(variable: Variable, declaration: Declaration) -> None:
    if not re.fullmatch(r"[a-z]\w*(\.[a-z]\w*)*", variable.name, re.ASCII | re.IGNORECASE):
        raise DeclarationError(declaration, f"the name {variable.name!r} may hold only ASCII letters, digits, _ and .")
    if (
        variable.settable
        and variable.kind is float
        and not variable.minimum <= float(variable.start) <= variable.maximum
    ):
        raise DeclarationError(declaration, f"{variable.name} starts at {variable.start}, outside its limits")


def table(bicycle: Bicycle) -> list[Variable]:
    """With an offset and a rate for each state, any FMI tool can start from any state and read its derivative."""
    states = continuous_states(bicycle)
    variables = [*declarations(bicycle), *map(_offset, states), *map(_rate, states)]
    return sorted(variables, key=lambda variable: _ROLES.index(variable.role))


def continuous_states(bicycle: Bicycle) -> dict[Variable, Declaration]:
    return {
        v: source for v, source in declarations(bicycle).items() if v.role == "state" and not isinstance(source, Memory)
    }


def _offset(state: Variable) -> Variable:
    name, description = state.name.replace("state.", "offset.", 1), f"Added to {state.name} at the start"
    return Variable(name, "parameter", state.unit, description, 0.0, -100.0, 100.0, after_settling=True)


def _rate(state: Variable) -> Variable:
    return replace(
        state, name=state.name.replace("state.", "rate.", 1), role="local", settles=0.0, group="forces",
        unit=per_second(state.unit), description=f"Derivative of {state.name}",
    )  # fmt: skip
