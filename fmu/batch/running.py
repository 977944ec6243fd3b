"""Steps batches that are wired together, row by row, without returning to Python."""

import ctypes
import functools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from singletrack.fmu.batch import structures
from singletrack.fmu.batch.batch import Batch
from singletrack.fmu.batch.structures import FED, MESSAGE_BYTES, text_of
from singletrack.fmu.batch.threads import side_by_side
from singletrack.model.errors import SingletrackError

Port = tuple[str, str]
"""The name of a batch, and that of one of its variables."""

BLOCK_STEPS_PER_THREAD = 12
"""Fewer are done sooner than a thread wakes."""


class Run:
    """In each step the batches take turns, in their order, and each sees what those before it have just computed."""

    def __init__(
        self,
        batches: Mapping[str, Batch],
        span: float,
        wires: Mapping[Port, Port] = {},
        fed: Sequence[Port] = (),
        recorded: Sequence[Port] = (),
    ) -> None:
        """`wires` gives inputs their sources. The inputs in `fed` take theirs from the caller, a column for each."""
        self._batches, self._first = batches, next(iter(batches.values()))
        if len({(batch.count, batch.instructions) for batch in batches.values()}) > 1:
            raise ValueError("batches that run together must have the same count and instructions")
        numbers = {
            (name, variable): (stage, number)
            for stage, (name, batch) in enumerate(batches.items())
            for number, variable in enumerate(batch.variables)
        }
        links = [(*numbers[source], *numbers[target]) for target, source in wires.items()]
        links += [(FED, column, *numbers[target]) for column, target in enumerate(fed)]
        self._wires, self._recorded = np.array(links, np.int64), np.array([numbers[p] for p in recorded], np.int64)
        read = sorted({*wires.values(), *recorded})
        self._outputs = [
            tuple(n for owner, n in read if owner == name and batch.variables[n].role in ("output", "local"))
            for name, batch in batches.items()
        ]
        self._stages, self._facts, self._fed_count = np.zeros((len(batches), 3), np.uintp), list[object](), len(fed)
        self._stages[:, 0] = [ctypes.addressof(batch.native) for batch in batches.values()]
        arrays = self._stages, self._wires, self._recorded
        self._native = structures.Run(*map(len, arrays), *(array.ctypes.data for array in arrays), span=span)
        self._take_blocks = functools.partial(self._first.library.take_blocks, ctypes.byref(self._native))

    @property
    def new_failures(self) -> int:
        """How many rows failed in the last call."""
        return int(self._native.failures)

    def advance(self, steps: int, fed: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """The recorded values after each step, by row, step and column; NaN once a row has failed.

        `fed` is laid out likewise, or can be broadcast so. A value that an input refuses stops all before they begin.
        """
        shape, native = (self._first.count, steps, self._fed_count), self._native
        fed = np.ascontiguousarray(np.empty(shape) if fed is None and not self._fed_count else fed, np.float64)
        fed = fed if fed.shape == shape else np.broadcast_to(fed, shape)
        if self._fed_count > 1 and fed.strides[2] != fed.itemsize:
            fed = fed.copy()
        native.steps, native.fed = steps, fed.ctypes.data
        native.fed_row_stride, native.fed_step_stride = (stride // fed.itemsize for stride in fed.strides[:2])
        message = ctypes.create_string_buffer(MESSAGE_BYTES)
        row = self._first.library.find_refused_row(ctypes.byref(native), message)
        if message.value:
            raise SingletrackError(f"row {row} of the inputs: {text_of(message.value)}")
        record = np.empty((shape[0], steps, native.recorded_count))
        if steps:
            self._run(record)
        return record

    def present(self) -> NDArray[np.float64]:
        """The recorded values now, by row and column."""
        record, self._native.steps = np.empty((self._first.count, self._native.recorded_count)), 0
        self._run(record)
        return record

    def _run(self, record: NDArray[np.float64]) -> None:
        if (facts := [batch.facts for batch in self._batches.values()]) != self._facts:
            for stage, batch, outputs in zip(self._stages, self._batches.values(), self._outputs, strict=True):
                stage[1:] = batch.kernel(), batch.kernel(outputs) if outputs else 0
            self._facts = [*facts]
        native, blocks = self._native, -(-self._first.count // self._first.native.width)
        native.record, native.next_block, native.failures = record.ctypes.data, 0, 0
        threads = min(self._first.threads, blocks, blocks * native.steps // BLOCK_STEPS_PER_THREAD)
        side_by_side([self._take_blocks] * max(threads, 1))
