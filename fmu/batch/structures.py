"""The structures of `batch.h`, `rows.c` and `run.c`, and the memory that they point to."""

import ctypes
import math
from ctypes import c_char_p, c_double, c_int64, c_uint32, c_void_p
from typing import Any

import numpy as np

MESSAGE_BYTES, MAX_HEADER, FED = 512, 16, -1
_ALIGNMENT, _MARGIN = 64, 4


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class SharedTable(ctypes.Structure):
    _fields_ = (
        ("numbers", c_void_p),
        ("file", c_char_p),
        ("checksum", c_uint32),
        ("head", c_double * (1 + MAX_HEADER)),
    )


class Batch(ctypes.Structure):
    _fields_ = (
        *_fields(c_int64, "count width lane_length row_length"),
        *_fields(c_void_p, "blocks rows tables messages switches variables admit"),
    )


class Request(ctypes.Structure):
    _fields_ = (
        *(("row_count", c_int64), ("rows", c_void_p), ("counts", c_int64 * 3)),
        *(("references", c_void_p), ("values", c_void_p), ("stride", c_int64), ("states", c_void_p)),
    )


class Run(ctypes.Structure):
    _fields_ = (
        *_fields(c_int64, "stage_count wire_count recorded_count"),
        *_fields(c_void_p, "stages wires recorded"),
        *(("steps", c_int64), ("span", c_double), ("fed", c_void_p)),
        *_fields(c_int64, "fed_row_stride fed_step_stride"),
        ("record", c_void_p),
        *_fields(c_int64, "next_block failures"),
    )


def padded(shape: tuple[int, ...], kind: type) -> Any:
    """Zeros that are aligned for any vector, with the margin on each side that `lanes.h` reads."""
    size, item = math.prod(shape), np.dtype(kind).itemsize
    memory: Any = np.zeros(size + 2 * _MARGIN + _ALIGNMENT, kind)
    first = _MARGIN + -(memory.ctypes.data + _MARGIN * item) % _ALIGNMENT // item
    return memory[first : first + size].reshape(shape)


def text_of(message: bytes) -> str:
    return message.partition(b"\0")[0].decode(errors="ignore")
