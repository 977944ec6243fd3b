"""Results on disk, with all that it takes to show or repeat them.

Beside `ride.csv` go `ride.csv.toml`, a bike file with every parameter and a `[recording]` table, and, if the ride
had them, its grid and its path as `ride.csv.grid` and `ride.csv.path`.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import tomli_w

from singletrack.harness.files.csv_writing import csv_line, write_rows
from singletrack.harness.files.writing import keeping, replacing
from singletrack.harness.scenario.settings import RECORDING_FORMAT
from singletrack.model.analysis.linear import Array
from singletrack.model.symbolic.variables import Value


def settings_of(results: Path) -> Path:
    return results.with_name(f"{results.name}.toml")


class About(NamedTuple):
    parameters: Mapping[str, Value]
    path: str | Path | None
    step: float


class Recorder:
    def __init__(self, file: BinaryIO, path: Path, about: About | None) -> None:
        self._file, self._about, self.path = file, about, path
        self._restarts: list[dict[str, Value]] = []

    def add(self, rows: Array) -> None:
        write_rows(self._file, rows)

    def note_restart(self, time: float, changes: Mapping[str, Value]) -> None:
        self._restarts.append({"time": time, **changes})
        self.describe(self.path, copy=False)

    def describe(self, results: Path, copy: bool = True) -> None:
        if self._about is None:
            return

        def beside(source: object, suffix: str) -> str:
            if source and copy:
                with replacing(results.with_name(results.name + suffix), lambda _: True) as unfinished:
                    shutil.copyfile(str(source), unfinished)
            return results.name + suffix if source else ""

        parameters, path, step = self._about
        recording = {
            "format": RECORDING_FORMAT,
            "step": step,
            "path": beside(path, ".path"),
            "restarts": self._restarts,
        }
        values = {**parameters, "terrain.file": beside(parameters["terrain.file"], ".grid"), "recording": recording}
        with replacing(settings_of(results), lambda _: True) as unfinished:
            unfinished.write_bytes(tomli_w.dumps(values).encode())


@contextmanager
def recording(path: Path, columns: Sequence[str], about: About | None, live: bool = False) -> Iterator[Recorder]:
    """With nothing `about` it, as for a system that has no bicycle, there is only the CSV."""
    recorder = None
    try:
        with keeping(path, live) as unfinished, unfinished.open("wb") as file:
            file.write(csv_line(columns))
            recorder = Recorder(file, unfinished, about)
            recorder.describe(unfinished)
            yield recorder
    finally:
        if recorder and not recorder.path.exists():  # it has been moved to its final name
            recorder.describe(path)
            for suffix in (".toml", ".grid", ".path"):
                recorder.path.with_name(recorder.path.name + suffix).unlink(missing_ok=True)
