"""`singletrack terrain`."""

import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from singletrack.harness.cli._options import BikeOptions
from singletrack.harness.files.writing import claim, replacing
from singletrack.model.errors import SingletrackError


def terrain(
    *, output: Annotated[Path, Parameter(alias="-o", metavar="F.grid")], bike: BikeOptions = BikeOptions()
) -> None:
    """Write a terrain as the grid file that the FMU's terrain.file takes."""
    from singletrack.harness.scenario.setups import resolve

    claim(output, own=_is_grid)
    setup = resolve(**bike.choices())
    if not setup.parameters["terrain.file"]:
        raise SingletrackError("this terrain has no grid: the FMU's terrain.* parameters describe it in full")
    with replacing(output, _is_grid) as unfinished:
        shutil.copyfile(str(setup.parameters["terrain.file"]), unfinished)
    values = setup.layers.values | {"terrain.file": str(output.absolute())}
    print(*(f"{n} = {v}" for n, v in values.items() if v and n.startswith(("terrain.", "initial."))), sep="\n")


def _is_grid(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".grid" and file.read(8) == b"STRKTAB1"
