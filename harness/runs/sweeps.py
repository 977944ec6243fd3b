"""Many rides, on all cores or on a Dask cluster, with one summary row each."""

import itertools
import math
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Unpack

import numpy as np

from singletrack.harness.files.csv_writing import csv_line
from singletrack.harness.files.extras import require
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.files.writing import keeping
from singletrack.harness.runs import summary
from singletrack.harness.runs.simulation import run_of, step_count
from singletrack.harness.runs.sweep_rides import Job, Row, ride_once
from singletrack.harness.scenario.settings import BICYCLE_SETTINGS
from singletrack.harness.scenario.setups import Choices, resolve
from singletrack.model.errors import SingletrackError

MOST_RIDES = 1_000_000
_QUEUED = 8
"""Rides that are handed out ahead, for each worker. It bounds the memory."""
_DIED = {"error": "the worker process died"}


class Range(NamedTuple):
    """`count` evenly spaced values for a grid; with none, any value between the ends, for a random sample."""

    low: float
    high: float
    count: int | None = None  # type: ignore[assignment]


def sweep(
    vary: Mapping[str, Range | Sequence[Any]],
    *,
    samples: int | None = None,
    seed: int = 0,
    controller: str | Path | None = "rider",
    connect: Mapping[str, str] | None = None,
    inputs: str | Path | None = None,
    duration: float | None = None,
    step: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    output: str | Path | BinaryIO | None = None,
    **choices: Unpack[Choices],
) -> list[Row]:
    """Rides every combination of `vary`, or so many random `samples` of it.

    With `output`, rows go to that CSV as they finish, and only those of failed rides are returned.
    """
    count, points = _points(vary, samples, seed)
    if workers is not None and not 1 <= workers <= 1024:
        raise SingletrackError(f"there are {workers} workers; there must be from 1 to 1024")
    job = Job(resolve(**choices), controller, connect, Path(inputs) if inputs else None, duration, step)
    _check(job, vary)
    columns, rows = ["ride", *vary, *summary.UNITS, "error"], []
    with ExitStack() as cleanup:
        results = (
            _on_cluster(job, points, scheduler)
            if scheduler
            else _on_cores(job, points, min(workers or _cores(), count))
        )
        cleanup.enter_context(closing(results))
        bar = cleanup.enter_context(progress_bar(count, "Sweeping", "rides"))
        if isinstance(output, str | Path):
            output = cleanup.enter_context(cleanup.enter_context(keeping(Path(output), live=True)).open("wb"))
        if output:
            output.write(csv_line(columns))
        for number, (point, figures) in enumerate(results):
            row = {"ride": number, **point, **figures}
            if output:
                output.write(csv_line(int(cell) if isinstance(cell, bool) else cell for cell in map(row.get, columns)))
                output.flush()
            if not output or "error" in row:
                rows.append(row)
            bar.update()
    return rows


def _points(vary: Mapping[str, Range | Sequence[Any]], samples: int | None, seed: int) -> tuple[int, Iterator[Row]]:
    sizes = [axis.count if isinstance(axis, Range) else len(axis) for axis in vary.values()]
    if samples is None and None in sizes:
        raise SingletrackError("a range with no count needs --samples; for a grid, write LOW:HIGH:COUNT")
    count = math.prod(size or 0 for size in sizes) if samples is None else samples
    if not vary or not 1 <= count <= MOST_RIDES or not all(size is None or 1 <= size <= MOST_RIDES for size in sizes):
        raise SingletrackError(f"the sweep has {count if vary else 0:,} rides; it must have from 1 to {MOST_RIDES:,}")
    axes: list[Any] = [
        np.linspace(*axis[:2], axis.count).tolist() if isinstance(axis, Range) and axis.count else axis
        for axis in vary.values()
    ]
    random = np.random.default_rng(abs(seed))

    def draw(axis: Any) -> Any:
        return (
            random.uniform(min(axis[:2]), max(axis[:2]))
            if isinstance(axis, Range)
            else axis[random.integers(len(axis))]
        )

    values: Iterable[Any] = itertools.product(*axes) if samples is None else (map(draw, axes) for _ in range(count))
    return count, (dict(zip(vary, point, strict=True)) for point in values)


def _check(job: Job, names: Iterable[str]) -> None:
    """What would fail every ride is refused before any is ridden. This also builds the units once."""
    with ExitStack() as cleanup:
        run = run_of(job.setup, job.controller, job.connect, job.step, cleanup)
        if job.inputs:
            run.feed(job.inputs)
        step_count(job.duration or 0, run.step)
        known = [
            *BICYCLE_SETTINGS,
            *(f"{u.name}.{n}" for u in run.system.units.values() if u.name != "bicycle" for n in u.names("parameter")),
        ]
    for name in names:
        if name.lower() not in map(str.lower, known):
            raise SingletrackError(f"--vary: unknown parameter {name}{suggestion(name, known)}")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the sweep
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _in_order(points: Iterator[Row], submit: Callable[[Row], Any], ahead: int, pending: deque[tuple[Row, Any]]) -> Any:
    """Each point with its result, while no more than `ahead` are `pending`."""
    while True:
        for point in itertools.islice(points, ahead - len(pending)):
            pending.append((point, None))
            pending[-1] = point, submit(point)
        if not pending:
            return
        yield pending[0][0], pending[0][1].result()
        pending.popleft()


def _on_cores(job: Job, points: Iterator[Row], workers: int) -> Any:
    def run(points: Iterator[Row], workers: int, pending: deque[tuple[Row, Any]]) -> Any:
        pool = ProcessPoolExecutor(workers, initializer=_prepare_worker)
        try:
            yield from _in_order(points, lambda point: pool.submit(ride_once, job, point), workers * _QUEUED, pending)
        finally:
            pool.shutdown(cancel_futures=True)

    while True:
        pending = deque[tuple[Row, Any]]()
        try:
            yield from run(points, workers, pending)
            return
        except BrokenExecutor:  # a controller has crashed; ride each suspect alone to see which
            for point, _ in pending:
                try:
                    yield from run(iter([point]), 1, deque())
                except BrokenExecutor:
                    yield point, _DIED


def _on_cluster(job: Job, points: Iterator[Row], address: str) -> Any:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SingletrackError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        shipped = client.scatter(job.with_cargo(), hash=False)
        ahead, pending = _QUEUED * max(sum(client.nthreads().values()), 1), deque[tuple[Row, Any]]()
        while True:
            try:
                yield from _in_order(
                    points, lambda point: client.submit(ride_once, shipped, point, pure=False), ahead, pending
                )
                return
            except distributed.KilledWorker:
                yield pending.popleft()[0], _DIED
