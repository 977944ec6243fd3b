"""Results that replace an old file only once they are whole, and never one that the user would miss.

Within a guard, readers note their files and writers claim theirs. A file that is both is refused, whichever came first.
"""

import functools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, ParamSpec, TypeVar

from singletrack.model.errors import SingletrackError

SOURCES = frozenset(
    (".toml", ".grid", ".path", ".py", ".yml", ".yaml", ".tif", ".tiff", ".asc", ".crg", ".gpx", ".fmu", ".ssp", ".ssd")
)
"""The kinds of file that users keep their work in. One is replaced only if its writer knows it for its own."""
_STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}

IsOwn = Callable[[Path], bool]
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@dataclass
class Guard:
    read: set[Path] = field(default_factory=set)
    claimed: set[Path] = field(default_factory=set)


_guards: ContextVar[tuple[Guard, ...]] = ContextVar("guards", default=())


@contextmanager
def guard() -> Iterator[Guard]:
    """Guards nest: what happens within one is known to those around it."""
    inner = Guard()
    token = _guards.set((*_guards.get(), inner))
    try:
        yield inner
    finally:
        _guards.reset(token)


def guarded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @functools.wraps(function)
    def within_a_guard(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
        with guard():
            return function(*arguments, **options)

    return within_a_guard


def note_read(path: Path) -> None:
    for each in _guards.get():
        if _is_among(path, each.claimed):
            raise _read_and_written(path)
        each.read.add(path.absolute())


def claim(*outputs: str | Path | None, own: IsOwn | None = None) -> None:
    """Before any long work: each of these can be written, and no two are one file."""
    targets: set[Path] = set()
    for path in (Path(output) for output in outputs if output and not is_stream(Path(output))):
        if (target := writable(path, own)) in targets:
            raise SingletrackError(f"{path} is named for two results; the second would replace the first")
        targets.add(target)


def writable(path: Path, own: IsOwn | None = None) -> Path:
    """Claims the file. Returns where a link leads, so that the link survives."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise SingletrackError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise SingletrackError(f"cannot write {path}: the folder {path.parent} does not exist")
    if any(_is_among(target, each.read) for each in _guards.get()):
        raise _read_and_written(path)
    if target.exists() and target.suffix.lower() in SOURCES and not (own and own(target)):
        raise SingletrackError(
            f"{path} is not an earlier result of this kind, and writing to it would lose what it holds; "
            "choose another name, or remove it"
        )
    for each in _guards.get():
        each.claimed.add(target)
    return target


def _is_among(path: Path, others: set[Path]) -> bool:
    """By identity, so that neither a link nor another letter case hides it."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _read_and_written(path: Path) -> SingletrackError:
    return SingletrackError(f"{path} is both read and written; writing to it would lose what it holds")


def is_stream(path: Path) -> bool:
    return _descriptor(path) is not None or path.is_fifo() or path.is_char_device()


def is_standard_output(path: Path | None) -> bool:
    return path is not None and _descriptor(path) == 1


def _descriptor(path: Path) -> int | None:
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path.as_posix())
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(path.as_posix())


def open_stream(path: Path) -> BinaryIO:
    """Through the descriptor, if it names one: opening that by name would empty a log that is being appended to."""
    sys.stdout.flush()
    descriptor = _descriptor(path)
    return path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def replacing(path: Path, own: IsOwn | None = None) -> Iterator[Path]:
    """A name to write to, with the same suffix. It becomes `path` if the block ends well."""
    if is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (unfinished := Path(folder, f"result{path.suffix}"))
            with unfinished.open("rb") as result, open_stream(path) as stream:
                shutil.copyfileobj(result, stream)
        return
    path = writable(path, own)
    unfinished = path.with_name(f".{path.stem}.{os.urandom(4).hex()}{path.suffix}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def keeping(path: Path, live: bool = False) -> Iterator[Path]:
    """As `replacing`, for a regular file whose beginning is worth having if the block fails or the process dies.

    It goes under the name asked for if that is free, and beside it if not. `live` writes there from the start.
    """
    path = writable(path)
    spare = (path.with_suffix(f".partial{number or ''}{path.suffix}") for number in range(1_000_000))
    unfinished = path if live and not path.exists() else next(name for name in spare if _is_free(name))
    try:
        yield unfinished
    except BaseException as error:
        if unfinished.exists():
            kept = unfinished if path.exists() else unfinished.rename(path)
            error.add_note(f"The results so far are in {kept}")
        raise
    unfinished.replace(path)


def _is_free(path: Path) -> bool:
    """With the names of the files that go beside a result."""
    return not any(path.with_name(path.name + suffix).exists() for suffix in ("", ".toml", ".grid", ".path"))
