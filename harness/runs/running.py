"""Steps a system from its start to its end in blocks of rows, which go to the summary, to disk and to memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from singletrack.harness.cosim.master import Master
from singletrack.harness.cosim.system import System
from singletrack.harness.files.names import suggestion
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.runs import summary
from singletrack.harness.runs.edge import edge_of
from singletrack.harness.runs.held import refuse_overridden
from singletrack.harness.runs.inputs import InputTable, read_inputs
from singletrack.harness.runs.recordings import About, Recorder, claim_recording, recording
from singletrack.harness.scenario.limits import LONGEST_RIDE, step_count
from singletrack.harness.scenario.options import Columns
from singletrack.harness.scenario.recorded import Restart
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

DURATION = 10.0
"""In seconds, when nothing else gives one."""
BLOCK = 500
_PATH_ENDINGS = ("fallen", "rider.path.finished")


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
    held: Sequence[str] = ()
    restarts: Sequence[Restart] = ()
    duration: float | None
    start_time: float = 0.0
    stop_time: float | None = None
    path_time: float | None = None
    """The longest that the path may take. With no duration, such a ride ends at its finish or in a fall."""
    path: Path | None = None
    has_path: bool

    def ride(self, output: Path | None, keep: Sequence[str] | None) -> Result:
        if output:
            claim_recording(output, self.about)
        inputs = self.read_inputs()
        account = self.account(inputs, keep)
        wanted = account.wanted | set(self.system.outputs if output else ())
        master = Master(self.system, self.step, wanted, self.start_time, outside=inputs.names if inputs else ())
        account.begin(master.columns)
        if inputs:
            master.from_outside[:] = inputs.over(master.times(1), self.step)[0]
        master.start()
        with ExitStack() as cleanup:
            recorder = cleanup.enter_context(recording(output, master.columns, self.about)) if output else None
            bar = cleanup.enter_context(progress_bar(account.count, "Riding", "steps"))
            for block in self._blocks(master, account.count, inputs, recorder):
                rows = account.add(block)
                if recorder:
                    recorder.add(rows)
                bar.update(len(rows))
                if account.ended:
                    break
        return account.result()

    def read_inputs(self) -> InputTable | None:
        return None if self.inputs is None else read_inputs(self.inputs, self.system, self.start_time, self.duration)

    def account(self, inputs: InputTable | None, keep: Sequence[str] | None) -> "Account":
        refuse_overridden(self.held, self.system, inputs.names if inputs else ())
        duration = self._fixed_duration(inputs)
        longest = min((self.path_time or 0) + DURATION, LONGEST_RIDE) if duration is None else duration
        return Account(self, step_count(longest, self.step), keep, may_end=duration is None)

    def _fixed_duration(self, inputs: InputTable | None) -> float | None:
        """If the ride is to last so long whatever happens."""
        if self.duration is not None or self.path_time is not None:
            return self.duration
        if inputs and inputs.end > self.start_time:
            return inputs.end - self.start_time
        return None if self.stop_time is None else self.stop_time - self.start_time

    def _blocks(
        self, master: Master, count: int, inputs: InputTable | None, recorder: Recorder | None
    ) -> Iterator[Array]:
        restarts = {round(time / self.step): changes for time, changes in self.restarts}
        for end in sorted({*range(BLOCK, count, BLOCK), *(each for each in restarts if each < count), count}):
            outside = inputs.over(master.times(end - master.count), self.step) if inputs else None
            yield master.advance(end - master.count, outside, recorder.add if recorder else None)
            if master.ended:
                break
            if end in restarts:
                master.start({"bicycle": restarts[end]})
                if recorder:
                    recorder.note_restart(master.time, restarts[end])
        yield master.row()[None]


class Account:
    """What is kept of a ride as its rows go by, and whether it has ended."""

    def __init__(self, run: Run, count: int, keep: Sequence[str] | None, may_end: bool) -> None:
        """`count` is the most steps that it takes."""
        self.count, self.ended, self._run, self._keep, self._may_end = count, False, run, keep, may_end
        self._edge = edge = edge_of(run.parameters, run.has_path)
        self.wanted = {*(run.system.outputs if keep is None else keep), *summary.NEEDS, *(edge.needs if edge else ())}

    def begin(self, columns: list[str]) -> None:
        for name in self._keep or ():
            if name not in columns:
                known = (*self._run.system.outputs, *columns)
                raise SingletrackError(f"there is no column {name}{suggestion(name, known)}")
        keep = columns if self._keep is None else self._keep
        self._names = list(dict.fromkeys(["time", *keep])) if len(keep) else []
        self._columns, self._indices = columns, [columns.index(name) for name in self._names]
        follows_path = self._may_end and self._run.path_time is not None
        self._flags = [columns.index(name) for name in _PATH_ENDINGS if follows_path]
        self._tally, self._kept = summary.Tally(columns), list[Array]()

    def add(self, rows: Array) -> Array:
        """Returns those that belong to the ride."""
        if (flagged := np.flatnonzero(rows[:, self._flags].any(1))).size:
            rows, self.ended = rows[: flagged[0] + 1], True
        crossing = self._edge.crossing(self._columns, rows) if self._edge else None
        if self._may_end and crossing is not None:
            rows, self.ended = rows[: crossing + 1], True
        self._tally.add(rows)
        if self._names:
            self._kept.append(rows[:, self._indices])
        return rows

    def result(self) -> Result:
        figures = self._tally.figures(self._run.parameters, self._run.has_path)
        if self._edge and self._edge.crossed_at is not None:
            figures["left_terrain_at"] = self._edge.crossed_at
        columns = dict(zip(self._names, np.concatenate(self._kept).T, strict=True)) if self._kept else {}
        return Result(columns, figures, self._run.parameters, self._run.path)
