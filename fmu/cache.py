"""Build products, kept by content in the user's cache folder.

An entry appears whole or not at all, and is checked before each use, so that neither a killed build, two builds at
once nor a damaged file can give a wrong result.
"""

import atexit
import contextlib
import functools
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path

import platformdirs

_MANIFEST = "manifest.json"
_IMPORT = re.compile(r"from singletrack\.((?:model|fmu|ssp|harness)[\w.]*) import (\([^)]*|.*)")
_UNUSED_FOR = 30 * 24 * 3600
"""Seconds after which an entry that nobody has used is removed."""


@functools.cache
def cache_folder() -> Path:
    folder = Path(os.environ.get("SINGLETRACK_CACHE") or platformdirs.user_cache_path("singletrack")).absolute()
    try:
        (folder / "entries").mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder / "entries").close()
    except OSError as error:
        print(
            f"Cannot keep builds in {folder} ({error.strerror}); set SINGLETRACK_CACHE to keep them.", file=sys.stderr
        )
        folder = Path(tempfile.mkdtemp(prefix="singletrack-"))
        (folder / "entries").mkdir()
        os.environ["SINGLETRACK_CACHE"] = str(folder)  # for worker processes
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_digest(*names: str) -> str:
    """Of the source of these packages or modules of singletrack, and of all of it that they import.

    Whatever they make is stale once this changes.
    """
    digests: dict[str, bytes] = {}
    waiting = [file for name in names for file in _files_under(name)]
    while waiting:
        if (file := waiting.pop()) not in digests:
            digests[file], imported = _read_source(file)
            waiting += imported
    return digest(sorted(digests.values()))


@functools.cache
def _files_of(package: str) -> dict[str, str]:
    """The sources of a top package, by dotted name. Paths stay strings, since every command waits for this."""
    root, files = str(resources.files(f"singletrack.{package}")), {}
    for folder, below, names in os.walk(root):
        below[:] = [name for name in below if name != "__pycache__"]
        dotted = package + folder.removeprefix(root).replace(os.sep, ".")
        for name in names:
            if name.endswith((".py", ".c", ".h", ".txt")):
                files[f"{dotted}.{name.removesuffix('.py')}"] = f"{folder}{os.sep}{name}"
    return files


def _files_under(name: str) -> list[str]:
    return [file for dotted, file in _files_of(name.partition(".")[0]).items() if f"{dotted}.".startswith(f"{name}.")]


@functools.cache
def _read_source(file: str) -> tuple[bytes, list[str]]:
    """A file's digest, and the modules that it imports. Importing them to find out would take SymPy."""
    with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
        source, imported = stream.read(), []
    for module, names in _IMPORT.findall(source.decode()):
        files = _files_of(module.partition(".")[0])
        meant = (
            [module] if module in files else [f"{module}.{name}" for name in ("__init__", *re.findall(r"\w+", names))]
        )
        imported += [files[name] for name in meant if name in files]
    return hashlib.sha256(source).digest(), imported


def cached(name: str, key: object, make: Callable[[Path], object], code: Sequence[str] = ("model", "fmu")) -> Path:
    """The folder that `make` has filled for this key, now or earlier. `code` is what `make` depends on besides."""
    entry = cache_folder() / "entries" / f"{name}-{digest(code_digest(*code), key)}"
    if not _is_sound(entry):
        from filelock import FileLock

        with FileLock(entry.with_suffix(".lock")):
            if not _is_sound(entry):
                _make(entry, make)
    os.utime(entry)
    return entry


def _make(entry: Path, make: Callable[[Path], object]) -> None:
    for other in entry.parent.iterdir():
        with contextlib.suppress(OSError):  # another build may have moved it meanwhile
            if other.is_dir() and other.stat().st_mtime < time.time() - _UNUSED_FOR:
                shutil.rmtree(other)
                other.with_suffix(".lock").unlink()
    unfinished = entry.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    try:
        make(unfinished)
        files = [path for path in unfinished.rglob("*") if path.is_file()]
        checksums = {path.relative_to(unfinished).as_posix(): _checksum(path) for path in files}
        (unfinished / _MANIFEST).write_text(json.dumps(checksums))
        shutil.rmtree(entry, ignore_errors=True)
        unfinished.rename(entry)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _is_sound(entry: Path) -> bool:
    try:
        checksums = json.loads((entry / _MANIFEST).read_bytes())
        return bool(checksums) and all(_checksum(entry / name) == value for name, value in checksums.items())
    except (OSError, ValueError, AttributeError):
        return False


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value
