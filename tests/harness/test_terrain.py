"""Terrain files and generated ground."""

import numpy as np
import pycrg
import pyproj
import pytest
import rasterio
from PIL import Image
from rasterio.transform import from_origin
from support import terrain_file, within

from singletrack.harness import simulate
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.ground import Ground


def opened(terrain):
    parameters = resolve(terrain=terrain).parameters
    return Ground(parameters), parameters


def rides(terrain):
    return not simulate(terrain=terrain, controller="rider", duration=2, keep=()).summary["fell"]


def geotiff(path, heights, transform, crs, **more):
    with rasterio.open(path, "w", "GTiff", *heights.shape[::-1], 1, crs, transform, heights.dtype, **more) as raster:
        raster.write(heights, 1)
    return path


NORTH, EAST = np.mgrid[39:-1:-1, 0:60]


def test_a_survey_grid_keeps_its_precision_and_north_is_y(here):
    heights = 2840.000_01 + 0.05 * NORTH + 1e-5 * EAST
    header = "NCOLS 60\nNROWS 40\nXLLCORNER 556440\nYLLCORNER 5394932\nCELLSIZE 1\nNODATA_value -9999\n"
    (here / "survey.ASC").write_text(header + "\n".join(" ".join(f"{z:.6f}" for z in row) for row in heights))
    for file in ("survey.ASC", geotiff(here / "survey.tif", heights, from_origin(556440, 5394972, 1, 1), "EPSG:32611")):
        ground, p = opened(file)
        assert ground.height(np.array([10, 11, 10]), np.array([20, 20, 21])) % 1 == pytest.approx(
            [11e-5, 12e-5, 0.05011], abs=2e-7
        )
        assert 0 < p["initial.x"] < 59 and 0 < p["initial.y"] < 39 and rides(file)


def test_cells_with_no_data_do_not_become_pits(here):
    heights = np.where((abs(NORTH - 20) < 6) & ((EAST % 9 > 1) | (NORTH != 20)), 1700 + 0.02 * EAST, 0).astype(
        "float32"
    )
    ground, p = opened(geotiff(here / "gully.tif", heights, from_origin(559705, 4380220, 3, 3), "EPSG:32613", nodata=0))
    assert np.ptp(ground.height(np.arange(-20, 200.0), np.arange(-20, 140.0)[:, None])) < 1.2
    assert abs(p["initial.y"] - 60) < 18


def test_degrees_are_converted_or_refused(here, refused):
    ground, _ = opened(geotiff(here / "globe.tif", 100.0 + 0.1 * EAST, from_origin(10, 60, 1e-4, 1e-4), "EPSG:4326"))
    assert (ground.header.cell_x, ground.header.cell_y) == pytest.approx((5.57, 11.13), rel=0.005)
    for cell in (1e-4, 1 / 120):
        geotiff(here / "bare.tif", 100.0 + EAST, from_origin(10, 60, cell, cell), None)
        assert "degrees" in refused("simulate --terrain bare.tif")


def grade(terrain):
    ground, _ = opened(terrain)
    (west, east), (south, north) = ground.extent
    x, y = (west + east) / 2, (south + north) / 2
    return (ground.height(x + 2, y) - ground.height(x - 2, y)) / 4


@pytest.mark.parametrize(
    ("system", "cell", "per_metre", "unit", "offset"),
    [
        ("EPSG:26913", 1, 1 / 0.3048, "foot", 0),
        ("EPSG:26913+6360", 1, 3937 / 1200, None, 0),
        ("EPSG:2232", 3937 / 1200, 1, "metre", 0),
        ("EPSG:2232+5703", 3937 / 1200, 1, None, 0),
        ("EPSG:2232", 3937 / 1200, 3937 / 1200, None, 0),
        ("EPSG:26913", 1, 1 / 0.3048, "ft", 20_000),
        ('LOCAL_CS["site",UNIT["foot",0.3048]]', 1 / 0.3048, 1 / 0.3048, None, 0),
    ],
)
def test_heights_and_plans_each_have_their_unit(here, system, cell, per_metre, unit, offset):
    corner = (3_000_000, 1_700_000) if "2232" in system else (500_000, 4_400_000)
    geotiff(here / "slope.tif", (100 + 0.05 * EAST) * per_metre, from_origin(*corner, cell, cell), system)
    with rasterio.open("slope.tif", "r+") as raster:
        raster.offsets = [offset]
        if unit:
            raster.units = [unit]
    assert grade("slope.tif") == pytest.approx(0.05, rel=2e-3)


