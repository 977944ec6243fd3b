"""`singletrack sweep`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Duration, Inputs, Output, assignments
from singletrack.harness.cli._ranges import axis


def sweep(
    *,
    vary: Annotated[
        tuple[str, ...], Parameter(metavar="NAME=VALUES", help="a,b,c or LOW:HIGH:COUNT; with --samples also LOW:HIGH.")
    ],
    samples: Annotated[int | None, Parameter(metavar="N", help="So many random points instead of the grid.")] = None,
    seed: Annotated[int, Parameter(help="Of the random points.")] = 0,
    inputs: Inputs = None,
    duration: Duration = None,
    workers: Annotated[int | None, Parameter(metavar="N", help="Processes (all cores).")] = None,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    output: Output = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> None:
    """Ride many variants, with one summary row each."""
    from singletrack.harness.runs.sweeps import Range

    axes = {name: axis(f"--vary {name}", text) for name, text in assignments("--vary", vary)}
    failed = harness.sweep(
        {name: Range(*values) if isinstance(values, tuple) else values for name, values in axes.items()},
        samples=samples,
        seed=seed,
        inputs=inputs,
        duration=duration,
        workers=workers,
        scheduler=scheduler,
        output=output or sys.stdout.buffer,
        **control.options(bike, "rider"),
    )
    if failed:
        print(f"{len(failed)} rides failed; the first: {failed[0]['error']}", file=sys.stderr)
