"""How a unit declares what it shows to the world.

One table of these per unit is the only source of its XML, its C, the checks on users' files and its reference page.
Nothing here needs SymPy, so that commands which only run a unit start quickly.
"""

import math
from dataclasses import dataclass
from typing import Literal

Value = float | int | bool | str
Role = Literal["parameter", "input", "output", "state", "local"]


@dataclass(frozen=True)
class Variable:
    name: str
    role: Role
    unit: str
    description: str
    start: Value = 0.0
    """The default of a parameter or input. Its Python type is the variable's type, for outputs too."""
    minimum: float = -math.inf
    maximum: float = math.inf
    tunable: bool = False
    """May change in mid-ride."""
    after_settling: bool = False
    """Acts on the settled start, so a change needs no new search for it."""
    group: str = ""
    """Outputs of one group are computed together, and only when one of them is read."""
    scale: float = 1.0
    """The size against which the solver measures a state's error."""
    settles: float = 0.0
    """For a coordinate that starts where it is at rest: how large it may be. With 0 it starts as it is given."""
    choices: tuple[str, ...] = ()
    """Words for the values of a whole number, from 0."""

    @property
    def kind(self) -> type:
        return type(self.start)

    @property
    def settable(self) -> bool:
        return self.role in ("parameter", "input")


def parameter(
    name: str, start: Value, unit: str, limits: tuple[float, float], description: str, *, tunable: bool = False
) -> Variable:
    return Variable(name, "parameter", unit, description, start, *limits, tunable=tunable)


def switch(name: str, start: bool, description: str) -> Variable:
    return Variable(name, "parameter", "", description, start)


def signal(name: str, unit: str, limits: tuple[float, float], description: str) -> Variable:
    return Variable(name, "input", unit, description, 0.0, *limits)


def output(name: str, unit: str, description: str, group: str = "") -> Variable:
    return Variable(name, "output", unit, description, group=group)


def flag(name: str, description: str, group: str = "") -> Variable:
    return Variable(name, "output", "", description, False, group=group)


def state(name: str, unit: str, description: str, scale: float = 1.0) -> Variable:
    return Variable(f"state.{name}", "state", unit, description, scale=scale)


def per_second(unit: str) -> str:
    """The unit of a rate, with one stroke, which is how FMI hosts read units."""
    above, _, below = unit.partition("/")
    below = {"": "s", "s": "s2", "s2": "s3"}.get(below, f"({below.strip('()')}.s)")
    return f"{above or 1}/{below}"
