"""Users' text files as text."""

import tomllib
from pathlib import Path
from typing import Any, TextIO

from singletrack.harness.files.writing import note_read
from singletrack.model.errors import SingletrackError

MOST_SETTINGS_BYTES = 10_000_000
_SAMPLE_BYTES = 1 << 16
_NOT_ASCII = bytes(range(128, 256))


def check_file(path: Path, most_bytes: int) -> None:
    """Before a file is read. It is noted too, so that no result can replace it."""
    if not path.is_file():
        raise SingletrackError(f"{path}: " + ("is not a file" if path.exists() else "no such file"))
    if path.stat().st_size > most_bytes:
        raise SingletrackError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB")
    note_read(path)


def open_text(path: Path, most_bytes: int, sample_bytes: int = _SAMPLE_BYTES) -> TextIO:
    """In the encoding of its beginning, with any line ending read as a newline."""
    import charset_normalizer

    check_file(path, most_bytes)
    with path.open("rb") as file:
        sample = file.read(sample_bytes)
    sample = sample.rstrip(_NOT_ASCII) if len(sample) == sample_bytes else sample  # it may end within a character
    readings = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if not readings:
        raise SingletrackError(f"{path} is not a text file")
    encoding = max(readings, key=lambda reading: reading.multi_byte_usage).encoding
    return path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), errors="replace")


def read_text(path: Path, most_bytes: int = MOST_SETTINGS_BYTES) -> str:
    with open_text(path, most_bytes, MOST_SETTINGS_BYTES) as file:
        return file.read()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "lines are `name = value`, numbers have a decimal point, and any other text starts with #"
        raise SingletrackError(f"{path} is not valid TOML: {error}; {hint}") from None
    if not table:
        raise SingletrackError(f"{path} is empty")
    return table