@pytest.mark.parametrize("system", ["EPSG:3857", "EPSG:3395", "EPSG:4087", "EPSG:3413"])
def test_a_map_that_is_not_true_to_scale_is_reprojected(here, system):
    plane = "+proj=tmerc +lon_0=10 +lat_0=60 +ellps=WGS84"
    to_map = pyproj.Transformer.from_crs(plane, system, always_xy=True)
    corner = from_origin(*to_map.transform(0, 0), 2, 2)
    east, _ = to_map.transform(*(corner * (EAST + 0.5, 39.5 - NORTH)), direction="INVERSE")
    assert grade(geotiff(here / "map.tif", 300 + 0.05 * east, corner, system)) == pytest.approx(0.05, rel=3e-3)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "LA"])
def test_white_is_ten_metres_in_any_png(here, mode):
    picture = Image.fromarray(np.where(EAST < 30, 0, 255).astype("uint8"))
    (picture.quantize(2) if mode == "P" else picture.convert(mode)).save("map.png")
    assert opened("map.png")[0].height([5, 50], 20) == pytest.approx([0, 10])


def road(path, rows, increment=1.0, heading=None):
    """Each row has the heights of three long sections, after a heading unless there is one for all."""
    phi = "" if heading is None else f"REFERENCE_LINE_START_PHI = {heading}\nREFERENCE_LINE_END_PHI = {heading}\n"
    path.write_text(
        f"$CT\nA road\n$\n$ROAD_CRG\nREFERENCE_LINE_INCREMENT = {increment}\n{phi}LONG_SECTION_V_RIGHT = -1\n"
        "LONG_SECTION_V_LEFT = 1\nLONG_SECTION_V_INCREMENT = 1\n$\n$ROAD_CRG_MODS\n$\n$KD_Definition\n#:LRFI\n"
        + ("D:reference line phi,rad\n" if heading is None else "")
        + "".join(f"D:long section {n},m\n" for n in (1, 2, 3))
        + "$\n$$$$\n"
        + "".join("".join(" *missing*" if np.isnan(v) else f"{v:10.6f}" for v in row) + "\n" for row in rows)
    )
    return path


def test_each_leg_of_a_hairpin_has_its_own_heights(here):
    u = np.arange(61.0)
    file = road(here / "hairpin.crg", np.column_stack([np.pi * np.clip((u - 25) / 10, 0, 1), *[0.05 * u] * 3]))
    along, across = np.random.default_rng(0).uniform((0.5, -0.9), (59.5, 0.9), (500, 2)).T
    with pycrg.RoadSurface.open(file) as surface:
        x, y = surface.uv_to_xy_many(along, across)
    within(opened(file)[0].height(x, y) - 0.05 * along, 1e-3, "an OpenCRG hairpin's heights")


@pytest.mark.parametrize("heading", [0, np.pi / 4])
def test_a_long_road_keeps_its_texture_on_any_heading(here, heading):
    u = 0.05 * np.arange(6001)
    ground, _ = opened(road(here / "washboard.crg", np.c_[(0.01 * np.sin(2 * np.pi * u / 0.4),) * 3], 0.05, heading))
    line = np.arange(100, 200, 0.01) * np.exp(1j * heading)
    # Eight nodes to a wave, interpolated and then smoothed by the spline.
    assert ground.height(line.real, line.imag).std() * np.sqrt(2) == pytest.approx(0.0088, abs=3e-4)
    beside, beyond = line + 8j * np.exp(1j * heading), line + 210 * np.exp(1j * heading)
    assert [ground.covers(at.real, at.imag).mean() for at in (line, beside, beyond)] == [1, 0, 0]


def test_a_roads_gaps_are_filled_or_named(here, refused):
    rows = np.full((21, 4), 0.3)
    rows[10, 1] = np.nan
    ground, _ = opened(road(here / "gap.crg", rows[:, 1:], heading=0))
    assert ground.height(np.arange(20), -1) == pytest.approx(0.3)
    rows[10, 0] = np.nan
    assert "a heading that is missing" in refused("simulate --terrain", road(here / "lost.crg", rows))


