"""Users' text files as text, and results that replace an old file only once they are whole."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from singletrack.model.errors import SingletrackError

MOST_SETTINGS_BYTES = 10_000_000


def read_text(path: Path, most_bytes: int = MOST_SETTINGS_BYTES) -> str:
    import charset_normalizer

    if not path.is_file():
        raise SingletrackError(f"{path}: " + ("is not a file" if path.exists() else "no such file"))
    if path.stat().st_size > most_bytes:
        raise SingletrackError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB")
    readings = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if not readings:
        raise SingletrackError(f"{path} is not a text file")
    return str(max(readings, key=lambda reading: reading.multi_byte_usage))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads("\n".join(read_text(path).splitlines()) + "\n")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "lines are `name = value`, numbers have a decimal point, and any other text starts with #"
        raise SingletrackError(f"{path} is not valid TOML: {error}; {hint}") from None
    if not table:
        raise SingletrackError(f"{path} is empty")
    return table


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, with the same suffix. It becomes `path` if the block ends well."""
    path = writable(path)
    unfinished = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def writable(path: Path) -> Path:
    """Where a link leads, so that the link survives. Checked before any long work is done."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise SingletrackError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise SingletrackError(f"cannot write {path}: the folder {path.parent} does not exist")
    return target


@contextmanager
def keeping(path: Path, live: bool = False) -> Iterator[Path]:
    """As `replacing`, for results whose beginning is worth having if the block fails or the process dies.

    They go under the name asked for if that is free, and beside it if not. `live` writes there from the start.
    """
    path = writable(path)
    spare = (path.with_suffix(f".partial{number or ''}{path.suffix}") for number in range(1_000_000))
    unfinished = path if live and not path.exists() else next(name for name in spare if not name.exists())
    try:
        yield unfinished
    except BaseException as error:
        if unfinished.exists():
            kept = unfinished if path.exists() else unfinished.rename(path)
            error.add_note(f"The results so far are in {kept}")
        raise
    unfinished.replace(path)
