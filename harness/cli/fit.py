"""`singletrack fit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, Plot, claim_results

Names = Annotated[list[str], Parameter(metavar="NAME …", consume_multiple=True)]


def fit(
    log: Annotated[Path, Parameter(help="A CSV of time, inputs and measured outputs.")],
    /,
    *,
    free: Annotated[Names, Parameter(help="The parameters to find. One with a * sets all that it matches.")],
    match: Annotated[Names, Parameter(help="The outputs to follow.")],
    output: Annotated[Path | None, Parameter(alias="-o", metavar="BIKE.toml", help="Write the bike.")] = None,
    plot: Plot = None,
    bike: BikeOptions = BikeOptions(),
) -> int:
    """Find parameters from a logged ride."""
    claim_results(None, plot)
    result = harness.fit(log, free, match, output, **bike.choices())
    print(result)
    if plot:
        from singletrack.harness.analysis import plots
        from singletrack.harness.analysis.fitting.plot import fit_figure

        plots.save(fit_figure(result, log.name), plot)
    return 0 if result.settled else 1
