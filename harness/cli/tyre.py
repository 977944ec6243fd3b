"""`singletrack tyre`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, Output, Plot, claim_results


def tyre(
    *,
    load: Annotated[str | None, Parameter(metavar="N", help="On the tyre; by default as at rest.")] = None,
    output: Output = None,
    plot: Plot = None,
    bike: BikeOptions = BikeOptions(),
) -> None:
    """The front tyre's steady forces and moment against each slip."""
    from singletrack.harness.files.csv_writing import write_csv

    claim_results(output, plot)
    curves = harness.tyre(load, **bike.choices())
    if output or not plot:
        write_csv(output or Path("-"), list(curves), zip(*(column.tolist() for column in curves.values()), strict=True))
    if plot:
        from singletrack.harness.analysis import plots
        from singletrack.harness.analysis.tyre_plot import tyre_figure

        plots.save(tyre_figure(curves, bike.title), plot)
