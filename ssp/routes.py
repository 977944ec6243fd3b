"""The ways that values take through a system, whoever has wired it."""

from collections.abc import Mapping
from typing import NamedTuple

OUTSIDE = ""
"""The component of a port that belongs to the system as a whole."""


class Port(NamedTuple):
    component: str
    name: str

    def __str__(self) -> str:
        return f"{self.component}.{self.name}" if self.component != OUTSIDE else self.name


class Unit(NamedTuple):
    """A unit of measure. Where its file defines it, a value is `factor` times as much in SI units, plus `offset`."""

    name: str = ""
    exponents: Mapping[str, int] | None = None
    factor: float = 1.0
    offset: float = 0.0


BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")


def defined_unit(name: str, exponents: Mapping[str, int], factor: float, offset: float) -> Unit:
    """Tools write an empty definition for a unit that they do not know, so that counts as none."""
    exponents = {base: power for base, power in exponents.items() if power}
    return Unit(name, exponents, factor, offset) if exponents or factor != 1 else Unit(name)


class Leg(NamedTuple):
    """One connection of a route. It converts from `start` to `end`, if it `converts`, and then scales and shifts."""

    start: Unit = Unit()
    end: Unit = Unit()
    factor: float = 1.0
    offset: float = 0.0
    converts: bool = True


PLAIN = (Leg(),)


class Route(NamedTuple):
    """From an output to an input. It has several legs where it passes through the connectors of nested systems."""

    source: Port
    target: Port
    legs: tuple[Leg, ...] = PLAIN
