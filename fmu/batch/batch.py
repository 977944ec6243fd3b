"""Instances of one native unit, a row for each: how they are started, read, changed, saved and restored."""

import ctypes
import functools
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from singletrack.fmu.batch import libraries, structures
from singletrack.fmu.batch.structures import MESSAGE_BYTES, padded
from singletrack.fmu.batch.threads import side_by_side, usable_cores
from singletrack.fmu.packaging.derivation import NativeUnit
from singletrack.model.errors import SingletrackError

Rows = NDArray[np.int64]
Values = Mapping[str, Any]
"""For each name one value, or one for each row."""

ROWS_PER_THREAD = 16
"""Fewer are started sooner than a thread wakes."""
_KINDS = (float, int, bool)


class _Selection(NamedTuple):
    """Variables, sorted by their types as `rows.c` wants them."""

    columns: dict[str, int]
    references: NDArray[np.uintc]
    counts: tuple[int, ...]


class Batch:
    """A row that cannot start or go on has a message in `failures`, and the others are not held up by it."""

    def __init__(
        self,
        unit: NativeUnit,
        count: int,
        values: Values | None = None,
        threads: int | None = None,
        instructions: str | None = None,
    ) -> None:
        """`values` replace the unit's defaults in all rows. By default the processor's widest instructions are used."""
        self.unit, self.count, self.threads, self._digest = unit, count, threads or usable_cores(), unit.digest
        self.variables = {variable.name: variable for variable in unit.interface.variables}
        self.library = libraries.rows_library(unit, self._digest)
        offered = libraries.available(self.library)
        self.instructions = instructions or offered[-1]
        if self.instructions not in offered:
            raise SingletrackError(f"this processor has {', '.join(offered)}, not {instructions}")
        self._allocate(libraries.INSTRUCTIONS[self.instructions].width)
        self._selections: dict[tuple[str, ...], _Selection] = {}
        self._facts: tuple[bool | None, ...] | None = None
        self._may_differ = True

        starts = {name: variable.start for name, variable in self.variables.items() if variable.settable}
        (self._file_name,) = (name for name, start in starts.items() if isinstance(start, str))
        starts |= values or {}
        self._file = starts.pop(self._file_name)
        self._settable = self._selection(tuple(starts))
        self._starts = np.array([starts[name] for name in self._settable.columns], float)
        self._point_at(self._every, [""])

    def _allocate(self, width: int) -> None:
        sizes, self.library.describe_model.restype = (ctypes.c_int64 * 4)(), ctypes.c_void_p
        variables = self.library.describe_model(sizes)
        row_length, lane_length, switch_count, self._saved_size = sizes
        self._every = np.arange(self.count)
        self._blocks = padded((-(-self.count // width), lane_length, width), np.float64)
        self._rows = padded((self.count, row_length), np.float64)
        self._addresses, self._tables = np.zeros(self.count, np.uintp), np.empty(self.count, object)
        self._messages = np.full(self.count, b"it has not been started", f"S{MESSAGE_BYTES}")
        self._switches = np.zeros((self.count, switch_count), bool)
        arrays = self._blocks, self._rows, self._addresses, self._messages, self._switches
        admit = ctypes.cast(self.library.admit, ctypes.c_void_p)
        self.native = structures.Batch(
            self.count, width, lane_length, row_length, *(array.ctypes.data for array in arrays), variables, admit
        )

    @property
    def failed(self) -> NDArray[np.bool_]:
        return self._messages.view(np.uint8)[::MESSAGE_BYTES].astype(bool)

    @property
    def failures(self) -> dict[int, str]:
        return {row: _text(self._messages[row]) for row in np.flatnonzero(self.failed).tolist()}

    def start(self, values: Values | Sequence[Values] = (), rows: Rows | None = None) -> None:
        """Starts these rows, or all, from the batch's values with these on top. A list has a mapping for each row."""
        rows = self._every if rows is None else rows
        numbers, files = np.tile(self._starts, (len(rows), 1)), np.full(len(rows), self._file, object)
        for place, given in [(slice(None), values)] if isinstance(values, Mapping) else enumerate(values):
            for name, value in given.items():
                if name == self._file_name:
                    files[place] = value
                else:
                    numbers[place, self._settable.columns[name]] = value
        self._point_at(rows, files.tolist())
        self._may_differ = True
        shares = max(min(self.threads, len(rows) // ROWS_PER_THREAD), 1)
        parts = (slice(len(rows) * n // shares, len(rows) * (n + 1) // shares) for n in range(shares))
        side_by_side([functools.partial(self._call, "start", rows[p], self._settable, numbers[p]) for p in parts])

    def get(self, names: Sequence[str], rows: Rows | None = None) -> NDArray[np.float64]:
        """A column for each name."""
        rows, selection = self._every if rows is None else rows, self._selection(tuple(names))
        numbers = np.empty((len(rows), len(selection.columns)))
        self._call("get", rows, selection, numbers)
        return numbers[:, [selection.columns[name] for name in names]]

    def set(self, values: Mapping[str, ArrayLike], rows: Rows | None = None) -> None:
        """Inputs and tunable parameters. If one row refuses, none changes."""
        rows, selection = self._every if rows is None else rows, self._selection(tuple(values))
        before = self.get(list(selection.columns), rows)
        numbers = np.empty(before.shape)
        for name, column in selection.columns.items():
            numbers[:, column] = values[name]
        self._may_differ = True
        try:
            self._call("set", rows, selection, numbers)
        except SingletrackError:
            self._call("set", rows, selection, np.ascontiguousarray(before))
            raise

    def save(self, rows: Rows | None = None) -> list[bytes]:
        """Each row's state, as the FMU serialises it."""
        rows = self._every if rows is None else rows
        states = np.empty((len(rows), self._saved_size), np.uint8)
        self._call("save", rows, states=states)
        return [state.tobytes() for state in states]

    def restore(self, states: Sequence[bytes], rows: Rows | None = None) -> None:
        """From one saved state for all these rows, or one for each."""
        rows, message = self._every if rows is None else rows, ctypes.create_string_buffer(MESSAGE_BYTES)
        self.library.file_of_state.restype = ctypes.c_char_p
        files = []
        for state in states:
            if (file := self.library.file_of_state(state, ctypes.c_int64(len(state)), message)) is None:
                raise SingletrackError(_text(message.value))
            files.append(file.decode())
        self._point_at(rows, files)
        self._may_differ = True
        self._messages[rows] = b"its state could not be restored"
        self._call("restore", rows, states=np.frombuffer(b"".join(states), np.uint8).reshape(len(states), -1))

    def kernel(self, outputs: tuple[str, ...] = ()) -> int:
        """The address of the code that reports these outputs, or with none of the code that advances."""
        return libraries.kernel(self.unit, self._digest, self.instructions, self.facts, outputs)

    @property
    def facts(self) -> tuple[bool | None, ...]:
        """What all rows agree on. A switch that has once differed stays open, so that few kernels are compiled."""
        if self._may_differ and len(switches := self._switches[~self.failed]):
            truths = np.transpose([switches.all(0), switches.any(0)]).tolist()
            facts = [every if every == some else None for every, some in truths]
            pairs = zip(facts, self._facts or facts, strict=True)
            self._facts, self._may_differ = tuple(new if new == old else None for new, old in pairs), False
        return self._facts or (None,) * self._switches.shape[1]

    def _selection(self, names: tuple[str, ...]) -> _Selection:
        if names not in self._selections:
            by_kind = [[name for name in dict.fromkeys(names) if self.variables[name].kind is kind] for kind in _KINDS]
            ordered, references = [name for group in by_kind for name in group], self.unit.interface.references or {}
            self._selections[names] = _Selection(
                {name: column for column, name in enumerate(ordered)},
                np.array([references[name] for name in ordered], np.uintc),
                tuple(map(len, by_kind)),
            )
        return self._selections[names]

    def _point_at(self, rows: Rows, files: Sequence[str]) -> None:
        """At one table file, or at one for each row."""
        tables = {file: _shared_table(self.library, str(file)) for file in set(files)}
        self._tables[rows] = [tables[file] for file in files]
        self._addresses[rows] = [ctypes.addressof(tables[file].native) for file in files]

    def _call(
        self, verb: str, rows: Rows, selection: _Selection | None = None, numbers: Any = None, states: Any = None
    ) -> None:
        rows = np.ascontiguousarray(rows, np.int64)
        request, message = structures.Request(len(rows), rows.ctypes.data), ctypes.create_string_buffer(MESSAGE_BYTES)
        if selection:
            request.counts, request.references = selection.counts, selection.references.ctypes.data
            request.values, request.stride = numbers.ctypes.data, numbers.shape[1]
        else:
            request.states, request.stride = states.ctypes.data, self._saved_size if len(states) > 1 else 0
        done = self.library[f"{verb}_rows"](ctypes.byref(self.native), ctypes.byref(request), message)
        if message.value:
            raise SingletrackError(f"{self.unit.name} {rows[done]}: {_text(message.value)}")


def _text(message: bytes) -> str:
    return message.partition(b"\0")[0].decode(errors="ignore")


class _Table:
    """A table file in memory, read and checked by the runtime."""

    def __init__(self, library: ctypes.CDLL, file: str) -> None:
        def allocate(count: int) -> Any:
            self._numbers = padded((count,), np.float32)
            return self._numbers.ctypes.data

        self.native, message = structures.SharedTable(file=file.encode()), ctypes.create_string_buffer(MESSAGE_BYTES)
        allocator = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64)(allocate)
        library.read_shared_table(ctypes.byref(self.native), allocator, message)
        if message.value:
            raise SingletrackError(_text(message.value))


_tables: weakref.WeakValueDictionary[object, _Table] = weakref.WeakValueDictionary()


def _shared_table(library: ctypes.CDLL, file: str) -> _Table:
    """Kept while some row uses it, and read again if the file has changed."""
    status = Path(file).stat() if file and Path(file).is_file() else None
    key = file, status and (status.st_mtime_ns, status.st_size)
    return _tables.get(key) or _tables.setdefault(key, _Table(library, file))
