"""Many rides, on all cores or on a Dask cluster, with one summary row each."""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Unpack

from singletrack.fmu.batch.threads import usable_cores
from singletrack.fmu.cache import code_digest, digest
from singletrack.harness.files.csv_writing import csv_line
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.files.writing import claim, guarded, is_stream, keeping, note_read, open_stream
from singletrack.harness.runs import summary
from singletrack.harness.runs.simulation import run
from singletrack.harness.runs.sweeping.journal import journal
from singletrack.harness.runs.sweeping.lanes import share_size
from singletrack.harness.runs.sweeping.points import Interval, Point, Points, axis_of
from singletrack.harness.runs.sweeping.points import Range as Range
from singletrack.harness.runs.sweeping.ranges import setting_named, values_of
from singletrack.harness.runs.sweeping.rides import Job, Metrics, Row, Variant, quietly
from singletrack.harness.runs.sweeping.workers import on_cluster, on_cores, results, shipped
from singletrack.harness.runs.systems import SAMPLE_TIME
from singletrack.harness.scenario.options import Options, Use
from singletrack.harness.scenario.recorded import settings_of
from singletrack.harness.scenario.riders import forget_passing_plans
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.model.errors import SingletrackError

VARIED_OPTIONS = ("bike", "rider_file", "terrain", "path", "controller", "inputs", "step")
"""What can be varied beside the settings."""
MOST_SCENARIOS, MOST_WORKERS = 10_000, 1024


