"""`singletrack build`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Joystick


def build(
    *,
    output: Annotated[Path, Parameter(alias="-o", metavar="DIR", help="Where they go.")] = Path("dist"),
    this_platform: Annotated[bool, Parameter(help="Compile only for this machine.")] = False,
    joystick: Joystick = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> None:
    """Write the FMUs and SSPs."""
    files = harness.build(output, joystick_settings=joystick, portable=not this_platform, **control.options(bike))
    print(*files.values(), sep="\n")
