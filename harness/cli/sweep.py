"""`singletrack sweep`."""

import math
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Duration, Inputs, Output, assignments
from singletrack.harness.cli._ranges import axis
from singletrack.model.errors import SingletrackError


def sweep(
    *,
    vary: Annotated[
        tuple[str, ...], Parameter(metavar="NAME=VALUES", help="a,b,c or LOW:HIGH:COUNT; with --samples also LOW:HIGH.")
    ],
    samples: Annotated[int | None, Parameter(metavar="N", help="So many random points instead of the grid.")] = None,
    seed: Annotated[int, Parameter(help="Of the random points.")] = 0,
    metrics: Annotated[
        Path | None, Parameter(metavar="F.py", help="Each function in it takes a ride, and gives a column.")
    ] = None,
    keep: Annotated[
        tuple[str, ...], Parameter(metavar="NAME", help="A column that the metrics read; faster than all.")
    ] = (),
    inputs: Inputs = None,
    duration: Duration = None,
    workers: Annotated[int | None, Parameter(metavar="N", help="Processes (all cores).")] = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    output: Output = None,
    resume: Annotated[bool, Parameter(help="Go on with the same sweep where it was interrupted.")] = False,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> int:
    """Ride many variants, with one summary row each."""
    from singletrack.harness.runs.sweeping.points import Range

    axes: dict[str, Range | list[str]] = {}
    for name, text in assignments("--vary", vary):
        if name in axes:
            raise SingletrackError(f"--vary {name} is given twice; list all its values at once")
        values = axis(f"--vary {name}", text)
        axes[name] = Range(*values) if isinstance(values, tuple) else values
    options = control.options(bike)
    if options["controller"] is None:
        del options["controller"]  # which leaves it to the sweep; `none` is open loop
    failed = harness.sweep(
        axes,
        samples=samples,
        seed=seed,
        metrics=metrics,
        keep=keep or None,
        inputs=inputs,
        duration=duration,
        workers=workers,
        scheduler=scheduler,
        output=output or sys.stdout.buffer,
        resume=resume,
        **options,
    )
    if failed:
        print(f"{len(failed)} rides failed; the first: {failed[0]['error']}", file=sys.stderr)
    sizes = ((each.count or 1) if isinstance(each, Range) else len(each) for each in axes.values())
    return int(len(failed) == (samples or math.prod(sizes)))
