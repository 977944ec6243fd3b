"""GeoTIFF, ESRI ASCII and PNG height maps, in true metres."""

import math
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.harness.files.extras import require
from singletrack.harness.files.quantities import conversion
from singletrack.harness.scenario.terrain.grid import RUN_UP, Grid, check_steepness, datum_for
from singletrack.harness.scenario.terrain.site import Site, local_plane
from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import Ends
from singletrack.model.errors import SingletrackError

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid", ".png": "PNG"}
"""Named, so that a file cannot choose a driver that reads other files or the network."""
PNG_CELL, PNG_HEIGHT = 1.0, 10.0
HIGHEST_GROUND = 9000.0
"""A value beyond this is a mark for missing data that the file has not declared."""
TRUE_SCALE = 0.003
"""A map whose scale is this close to true, as UTM's is, is ridden as it is. Others are reprojected."""
_UNIT_NAMES = {"us survey foot": "survey_foot", "us survey feet": "survey_foot", "ftus": "survey_foot"}


def read_raster(path: Path, cell: float | None, height: float | None) -> Grid:
    rasterio = require("rasterio", "terrain")
    try:
        with ExitStack() as cleanup:
            cleanup.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            cleanup.enter_context(rasterio.Env(GDAL_CACHEMAX=16_000_000, AAIGRID_DATATYPE="Float64"))
            source = cleanup.enter_context(rasterio.open(path.absolute(), driver=DRIVERS[path.suffix.lower()]))
            if source.transform.b or source.transform.d or source.transform.a <= 0:
                raise SingletrackError(f"{path} is rotated or mirrored; warp it so that north is up")
            raster, site = (source, Site()) if cell or not source.crs else _true_to_scale(path, source, cleanup)
            grid = _empty_grid(path, raster, site, cell)
            known = _read_heights(path, raster, grid, _to_metres(path, source, height, grid.notes))
    except rasterio.errors.RasterioError as error:
        raise SingletrackError(f"{path} cannot be read as a height map: {error.__cause__ or error}") from None
    if (missing := 1 - known.mean()) > 0.005 or (missing and raster is source):
        grid.notes.append(f"{missing:.0%} of the cells have no data, and are filled from their surroundings")
    fill_gaps(grid.heights)
    thin = max(1, len(known) // 100)
    check_steepness(path, np.diff(grid.heights[::thin])[known[::thin, 1:]] / grid.cell[0])
    grid.start = _start(grid, known)
    return grid


def fill_gaps(heights: NDArray[np.float32]) -> None:
    from rasterio.fill import fillnodata

    while np.isnan(heights).any():  # a pass does not reach every corner of an odd shape
        heights[:] = fillnodata(heights.copy(), ~np.isnan(heights), sum(heights.shape))


def _true_to_scale(path: Path, source: Any, cleanup: ExitStack) -> tuple[Any, Site]:
    """The raster itself, or a view of it in a projection of its own."""
    import pyproj
    from rasterio.transform import from_origin
    from rasterio.vrt import WarpedVRT
    from rasterio.warp import Resampling, transform_bounds

    system = pyproj.CRS(source.crs.to_wkt()).to_2d()
    metres = system.axis_info[0].unit_conversion_factor
    if not (system.is_geographic or system.is_projected):
        return source, Site(metres=metres)
    x, y = source.transform * (source.width / 2 + np.array([0, 1, 0]), source.height / 2 + np.array([0, 0, 1]))
    longitude, latitude = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True).transform(x, y)
    cells = pyproj.Geod(ellps="WGS84").inv(longitude[[0, 0]], latitude[[0, 0]], longitude[1:], latitude[1:])[2]
    if not (cells > 0).all():
        raise SingletrackError(f"{path} lies nowhere on Earth; is its coordinate system, {system.name}, the right one?")
    if system.is_projected and np.allclose(cells, np.multiply(source.res, metres), rtol=TRUE_SCALE, atol=0):
        return source, Site(system, metres)

    plane = local_plane(longitude[0], latitude[0])
    west, south, east, north = transform_bounds(source.crs, plane, *source.bounds)
    columns, rows = (max(1, round(span / size)) for span, size in zip((east - west, north - south), cells, strict=True))
    corner = from_origin(-columns * cells[0] / 2, rows * cells[1] / 2, *cells)
    if max(abs(west + east), abs(south + north)) > min(cells):  # its outline is not even about its middle
        corner = from_origin(west, north, *cells)
    view = WarpedVRT(
        source, crs=plane, transform=corner, width=columns, height=rows,
        resampling=Resampling.bilinear, dtype="float64", nodata=np.nan, tolerance=1e-3,
    )  # fmt: skip
    return cleanup.enter_context(view), Site(plane, survey=system)


