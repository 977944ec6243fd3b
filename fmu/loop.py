"""A native loop that steps wired FMI 2 units for a block of steps, and gathers a row at each.

What one step does is a list of actions. Their `signals` are contiguous parts of the caller's own array.
"""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import c_double, c_ssize_t, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from singletrack.fmu.cache import cached, file_digest
from singletrack.fmu.packaging import compiler
from singletrack.fmu.packaging.linking import platform_objects

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Load:
    """The step's row of what is given from outside."""

    signals: Array


@dataclass(frozen=True)
class Record:
    """Into the step's row, from this column on."""

    signals: Array
    column: int


@dataclass(frozen=True)
class Gather:
    """signals = source[indices]"""

    signals: Array
    source: Array
    indices: Sequence[int]


@dataclass(frozen=True)
class Call:
    """Of fmi2DoStep, or of a function that gets or sets reals, integers or Booleans."""

    function: Any
    """As a `ctypes.CDLL` gives it."""
    instance: c_void_p
    references: Sequence[int] = ()
    signals: Array | None = None


Action = Load | Record | Gather | Call


class Outcome(NamedTuple):
    steps: int
    """How many were completed."""
    failed: Call | None
    status: int


class _Kind(IntEnum):
    LOAD, RECORD, GATHER, MOVE_REALS, GET_WHOLES, SET_WHOLES, STEP = range(7)


_KINDS_OF_CALLS = {
    "fmi2DoStep": _Kind.STEP,
    **dict.fromkeys(("fmi2GetReal", "fmi2SetReal"), _Kind.MOVE_REALS),
    **dict.fromkeys(("fmi2GetInteger", "fmi2GetBoolean"), _Kind.GET_WHOLES),
    **dict.fromkeys(("fmi2SetInteger", "fmi2SetBoolean"), _Kind.SET_WHOLES),
}


class _Action(ctypes.Structure):
    _fields_ = (
        ("kind", c_ssize_t), ("count", c_ssize_t), ("signals", c_void_p), ("column", c_ssize_t), ("sources", c_void_p),
        ("function", c_void_p), ("instance", c_void_p), ("references", c_void_p), ("wholes", c_void_p),
    )  # fmt: skip


class _Block(ctypes.Structure):
    _fields_ = (
        ("steps", c_ssize_t), ("span", c_double), ("rows", c_void_p), ("given", c_void_p), ("row_length", c_ssize_t),
        ("given_length", c_ssize_t), ("steps_done", c_ssize_t), ("failed_action", c_ssize_t),
    )  # fmt: skip


class Loop:
    def __init__(self, actions: Sequence[Action]) -> None:
        self._actions, self._arrays = list(actions), list[NDArray[Any]]()
        self._compiled = (_Action * len(actions))(*map(self._compile, actions))
        self._calls = [
            (c, each.instance) for c, each in zip(self._compiled, actions, strict=True) if isinstance(each, Call)
        ]
        self._row_length = max((a.column + len(a.signals) for a in actions if isinstance(a, Record)), default=1)
        self._given_length = max((len(a.signals) for a in actions if isinstance(a, Load)), default=0)

    def _address(self, array: NDArray[Any]) -> int:
        assert array.flags.c_contiguous
        self._arrays.append(array)  # so that it lives as long as the address
        return array.ctypes.data

    def _compile(self, action: Action) -> _Action:
        compiled = _Action()
        if action.signals is not None:
            compiled.signals, compiled.count = self._address(action.signals), len(action.signals)
        match action:
            case Load():
                compiled.kind = _Kind.LOAD
            case Record(column=column):
                compiled.kind, compiled.column = _Kind.RECORD, column
            case Gather(signals, source, indices):
                places = np.arange(len(source))[np.array(indices, np.intp)].reshape(signals.shape)
                compiled.kind = _Kind.GATHER
                compiled.sources = self._address((self._address(source) + source.itemsize * places).astype(np.uintp))
            case Call(function, _, references):
                assert len(references) == compiled.count
                compiled.kind, compiled.function = _KINDS_OF_CALLS[function.__name__], ctypes.cast(function, c_void_p)
                compiled.references = self._address(np.array(references, np.uintc))
                compiled.wholes = self._address(np.zeros(len(references), np.intc))
        return compiled

    def run(self, rows: Array, span: float, given: Array | None = None) -> Outcome:
        """A step for each of the rows, from the time in its first column. It stops at the first call that fails."""
        assert rows.flags.c_contiguous and rows.dtype == float and rows.shape[1] >= self._row_length
        block = _Block(steps=len(rows), span=span, rows=rows.ctypes.data, row_length=rows.shape[1])
        if self._given_length:
            given = np.ascontiguousarray(given, float)
            assert len(given) >= len(rows) and given.shape[1] == self._given_length
            block.given, block.given_length = given.ctypes.data, self._given_length
        for compiled, instance in self._calls:  # anew, since an instance may have been freed
            compiled.instance = instance
        status = _library().run_block(self._compiled, c_ssize_t(len(self._compiled)), ctypes.byref(block))
        failed = self._actions[block.failed_action] if status else None
        assert failed is None or isinstance(failed, Call)
        return Outcome(block.steps_done, failed, status)


@functools.cache
def _library() -> ctypes.CDLL:
    target, source = compiler.host_target(), compiler.RUNTIME / "loop.c"

    def make(folder: Path) -> None:
        compiler.compile_objects([source], target, folder)
        compiler.link("loop", [Path("loop.o"), *platform_objects(target)], target, folder)

    folder = cached("loop", (target, compiler.fingerprint(), file_digest(source)), make, code=())
    return ctypes.CDLL(str(folder / f"loop{target.suffix}"))