@guarded
def sweep(
    vary: Mapping[str, Range | Iterable[Any]],
    *,
    samples: int | None = None,
    seed: int = 0,
    metrics: Metrics | str | Path | None = None,
    keep: Sequence[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    output: str | Path | BinaryIO | None = None,
    resume: bool = False,
    **options: Unpack[Options],
) -> list[Row]:
    """Rides every combination of `vary`, or so many random `samples` of it.

    `metrics` are functions of a ride's result, by name or in a file; `keep` names the columns that they read.
    A row lacks the figures that its ride lacks, such as `fall_cause` without a fall.
    With `output`, rows go to that CSV as they finish, and only those of failed rides are returned.
    """
    keep = [keep] if isinstance(keep, str) else keep
    _check_workers(workers, scheduler)
    if keep is not None and not metrics:
        raise SingletrackError("--keep names the columns that metrics read; give some with --metrics")
    claim(output if isinstance(output, str | Path) else None)
    choices = _Choices(vary, options)
    measures = Path(metrics).absolute() if isinstance(metrics, str | Path) else metrics or {}
    scenarios = [resolve(Use(names=tuple(keep or ())), **each) for each in choices.options]
    points = Points({name: choices.axis(name, values, scenarios) for name, values in vary.items()}, samples, seed)
    job = Job(scenarios, measures, keep if metrics else ())
    columns = _columns(points, job)
    _probe(job, map(choices.variant, points.extremes()))
    forget_passing_plans()
    identity = _identity(job, [points.axes, samples, seed, options, measures])
    if scheduler:
        open_pool = functools.partial(on_cluster, shipped(job.with_cargo()), scheduler)
    else:
        open_pool = functools.partial(on_cores, shipped(job), min(workers or usable_cores(), points.count))
    together = functools.partial(share_size, job.scenarios, job.keep, points.count)

    with ExitStack() as cleanup:
        done, note = cleanup.enter_context(journal(identity, resume))
        table = cleanup.enter_context(closing(_Table(points, columns, _opened(output, cleanup), done)))
        bar = cleanup.enter_context(progress_bar(points.count - len(done), "Sweeping", "rides"))
        tasks = ((number, choices.variant(point)) for number, point in enumerate(points) if number not in done)
        for number, figures in cleanup.enter_context(closing(results(tasks, open_pool, together))):
            note(number, figures)
            table.add(number, figures)
            bar.update()
    return table.rows


def _check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler:
        raise SingletrackError("--workers counts this machine's processes, so it cannot go with --scheduler")
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise SingletrackError(f"there are {workers} workers; there must be from 1 to {MOST_WORKERS}")


class _Choices:
    """The options of each scenario. Files are read once for each of those, and not again for each ride."""

    def __init__(self, vary: Mapping[str, Range | Iterable[Any]], given: Options) -> None:
        self._axes = {  # of the options only the step is a number, in seconds
            name: axis_of(name, values_of(name, values, SAMPLE_TIME) if isinstance(values, Range) else values)
            for name, values in vary.items()
            if _option(name) in VARIED_OPTIONS
        }
        for name, axis in self._axes.items():
            if given.get(_option(name)) is not None:
                raise SingletrackError(f"{name} is both given and varied")
            if isinstance(axis, Interval):
                raise SingletrackError(f"--vary {name} needs a list, or a range with a count")
        if (count := math.prod(map(len, self._axes.values()))) > MOST_SCENARIOS:
            raise SingletrackError(f"{' and '.join(self._axes)} take {count:,} values; the limit is {MOST_SCENARIOS:,}")
        combinations = list(itertools.product(*self._axes.values()))
        self._numbers = {tuple(map(id, values)): number for number, values in enumerate(combinations)}
        self.options: list[Any] = [
            _with_controller({**given, **dict(zip(map(_option, self._axes), values, strict=True))})
            for values in combinations
        ]

    def axis(self, name: str, values: Range | Iterable[Any], scenarios: Sequence[Scenario]) -> Iterable[Any]:
        if name in self._axes:
            return self._axes[name]
        return values_of(name, values, setting_named(name, scenarios)) if isinstance(values, Range) else values

    def variant(self, point: Point) -> Variant:
        settings = {name: value for name, value in point.items() if name not in self._axes}
        return Variant(self._numbers[tuple(id(point[name]) for name in self._axes)], settings)


def _with_controller(options: Mapping[str, Any]) -> dict[str, Any]:
    """By default the rider rides. A recording has every input already, and leaves a rider nothing to do."""
    inputs = options.get("inputs")
    is_recording = isinstance(inputs, str | Path) and settings_of(Path(inputs)).is_file()
    return {"controller": None if is_recording else "rider", **options}


def _option(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _columns(points: Points, job: Job) -> list[str]:
    columns = ["ride", *points.axes, *summary.UNITS, *job.measures, "error"]
    lower = [name.strip().lower() for name in columns]
    if twice := [name for name in columns if lower.count(name.strip().lower()) > 1]:
        raise SingletrackError(f"the sweep would have two columns named {twice[-1]}")
    return columns


def _probe(job: Job, variants: Iterable[Variant]) -> None:
    """What would fail every ride is refused before any is ridden: it fails these in the same words.

    This also builds the FMUs once, and shows the wiring.
    """
    errors = []
    with ExitStack() as cleanup:
        for variant in variants:
            try:
                run(replace(job.scenario(variant), duration=0.0), keep=job.keep, keep_gains=False)
                return
            except SingletrackError as error:
                errors.append(error)
                cleanup.enter_context(quietly())
    if len(set(map(str, errors))) == 1:
        raise errors[0]


def _identity(job: Job, asked: object) -> str:
    """The same for two sweeps only if they give the same rows."""
    files = {file for scenario in job.scenarios for file in scenario.files}
    files |= {file for beside in job.files().values() for file in beside.values()}
    for file in files:
        note_read(file)
    versions = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file())
    return digest(
        hashlib.sha256(shipped(asked)).hexdigest(), versions, code_digest("harness.runs.sweeping", "model", "fmu")
    )


def _opened(output: str | Path | BinaryIO | None, cleanup: ExitStack) -> BinaryIO | None:
    if not isinstance(output, str | Path):
        return output
    if is_stream(Path(output)):
        return cleanup.enter_context(open_stream(Path(output)))
    return cleanup.enter_context(cleanup.enter_context(keeping(Path(output), live=True)).open("wb"))


class _Table:
    """Puts the rows in order, whatever the order in which their rides finish."""

    def __init__(self, points: Points, columns: Sequence[str], file: BinaryIO | None, done: Mapping[int, Row]) -> None:
        self._points, self._columns, self._file = enumerate(points), columns, file
        self._waiting, self._next, self.rows = dict(done), 0, list[Row]()
        self._write(columns)

    def add(self, number: int, figures: Row) -> None:
        self._waiting[number] = figures
        while self._next in self._waiting:
            self._pass_on()

    def close(self) -> None:
        """After an interruption, the rows that came after a gap are worth keeping too."""
        while self._waiting:
            self._pass_on()

    def _pass_on(self) -> None:
        number, point = next(self._points)
        self._next = number + 1
        if (figures := self._waiting.pop(number, None)) is not None:
            row = {"ride": number, **point, **figures}
            self._write(int(cell) if isinstance(cell, bool) else cell for cell in map(row.get, self._columns))
            if not self._file or "error" in row:
                self.rows.append(row)

    def _write(self, cells: Iterable[object]) -> None:
        if self._file:
            self._file.write(csv_line(cells))
            self._file.flush()
