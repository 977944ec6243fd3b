"""Results as CSV that fmpy reads, with every digit kept."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson

from singletrack.harness.files.writing import replacing
from singletrack.model.analysis.state_space import Array

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+([eE][+-]?\d+)?$)")


def csv_line(cells: Iterable[object]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    line = io.StringIO()
    safe = (f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells)
    csv.writer(line, lineterminator="\n").writerow(safe)
    return line.getvalue().encode()


def write_rows(file: BinaryIO, rows: Array) -> None:
    """A JSON array of arrays is CSV but for its brackets, and orjson prints floats twenty times faster than Python."""
    if len(rows):
        text = orjson.dumps(np.ascontiguousarray(rows), option=orjson.OPT_SERIALIZE_NUMPY)
        file.write(text[2:-2].replace(b"],[", b"\n").replace(b"null", b"nan") + b"\n")
        file.flush()


def write_csv(path: Path, names: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(b"".join(map(csv_line, [names, *rows])))
