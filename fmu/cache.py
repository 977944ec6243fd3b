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
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from importlib import resources
from pathlib import Path

import platformdirs

_MANIFEST = "manifest.json"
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
def code_digest(*packages: str) -> str:
    """Of the source of these parts of singletrack: whatever they make is stale once they change."""
    roots = [Path(str(resources.files(f"singletrack.{package}"))) for package in packages]
    paths = sorted(path for root in roots for path in root.rglob("*") if path.suffix in (".py", ".c", ".h", ".txt"))
    return digest([hashlib.sha256(path.read_bytes()).digest() for path in paths])


def cached(name: str, key: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` has filled for this key, now or earlier."""
    entry = cache_folder() / "entries" / f"{name}-{digest(code_digest('model', 'fmu'), key)}"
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
