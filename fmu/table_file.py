"""The file in which a native unit gets bulk data, such as a height grid. `runtime/table.c` reads it."""

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from singletrack.model.errors import SingletrackError

MAGIC = b"STRKTAB1"
_HEADER_LENGTH = 16
_HEAD = struct.Struct(f"<8sII{_HEADER_LENGTH}d")


def write_table(path: Path, header: Sequence[float], blocks: Sequence[NDArray[np.floating]]) -> None:
    padded = [*header, *[0.0] * (_HEADER_LENGTH - len(header))]
    arrays = [np.ascontiguousarray(block, "<f4") for block in blocks]
    checksum = zlib.adler32(np.array(padded, "<f8").data)
    for array in arrays:
        checksum = zlib.adler32(array.data, checksum)
    with path.open("wb") as file:
        file.write(_HEAD.pack(MAGIC, sum(array.size for array in arrays), checksum, *padded))
        file.writelines(array.data for array in arrays)


def read_table(path: Path) -> tuple[list[float], NDArray[np.float32]]:
    """The header, and the numbers mapped into memory. Only the unit that loads the file checks it in full."""
    with path.open("rb") as file:
        magic, count, _, *header = _HEAD.unpack(file.read(_HEAD.size).ljust(_HEAD.size))
    if magic != MAGIC or not count or path.stat().st_size != _HEAD.size + 4 * count:
        raise SingletrackError(f"{path} is damaged, or is not a singletrack table")
    return header, np.memmap(path, "<f4", "r", _HEAD.size)
