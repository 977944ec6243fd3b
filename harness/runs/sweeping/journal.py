"""The figures of a sweep's finished rides, kept in the cache until it ends, so that an interrupted one can go on."""

import contextlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator

from singletrack.fmu.cache import cache_folder
from singletrack.harness.runs.sweeping.rides import Row

log = logging.getLogger("singletrack")


@contextlib.contextmanager
def journal(identity: str, resume: bool) -> Iterator[tuple[dict[int, Row], Callable[[int, Row], None]]]:
    """The rides that need not be ridden again, and a function that notes another. Those that failed are tried anew."""
    path = cache_folder() / "entries" / f"sweep-{identity}" / "rides.jsonl"
    path.parent.mkdir(exist_ok=True)
    done: dict[int, Row] = {}
    with path.open("a+" if resume else "w+", buffering=1) as file:
        file.seek(0)
        for line in file:
            with contextlib.suppress(ValueError):  # a process that was killed may have left half a line
                done.update([json.loads(line)])
        if done:
            log.info("Going on from %d finished rides.", len(done))
        elif resume:
            log.warning("No ride of this sweep has been kept, so it starts from the beginning.")

        def note(number: int, figures: Row) -> None:
            if "error" not in figures:
                file.write(f"\n{json.dumps([number, figures])}\n")

        try:
            yield done, note
        except KeyboardInterrupt as interruption:
            interruption.add_note("To go on, run the same sweep with --resume")
            raise
    shutil.rmtree(path.parent, ignore_errors=True)