def test_only_measured_or_textured_ground_has_an_edge(here):
    (here / "road.csv").write_text("distance,height\n0,0\n10,0.1")
    assert opened("road.csv")[0].covers([-1, 5, 11], 99).tolist() == [False, True, False]
    assert opened("course")[0].extent and not opened("gravel")[0].extent and not opened("hills")[0].extent
    assert not opened(terrain_file(here, 'grid.x = [0, 9]\nfeature = [{kind = "kerb", x = 3}]'))[0].extent


def test_a_png_height_map(here, refused):
    Image.fromarray((1000 * NORTH).astype("uint16")).save("map.png")
    assert opened("map.png")[0].height(5.0, 20.0) == pytest.approx(10 * 20_000 / 65535, abs=1e-5) and rides("map.png")
    scaled = terrain_file(here, '[grid]\nfile = "map.png"\ncell = 0.5\nheight = 2\n[initial]\nx = 3\n')
    assert (
        opened(scaled)[0].height(5.0, 10.0) == pytest.approx(2 * 20_000 / 65535, abs=1e-5)
        and opened(scaled)[1]["initial.x"] == 3
    )
    Image.new("RGB", (20, 20), (200, 30, 30)).save("map.png")
    assert "is in colour" in refused("simulate --terrain map.png")


def test_an_opencrg_road_is_followed_round_its_bend(here):
    header = """$CT\nA bend\n$\n$ROAD_CRG\nREFERENCE_LINE_START_U = 0\nREFERENCE_LINE_END_U = 30
REFERENCE_LINE_INCREMENT = 1
LONG_SECTION_V_RIGHT = -2\nLONG_SECTION_V_LEFT = 2\nLONG_SECTION_V_INCREMENT = 2\n$\n$KD_Definition\n#:LRFI
D:reference line phi,rad\nD:long section 1,m\nD:long section 2,m\nD:long section 3,m\n$\n$$$$\n"""
    (here / "bend.crg").write_text(
        header + "".join(f"{u / 30:10.6f}{0:10.6f}{0.01 * u:10.6f}{0.02 * u:10.6f}\n" for u in range(31))
    )
    with pycrg.RoadSurface.open("bend.crg") as road:
        place, height = road.uv_to_xy(20.3, 0.7), road.uv_to_z(20.3, 0.7)
    assert place[1] > 5 and opened("bend.crg")[0].height(*place) == pytest.approx(height, abs=1e-3)
    summary = simulate(terrain="bend.crg", controller="rider", keep=()).summary
    assert summary["finished"] and summary["peak_tracking_error"] < 0.2


def test_a_profile_as_a_spreadsheet_saves_it(here, refused):
    (here / "road.csv").write_text(
        "My road\r\nDistance (m);Height (mm)\r\n0;350000\r\n10;350500\r\n10;350600\r\n20,5;350600\r\n"
    )
    ground, _ = opened("road.csv")
    assert ground.height(np.array([-5, 5, 10.1, 99]), 7.0) == pytest.approx([0, 0.25, 0.6, 0.6], abs=1e-4) and rides(
        "road.csv"
    )
    (here / "road.csv").write_text("distance,height\n0,0\n1,25\n2,-10\n3,12\n")
    assert "millimetres" in refused("simulate --terrain road.csv")


@pytest.mark.parametrize("iso_class", ["A", "D"])
def test_iso_8608_spectrum(tmp_path, iso_class):
    ground, _ = opened(terrain_file(tmp_path, f'[roughness]\nclass = "{iso_class}"\n'))
    along, lanes = np.arange(4096) * 0.0125, np.linspace(0, 51.2, 200)[:, None]
    waves, errors = np.fft.rfftfreq(4096, 0.0125), []
    for profiles in (ground.height(along, lanes), ground.height(lanes, along)):
        density = 2 * 0.0125 / 4096 * np.mean(np.abs(np.fft.rfft(profiles)) ** 2, 0)
        for low in 2.83 / 2.0 ** np.arange(1, 5):
            octave = (waves >= low) & (waves < 2 * low)
            errors.append(
                np.mean(density[octave] * (waves[octave] / 0.1) ** 2) / (16e-6 * 4 ** "ABCD".index(iso_class)) - 1
            )
    within(errors, 0.15, f"ISO 8608 class {iso_class}, by octave")


