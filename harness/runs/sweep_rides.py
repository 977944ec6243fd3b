"""One ride of a sweep, as a worker runs it. A job carries its files, so the worker may be on another machine."""

import dataclasses
import functools
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from singletrack.fmu.cache import cached, file_digest
from singletrack.harness.runs.simulation import run_of
from singletrack.harness.scenario.setups import Setup

Row = dict[str, Any]


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    setup: Setup
    controller: str | Path | None
    connect: Mapping[str, str] | None
    inputs: Path | None
    duration: float | None
    step: float | None
    cargo: Mapping[str, tuple[str, bytes]] = dataclasses.field(default_factory=dict)
    """The digest and the contents of each file, by its name on the machine that made the job."""

    def files(self) -> list[str]:
        named = self.setup.parameters["terrain.file"], self.setup.layers.path, self.inputs, self.controller
        return [str(file) for file in named if file and file != "rider"]

    def with_cargo(self) -> "Job":
        return dataclasses.replace(self, cargo={f: (file_digest(Path(f)), Path(f).read_bytes()) for f in self.files()})


def ride_once(job: Job, values: Mapping[str, Any]) -> Row:
    """A ride that fails is a row with its reason."""
    logger = logging.getLogger("singletrack")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        job = _unloaded(job) if job.cargo else job
        with ExitStack() as cleanup:
            setup = job.setup.with_values(values, "--vary")
            run = run_of(setup, job.controller, job.connect, job.step, cleanup, keep_gains=False)
            if job.inputs:
                run.feed(job.inputs)
            return {**run.ride(job.duration, None, (), cleanup).summary}
    except Exception as error:
        return {"error": " ".join(str(error).split()) or type(error).__name__}
    finally:
        logger.setLevel(level)


@functools.lru_cache(maxsize=1)
def _unloaded(job: Job) -> Job:
    """The same job, with its files in this machine's cache."""

    def here(file: Any) -> Any:
        if str(file) not in job.cargo:
            return file
        (fingerprint, content), name = job.cargo[str(file)], "file" + Path(file).suffix
        return cached("cargo", (fingerprint, name), lambda folder: (folder / name).write_bytes(content)) / name

    layers = job.setup.layers
    values = layers.values | {"terrain.file": str(here(job.setup.parameters["terrain.file"]))}
    setup = dataclasses.replace(job.setup, layers=dataclasses.replace(layers, values=values, path=here(layers.path)))
    return dataclasses.replace(job, setup=setup, controller=here(job.controller), inputs=here(job.inputs), cargo={})
