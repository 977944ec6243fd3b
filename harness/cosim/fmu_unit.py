"""An FMI 2.0 co-simulation FMU as a unit. Stepping calls its raw functions on preallocated buffers."""

import ctypes
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from fmpy import fmi2

from singletrack.fmu.packaging.description import TYPE_NAMES
from singletrack.harness.cosim.libraries import Library, built_in, unpack
from singletrack.harness.cosim.units import Action, Dimension, Unit
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

_C_TYPES: dict[type, Any] = {float: ctypes.c_double, int: ctypes.c_int, bool: ctypes.c_int, str: ctypes.c_char_p}
_WARNING = 1


class FmuUnit(Unit):
    def __init__(self, name: str, archive: Path | None = None) -> None:
        """With no archive, the built-in unit of that name."""
        self.name, self._messages, self._pristine, self._running = name, list[str](), True, False
        self._readers: dict[tuple[str, ...], tuple[Array, Action]] = {}
        self._functions: dict[str, Callable[..., int]] = {}
        with ExitStack() as cleanup:
            library = Library(unpack(archive, cleanup), archive) if archive else built_in(name)
            self._slave, self._description, self.variables = library.slave, library.description, library.variables
            self._references, self.resources = library.references, library.folder / "resources"
            if archive and not library.in_python:
                cleanup.callback(library.slave.freeLibrary)
            self._instantiate(library.in_python, cleanup)
            self._cleanup = cleanup.pop_all()
        self._do_step, self._time, self._span = self._function("fmi2DoStep"), ctypes.c_double(), ctypes.c_double()

    def _instantiate(self, in_python: bool, cleanup: ExitStack) -> None:
        self._callbacks = fmi2.defaultCallbacks  # which can format other makers' messages, and prints them
        if "singletrack" in (self._description.generationTool or ""):
            messages = self._messages
            self._callbacks = fmi2.fmi2CallbackFunctions(
                fmi2.fmi2CallbackLoggerTYPE(lambda *arguments: messages.append(arguments[-1].decode(errors="replace"))),
                fmi2.defaultCallbacks.allocateMemory,
                fmi2.defaultCallbacks.freeMemory,
            )
        # pythonfmu does not decode percent escapes.
        resources = f"file:///{self.resources.as_posix()}" if in_python else self.resources.as_uri()
        component = self._slave.fmi2Instantiate(
            self.name.encode(), fmi2.fmi2CoSimulation, self._description.guid.encode(), resources.encode(),
            ctypes.byref(self._callbacks), False, in_python,
        )  # fmt: skip
        if not component:
            raise self._failure("fmi2Instantiate")
        self._component = ctypes.c_void_p(component)
        cleanup.callback(self._function("fmi2FreeInstance"), self._component)

    def _function(self, name: str) -> Callable[..., int]:
        """Without fmpy's conversions of arguments, which take longer than a step of the bicycle."""
        if name not in self._functions:
            self._functions[name] = self._slave.dll[name]
        return self._functions[name]

    def _call(self, function: str, *arguments: Any) -> None:
        if self._function(function)(self._component, *arguments) > _WARNING:
            raise self._failure(function)

    def _failure(self, function: str) -> SingletrackError:
        causes = [m.removeprefix(f"{function}: ").replace("%%", "%").replace("##", "#") for m in self._messages]
        self._messages.clear()
        self._running = False
        return SingletrackError(f"{self.name}: {causes[-1] if causes else f'{function} failed'}")

    def dimension(self, name: str) -> Dimension | None:
        for unit in self._description.unitDefinitions:
            if unit.name == self.variables[name].unit and (base := unit.baseUnit):
                exponents = {key: getattr(base, key) for key in ("kg", "m", "s", "A", "K", "mol", "cd", "rad")}
                if any(exponents.values()):
                    return Dimension(
                        {k: n for k, n in exponents.items() if n}, math.nan if base.offset else base.factor
                    )
        return super().dimension(name)

    def _arguments(self, names: Sequence[str]) -> tuple[Any, Any]:
        return (ctypes.c_uint * len(names))(*map(self._references.__getitem__, names)), ctypes.c_size_t(len(names))

    def set(self, values: Mapping[str, Value]) -> None:
        for kind, run in itertools.groupby(values, lambda name: self.variables[name].kind):
            names = list(run)
            given = [str(values[name]).encode() if kind is str else kind(values[name]) for name in names]
            self._call(f"fmi2Set{TYPE_NAMES[kind]}", *self._arguments(names), (_C_TYPES[kind] * len(names))(*given))

    def get(self, names: Sequence[str]) -> Array:
        if (key := tuple(names)) not in self._readers:
            buffer = np.empty(len(key))
            self._readers[key] = buffer, self.reader(key, buffer)
        buffer, read = self._readers[key]
        read()
        return buffer.copy()

    def reader(self, names: Sequence[str], buffer: Array) -> Action:
        return self._mover("Get", names, buffer)

    def writer(self, names: Sequence[str], buffer: Array) -> Action:
        return self._mover("Set", names, buffer)

    def _mover(self, verb: str, names: Sequence[str], buffer: Array) -> Action:
        """One call for each run of names of one type."""
        moves, start = [], 0
        for kind, run in itertools.groupby(names, lambda name: self.variables[name].kind):
            part = list(run)
            moves.append(self._move(f"fmi2{verb}{TYPE_NAMES[kind]}", part, buffer[start : start + len(part)], kind))
            start += len(part)

        def move_all() -> None:
            for move in moves:
                move()

        return moves[0] if len(moves) == 1 else move_all

    def _move(self, function: str, names: Sequence[str], part: Array, kind: type) -> Action:
        raw = part if kind is float else np.zeros(len(part), np.intc)
        call = functools.partial(
            self._function(function), self._component, *self._arguments(names), np.ctypeslib.as_ctypes(raw)
        )

        def move() -> None:
            if call() > _WARNING:
                raise self._failure(function)

        def convert_and_set() -> None:
            raw[:] = part.round()
            move()

        def get_and_convert() -> None:
            move()
            part[:] = raw

        return move if kind is float else convert_and_set if "Set" in function else get_and_convert

    def step(self, time: float, span: float) -> None:
        self._time.value, self._span.value = time, span
        if self._do_step(self._component, self._time, self._span, 1) > _WARNING:
            raise self._failure("fmi2DoStep")

    def initialise(self, values: Mapping[str, Value], time: float = 0.0) -> None:
        if not self._pristine:
            self._call("fmi2Reset")
        self._pristine = self._running = False
        self._call("fmi2SetupExperiment", 0, ctypes.c_double(), ctypes.c_double(time), 0, ctypes.c_double())
        self.set(values)
        self._call("fmi2EnterInitializationMode")

    def start(self) -> None:
        self._call("fmi2ExitInitializationMode")
        self._running = True

    def close(self) -> None:
        if self._running:
            self._function("fmi2Terminate")(self._component)
        self._cleanup.close()
        self._running, self._component.value = False, None  # so that a later call fails instead of crashing