def _empty_grid(path: Path, raster: Any, site: Site, cell: float | None) -> Grid:
    transform, unplaced = raster.transform, raster.transform.is_identity
    sizes = (transform.a * site.metres, abs(transform.e) * site.metres)
    if cell or unplaced:
        sizes = (cell or PNG_CELL,) * 2
    west, south = transform.c, min(transform.f, transform.f + transform.e * raster.height)
    origin = (west * site.metres + sizes[0] / 2, south * site.metres + sizes[1] / 2)
    grid = Grid.level(raster.height, raster.width, (0.0, 0.0) if unplaced else origin, sizes, str(path))
    grid.site, grid.ends = site, Ends.WITH_GRID
    if converted := unplaced or site.metres != 1 or site.survey is not None:
        grid.notes.append(f"cells are {sizes[0]:.4g} × {sizes[1]:.4g} m")
    grid.move_to_origin(always=converted)
    return grid


def _to_metres(path: Path, source: Any, height: float | None, notes: list[str]) -> Callable[[Array], Array]:
    """From the values of the first band."""
    if source.colorinterp[0].name == "palette":
        palette = np.array(list(source.colormap(1).values()))[:, :3]
        used = np.unique(source.read(1))
        if np.ptp(palette[used], axis=1).any():
            raise SingletrackError(f"{path} is in colour; a height map is grey")
        white = _white(height, notes)
        return lambda values: np.interp(values, np.arange(len(palette)), palette[:, 0] * white / 255)
    if source.driver == "PNG":
        bits = int(source.tags(1, "IMAGE_STRUCTURE").get("NBITS", np.iinfo(source.dtypes[0]).bits))
        scale, offset = _white(height, notes) / (2**bits - 1), 0.0
    else:
        unit = height or _unit_of_height(path, source, notes)
        scale, offset = source.scales[0] * unit, source.offsets[0] * unit
    return lambda values: values * scale + offset


def _white(height: float | None, notes: list[str]) -> float:
    notes.append(f"white is {height or PNG_HEIGHT:g} m above black; a terrain TOML sets grid.cell and grid.height")
    return height or PNG_HEIGHT


def _unit_of_height(path: Path, source: Any, notes: list[str]) -> float:
    """In metres: the band's own, or its vertical system's, or else that of the plan."""
    if (stated := (source.units[0] or "").strip()) and stated.lower() not in ("unknown", "unspecified"):
        place = f"{path}: its heights, whose metres per unit a terrain TOML can give as grid.height"
        return conversion(_UNIT_NAMES.get(stated.lower(), stated), "m", place).factor
    if not source.crs:
        return 1.0
    import pyproj

    system = pyproj.CRS(source.crs.to_wkt())
    last = system.axis_info[-1]
    if len(system.axis_info) == 3:
        return float(last.unit_conversion_factor)
    if system.is_geographic or last.unit_conversion_factor == 1:
        return 1.0
    notes.append(
        f"it states no unit of height, so that of its plan is taken, {last.unit_name}; "
        "for metres, give grid.height = 1 in a terrain TOML"
    )
    return float(last.unit_conversion_factor)


def _read_heights(path: Path, raster: Any, grid: Grid, to_metres: Callable[[Array], Array]) -> NDArray[np.bool_]:
    """Band by band of rows, in double precision until the datum is off. Returns which nodes have data."""
    north_up = raster.transform.e < 0 or raster.transform.is_identity
    heights, datum, stride = grid.heights[:: -1 if north_up else 1], None, max(1, 500_000 // raster.width)
    for top in range(0, raster.height, stride):
        window = ((top, min(top + stride, raster.height)), (0, raster.width))
        if raster.count >= 3:
            red, *others = raster.read((1, 2, 3), window=window)
            if not all(np.array_equal(red, other, equal_nan=True) for other in others):
                raise SingletrackError(f"{path} is in colour; a height map is grey")
        band = to_metres(raster.read(1, window=window, masked=True, out_dtype=float).filled(np.nan))
        band[np.abs(band) > HIGHEST_GROUND] = np.nan
        if datum is None and not np.isnan(band).all():
            datum = datum_for(np.nanmin(band), grid.notes)
        heights[top : top + stride] = band - (datum or 0)
    if datum is None:
        raise SingletrackError(f"{path} has no cell with data within {HIGHEST_GROUND:,.0f} m of sea level")
    return ~np.isnan(grid.heights)


def _start(grid: Grid, known: NDArray[np.bool_]) -> dict[str, float]:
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
