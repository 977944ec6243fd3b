"""`singletrack simulate`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Duration, Inputs, Output, Plot, claim_results
from singletrack.harness.files.writing import is_standard_output


def simulate(
    system: Annotated[str | None, Parameter(name="SYSTEM.ssp", help="Run this system instead.")] = None,
    /,
    *,
    inputs: Inputs = None,
    duration: Duration = None,
    output: Output = None,
    plot: Plot = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> None:
    """Ride without a window, and print a summary."""
    from singletrack.harness.runs.summary import summary_text

    claim_results(output, plot)
    keep: tuple[str, ...] = ()
    if plot:
        from singletrack.harness.analysis import plots, ride_plot

        keep = (
            *ride_plot.RIDE_COLUMNS,
            *(ride_plot.RIDER_COLUMNS if "rider" in map(str.lower, control.controller) else ()),
        )
    result = harness.simulate(
        system, inputs=inputs, duration=duration, output=output, keep=keep, **control.options(bike)
    )
    print(summary_text(result.summary), file=sys.stderr if is_standard_output(output) else sys.stdout)
    if plot:
        plots.save(ride_plot.ride_figure(result), plot)
