"""A recording or a result, shown again in a window or filmed."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NoReturn, Unpack

import numpy as np

from singletrack.fmu.packaging import native
from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import CsvFile, read_table
from singletrack.harness.files.extras import require
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.files.writing import claim, guarded, replacing
from singletrack.harness.scenario.options import Choices, Use, only
from singletrack.harness.scenario.recorded import settings_of
from singletrack.harness.scenario.scenario import Scenario, resolve
from singletrack.harness.view import CAMERAS
from singletrack.harness.view.display import check_view
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

FRAME_RATE = 25
_FORMATS: dict[str, dict[str, Any]] = {
    ".mp4": {"codec": "libx264", "quality": 7},
    ".gif": {
        "codec": "gif",
        "pix_fmt_out": "pal8",
        "quality": None,
        # A palette for each frame, so that ffmpeg need not hold the whole film to find one.
        "output_params": ["-vf", "scale=640:-1,split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"],
    },
}
_READ_ON = 2000
"""Rows that are read through to reach a later one. To go further, or back, the file is opened again."""


class Frames:
    """A result's rows, read from disk as they are wanted. Only their times and the latest few are in memory."""

    def __init__(self, path: Path, scenario: Scenario) -> None:
        index = read_table(path, Layout({"time": "s"}, [("time",)], ignored=lambda _: True))
        index.check_rising("time")
        self._path, self.times, self._lines = path, index.columns["time"], np.asarray(index.lines)
        units = {v.name: v.unit for v in native.bicycle(scenario.configuration).interface.variables}
        self._file = CsvFile(path, Layout({"time": "s"} | units, [("time",)], ignored=lambda _: True))
        self._blocks, self._first, self._rows = self._file.blocks(), 0, np.empty((0, len(self._file.names)))

    def between(self, start: float, end: float) -> dict[str, Array]:
        """The columns, up to the row that holds at `end`."""
        stop = int(np.searchsorted(self.times, end + 1e-9, "right"))
        first = min(int(np.searchsorted(self.times, start)), stop - 1)
        if not self._first <= first <= self._first + len(self._rows) + _READ_ON:
            self._blocks, self._first, self._rows = self._file.blocks(self._lines[first]), first, self._rows[:0]
        while self._first + len(self._rows) < stop:
            passed = min(first - self._first, len(self._rows))
            block = np.column_stack(list(next(self._blocks).columns.values()))
            self._first, self._rows = self._first + passed, np.vstack([self._rows[passed:], block])
        rows = self._rows[first - self._first : stop - self._first]
        return _Columns(self._path, zip(self._file.names, rows.T, strict=True))


class _Columns(dict[str, Any]):
    def __init__(self, path: Path, items: Any) -> None:
        super().__init__(items)
        self.path = path

    def __missing__(self, name: str) -> NoReturn:
        raise SingletrackError(f"{self.path} has no column named {name}, which the picture needs")


@guarded
def replay(
    recording: str | Path,
    *,
    video: str | Path | None = None,
    screenshot: str | Path | None = None,
    camera: str = CAMERAS[0],
    start: float | None = None,
    end: float | None = None,
    smooth: bool = False,
    **choices: Unpack[Choices],
) -> None:
    """With `video` or `screenshot` there is no window. The bicycle is the one stored beside the recording."""
    if video and Path(video).suffix.lower() not in _FORMATS:
        raise SingletrackError(f"{video}: a film's name ends in {' or '.join(_FORMATS)}")
    claim(video, screenshot)
    scenario = _scenario_of(Path(recording), only(Choices, choices))
    with ExitStack() as cleanup:
        frames = Frames(Path(recording), scenario)
        earliest, latest = frames.times[[0, -1]]
        first, last = max(earliest, -np.inf if start is None else start), min(latest, np.inf if end is None else end)
        if not first <= last:
            raise SingletrackError(
                f"{recording} runs from {earliest:g} to {latest:g} s, so there is nothing between --start and --end"
            )
        on_screen = not (video or screenshot)
        check_view(camera, screenshot, on_screen)
        from singletrack.harness.view import overlay, scene, window

        smooth = smooth or bool(screenshot and not video)
        view = scene.Scene(scenario, camera, on_screen, smooth)
        cleanup.callback(view.close)

        def show(moment: float, *texts: str) -> None:
            recent = frames.between(moment - overlay.GRAPH_SECONDS - 1, moment)
            view.overlay.note_loads(np.column_stack([recent[name] for name in scene.LOADS]))
            view.draw(_Columns(Path(recording), ((name, float(rows[-1])) for name, rows in recent.items())), *texts)

        if video:
            moments = np.arange(first, last + 1e-9, 1 / FRAME_RATE)
            with (
                replacing(Path(video)) as unfinished,
                closing(_film(unfinished, scene.SIZE)) as film,
                progress_bar(len(moments), "Filming", "frames") as bar,
            ):
                for moment in moments:
                    show(moment)
                    film.send(view.pixels())
                    bar.update()
        if screenshot:
            show(last)
            view.save(Path(screenshot))
        if on_screen:
            screen, moment = window.Window(view, cleanup), first
            while screen.is_open:
                moment += screen.poll() + screen.struck.count("right") - screen.struck.count("left")
                moment = first if "r" in screen.struck else min(max(moment, first), last)
                banner = "The end. Press R to see it again" if moment == last else "Paused" if screen.paused else ""
                show(
                    moment,
                    f"replay, {screen.status()}",
                    banner,
                    f" Left Right  a second back, on\n R           from the start\n{window.HELP}",
                )


def _scenario_of(recording: Path, choices: Choices) -> Scenario:
    if not recording.is_file():
        raise SingletrackError(f"{recording}: no such file")
    if choices.get("bike"):  # on the recording's ground, as when it is played back
        return resolve(Use(takes_path=True), inputs=recording, **choices)
    if not settings_of(recording).is_file():
        raise SingletrackError(
            f"{settings_of(recording)} is missing, so give the --bike and --terrain that {recording} rode on"
        )
    choices["bike"] = settings_of(recording)
    return resolve(Use(takes_path=True), **choices)


def _film(path: Path, size: tuple[int, int]) -> Any:
    ffmpeg = require("imageio_ffmpeg", "video")
    film = ffmpeg.write_frames(
        str(path), size, fps=FRAME_RATE, ffmpeg_log_level="error", **_FORMATS[path.suffix.lower()]
    )
    film.send(None)
    return film
