"""Height grids from the files that users have."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.harness.files.csv_reading import read_csv
from singletrack.harness.files.extras import require
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.model.errors import SingletrackError

RASTER_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid", ".png": "PNG"}
"""Named, so that a file cannot choose a driver that reads other files or the network."""
SUFFIXES = (*RASTER_DRIVERS, ".crg", ".csv")
MOST_BYTES = 4_000_000_000
FAR_ORIGIN, HIGH_GROUND = 10_000.0, 10.0
"""Coordinates and altitudes beyond these are a survey's, and are moved to the origin to keep their precision."""
PNG_CELL, PNG_HEIGHT = 1.0, 10.0
RUN_UP = 2.0
"""How far from the end of a road the frame starts, in metres."""
ROAD_NODES = 16_000_000
_METRES_PER_DEGREE = 111_195.0


def check_size(path: Path) -> None:
    if not path.is_file():
        raise SingletrackError(f"{path}: no such file")
    if path.stat().st_size > MOST_BYTES:
        raise SingletrackError(f"{path} is larger than the limit of {MOST_BYTES / 1e9:g} GB")


def read_grid(path: Path, cell: float | None = None, height: float | None = None) -> Grid:
    """`cell` replaces a raster's cell size; `height` is the metres per unit of its values, or of white in a PNG."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise SingletrackError(f"{path}: a terrain file ends in .toml, .grid, {', '.join(SUFFIXES)}")
    if suffix in RASTER_DRIVERS:
        return _raster(path, cell, height)
    if cell or height:
        raise SingletrackError(f"{path} states its own scale, so grid.cell and grid.height do not apply")
    return _road(path) if suffix == ".crg" else _profile(path)


def _datum(lowest: float, grid: Grid) -> float:
    datum = math.floor(lowest) if abs(lowest) > HIGH_GROUND else 0
    if datum:
        grid.notes.append(f"z = 0 is at an altitude of {datum} m")
    return datum


def _localise(grid: Grid) -> tuple[float, float]:
    """Moves a survey's grid to the origin, and returns where it was."""
    if max(map(abs, grid.origin)) <= FAR_ORIGIN:
        return 0.0, 0.0
    before, grid.origin = grid.origin, (0.0, 0.0)
    grid.notes.append(f"x = y = 0 is the south-west node, at ({before[0]:.2f}, {before[1]:.2f}) m")
    return before


def _check_steepness(path: Path, slopes: NDArray[Any]) -> None:
    if slopes.size and (typical := np.median(np.abs(slopes))) > 2:
        raise SingletrackError(
            f"{path}: the ground typically rises {typical:.3g} m per metre; are its heights in millimetres, "
            "or its positions in degrees or kilometres?"
        )


def _profile(path: Path) -> Grid:
    table = read_csv(path, dict.fromkeys(("distance", "height"), "m"), ["distance", "height"], lambda _: True)
    table.check_rising("distance")
    distance, height = table.columns["distance"], table.columns["height"]
    gaps, length = np.diff(distance), distance[-1] - distance[0]
    if not length > 0:
        raise SingletrackError(f"{path}: a profile needs two different distances")
    _check_steepness(path, np.diff(height)[gaps > 0] / gaps[gaps > 0])
    even = np.allclose(gaps, gaps.mean(), rtol=1e-3) and gaps.mean() <= 0.25
    count = len(distance) if even else math.ceil(length / max(0.01, length / 2e6)) + 1
    grid = Grid.level(1, count, (float(distance[0]), 0.0), (float(length) / (count - 1), 1.0), str(path))
    grid.heights[:] = np.interp(grid.coordinates()[0], distance, height - _datum(height.min(), grid))
    _localise(grid)
    grid.start = {"initial.x": grid.origin[0] - RUN_UP, "initial.y": 0.0, "initial.yaw": 0.0}
    return grid


