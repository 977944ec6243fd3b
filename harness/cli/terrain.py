"""`singletrack terrain`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack.harness.cli._options import BikeOptions
from singletrack.harness.files.writing import claim, is_standard_output, replacing
from singletrack.model.errors import SingletrackError


def terrain(
    *,
    output: Annotated[Path, Parameter(alias="-o", metavar="F.grid")],
    path: Annotated[str | None, Parameter(metavar="FILE", help="A route that shapes the ground.")] = None,
    bike: BikeOptions = BikeOptions(),
) -> None:
    """Write a terrain as the grid file that the FMU's terrain.file takes."""
    from singletrack.harness.scenario.options import Use
    from singletrack.harness.scenario.scenario import resolve

    claim(output, own=_is_grid)
    scenario = resolve(Use(takes_path=True), **bike.choices() | {"path": path})
    if not (grid := scenario.bike["terrain.file"]):
        raise SingletrackError("this terrain has no grid: the FMU's terrain.* parameters describe it in full")
    with replacing(output, _is_grid) as unfinished:
        shutil.copyfile(grid, unfinished)
    values = {**scenario.bike.given, "terrain.file": str(output.absolute())}
    lines = (
        f"{name} = {value}" for name, value in values.items() if value and name.startswith(("terrain.", "initial."))
    )
    print(*lines, sep="\n", file=sys.stderr if is_standard_output(output) else sys.stdout)


def _is_grid(path: Path) -> bool:
    from singletrack.fmu.table_file import MAGIC

    with path.open("rb") as file:
        return path.suffix.lower() == ".grid" and file.read(len(MAGIC)) == MAGIC
