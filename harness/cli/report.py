"""`singletrack report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack import harness


def report(
    *rides: Annotated[Path, Parameter(name="F.csv", help="Results, recordings, or telemetry logs of travel.")],
    output: Annotated[Path, Parameter(name=("--output", "-o"), metavar="F.html", help="The page.")],
) -> None:
    """Set rides side by side on one page, with figures and plots."""
    harness.report(rides, output)
    print(output)
