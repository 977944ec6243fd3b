"""Native calls on several threads. They release the interpreter's lock."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(jobs: Sequence[Callable[[], object]]) -> None:
    """This thread does the first job, and then any that no other has begun."""
    futures = [_pool().submit(job) for job in jobs[1:]]
    try:
        jobs[0]()
    finally:  # even after Ctrl-C, no job may outlive the memory that it works on
        left = [job for job, future in zip(jobs[1:], futures, strict=True) if future.cancel()]
        for future in futures:
            if not future.cancelled():
                future.result()
    for job in left:
        job()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "singletrack")
