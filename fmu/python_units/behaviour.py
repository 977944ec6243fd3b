"""Units that need Python: the joystick, and users' controllers. Each runs in process, or in an FMU by pythonfmu."""

import importlib.util
import math
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from singletrack.fmu.packaging.description import Interface
from singletrack.model.errors import ControllerError, SingletrackError
from singletrack.model.symbolic.variables import Value, Variable


class Behaviour(Protocol):
    interface: Interface

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        """From the inputs and parameters to the outputs."""


class UserController:
    """The class in a user's file that has `inputs`, `outputs` and `step`, and optionally `parameters`."""

    def __init__(self, path: Path, units: Mapping[str, str]) -> None:
        """`units` are those of the bicycle's variables."""
        self._path = path
        self._units = {spelt: unit for name, unit in units.items() for spelt in (name, name.replace(".", "_"))}
        self._instance = self._guarded("while loading", lambda: _load_class(path)())
        self._inputs, self._outputs = self._ports("inputs"), self._ports("outputs")
        self._parameters = {name: float(value) for name, value in getattr(self._instance, "parameters", {}).items()}
        if twice := (self._inputs.keys() & self._outputs) | (self._parameters.keys() & {*self._inputs, *self._outputs}):
            raise SingletrackError(f"{path}: {', '.join(sorted(twice))} is declared twice")
        variables = [
            *(Variable(name, "input", unit, "") for name, unit in self._inputs.items()),
            *(Variable(name, "output", unit, "") for name, unit in self._outputs.items()),
            *(Variable(name, "parameter", "", "", start, tunable=True) for name, start in self._parameters.items()),
        ]
        self.interface = Interface("controller", f"The controller in {path.name}", variables)

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        for name in self._parameters:
            setattr(self._instance, name, values[name])
        inputs, moment = {name: values[name] for name in self._inputs}, f"at t = {time:g} s"
        outputs = self._guarded(moment, lambda: self._instance.step(time, span, inputs))
        if not isinstance(outputs, Mapping) or outputs.keys() != self._outputs.keys():
            raise SingletrackError(
                f"{self._path}: step must return a dict of {list(self._outputs)}, not {outputs!r:.200}"
            )
        numbers = self._guarded(moment, lambda: {name: float(value) for name, value in outputs.items()})
        for name, value in numbers.items():
            if not math.isfinite(value):
                raise SingletrackError(
                    f"{self._path}: step returned {name} = {'NaN' if math.isnan(value) else value} {moment}"
                )
        return numbers  # type: ignore[no-any-return]

    def _ports(self, attribute: str) -> dict[str, str]:
        """A list of names, which then have the bicycle's units, or a dict from names to units."""
        ports = getattr(self._instance, attribute, None)
        if not isinstance(ports, list | tuple | dict) or not all(isinstance(name, str) for name in ports):
            raise SingletrackError(f"{self._path}: the class needs `{attribute}`, a list of names")
        return ports if isinstance(ports, dict) else {n: self._units.get(n, "") for n in ports}

    def _guarded(self, moment: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except SingletrackError:
            raise
        except (Exception, SystemExit) as error:
            raise ControllerError(f"{self._path} raised {type(error).__name__} {moment}: {error}") from error


def _load_class(path: Path) -> type:
    specification = importlib.util.spec_from_file_location(f"singletrack_controller_{path.stem}", path)
    assert specification
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    sys.path.insert(0, str(path.parent))  # as for a script, so that it can import its neighbours
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    own = [value for value in vars(module).values() if isinstance(value, type) and value.__module__ == module.__name__]
    classes = [value for value in own if hasattr(value, "step") and not value.__subclasses__()]
    if len(classes) != 1:
        raise SingletrackError(f"{path} must define one class with a `step` method; it has {len(classes)}")
    return classes[0]


def start_values(behaviour: Behaviour) -> dict[str, Value]:
    return {variable.name: variable.start for variable in behaviour.interface.variables}
