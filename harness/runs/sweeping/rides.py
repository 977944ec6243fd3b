"""The rides of a sweep, as a worker runs them. A job can carry its files, so the worker may be on another machine."""

import copy
import functools
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from singletrack.fmu.cache import cached, digest, file_digest
from singletrack.fmu.python_units.controller import UserController, run_file
from singletrack.fmu.python_units.imports import with_neighbours
from singletrack.fmu.python_units.packing import controller_files
from singletrack.harness.runs.simulation import Result, run
from singletrack.harness.runs.sweeping.lanes import FEWEST_IN_LANES, ride_in_lanes
from singletrack.harness.scenario.scenario import Scenario
from singletrack.model.errors import ControllerError, SingletrackError

Row = dict[str, Any]
Metrics = Mapping[str, Callable[[Result], Any]]
_quiet = ContextVar("quiet", default=False)
logging.getLogger("singletrack").addFilter(lambda _: not _quiet.get())


class Variant(NamedTuple):
    """One ride."""

    scenario: int
    """Which of the job's."""
    values: Mapping[str, Any]


class Parcel(NamedTuple):
    """A file, with those that must lie beside it."""

    digest: str
    contents: Mapping[str, bytes]


@dataclass(frozen=True, eq=False)
class Job:
    scenarios: Sequence[Scenario]
    """One for each choice of the options that are varied."""
    metrics: Metrics | Path
    keep: Sequence[str] | None
    """The columns that the metrics read; None for all."""
    cargo: Mapping[Path, Parcel] = field(default_factory=dict)
    """By each file's place on the machine that made the job."""

    def files(self) -> dict[Path, dict[str, Path]]:
        """Each that a ride opens, with all that it needs beside it."""
        files = {file: {file.name: file} for scenario in self.scenarios for file in scenario.ridden_files}
        for file in (file for file in files if file.suffix.lower() == ".py"):
            files[file] = controller_files(file, UserController(file, {}))
        if isinstance(self.metrics, Path):
            files[self.metrics] = with_neighbours(self.metrics)
        return files

    def with_cargo(self) -> "Job":
        def parcel(files: Mapping[str, Path]) -> Parcel:
            fingerprint = digest({name: file_digest(file) for name, file in files.items()})
            return Parcel(fingerprint, {name: file.read_bytes() for name, file in files.items()})

        return replace(self, cargo={file: parcel(files) for file, files in self.files().items()})

    @functools.cached_property
    def _places(self) -> dict[Path, Path]:
        """Of the cargo, in this machine's cache."""

        def unload(parcel: Parcel, folder: Path) -> None:
            for name, content in parcel.contents.items():
                (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / "files" / name).write_bytes(content)

        return {
            file: cached("cargo", parcel.digest, functools.partial(unload, parcel), code=()) / "files" / file.name
            for file, parcel in self.cargo.items()
        }

    @functools.cached_property
    def measures(self) -> Metrics:
        if isinstance(self.metrics, Path):
            return _functions_in(self._places.get(self.metrics, self.metrics))
        return self.metrics

    def scenario(self, variant: Variant) -> Scenario:
        """Each ride gets its own copy of a controller that is an object."""
        scenario = self.scenarios[variant.scenario].variant(variant.values)
        if self.cargo:
            scenario = scenario.relocated(lambda file: self._places.get(file, file))
        copies = tuple(each._replace(source=copy.deepcopy(each.source)) for each in scenario.controllers)
        return replace(scenario, controllers=copies)


def ride(job: Job, variants: Sequence[Variant]) -> list[Row]:
    """A ride that fails is a row with its reason. What the lanes leave, they leave to the FMUs to ride or refuse."""
    with quietly():
        results = dict(_in_lanes(job, variants)) if len(variants) >= FEWEST_IN_LANES else {}
        return [_row(job, variant, results.get(number)) for number, variant in enumerate(variants)]


def _in_lanes(job: Job, variants: Sequence[Variant]) -> Iterator[tuple[int, Result]]:
    groups: dict[object, dict[int, Scenario]] = {}
    for number, variant in enumerate(variants):
        with suppress(SingletrackError):
            scenario = job.scenario(variant)
            groups.setdefault((variant.scenario, scenario.configuration), {})[number] = scenario
    for group in groups.values():
        if len(group) >= FEWEST_IN_LANES:
            yield from ride_in_lanes(group, job.keep).items()


def _row(job: Job, variant: Variant, result: Result | None) -> Row:
    row: Row = {}
    try:
        result = result or run(job.scenario(variant), keep=job.keep, keep_gains=False)
        row |= result.summary
        for name, metric in job.measures.items():
            row[name] = _measured(name, metric, result)
    except Exception as error:
        reason = str(error).removeprefix("--vary: ").removeprefix("--set ")  # in a cell, a dash would be escaped
        row["error"] = " ".join(reason.split()) or type(error).__name__
    return row


@contextmanager
def quietly() -> Iterator[None]:
    """For this thread alone: a worker of a cluster may have several."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def _measured(name: str, metric: Callable[[Result], Any], result: Result) -> Any:
    try:
        value = metric(result)
        value = value.item() if hasattr(value, "item") else value
        return value if value is None or isinstance(value, bool | int | str) else float(value)
    except Exception as error:
        raise SingletrackError(f"the metric {name} raised {type(error).__name__}: {error}") from error


def _functions_in(path: Path) -> Metrics:
    if not path.is_file():
        raise SingletrackError(f"{path}: no such file of metrics")
    try:
        module = run_file(path)
    except Exception as error:
        raise ControllerError(f"{path} raised {type(error).__name__} while loading: {error}") from error
    own = {name: value for name, value in vars(module).items() if inspect.isfunction(value) and name[0] != "_"}
    if functions := {name: value for name, value in own.items() if value.__module__ == module.__name__}:
        return functions
    raise SingletrackError(f"{path} defines no function; each metric is one that takes a ride and returns a number")
