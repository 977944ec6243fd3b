"""Hands the rides of a sweep to an `Executor`: of this machine's cores, or of a Dask cluster."""

import itertools
import multiprocessing
import multiprocessing.connection
import os
import pickle
import shutil
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import cloudpickle

from singletrack.harness.files.extras import require
from singletrack.harness.runs.sweep_rides import Job, Row, Variant, ride
from singletrack.model.errors import SingletrackError

QUEUED = 4
"""Rides that are handed out ahead, for each worker. It bounds the memory."""
Task = tuple[int, Variant]
_job: Job
"""In a worker process."""


class Pool(NamedTuple):
    submit: Callable[[Variant], Future[Row]]
    workers: int
    death: type[Exception]
    """What a ride raises when its worker has died."""


def results(
    tasks: Iterator[Task], open_pool: Callable[[], AbstractContextManager[Pool]]
) -> Generator[tuple[int, Row], None, None]:
    """Each ride's number and figures, as it finishes.

    A worker that dies takes other rides with it. Those are ridden again one at a time, to see which is at fault.
    """
    while True:
        with open_pool() as pool:
            suspects = yield from _until_a_death(pool, tasks, pool.workers * QUEUED)
        if not suspects:
            return
        alone = iter(sorted(suspects, key=lambda task: task[0]))
        while suspects:
            with open_pool() as pool:
                suspects = yield from _until_a_death(pool, alone, 1)
            yield from ((number, {"error": "the worker process died"}) for number, _ in suspects)


def _until_a_death(pool: Pool, tasks: Iterator[Task], ahead: int) -> Generator[tuple[int, Row], None, list[Task]]:
    """Returns the tasks that were unfinished then."""
    pending: dict[Future[Row], Task] = {}
    while True:
        for task in itertools.islice(tasks, ahead - len(pending)):
            try:
                pending[pool.submit(task[1])] = task
            except pool.death:
                return [*pending.values(), task]
        if not pending:
            return []
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            if isinstance(future.exception(), pool.death):
                return list(pending.values())
            yield pending.pop(future)[0], future.result()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shipped(job: object) -> bytes:
    """With cloudpickle, for the lambdas and classes of a notebook or a script."""
    try:
        return bytes(cloudpickle.dumps(job))
    except (TypeError, pickle.PicklingError) as error:
        raise SingletrackError(f"a controller or a metric cannot be sent to the workers: {error}") from None


@contextmanager
def on_cores(job: bytes, workers: int) -> Iterator[Pool]:
    stop_reader, stop_writer = multiprocessing.Pipe(duplex=False)
    with (
        stop_reader,
        stop_writer,
        tempfile.TemporaryDirectory(prefix="singletrack-", ignore_cleanup_errors=True) as scratch,
        ProcessPoolExecutor(workers, initializer=_prepare_worker, initargs=(job, stop_reader, scratch)) as executor,
    ):
        try:
            yield Pool(lambda variant: executor.submit(_ride_in_worker, variant), workers, BrokenExecutor)
        except BaseException:
            stop_writer.send_bytes(b"")  # an executor would finish what it has queued
            raise


def _prepare_worker(job: bytes, stop: Any, scratch: str) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the sweep
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tempfile.tempdir, _job = scratch, pickle.loads(job)
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_the_sweep() -> None:
        multiprocessing.connection.wait([stop, parent.sentinel])
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=end_with_the_sweep, daemon=True).start()


def _ride_in_worker(variant: Variant) -> Row:
    return ride(_job, variant)


@contextmanager
def on_cluster(job: bytes, address: str) -> Iterator[Pool]:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SingletrackError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        # As a task, which the scheduler can run again. Data that is scattered is lost with the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            loaded = client.submit(pickle.loads, job, pure=False)
        executor, threads = client.get_executor(pure=False), sum(client.nthreads().values())
        yield Pool(lambda variant: executor.submit(ride, loaded, variant), max(threads, 1), distributed.KilledWorker)
