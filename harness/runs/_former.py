"""What sweeps and inputs still use, until they have moved."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from singletrack.harness.cosim.master import Master, System
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.files.writing import note_read
from singletrack.harness.runs import summary, systems
from singletrack.harness.runs.inputs import Inputs, wire_inputs
from singletrack.harness.runs.recordings import About, Recorder, recording
from singletrack.harness.scenario.limits import check_step, step_count
from singletrack.harness.scenario.paths import read_path
from singletrack.harness.scenario.settings import DEFAULTS
from singletrack.harness.scenario.setups import Setup
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")

STEP, DURATION = 0.01, 10.0
STEP_LIMITS = (1e-5, 10.0)
LONGEST_RIDE = 7 * 24 * 3600.0
MOST_STEPS = 100_000_000
_BLOCK = 500
_ENDINGS = ("fallen", "rider.path.finished")


@dataclass(frozen=True)
class Result:
    """`result["frame.roll"]` is a column."""

    columns: dict[str, Array]
    summary: dict[str, float | bool]
    parameters: Mapping[str, Value]

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]


def run_of(
    setup: Setup,
    controller: str | Path | None,
    connect: Mapping[str, str] | None,
    step: float | None,
    cleanup: ExitStack,
    keep_gains: bool = True,
) -> "Run":
    step = check_step((setup.layers.step or STEP) if step is None else step)
    run = Run(
        systems.standard(setup, controller, step, cleanup, connect, keep_gains=keep_gains), step, setup.parameters
    )
    run.restarts = {round(time / step): changes for time, changes in setup.layers.restarts}
    run.path = setup.layers.path
    if setup.layers.path and controller == "rider":
        header, _ = read_path(setup.layers.path)
        run.duration, run.ends_early = min(header.rows * header.spacing + DURATION, LONGEST_RIDE), True
    return run


class Run:
    def __init__(self, system: System, step: float, parameters: Mapping[str, Value] | None) -> None:
        self.system, self.step, self._parameters = system, step, parameters
        self._inputs: Inputs | None = None
        self.start_time, self.duration, self.ends_early = 0.0, DURATION, False
        """What holds when no duration is asked for. A ride on a path ends early, at its finish or in a fall."""
        self.path: Path | None = None
        self.restarts: dict[int, Mapping[str, Value]] = {}

    def feed(self, path: Path) -> None:
        note_read(path)
        self._inputs, connections = wire_inputs(path, self.system)
        self.system = self.system._replace(connections=connections)
        if self._inputs.times[-1] > self.start_time and not self.ends_early:
            self.duration = float(self._inputs.times[-1]) - self.start_time

    def ride(
        self, duration: float | None, output: Path | None, keep: Sequence[str] | None, cleanup: ExitStack
    ) -> Result:
        count = step_count(self.duration if duration is None else duration, self.step)
        wanted = None if output or keep is None else {*keep, *summary.NEEDS}
        master = Master(self.system, self.step, wanted, self.start_time)
        names = master.columns if keep is None else list(dict.fromkeys(["time", *keep]))
        for name in set(names) - set(master.columns):
            raise SingletrackError(
                f"there is no column {name}{suggestion(name, self.system.units['bicycle'].variables)}"
            )
        if self._inputs:
            master.from_outside[:] = self._outside(master, 1)[0]
        master.start()
        about = About(self._parameters, self.path, self.step) if self._parameters else None
        recorder = cleanup.enter_context(recording(output, master.columns, about)) if output else None

        tally, kept, indices = summary.Tally(master.columns), [], [master.columns.index(name) for name in names]
        endings = [
            master.columns.index(n) for n in _ENDINGS if n in master.columns and self.ends_early and duration is None
        ]
        with progress_bar(count, "Riding", "steps") as bar:
            for rows in self._blocks(master, count, recorder):
                ended = np.flatnonzero(rows[:, endings].any(1))
                rows = rows[: ended[0] + 1] if ended.size else rows
                tally.add(rows)
                if recorder:
                    recorder.add(rows)
                if keep != ():
                    kept.append(rows[:, indices])
                bar.update(len(rows))
                if ended.size:
                    break
        rider = self.system.units.get("rider")
        has_path = bool(self.path or (rider and "path.file" in rider.variables and rider.variables["path.file"].start))
        parameters = self._parameters or DEFAULTS
        columns = dict(zip(names, np.concatenate(kept).T, strict=True)) if kept else {}
        return Result(columns, tally.figures(parameters, has_path), parameters)

    def _outside(self, master: Master, count: int) -> Array:
        assert self._inputs
        return self._inputs.at(master.times(count))[:, [self._inputs.names.index(name) for name in master.outside]]

    def _blocks(self, master: Master, count: int, recorder: Recorder | None) -> Iterator[Array]:
        for end in sorted({*range(_BLOCK, count, _BLOCK), *(n for n in self.restarts if n < count), count}):
            outside = self._outside(master, end - master.count) if self._inputs else None
            yield master.advance(end - master.count, outside, recorder.add if recorder else None)
            if end in self.restarts:
                master.start({"bicycle": self.restarts[end]})
                if recorder:
                    recorder.note_restart(master.time, self.restarts[end])
        yield master.row()[None]
