"""Results on disk, with all that it takes to show or repeat them.

Beside `ride.csv` go `ride.csv.toml`, a bike file with every parameter and a `[recording]` table, and, if the ride
had them, its grid and its path as `ride.csv.grid` and `ride.csv.path`.
"""

import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import tomli_w

from singletrack.harness.files.csv_writing import csv_line, write_rows
from singletrack.harness.files.writing import claim, is_stream, keeping, open_stream, replacing
from singletrack.harness.scenario.recorded import FORMAT, model_mark, settings_of
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.analysis.state_space import Array
from singletrack.model.symbolic.variables import Value


class About(NamedTuple):
    bike: Mapping[str, Any]
    """The table of a bike file."""
    path: Path | None
    step: float

    @property
    def tables(self) -> dict[str, Path]:
        """The files to copy, by the suffix that they get."""
        files = {".grid": self.bike["terrain.file"], ".path": self.path}
        return {suffix: Path(file) for suffix, file in files.items() if file}


def about(scenario: Scenario) -> About:
    return About(scenario.bike.stored(), scenario.path, scenario.step)


class Recorder:
    def __init__(self, file: BinaryIO, path: Path, about: About | None) -> None:
        self._file, self._path, self._about = file, path, about
        self._restarts: list[dict[str, Value]] = []
        if about:
            for suffix, table in about.tables.items():
                shutil.copyfile(table, _beside(path, suffix))
        self._describe()

    def add(self, rows: Array) -> None:
        write_rows(self._file, rows)

    def note_restart(self, time: float, changes: Mapping[str, Value]) -> None:
        self._restarts.append({"time": time, **changes})
        self._describe()

    def follow(self, path: Path) -> None:
        """Once the rows have been moved to `path`, the files beside them take the place of the earlier result's."""
        for earlier in _own_files(path):
            earlier.unlink()
        if self._about:
            for suffix in self._about.tables:
                _beside(self._path, suffix).replace(_beside(path, suffix))
            unfinished, self._path = self._path, path
            self._describe()
            settings_of(unfinished).unlink()

    def _describe(self) -> None:
        if self._about:
            names = {suffix: self._path.name + suffix for suffix in self._about.tables}
            recording = {
                "format": FORMAT,
                "model": model_mark(),
                "step": self._about.step,
                "path": names.get(".path", ""),
                "restarts": self._restarts,
            }
            settings = {**self._about.bike, "terrain.file": names.get(".grid", ""), "recording": recording}
            with replacing(settings_of(self._path), own=lambda _: True) as unfinished:  # claimed, or a free name
                unfinished.write_bytes(tomli_w.dumps(settings).encode())


def claim_recording(path: Path, about: About | None) -> None:
    """With the files beside it: its own, and an earlier result's, which would mislead if they stayed."""
    claim(path)
    if not is_stream(path):
        path = path.resolve()
        own, suffixes = _own_files(path), (".toml", *about.tables) if about else ()
        claim(*{*own, *(_beside(path, suffix) for suffix in suffixes)}, own=own.__contains__)


@contextmanager
def recording(path: Path, columns: Sequence[str], about: About | None, live: bool = False) -> Iterator[Recorder]:
    """With nothing `about` it, as for a system that has no bicycle, there is only the CSV. So too in a stream."""
    claim_recording(path, about)
    if is_stream(path):
        with open_stream(path) as file:
            file.write(csv_line(columns))
            yield Recorder(file, path, None)
        return
    recorder, path = None, path.resolve()
    try:
        with keeping(path, live and not _own_files(path)) as unfinished, unfinished.open("wb") as file:
            file.write(csv_line(columns))
            recorder = Recorder(file, unfinished, about)
            yield recorder
    finally:
        if recorder and not unfinished.exists():
            recorder.follow(path)


def _beside(results: Path, suffix: str) -> Path:
    return results.with_name(results.name + suffix)


def _own_files(results: Path) -> list[Path]:
    """Those that an earlier result of this name has beside it, by its own account."""
    try:
        with settings_of(results).open("rb") as file:
            settings = tomllib.load(file)
        named = settings["terrain.file"], settings["recording"]["path"]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    tables = (_beside(results, suffix) for suffix in (".grid", ".path"))
    return [settings_of(results), *(table for table in tables if table.name in named and table.is_file())]
