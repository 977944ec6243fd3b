"""Instances of one native unit, a row for each: how they are started, read, changed, saved and restored."""

import ctypes
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from singletrack.fmu.batch import libraries, structures
from singletrack.fmu.batch.structures import MESSAGE_BYTES, padded, text_of
from singletrack.fmu.batch.tables import Table, shared_table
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
        self._point_at(self._every, self._tables_of([""]))

    def _allocate(self, width: int) -> None:
        sizes, self.library.describe_model.restype = (ctypes.c_int64 * 4)(), ctypes.c_void_p
        variables = self.library.describe_model(sizes)
        row_length, lane_length, switch_count, self._saved_size = sizes
        self._every = np.arange(self.count)
        self._blocks = padded((-(-self.count // width), lane_length, width), np.float64)
        self._rows = padded((self.count, row_length), np.float64)
        self._addresses, self._tables = np.zeros(self.count, np.uintp), np.empty(self.count, object)
        self._messages = np.zeros(self.count, f"S{MESSAGE_BYTES}")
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
        return {row: text_of(self._messages[row]) for row in np.flatnonzero(self.failed).tolist()}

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
        self._point_at(rows, self._tables_of(files.tolist()))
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
        if len(set(map(len, states))) > 1:
            raise SingletrackError("the saved states differ in length")
        joined = np.frombuffer(b"".join(states), np.uint8).reshape(len(states), -1)
        needed, shape = (structures.SharedTable * len(states))(), map(ctypes.c_int64, joined.shape)
        self.library.inspect_states(ctypes.c_void_p(joined.ctypes.data), *shape, needed, message)
        if message.value:
            raise SingletrackError(text_of(message.value))
        files = [table.file.decode() for table in needed]
        tables = self._tables_of(files)
        for file, table, wanted in zip(files, tables, needed, strict=True):
            if table.native.checksum != wanted.checksum:
                raise SingletrackError(f"the file {file} has changed since the state was saved")
        self._point_at(rows, tables)
        self._call("restore", rows, states=joined)

    def kernel(self, outputs: tuple[str, ...] = ()) -> int:
        """The address of the code that reports these outputs, or with none of the code that advances."""
        return libraries.kernel(self.unit, self._digest, libraries.Wish(self.instructions, self.facts, outputs))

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

    def _tables_of(self, files: Sequence[str]) -> list[Table]:
        tables = {file: shared_table(self.library, str(file)) for file in set(files)}
        return [tables[file] for file in files]

    def _point_at(self, rows: Rows, tables: Sequence[Table]) -> None:
        """At one table, or at one for each row. The rows are of no use until they have been started or restored."""
        self._tables[rows], self._addresses[rows] = tables, [ctypes.addressof(table.native) for table in tables]
        self._messages[rows], self._may_differ = b"it has not been started", True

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
            raise SingletrackError(f"{self.unit.name} {rows[done]}: {text_of(message.value)}")
