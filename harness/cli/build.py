"""`singletrack build`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Joystick


def build(
    *,
    output: Annotated[Path, Parameter(alias="-o", metavar="DIR", help="Where they go.")] = Path("dist"),
    this_platform: Annotated[bool, Parameter(help="Compile only for this machine.")] = False,
    fmi: Annotated[Literal[2, 3], Parameter(metavar="N", help="The FMI version of the bicycle and the rider.")] = 2,
    model_exchange: Annotated[bool, Parameter(help="Add bicycle_me.fmu, for the host's own solver.")] = False,
    joystick: Joystick = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> None:
    """Write the FMUs and SSPs."""
    files = harness.build(
        output,
        joystick_settings=joystick,
        portable=not this_platform,
        fmi=fmi,
        model_exchange=model_exchange,
        **control.options(bike),
    )
    print(*files.values(), sep="\n")
