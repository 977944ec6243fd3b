"""Results that replace an old file only once they are whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from singletrack.model.errors import SingletrackError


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
