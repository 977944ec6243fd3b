"""`singletrack ride`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Duration, Joystick, ViewOptions


def ride(
    *,
    direct: Annotated[bool, Parameter(help="Give the torques yourself, instead of asking the rider.")] = False,
    record: Annotated[Path | None, Parameter(metavar="F.csv", help="Stream the ride to disk.")] = None,
    duration: Duration = None,
    joystick: Joystick = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
    view: ViewOptions = ViewOptions(),
) -> None:
    """Ride in a window, with keys or a joystick."""
    simulated, elapsed, frames = harness.ride(
        direct=direct,
        record=record,
        duration=duration,
        joystick_settings=joystick,
        camera=view.camera,
        screenshot=view.screenshot,
        smooth=view.smooth,
        **control.options(bike, "rider"),
    )
    print(f"Rode {simulated:.2f} s in {elapsed:.2f} s, at {frames / elapsed:.1f} frames a second")
