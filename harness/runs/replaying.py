"""A recording or a result, shown again in a window or filmed."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from singletrack.fmu.packaging import native
from singletrack.harness.files.csv_reading import read_csv
from singletrack.harness.files.extras import require
from singletrack.harness.files.progress import progress_bar
from singletrack.harness.files.writing import replacing
from singletrack.harness.runs.recordings import settings_of
from singletrack.harness.scenario.setups import Choices, resolve
from singletrack.harness.view import CAMERAS
from singletrack.harness.view.display import check_view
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
_DRAWN = (
    "speed",
    "fallen",
    "crank_angle",
    "shock.stroke",
    "fork.travel",
    *(f"frame.{n}" for n in ("x", "y", "z", "yaw", "roll")),
)
_COLUMNS = {"time": "s"} | {
    v.name: v.unit
    for v in native.BICYCLE.interface.variables
    if v.group == "poses"
    or v.name in _DRAWN
    or any(part in v.name for part in (".normal_force", ".contact_", ".ground_f"))
}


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
    table = read_csv(Path(recording), _COLUMNS, list(_COLUMNS), lambda _: True)
    table.check_rising("time")
    if not choices.get("bike"):
        choices["bike"] = settings_of(Path(recording))
        if not settings_of(Path(recording)).is_file():
            raise SingletrackError(
                f"{choices['bike']} is missing, so give the --bike and --terrain that {recording} rode on"
            )
    setup, times = resolve(**choices), table.columns["time"]
    first, last = max(times[0], times[0] if start is None else start), min(times[-1], times[-1] if end is None else end)
    if not first <= last:
        raise SingletrackError(
            f"{recording} runs from {times[0]:g} to {times[-1]:g} s, so there is nothing between --start and --end"
        )
    on_screen = not (video or screenshot)
    check_view(camera, screenshot, on_screen)
    from singletrack.harness.view import overlay, scene, window

    with ExitStack() as cleanup:
        view = scene.Scene(
            setup.parameters, setup.layers.path, camera, on_screen, smooth or bool(screenshot and not video)
        )
        cleanup.callback(view.close)

        def show(moment: float, *texts: str) -> None:
            row = int(np.searchsorted(times, moment + 1e-9, "right")) - 1
            recent = slice(int(np.searchsorted(times, moment - overlay.GRAPH_SECONDS - 1)), row + 1)
            view.overlay.note_loads(
                np.column_stack([table.columns[name][min(recent.start, row) : recent.stop] for name in scene.LOADS])
            )
            view.draw({name: float(values[row]) for name, values in table.columns.items()}, *texts)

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
                banner = "The end. Press R to see it again" if moment == last else "Paused" * screen.paused
                show(
                    moment,
                    f"replay, {screen.status()}",
                    banner,
                    f" Left Right  a second back, on\n R           from the start\n{window.HELP}",
                )


def _film(path: Path, size: tuple[int, int]) -> Any:
    ffmpeg = require("imageio_ffmpeg", "video")
    film = ffmpeg.write_frames(
        str(path), size, fps=FRAME_RATE, ffmpeg_log_level="error", **_FORMATS[path.suffix.lower()]
    )
    film.send(None)
    return film
