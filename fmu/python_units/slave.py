"""A Python unit behind pythonfmu's interface. This file is packed into the FMU."""

import math
import traceback
from collections.abc import Mapping
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import pythonfmu
from pythonfmu.enums import Fmi2Status

from singletrack.fmu.packaging.description import TYPE_NAMES, describe
from singletrack.fmu.python_units.behaviour import Behaviour, start, start_values
from singletrack.model.errors import ControllerError
from singletrack.model.symbolic.variables import Value


class Slave(pythonfmu.Fmi2Slave):  # type: ignore[misc]
    def __init__(
        self, behaviour: Behaviour, guid: str, starts: Mapping[str, Value], sample_time: float | None, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._behaviour, self._values = behaviour, start_values(behaviour) | dict(starts)
        self._sample_time, self._next_sample = sample_time or 0.0, -math.inf
        self.guid, self.modelName = guid, behaviour.interface.name
        for variable in behaviour.interface.variables:
            read, write = partial(self._values.get, variable.name), partial(self._values.__setitem__, variable.name)
            port = getattr(pythonfmu, TYPE_NAMES[variable.kind])(variable.name, getter=read, setter=write)
            self.register_variable(port, nested=False)

    def to_xml(self, model_options: object = None) -> Element:
        """pythonfmu's own lacks units, limits, dependencies and the initial unknowns."""
        tool = f"singletrack with PythonFMU {pythonfmu.__version__}"
        root = describe(self._behaviour.interface, self.guid, self._values, ["needsExecutionTool"], tool=tool)
        if self._sample_time:
            next(root.iter("DefaultExperiment")).set("stepSize", str(self._sample_time))
        return root

    def do_step(self, current_time: float, step_size: float) -> bool:
        if current_time + step_size / 2 < self._next_sample:  # in a host that steps faster, the outputs are held
            return True
        is_first, self._next_sample = self._next_sample == -math.inf, current_time + self._sample_time
        try:
            if is_first:
                start(self._behaviour, self._values)
            self._values.update(self._behaviour.step(current_time, max(step_size, self._sample_time), self._values))
        except Exception as error:  # one that reached pythonfmu would be fatal, silent, and could crash the host
            details = "".join(traceback.format_exception(error.__cause__)) if isinstance(error, ControllerError) else ""
            self.log(f"{details}{error}".replace("%", "％").replace("#", "##"), Fmi2Status.error)
            return False
        return True
