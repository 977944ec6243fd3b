"""One instance of an FMU, through the C functions of FMI 2 or FMI 3: all in which the two differ.

The functions are called without fmpy's conversions of arguments, which take longer than a step of a fast model.
"""

import ctypes
import functools
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from ctypes import byref, c_bool, c_double, c_int, c_size_t, c_void_p
from typing import Any, ClassVar

from fmpy import fmi2

from singletrack.harness.cosim.libraries import Library
from singletrack.model.errors import SingletrackError

log = logging.getLogger("singletrack")
WARNING, DISCARD, ERROR, FATAL = 1, 2, 3, 4


class Instance(ABC):
    prefix: ClassVar[str]
    state: ClassVar[str]
    """How the version spells the word in its functions' names."""
    deserialise: ClassVar[str]
    c_types: ClassVar[dict[str, Any]]
    """By the type's name in the functions that get and set it."""

    def __init__(self, name: str, library: Library) -> None:
        self.name, self._library, self._errors = name, library, list[str]()
        self.running = self.corrupted = False
        self.function = functools.cache(functools.partial(_function, name, library.binary, self.prefix))
        self.pointer = c_void_p(self._instantiate())
        if not self.pointer:
            raise self.failure("Instantiate", ERROR)
        self._do_step, self._time, self._span = self.function("DoStep"), c_double(), c_double()

    @abstractmethod
    def _instantiate(self) -> int | None: ...

    @abstractmethod
    def enter_initialisation(self, time: float, set_start_values: Callable[[], None]) -> None: ...

    @abstractmethod
    def step(self, time: float, span: float) -> float | None: ...

    @abstractmethod
    def values_argument(self, values: Any) -> tuple[Any, ...]:
        """How a C array of values is passed."""

    def references(self, names: Sequence[str]) -> tuple[Any, Any]:
        return (ctypes.c_uint * len(names))(*map(self._library.references.__getitem__, names)), c_size_t(len(names))

    def transfer(self, function: str, names: Sequence[str], values: Any) -> Callable[[], None]:
        """A call that gets or sets variables of one type, in the C array `values`."""
        call = functools.partial(
            self.function(function), self.pointer, *self.references(names), *self.values_argument(values)
        )

        def transfer() -> None:
            if (status := call()) > WARNING:
                raise self.failure(function, status)

        return transfer

    def call(self, function: str, *arguments: Any) -> None:
        if (status := self.function(function)(self.pointer, *arguments)) > WARNING:
            raise self.failure(function, status)

    def failure(self, function: str, status: int) -> SingletrackError:
        function = self.prefix + function
        cause = self._errors[-1].removeprefix(f"{function}: ") if self._errors else f"{function} failed"
        self._errors.clear()
        self.running, self.corrupted = False, self.corrupted or status == FATAL
        return SingletrackError(f"{self.name}: {cause}")

    def save(self) -> bytes:
        if not self._library.description.coSimulation.canSerializeFMUstate:
            raise SingletrackError(f"{self.name} is an FMU that cannot save its state")
        state, size = c_void_p(), c_size_t()
        self.call(f"Get{self.state}", byref(state))
        try:
            self.call(f"Serialized{self.state}Size", state, byref(size))
            saved = ctypes.create_string_buffer(size.value)
            self.call(f"Serialize{self.state}", state, saved, size)
        finally:
            self.call(f"Free{self.state}", byref(state))
        return saved.raw

    def restore(self, saved: bytes) -> None:
        state = c_void_p()
        self.call(f"{self.deserialise}{self.state}", saved, c_size_t(len(saved)), byref(state))
        try:
            self.call(f"Set{self.state}", state)
        finally:
            self.call(f"Free{self.state}", byref(state))

    def free(self) -> None:
        """After a fatal error the standard allows no call at all."""
        if self.running:
            self.corrupted = self.function("Terminate")(self.pointer) == FATAL
        if not self.corrupted:
            self.function("FreeInstance")(self.pointer)
        self.running, self.pointer.value = False, None  # so that a later call fails instead of crashing


def _function(owner: str, binary: ctypes.CDLL, prefix: str, name: str) -> Any:
    try:
        return binary[prefix + name]
    except AttributeError:
        raise SingletrackError(f"{owner}: its binary lacks {prefix}{name}") from None


