"""Steps a system from its start to its end in blocks of rows, which go to the summary, to disk and to memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from singletrack.harness.cosim.master import Master
from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.runs import summary
from singletrack.harness.runs._former import read_inputs
from singletrack.harness.runs.recordings import About, Recorder, claim_recording, recording
from singletrack.harness.scenario.limits import LONGEST_RIDE, step_count
from singletrack.harness.scenario.options import Columns
from singletrack.harness.scenario.recorded import Restart
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

DURATION = 10.0
"""In seconds, when nothing else gives one."""
_BLOCK = 500
_PATH_ENDINGS = ("fallen", "rider.path.finished")

Inputs = Any


@dataclass(frozen=True)
class Result:
    """`result["frame.roll"]` is a column."""

    columns: dict[str, Array]
    summary: summary.Figures
    parameters: Mapping[str, Value]
    path: Path | None = None
    """The table of the line that was to be ridden."""

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]


@dataclass(frozen=True, kw_only=True)
class Run:
    system: System
    step: float
    parameters: Mapping[str, Value]
    """The bicycle's, if there is one."""
    about: About | None
    inputs: Path | Columns | None
    restarts: Sequence[Restart] = ()
    duration: float | None
    """As asked for. The ride then lasts so long, whatever happens."""
    start_time: float = 0.0
    stop_time: float | None = None
    path_time: float | None = None
    """The longest that the path may take. With no duration, such a ride ends at its finish or in a fall."""
    path: Path | None = None
    has_path: bool

    def ride(self, output: Path | None, keep: Sequence[str] | None) -> Result:
        if output:
            claim_recording(output, self.about)
        inputs = None if self.inputs is None else read_inputs(self.inputs, self.system)
        count = step_count(self._duration(inputs), self.step)
        master = self._master(inputs, None if output or keep is None else {*keep, *summary.NEEDS})
        names = self._kept(master, keep)
        follows_path = self.duration is None and self.path_time is not None
        endings = [master.columns.index(name) for name in _PATH_ENDINGS if follows_path]
        tally, kept, indices = summary.Tally(master.columns), [], [master.columns.index(name) for name in names]
        master.start()
        with ExitStack() as cleanup:
            recorder = cleanup.enter_context(recording(output, master.columns, self.about)) if output else None
            bar = cleanup.enter_context(progress_bar(count, "Riding", "steps"))
            for rows in self._blocks(master, count, inputs, recorder):
                ended = np.flatnonzero(rows[:, endings].any(1))
                rows = rows[: ended[0] + 1] if ended.size else rows
                tally.add(rows)
                if recorder:
                    recorder.add(rows)
                if names:
                    kept.append(rows[:, indices])
                bar.update(len(rows))
                if ended.size:
                    break
        columns = dict(zip(names, np.concatenate(kept).T, strict=True)) if kept else {}
        return Result(columns, tally.figures(self.parameters, self.has_path), self.parameters, self.path)

    def _duration(self, inputs: Inputs | None) -> float:
        if self.duration is not None:
            return self.duration
        if self.path_time is not None:
            return min(self.path_time + DURATION, LONGEST_RIDE)
        if inputs and inputs.end > self.start_time:
            return float(inputs.end - self.start_time)
        return DURATION if self.stop_time is None else self.stop_time - self.start_time

    def _master(self, inputs: Inputs | None, wanted: set[str] | None) -> Master:
        master = Master(self.system, self.step, wanted, self.start_time, outside=inputs.names if inputs else ())
        if inputs:
            master.from_outside[:] = inputs.over(master.times(1), self.step)[0]
        return master

    def _kept(self, master: Master, keep: Sequence[str] | None) -> list[str]:
        if keep is None:
            return master.columns
        for name in keep:
            if name not in master.columns:
                known = (*self.system.outputs, *master.columns)
                raise SingletrackError(f"there is no column {name}{suggestion(name, known)}")
        return list(dict.fromkeys(["time", *keep])) if keep else []

    def _blocks(self, master: Master, count: int, inputs: Inputs | None, recorder: Recorder | None) -> Iterator[Array]:
        restarts = {round(time / self.step): changes for time, changes in self.restarts}
        for end in sorted({*range(_BLOCK, count, _BLOCK), *(each for each in restarts if each < count), count}):
            outside = inputs.over(master.times(end - master.count), self.step) if inputs else None
            yield master.advance(end - master.count, outside, recorder.add if recorder else None)
            if master.ended:
                break
            if end in restarts:
                master.start({"bicycle": restarts[end]})
                if recorder:
                    recorder.note_restart(master.time, restarts[end])
        yield master.row()[None]
