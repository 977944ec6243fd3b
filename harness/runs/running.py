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
from singletrack.harness.runs.edge import Edge, edge_of
from singletrack.harness.runs.held import refuse_overridden
from singletrack.harness.runs.inputs import InputTable, read_inputs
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
        inputs = None if self.inputs is None else read_inputs(self.inputs, self.system, self.start_time, self.duration)
        count, edge = step_count(self._duration(inputs), self.step), edge_of(self.parameters, self.has_path)
        needs = (*summary.NEEDS, *(edge.needs if edge else ()))
        master = self._master(inputs, {*(keep or ()), *needs, *(self.system.outputs if output or keep is None else ())})
        names = self._kept(master, keep)
        tally, kept, indices = summary.Tally(master.columns), [], [master.columns.index(name) for name in names]
        master.start()
        with ExitStack() as cleanup:
            recorder = cleanup.enter_context(recording(output, master.columns, self.about)) if output else None
            bar = cleanup.enter_context(progress_bar(count, "Riding", "steps"))
            for rows in self._until_it_ends(
                self._blocks(master, count, inputs, recorder), master.columns, inputs, edge
            ):
                tally.add(rows)
                if recorder:
                    recorder.add(rows)
                if names:
                    kept.append(rows[:, indices])
                bar.update(len(rows))
        figures = tally.figures(self.parameters, self.has_path)
        if edge and edge.crossed_at is not None:
            figures["left_terrain_at"] = edge.crossed_at
        columns = dict(zip(names, np.concatenate(kept).T, strict=True)) if kept else {}
        return Result(columns, figures, self.parameters, self.path)

    def _fixed_duration(self, inputs: InputTable | None) -> float | None:
        """If the ride is to last so long whatever happens."""
        if self.duration is not None or self.path_time is not None:
            return self.duration
        if inputs and inputs.end > self.start_time:
            return inputs.end - self.start_time
        return None if self.stop_time is None else self.stop_time - self.start_time

    def _duration(self, inputs: InputTable | None) -> float:
        duration = self._fixed_duration(inputs)
        return min((self.path_time or 0) + DURATION, LONGEST_RIDE) if duration is None else duration

    def _until_it_ends(
        self, blocks: Iterator[Array], columns: list[str], inputs: InputTable | None, edge: Edge | None
    ) -> Iterator[Array]:
        may_end = self._fixed_duration(inputs) is None
        flags = [columns.index(name) for name in _PATH_ENDINGS if may_end and self.path_time is not None]
        for rows in blocks:
            flagged = np.flatnonzero(rows[:, flags].any(1))
            rows = rows[: flagged[0] + 1] if flagged.size else rows
            crossing = edge.crossing(columns, rows) if edge else None
            if may_end and crossing is not None:
                yield rows[: crossing + 1]
                return
            yield rows
            if flagged.size:
                return

    def _master(self, inputs: InputTable | None, wanted: set[str]) -> Master:
        outside = inputs.names if inputs else ()
        refuse_overridden(self.held, self.system, outside)
        master = Master(self.system, self.step, wanted, self.start_time, outside=outside)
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
        return list(dict.fromkeys(["time", *keep])) if len(keep) else []

    def _blocks(
        self, master: Master, count: int, inputs: InputTable | None, recorder: Recorder | None
    ) -> Iterator[Array]:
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
