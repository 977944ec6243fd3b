"""A user's controller: an object with `inputs`, `outputs` and `step`. This file is packed into its FMU."""

import math
import sys
import threading
import types
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from singletrack.fmu.interface import Interface
from singletrack.model.errors import ControllerError, SingletrackError
from singletrack.model.symbolic.variables import Variable

GIVEN = "given."
"""Goes before the name of an input that is also an output, since an FMU can have only one variable of a name."""
Known = Mapping[str, tuple[str, str]]
"""The unit and the description of each variable that a port may be named after."""
_neighbours: set[str] = set()
"""The modules that have been imported from beside a controller's file."""
_loading = threading.RLock()


class UserController:
    def __init__(self, source: Any, known: Known, name: str = "controller") -> None:
        """`source` is the `Path` of a file with one such class, the class, or an object of it."""
        kind = source if isinstance(source, type) else type(source)
        self._label = str(source) if isinstance(source, Path) else kind.__name__
        self.instance = self._guarded("while loading", lambda: _instance(source))
        if not callable(getattr(self.instance, "step", None)):
            raise SingletrackError(f"{source!r:.100} is no controller: it has no `step` method")
        inputs, outputs = self._ports("inputs", known), self._ports("outputs", known)
        self._parameters = self._declared_parameters(own_attributes=self.instance is source)
        if twice := self._parameters.keys() & {*inputs, *outputs}:
            raise SingletrackError(f"{self._label}: {', '.join(sorted(twice))} is declared twice")
        self._inputs, self._outputs = (
            {port: GIVEN + port if port in outputs else port for port in inputs},
            outputs.keys(),
        )
        self.sample_time = self._sample_time()

        def described(port: str) -> str:
            return known[port][1] if port in known else ""

        variables = [
            *(Variable(self._inputs[port], "input", unit, described(port)) for port, unit in inputs.items()),
            *(Variable(port, "output", unit, described(port)) for port, unit in outputs.items()),
            *(Variable(key, "parameter", "", "", start, tunable=True) for key, start in self._parameters.items()),
        ]
        self.interface = Interface(name, f"The controller {Path(self._label).name}", variables)

    def start(self, values: Mapping[str, Any]) -> None:
        def reset() -> None:
            for name in self._parameters:
                setattr(self.instance, name, values[name])
            if callable(getattr(self.instance, "reset", None)):
                self.instance.reset()

        self._guarded("at the start", reset)

    def step(self, time: float, span: float, values: Mapping[str, Any]) -> Mapping[str, float]:
        for name in self._parameters:
            setattr(self.instance, name, values[name])
        try:
            outputs = self.instance.step(time, span, {port: values[name] for port, name in self._inputs.items()})
            if not isinstance(outputs, dict | Mapping) or outputs.keys() != self._outputs:
                raise SingletrackError(
                    f"{self._label}: step must return a dict of {list(self._outputs)}, not {outputs!r:.200}"
                )
            numbers = {name: float(value) for name, value in outputs.items()}
        except SingletrackError:
            raise
        except (Exception, SystemExit) as error:
            raise self._raised(error, f"at t = {time:g} s") from error
        for name, value in numbers.items():
            if not math.isfinite(value):
                shown = "NaN" if math.isnan(value) else value
                raise SingletrackError(f"{self._label}: step returned {name} = {shown} at t = {time:g} s")
        return numbers

    def _ports(self, attribute: str, known: Known) -> dict[str, str]:
        """A list of names, which then have the known units, or a dict from names to units."""
        ports = getattr(self.instance, attribute, None)
        if isinstance(ports, list | tuple) and all(isinstance(name, str) for name in ports):
            return {name: known[name][0] if name in known else "" for name in ports}
        if isinstance(ports, dict) and all(isinstance(text, str) for text in (*ports, *ports.values())):
            return ports
        raise SingletrackError(
            f"{self._label}: the class needs `{attribute}`, a list of names or a dict of their units"
        )

    def _declared_parameters(self, own_attributes: bool) -> dict[str, float]:
        """What the user has set on an object of their own wins over its class's defaults."""
        declared = getattr(self.instance, "parameters", {})
        own = getattr(self.instance, "__dict__", {}) if own_attributes else {}
        try:
            return {name: float(own.get(name, value)) for name, value in declared.items()}
        except (AttributeError, TypeError, ValueError):
            raise SingletrackError(f"{self._label}: `parameters` must be a dict of numbers") from None

    def _sample_time(self) -> float | None:
        stated = self._parameters.get("sample_time", getattr(self.instance, "sample_time", None))
        if stated is not None and not (isinstance(stated, Real) and 0 < float(stated) < math.inf):
            raise SingletrackError(f"{self._label}: `sample_time` is {stated!r:.50}; it must be a time in seconds")
        return None if stated is None else float(stated)

    def _guarded(self, moment: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except SingletrackError:
            raise
        except (Exception, SystemExit) as error:
            raise self._raised(error, moment) from error

    def _raised(self, error: BaseException, moment: str) -> ControllerError:
        return ControllerError(f"{self._label} raised {type(error).__name__} {moment}: {error}")


def _instance(source: Any) -> Any:
    source = _only_class(source) if isinstance(source, Path) else source
    return source() if isinstance(source, type) else source


def _only_class(path: Path) -> type:
    module = run_file(path)
    own = [value for value in vars(module).values() if isinstance(value, type) and value.__module__ == module.__name__]
    classes = [value for value in own if hasattr(value, "step") and not value.__subclasses__()]
    if len(classes) != 1:
        raise SingletrackError(f"{path} must define one class with a `step` method; it has {len(classes)}")
    return classes[0]


def run_file(path: Path) -> types.ModuleType:
    """As a script runs, so that it can import the modules beside it.

    Those are imported afresh for each file, as two folders may each have a `helpers.py`.
    """
    with _loading:
        return _run_file(path)


def _run_file(path: Path) -> types.ModuleType:
    for name in _neighbours:
        sys.modules.pop(name, None)
    _neighbours.clear()
    module = sys.modules[f"singletrack_user_{path.stem}"] = types.ModuleType(f"singletrack_user_{path.stem}")
    module.__file__, folder, before = str(path), str(path.parent), set(sys.modules)
    sys.path.insert(0, folder)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.path.remove(folder)
        _neighbours.update(name for name in sys.modules.keys() - before if _lies_in(path.parent, name))
    if folder not in sys.path:
        sys.path.append(folder)  # for what its functions import later
    return module


def _lies_in(folder: Path, name: str) -> bool:
    place = folder.joinpath(*name.split("."))
    return getattr(sys.modules[name], "__file__", None) in (f"{place}.py", str(place / "__init__.py"))