def test_generated_ground_is_seeded_and_repeats(tmp_path):
    x = np.linspace(0, 3, 50)
    first, again, other = (
        opened(terrain_file(tmp_path, f"{note}[grid]\nseed = {seed}\n[cobbles]\n"))[0]
        for note, seed in (("", 1), ("[terrain]\nfriction = 0.5\n", 1), ("", 2))
    )
    assert np.array_equal(first.height(x, 1.0), again.height(x, 1.0)) and not np.allclose(
        first.height(x, 1.0), other.height(x, 1.0)
    )
    assert first.height(x - 1024, 1.0) == pytest.approx(first.height(x, 11.24), abs=1e-6)


@pytest.mark.parametrize(
    ("feature", "heights"),
    [
        ('kind = "kerb"\nlength = 2', {(4.9, 0): 0, (5.1, 0): 0.1, (6.9, 3): 0.1, (7.1, 0): 0}),
        ('kind = "step"\nheight = -0.2', {(4.9, 0): 0, (50, 9): -0.2}),
        (
            'kind = "log"\ndiameter = 0.3\nwidth = 2\nheading = 1.5708',
            {(5, 0.15): 0.3, (5.9, 0.15): 0.3, (8, 0.15): 0, (5, -0.2): 0},
        ),
        ('kind = "ramp"\ntable = 1\nlanding = 2', {(5, 0): 0, (8.5, 0): 0.4, (10, 0): 0.2, (12, 0): 0}),
        ('Kind = "DROP"', {(-9, 0): 0, (4.9, 0): 0.4, (5.1, 0): 0}),
        ('kind = "berm"\nradius = 6\nturn = -3', {(11, -6): 0, (12, -6): 0.3, (10, -6): -0.3, (5, -6): 0, (1, 1): 0}),
    ],
)
def test_features_have_their_shapes(tmp_path, feature, heights):
    ground, _ = opened(terrain_file(tmp_path, f"[grid]\ncell = 0.04\n[[feature]]\nx = 5\n{feature}\n"))
    assert [ground.height(*map(float, place)) for place in heights] == pytest.approx(list(heights.values()), abs=0.005)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", '[[feature]]\nkind = "kerb"\nx = 1\nhight = 1', "feature.0.kerb.hight: unknown key"),
        (
            "a.toml",
            '[[feature]]\nkind = "kerb"\nx = 1\nheight = 120',
            "height: Input should be less than or equal to 10",
        ),
        ("a.toml", '[grid]\nx = [0, 5]\n[[feature]]\nkind = "log"\nx = 9', "is outside the grid"),
        ("a.toml", "[grid]\nx = [0, 1e5]\ny = [0, 1e5]", "more than the limit of 25,000,000"),
        ("a.toml", 'feature = [{kind = "log"}]', "feature.0 needs an x"),
        ("a.toml", 'feature = [{kind = "log", at = 5}]', "there is no path that long"),
        ("a.toml", 'feature = [{kind = "log", x = "5 kg"}]', "the unit kg cannot be converted to m"),
        ("a.toml", 'feature = [{kind = "kerb", x = 0, length = 9e3, width = 9e3}]', "more than the limit"),
        ("a.toml", "grid.height = 5", "height is the scale of a file"),
        ("a.toml", "tread = {}", "a tread needs a path"),
        ("a.toml", '[grid]\nfile = "no.tif"', "no.tif: no such file"),
        ("a.asc", "ncols 90000\nnrows 90000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3", "a.asc"),
        (
            "a.asc",
            "ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n4",
            "a.asc cannot be read as a height map",
        ),
        ("a.tif", "not a picture", "a.tif cannot be read as a height map"),
        ("a.crg", "not a road", "a.crg cannot be read as an OpenCRG road"),
        ("a.grid", "not a grid", "not a singletrack table"),
        ("a.xyz", "", "a terrain file ends in"),
    ],
)
def test_bad_terrain_is_refused(refused, here, name, text, message):
    (here / name).write_text(text)
    assert message in refused("simulate --terrain", name)


def test_the_terrain_command_writes_what_the_fmu_reads(command):
    assert "terrain.friction = 0.7" in command("terrain --terrain gravel -o road.grid")[1]
    assert np.array_equal(
        *(simulate(terrain=t, values={"terrain.friction": 1}, duration=1)["frame.z"] for t in ("gravel", "road.grid"))
    )
