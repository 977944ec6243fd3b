"""`singletrack stability`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, Output, Plot, claim_results
from singletrack.harness.cli._ranges import axis, numbers
from singletrack.model.errors import SingletrackError


def stability(
    *,
    speeds: Annotated[str, Parameter(metavar="LOW:HIGH:COUNT", help="Or a list a,b,c.")] = "0:15:151",
    state_space: Annotated[
        float | None, Parameter(metavar="SPEED", help="Instead, the matrices A and B at this speed.")
    ] = None,
    output: Output = None,
    plot: Plot = None,
    bike: BikeOptions = BikeOptions(),
) -> None:
    """Eigenvalues against speed, and the self-stable range."""
    from singletrack.harness.files.csv_writing import write_csv

    claim_results(output, plot)
    if state_space is not None:
        if plot:
            raise SingletrackError("--state-space gives matrices, which have no --plot")
        model = harness.state_space(state_space, **bike.choices())
        rows = [[name, *a, *b] for name, a, b in zip(model.states, model.A.tolist(), model.B.tolist(), strict=True)]
        write_csv(output or Path("-"), ["rate_of", *model.states, *model.inputs], rows)
        return
    result = harness.stability(_speeds(speeds), **bike.choices())
    print(result.verdict())
    if output:
        modes = ([speed, name, value.real, value.imag] for speed, name, value in result.modes)
        write_csv(output, ["speed", "mode", "real", "imaginary"], modes)
    if plot:
        from singletrack.harness.analysis import plots
        from singletrack.harness.analysis.stability_plot import stability_figure

        plots.save(stability_figure(result, bike.title), plot)


def _speeds(text: str) -> list[float]:
    import numpy as np

    speeds = axis("--speeds", text)
    if isinstance(speeds, list):
        return numbers("--speeds", speeds)
    low, high, count = speeds
    if not count or not 0 < count < 1e6:
        raise SingletrackError(f"--speeds {text}: give LOW:HIGH:COUNT, with a count from 1 to 10,000")
    return list(np.linspace(low, high, count).tolist())