class Fmi2Instance(Instance):
    prefix, state, deserialise = "fmi2", "FMUstate", "DeSerialize"
    c_types: ClassVar = {"Real": c_double, "Integer": c_int, "Boolean": c_int, "String": ctypes.c_char_p}

    def _instantiate(self) -> int | None:
        library, errors = self._library, self._errors

        def note(_environment: Any, _name: bytes, status: int, _category: bytes, message: bytes) -> None:
            if status > WARNING:
                errors.append(message.decode(errors="replace").replace("%%", "%").replace("##", "#"))

        self._callbacks = usual = fmi2.defaultCallbacks  # which can format other makers' messages, and prints them
        if library.is_own:
            logger = fmi2.fmi2CallbackLoggerTYPE(note)
            self._callbacks = fmi2.fmi2CallbackFunctions(logger, usual.allocateMemory, usual.freeMemory)
        folder = library.folder / "resources"
        # pythonfmu does not decode percent escapes, and passes on errors only when it is asked to log.
        resources = f"file:///{folder.as_posix()}" if library.in_python else folder.as_uri()
        instantiate = self.function("Instantiate")
        instantiate.restype = c_void_p
        pointer: int | None = instantiate(
            self.name.encode(), fmi2.fmi2CoSimulation, library.description.guid.encode(), resources.encode(),
            byref(self._callbacks), False, library.in_python,
        )  # fmt: skip
        return pointer

    def enter_initialisation(self, time: float, set_start_values: Callable[[], None]) -> None:
        self.call("SetupExperiment", 0, c_double(), c_double(time), 0, c_double())
        set_start_values()  # not before, as 20-sim's FMUs go back to their defaults there
        self.call("EnterInitializationMode")

    def values_argument(self, values: Any) -> tuple[Any, ...]:
        return (values,)

    def step(self, time: float, span: float) -> float | None:
        self._time.value, self._span.value = time, span
        if (status := self._do_step(self.pointer, self._time, self._span, 1)) <= WARNING:
            return None
        terminated, reached = c_int(), c_double(time)
        if status == DISCARD and not self._errors:  # pythonfmu reports an error as a wish to end
            self.function("GetBooleanStatus")(self.pointer, fmi2.fmi2Terminated, byref(terminated))
        if not terminated.value:
            raise self.failure("DoStep", status)
        self.function("GetRealStatus")(self.pointer, fmi2.fmi2LastSuccessfulTime, byref(reached))
        return reached.value


class Fmi3Instance(Instance):
    prefix, state, deserialise = "fmi3", "FMUState", "Deserialize"
    c_types: ClassVar = {
        "Float32": ctypes.c_float, "Float64": c_double, "Boolean": c_bool, "String": ctypes.c_char_p,
        **{f"Int{bits}": getattr(ctypes, f"c_int{bits}") for bits in (8, 16, 32, 64)},
        **{f"UInt{bits}": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)},
    }  # fmt: skip
    _LOGGER = ctypes.CFUNCTYPE(None, c_void_p, c_int, ctypes.c_char_p, ctypes.c_char_p)

    def _instantiate(self) -> int | None:
        name, errors = self.name, self._errors

        def note(_environment: Any, status: int, _category: bytes, message: bytes | None) -> None:
            text = (message or b"").decode(errors="replace")
            if status > WARNING:
                errors.append(text)
            else:
                log.log(logging.WARNING if status == WARNING else logging.INFO, "%s: %s", name, text)

        self._logger, self._terminate, self._reached = self._LOGGER(note), c_bool(), c_double()
        event_needed, returned_early = c_bool(), c_bool()
        self._results = byref(event_needed), byref(self._terminate), byref(returned_early), byref(self._reached)
        resources = os.fsencode(self._library.folder / "resources") + os.sep.encode()
        visible = logging_on = event_mode_used = early_return_allowed = c_bool(False)
        instantiate = self.function("InstantiateCoSimulation")
        instantiate.restype = c_void_p
        pointer: int | None = instantiate(
            name.encode(), self._library.description.instantiationToken.encode(), resources, visible, logging_on,
            event_mode_used, early_return_allowed, None, c_size_t(0), None, self._logger, None,
        )  # fmt: skip
        return pointer

    def enter_initialisation(self, time: float, set_start_values: Callable[[], None]) -> None:
        set_start_values()
        self.call("EnterInitializationMode", c_bool(False), c_double(), c_double(time), c_bool(False), c_double())

    def values_argument(self, values: Any) -> tuple[Any, ...]:
        return values, c_size_t(len(values))

    def step(self, time: float, span: float) -> float | None:
        self._time.value, self._span.value = time, span
        status = self._do_step(self.pointer, self._time, self._span, 1, *self._results)
        if status > WARNING and not (status == DISCARD and self._terminate.value):
            raise self.failure("DoStep", status)
        return self._reached.value if self._terminate.value else None
