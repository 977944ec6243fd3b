"""`singletrack replay`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ViewOptions


def replay(
    recording: Annotated[Path, Parameter(name="F.csv", help="A recording or a result.")],
    /,
    *,
    video: Annotated[Path | None, Parameter(metavar="F.mp4|F.gif", help="Write a film; needs no screen.")] = None,
    start: Annotated[float | None, Parameter(metavar="S", help="The first moment to show.")] = None,
    end: Annotated[float | None, Parameter(metavar="S", help="The last moment to show.")] = None,
    bike: BikeOptions = BikeOptions(),
    view: ViewOptions = ViewOptions(),
) -> None:
    """Show a recording or a result, or film it."""
    harness.replay(
        recording,
        video=video,
        start=start,
        end=end,
        camera=view.camera,
        screenshot=view.screenshot,
        smooth=view.smooth,
        **bike.choices(),
    )
