"""Table files in memory, which any number of rows and batches share."""

import ctypes
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.fmu.batch import structures
from singletrack.fmu.batch.structures import MESSAGE_BYTES, padded, text_of
from singletrack.model.errors import SingletrackError


class Table:
    """A table file in memory, read and checked by the runtime."""

    def __init__(self, library: ctypes.CDLL, file: str) -> None:
        def allocate(count: int) -> Any:
            self._numbers = padded((count,), np.float32)
            return self._numbers.ctypes.data

        self.native, message = structures.SharedTable(file=file.encode()), ctypes.create_string_buffer(MESSAGE_BYTES)
        allocator = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64)(allocate)
        library.read_shared_table(ctypes.byref(self.native), allocator, message)
        if message.value:
            raise SingletrackError(text_of(message.value))


_tables: weakref.WeakValueDictionary[object, Table] = weakref.WeakValueDictionary()


def shared_table(library: ctypes.CDLL, file: str) -> Table:
    """Kept while some row uses it, and read again if the file has changed."""
    status = Path(file).stat() if file and Path(file).is_file() else None
    key = file, status and (status.st_mtime_ns, status.st_size)
    return _tables.get(key) or _tables.setdefault(key, Table(library, file))
