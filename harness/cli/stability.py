"""`singletrack stability`."""

import math
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, ControlOptions, Output, Plot, claim_results
from singletrack.harness.cli._ranges import axis
from singletrack.model.errors import SingletrackError


def stability(
    *,
    speeds: Annotated[
        str | None, Parameter(metavar="LOW:HIGH:COUNT", help="Or a list a,b,c. By default 0 to 15 m/s.")
    ] = None,
    state_space: Annotated[
        str | None, Parameter(metavar="SPEED", help="Instead, the matrices A and B at this speed.")
    ] = None,
    output: Output = None,
    plot: Plot = None,
    bike: BikeOptions = BikeOptions(),
    control: ControlOptions = ControlOptions(),
) -> None:
    """Eigenvalues against speed, and the stable range: of the bicycle alone, or under controllers."""
    from singletrack.harness.files.csv_writing import write_csv

    claim_results(output, plot)
    if state_space is not None:
        unused = {"--plot": plot, "--speeds": speeds, "--controller": control.controller, "--connect": control.connect}
        if given := next((option for option, value in (unused | {"--path": control.path}).items() if value), None):
            raise SingletrackError(f"--state-space gives the bicycle's matrices at one speed, so it takes no {given}")
        model = harness.state_space(state_space, step=control.step, **bike.choices())
        rows = [[name, *a, *b] for name, a, b in zip(model.states, model.A.tolist(), model.B.tolist(), strict=True)]
        write_csv(output or Path("-"), ["next" if model.step else "rate_of", *model.states, *model.inputs], rows)
        return
    result = harness.stability(None if speeds is None else _speeds(speeds), **control.options(bike))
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

    from singletrack.harness.files.quantities import quantity

    def speed(given: str) -> float:
        if not math.isfinite(number := quantity(given, "m/s", f"--speeds: {given}")):
            raise SingletrackError(f"--speeds: {given} is not a finite number")
        return number

    speeds = axis("--speeds", text)
    if isinstance(speeds, list):
        return list(map(speed, speeds))
    low, high, count = speeds
    if not count or not 0 < count < 1e6:
        raise SingletrackError(f"--speeds {text}: give LOW:HIGH:COUNT, with a count from 1 to 10,000")
    return list(np.linspace(speed(low), speed(high), count).tolist())
