"""Height grids from the files that users have."""

import math
from pathlib import Path

import numpy as np

from singletrack.harness.files.csv_headings import Layout
from singletrack.harness.files.csv_reading import read_table
from singletrack.harness.scenario.terrain import rasters, roads
from singletrack.harness.scenario.terrain.grid import RUN_UP, Grid, check_steepness, datum_for
from singletrack.model.contact.surface import Ends
from singletrack.model.errors import SingletrackError

SUFFIXES = (*rasters.DRIVERS, ".crg", ".csv")
_PROFILE = Layout(
    units={"distance": "m", "height": "m"},
    required=[("distance", "height")],
    aliases=dict.fromkeys(("elevation", "altitude"), "height"),
)
_PROFILE_CELL, _MOST_PROFILE_NODES = 0.01, 2e6


def read_grid(path: Path, cell: float | None = None, height: float | None = None) -> Grid:
    """`cell` replaces a raster's cell size; `height` is the metres per unit of its values, or of white in a PNG."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise SingletrackError(f"{path}: a terrain file ends in .toml, .grid, {', '.join(SUFFIXES)}")
    if suffix in rasters.DRIVERS:
        return rasters.read_raster(path, cell, height)
    if cell or height:
        raise SingletrackError(f"{path} states its own scale, so grid.cell and grid.height do not apply")
    return roads.read_road(path) if suffix == ".crg" else _read_profile(path)


def _read_profile(path: Path) -> Grid:
    table = read_table(path, _PROFILE)
    table.check_rising("distance")
    distance, height = table.columns["distance"], table.columns["height"]
    gaps, length = np.diff(distance), distance[-1] - distance[0]
    if not length > 0:
        raise SingletrackError(f"{path}: a profile needs two different distances")
    check_steepness(path, np.diff(height)[gaps > 0] / gaps[gaps > 0])
    even = np.allclose(gaps, gaps.mean(), rtol=1e-3) and gaps.mean() <= 0.25
    count = len(distance) if even else math.ceil(min(length / _PROFILE_CELL, _MOST_PROFILE_NODES)) + 1
    grid = Grid.level(1, count, (float(distance[0]), 0.0), (float(length) / (count - 1), 1.0), str(path))
    grid.ends, grid.notes = Ends.WITH_GRID, table.notes
    grid.heights[:] = np.interp(grid.coordinates()[0], distance, height - datum_for(height.min(), grid.notes))
    grid.move_to_origin()
    grid.start = {"initial.x": grid.origin[0] - RUN_UP, "initial.y": 0.0, "initial.yaw": 0.0}
    return grid
