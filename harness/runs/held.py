"""Inputs that the user holds at a value."""

from collections.abc import Collection

from singletrack.harness.cosim.system import System
from singletrack.model.errors import SingletrackError


def refuse_given(held: Collection[str], given: Collection[str]) -> None:
    for name in held:
        if name in given:
            raise SingletrackError(f"{name} is set, but it is also among the inputs, which would override that")


def refuse_overridden(held: Collection[str], system: System, given: Collection[str] = ()) -> None:
    """One that a controller reads before it writes it is not lost: it enters at the head of the chain."""
    refuse_given(held, given)
    for name in held:
        if name in system.drivers and name not in system.inputs:
            raise SingletrackError(f"{name} is set, but {system.drivers[name]} drives it, which would override that")
