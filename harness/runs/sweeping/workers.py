"""Hands the rides of a sweep to an `Executor`: of this machine's cores, or of a Dask cluster."""

import functools
import itertools
import logging
import multiprocessing
import multiprocessing.connection
import os
import pickle
import shutil
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import cloudpickle

from singletrack.harness.files.extras import require
from singletrack.harness.runs.sweeping.rides import Job, Row, Variant, ride
from singletrack.model.errors import SingletrackError

log = logging.getLogger("singletrack")
QUEUED = 4
"""Shares of rides that are handed out ahead, for each worker. It bounds the memory."""
Task = tuple[int, Variant]
_job: Job
"""In a worker process."""


class Pool(NamedTuple):
    submit: Callable[[Sequence[Variant]], Future[list[Row]]]
    workers: int
    death: type[Exception]
    """What a ride raises when its worker has died."""


def results(
    tasks: Iterator[Task], open_pool: Callable[[], AbstractContextManager[Pool]], together: Callable[[int], int]
) -> Generator[tuple[int, Row], None, None]:
    """Each ride's number and figures, as it finishes. `together` says how many to hand out at once to so many workers.

    A worker that dies takes other rides with it. Those are ridden again one at a time, to see which is at fault.
    """
    while True:
        with open_pool() as pool:
            suspects = yield from _until_a_death(pool, tasks, together(pool.workers), pool.workers * QUEUED)
        if not suspects:
            return
        alone = iter(sorted(suspects, key=lambda task: task[0]))
        while suspects:
            with open_pool() as pool:
                suspects = yield from _until_a_death(pool, alone, 1, 1)
            yield from ((number, {"error": "the worker process died"}) for number, _ in suspects)


def _until_a_death(
    pool: Pool, tasks: Iterator[Task], together: int, ahead: int
) -> Generator[tuple[int, Row], None, list[Task]]:
    """Returns the tasks that were unfinished then."""
    pending: dict[Future[list[Row]], list[Task]] = {}
    while True:
        while len(pending) < ahead and (share := list(itertools.islice(tasks, together))):
            try:
                pending[pool.submit([variant for _, variant in share])] = share
            except pool.death:
                return list(itertools.chain(*pending.values(), share))
        if not pending:
            return []
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            if isinstance(future.exception(), pool.death):
                return list(itertools.chain(*pending.values()))
            yield from zip((number for number, _ in pending.pop(future)), future.result(), strict=True)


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
            yield Pool(lambda variants: executor.submit(_ride_in_worker, variants), workers, BrokenExecutor)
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


def _ride_in_worker(variants: Sequence[Variant]) -> list[Row]:
    return ride(_job, variants)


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
        if not threads:
            log.warning("The cluster has no workers yet; waiting for one.")
        yield Pool(functools.partial(executor.submit, ride, loaded), max(threads, 1), distributed.KilledWorker)
