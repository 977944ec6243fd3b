"""What a Python unit does, whoever runs it: the master in its own process, or pythonfmu in an FMU."""

from collections.abc import Mapping
from typing import Any, Protocol

from singletrack.fmu.interface import Interface
from singletrack.model.symbolic.variables import Value


class Behaviour(Protocol):
    interface: Interface

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        """From the inputs and parameters to the outputs."""


def start_values(behaviour: Behaviour) -> dict[str, Value]:
    return {variable.name: variable.start for variable in behaviour.interface.variables}


def start(behaviour: Behaviour, values: Mapping[str, Any]) -> None:
    """Before the first step. Only a behaviour that has something to prepare has this method."""
    if hasattr(behaviour, "start"):
        behaviour.start(values)


def memory(behaviour: Behaviour) -> dict[str, Any]:
    """The attributes in which it keeps its state; for a controller, those of the user's object."""
    return vars(getattr(behaviour, "instance", behaviour))