def _raster(path: Path, cell: float | None, height: float | None) -> Grid:
    rasterio = require("rasterio", "terrain")
    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=16_000_000, AAIGRID_DATATYPE="Float64"):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(path.absolute(), driver=RASTER_DRIVERS[path.suffix.lower()]) as raster:
                grid, scale = _empty_grid(path, raster, cell, height)
                known = _read_heights(path, raster, grid, scale)
    except rasterio.errors.RasterioError as error:
        raise SingletrackError(f"{path} cannot be read as a height map: {error.__cause__ or error}") from None
    if not known.all():
        from rasterio.fill import fillnodata

        grid.notes.append(f"{1 - known.mean():.0%} of the cells have no data, and are filled from their surroundings")
        while np.isnan(grid.heights).any():  # a pass does not reach every corner of an odd shape
            grid.heights[:] = fillnodata(grid.heights.copy(), ~np.isnan(grid.heights), sum(known.shape))
    thin = max(1, len(known) // 100)
    _check_steepness(path, np.diff(grid.heights[::thin])[known[::thin, 1:]] / grid.cell[0])
    grid.start = _start_on_raster(grid, known)
    return grid


def _empty_grid(path: Path, raster: Any, cell: float | None, height: float | None) -> tuple[Grid, float]:
    """The raster's place and size in metres, and the metres per unit of its values."""
    transform, crs, notes = raster.transform, raster.crs, []
    if transform.b or transform.d or transform.a <= 0:
        raise SingletrackError(f"{path} is rotated or mirrored; warp it so that north is up")
    west, south = transform.c, min(transform.f, transform.f + transform.e * raster.height)
    east_unit = north_unit = 1.0
    if crs and crs.is_geographic:
        north_unit = _METRES_PER_DEGREE
        east_unit = north_unit * math.cos(math.radians(south + abs(transform.e) * raster.height / 2))
    elif crs and crs.to_epsg() == 3857:  # Web Mercator's metres are true only at the equator
        east_unit = north_unit = 1 / math.cosh(south / 6_378_137)
    elif crs and crs.is_projected:
        east_unit = north_unit = crs.linear_units_factor[1]
        height = height or east_unit
    sizes = (cell, cell) if cell else (transform.a * east_unit, abs(transform.e) * north_unit)
    origin = (west * east_unit + sizes[0] / 2, south * north_unit + sizes[1] / 2)
    if transform.is_identity or east_unit != 1:
        origin, sizes = (0.0, 0.0), (cell or PNG_CELL,) * 2 if transform.is_identity else sizes
        notes.append(f"cells are {sizes[0]:.4g} × {sizes[1]:.4g} m, and x = y = 0 is the south-west node")
    scale = (height or 1.0) * raster.scales[0]
    if raster.driver == "PNG":
        scale = (height or PNG_HEIGHT) / np.iinfo(raster.dtypes[0]).max
        notes.append(f"white is {height or PNG_HEIGHT:g} m above black; a terrain TOML sets grid.cell and grid.height")
    grid = Grid.level(raster.height, raster.width, origin, sizes, str(path))
    grid.notes += notes
    _localise(grid)
    return grid, scale


def _read_heights(path: Path, raster: Any, grid: Grid, scale: float) -> NDArray[np.bool_]:
    """Band by band of rows, in double precision until the datum is off. Returns which nodes have data."""
    north_up = raster.transform.e < 0 or raster.transform.is_identity
    heights, datum, stride = grid.heights[:: -1 if north_up else 1], None, max(1, 500_000 // raster.width)
    for top in range(0, raster.height, stride):
        window = ((top, min(top + stride, raster.height)), (0, raster.width))
        band = raster.read(1, window=window, masked=True, out_dtype=float).filled(np.nan)
        coloured = raster.count >= 3 and not np.array_equal(*raster.read((1, 3), window=window))
        if coloured or raster.colorinterp[0].name == "palette":
            raise SingletrackError(f"{path} is in colour; a height map is grey")
        band = band * scale + raster.offsets[0]
        band[(np.abs(band) > 9000) | np.isinf(band)] = np.nan  # no ground is there: a no-data value left undeclared
        if datum is None and not np.isnan(band).all():
            datum = _datum(np.nanmin(band), grid)
        heights[top : top + stride] = band - (datum or 0)
    if datum is None:
        raise SingletrackError(f"{path} has no cell with data within 9,000 m of sea level")
    return ~np.isnan(grid.heights)


def _start_on_raster(grid: Grid, known: NDArray[np.bool_]) -> dict[str, float]:
    """Along the longer side: at the end of a strip, else on gentle, measured ground a third of the way in."""
    from scipy.ndimage import uniform_filter

    x, y = (axis.ravel() for axis in grid.coordinates())
    spans = np.ptp(x), np.ptp(y)
    northward = bool(spans[1] > spans[0])
    if min(spans) < 10:
        place = (x.mean(), y[0] - RUN_UP) if northward else (x[0] - RUN_UP, y.mean())
    else:
        thin = tuple(slice(None, None, max(1, count // 200)) for count in known.shape)
        x, y, measured = x[thin[1]], y[thin[0]], known[thin]
        steepness = uniform_filter(np.hypot(*np.gradient(grid.heights[thin], y, x)) + ~measured, 3)
        rows, columns = np.nonzero(measured)
        aim = np.quantile(x[columns], 0.5 if northward else 0.3), np.quantile(y[rows], 0.3 if northward else 0.5)
        cost = steepness + 0.3 * np.hypot(x - aim[0], y[:, None] - aim[1]) / max(spans)
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        place = x[column], y[row]
    return {"initial.x": float(place[0]), "initial.y": float(place[1]), "initial.yaw": northward * math.pi / 2}


def _road(path: Path) -> Grid:
    """An OpenCRG road, resampled from along its reference line onto x and y."""
    pycrg = require("pycrg", "terrain")
    pycrg.set_message_level(0)
    try:
        with pycrg.RoadSurface.open(path) as road:
            (first, last), (right, left), steps = road.u_range(), road.v_range(), road.increments()
            along = np.linspace(first, last, max(2, round(last - first) + 1))
            line, *edges = (
                np.column_stack(road.uv_to_xy_many(along, np.full_like(along, v)))
                for v in ((left + right) / 2, left, right)
            )
            low, high = np.min(edges, axis=(0, 1)) - 0.5, np.max(edges, axis=(0, 1)) + 0.5
            cell = max(min(0.05, *(step for step in steps if step > 0)), math.sqrt(np.prod(high - low) / ROAD_NODES))
            columns, rows = np.ceil((high - low) / cell).astype(int) + 1
            grid = Grid.level(rows, columns, (low[0], low[1]), (cell, cell), str(path))
            (x,), y = grid.coordinates()
            datum = _datum(road.uv_to_z(first, (left + right) / 2), grid)
            for row, north in enumerate(y):
                u, v = road.xy_to_uv_many(x, np.full_like(x, north[0]))
                grid.heights[row] = road.uv_to_z_many(u.clip(first, last), v.clip(right, left)) - datum
    except pycrg.OpenCRGError as error:
        raise SingletrackError(f"{path} cannot be read as an OpenCRG road: {error}") from None
    if not np.isfinite(grid.heights).all():
        raise SingletrackError(f"{path} has heights that are not numbers")
    grid.notes.append(f"the road is resampled at {cell:.3g} m")
    line -= _localise(grid)
    ahead = (line[1] - line[0]) / math.dist(line[1], line[0])
    grid.waypoints = np.vstack([line[0] - RUN_UP * ahead, line])
    return grid
