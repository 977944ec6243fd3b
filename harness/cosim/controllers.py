"""Opens a user's controller: an FMU, a Python file, or a Python class or object."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from singletrack.fmu.python_units.controller import GIVEN, UserController
from singletrack.fmu.python_units.packing import controller_files
from singletrack.harness.cosim.chain import port_key
from singletrack.harness.cosim.components import Component, PythonComponent
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.files.writing import note_read
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable


def open_controller(source: object, name: str, plant: Mapping[str, Variable]) -> Component:
    """The ports of a Python controller have the units of the `plant`'s variables of the same names."""
    if isinstance(source, Path) and source.suffix.lower() != ".py":
        return FmuComponent(source, name)
    return PythonController(source, name, plant)


def port_names(source: object) -> list[str]:
    """Of its inputs and outputs, which say what the plant must have. The files that it needs are noted as read.

    One that cannot be opened has none. The ride says why.
    """
    try:
        controller = open_controller(source, "controller", {})
    except (SingletrackError, OSError):
        return []
    with controller:
        if isinstance(controller, PythonController) and isinstance(source, Path):
            for file in controller_files(source, controller.behaviour).values():
                note_read(file)
        return [name.removeprefix(GIVEN) for name in (*controller.names("input"), *controller.names("output"))]


class PythonController(PythonComponent):
    """A file or a class is loaded afresh for each start. An object is used itself, so that its owner can look at it."""

    behaviour: UserController

    def __init__(self, source: Any, name: str, plant: Mapping[str, Variable]) -> None:
        self.source = source
        known = {key: (v.unit, v.description) for v in plant.values() for key in (port_key(v.name), v.name)}
        super().__init__(name, lambda: UserController(source, known, name))
        self.own_step = self.behaviour.sample_time
        self._attributes = getattr(source, "__dict__", {}) if self.behaviour.instance is source else {}
        self._as_given = {key: self._attributes[key] for key in self.names("parameter") if key in self._attributes}
        self._first_state: dict[str, Any] | Exception = {}
        if not hasattr(source, "reset"):
            try:
                self._first_state = copy.deepcopy(self._attributes)
            except Exception as error:  # which matters only if it has to start again
                self._first_state = error

    def renew(self) -> None:
        self.close()
        if isinstance(self._first_state, Exception):
            raise SingletrackError(
                f"{self.name} cannot be copied ({self._first_state}), so it needs a `reset` method to start again"
            )
        if not hasattr(self.source, "reset"):
            self._attributes.clear()
            self._attributes.update(copy.deepcopy(self._first_state))
        super().renew()

    def close(self) -> None:
        """The settings of one ride do not stay on the user's object."""
        for key in self.names("parameter"):
            self._attributes.pop(key, None)
        self._attributes.update(self._as_given)
