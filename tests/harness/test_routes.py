"""Paths from waypoints, survey coordinates and GPS logs, and the ground under them."""

import datetime
import itertools
import subprocess
import sys

import numpy as np
import pyproj
import pytest
import rasterio
from random_trails import street, trail
from rasterio.transform import from_origin
from scipy.spatial import KDTree
from support import terrain_file, within

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.scenario.options import Use
from singletrack.harness.scenario.paths import read_path
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.ground import Ground

SURVEY = "ncols 13\nnrows 4\nxllcenter -12000\nyllcenter -35000\ncellsize 5\n" + "\n".join(
    [" ".join(str(40 + 0.25 * column) for column in range(13))] * 4
)
PLANE = pyproj.Proj("+proj=tmerc +lon_0=14 +lat_0=46 +ellps=WGS84")


class Laid:
    """A path on its ground."""

    def __init__(self, path, terrain=None):
        scenario = resolve(Use(takes_path=True), path=path, terrain=terrain)
        self.header, rows = read_path(scenario.path)
        self.points, self.heading, self.curvature, self.speed = rows[:, :2], *rows.T[2:]
        self.ground, self.parameters = Ground(scenario.parameters), scenario.parameters
        self.heights = self.ground.height(*self.points.T)
        self.grade, self.length = np.diff(self.heights) / self.header.spacing, (len(rows) - 1) * self.header.spacing

    def camber(self):
        aside = 0.8 * np.column_stack([-np.sin(self.heading), np.cos(self.heading)])
        return (self.ground.height(*(self.points + aside).T) - self.ground.height(*(self.points - aside).T)) / 1.6


def distance_to(polyline, points):
    fine = np.concatenate([np.linspace(*ends, 2000) for ends in itertools.pairwise(polyline)])
    return KDTree(fine).query(points)[0]


def gpx(path, places, elevations=None, seconds=None, kind="trk"):
    """`places` are x + iy in metres."""
    points = []
    for n, (longitude, latitude) in enumerate(zip(*PLANE(places.real, places.imag, inverse=True), strict=True)):
        inner = "" if elevations is None or np.isnan(elevations[n]) else f"<ele>{elevations[n]:.1f}</ele>"
        if seconds is not None:
            inner += f"<time>{datetime.datetime.fromtimestamp(1.7e9 + seconds[n], datetime.UTC).isoformat()}</time>"
        points.append(f'<{kind}pt lat="{latitude:.8f}" lon="{longitude:.8f}">{inner}</{kind}pt>')
    body = f"<trk><trkseg>{''.join(points)}</trkseg></trk>" if kind == "trk" else f"<rte>{''.join(points)}</rte>"
    path.write_text(f'<?xml version="1.0"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>')
    return path


@pytest.mark.parametrize("seed", range(10))
def test_the_line_keeps_to_the_straights_between_its_waypoints(seed):
    random = np.random.default_rng(seed)
    legs = 10 ** random.uniform(0, 2, 8) * np.exp(1j * random.uniform(-1.5, 1.5, 8).cumsum())
    places = legs.cumsum() if seed else np.array([0, 100, 110 + 3.5j, 200 + 3.5j])
    waypoints = np.column_stack([places.real, places.imag])
    line = Laid(waypoints).points
    within(distance_to(waypoints, line), 0.5, "a line from the straights between its waypoints")
    assert KDTree(line).query(waypoints)[0].max() < 0.13


def test_a_speed_of_zero_ends_the_ride(here):
    (here / "stop.csv").write_text("x,y,speed\n0,0,5\n30,0,5\n40,0,0\n50,0,0\n")
    laid = Laid("stop.csv")
    assert laid.header.stops and laid.length == pytest.approx(40) and laid.speed[-1] == 0
    result = simulate(path="stop.csv", controller="rider")
    assert result.summary["finished"] and result["rear_wheel.contact_x"][-1] == pytest.approx(40, abs=2)


def test_a_path_is_the_same_as_a_file_as_rows_and_as_columns(here):
    (here / "line.csv").write_text("# x_m,y_m,width_m,speed_kmh\n0,0,3,18\n20,0,3,18\n40,5,3,18\n")
    columns = {"X": [0, 20, 40], "y (cm)": np.array([0, 0, 500]), "speed": 5}
    first, *others = (Laid(path) for path in ("line.csv", [(0, 0, 5), (20, 0, 5), (40, 5, 5)], columns))
    assert all(np.array_equal(first.points, o.points) and np.array_equal(first.speed, o.speed) for o in others)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ([1, 2, 3], "rows of x, y and optionally speed"),
        ({"x": [0, 9], "y": [0, 1, 2]}, "differ in length"),
        ({"x": [0, 9], "y": [0, np.nan]}, "row 1: y is not a finite number"),
        ({"x": [0, 9], "y": 0, "sped": 3}, "did you mean speed"),
        ({"x": [14.1, 14.2], "y": [46, 46]}, "columns in degrees are named lat and lon"),
        ({"lat": [500000, 500100], "lon": [0, 0]}, "latitudes must be from -90 to 90"),
        ({"lat": [46, 49], "lon": [0, 0]}, "it must be from 2 m to 200 km"),
        ({"lat": [46, 46], "lon": [0, 0]}, "the path is 0 m long"),
    ],
)
def test_bad_paths_are_refused(path, message):
    with pytest.raises(SingletrackError, match=message):
        Laid(path)


def test_a_path_moves_with_its_survey(here):
    (here / "survey.asc").write_text(SURVEY)
    result = simulate(terrain="survey.asc", path=[(-11995, -34992), (-11945, -34992)], controller="rider")
    assert result.summary["finished"] and np.ptp(result["rear_wheel.contact_z"]) == pytest.approx(2.5, abs=0.05)
    assert Laid([(5, 8), (55, 8)], "survey.asc").heights[[0, -1]] == pytest.approx([0.25, 2.75], abs=0.01)
    with pytest.raises(SingletrackError, match="never touches its ground"):
        Laid([(900, 8), (950, 8)], "survey.asc")
    with pytest.raises(SingletrackError, match="states no coordinate system"):
        Laid({"lat": [46, 46.001], "lon": 14}, "survey.asc")


def test_a_path_in_utm_needs_no_terrain():
    laid = Laid({"Easting": [556440.5, 556500.5], "Northing": 5394932.25, "Elevation": [540.5, 543.5]})
    assert np.allclose(laid.points[[0, -1]], [(0, 0), (60, 0)])
    assert laid.heights[[0, -1]] == pytest.approx([0.5, 3.5], abs=0.01)


@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:4326", "EPSG:3857", "+proj=tmerc +lon_0=14.1 +units=us-ft"])
def test_a_route_in_degrees_or_in_the_surveys_own_system_lands_on_its_hill(here, system):
    to_system = pyproj.Transformer.from_crs(PLANE.crs, system, always_xy=True)
    (west, east), (south, north) = to_system.transform([-150, 150], [-150, 150])
    corner = from_origin(west, north, (east - west) / 150, (north - south) / 150)
    x, y = to_system.transform(*(corner * tuple(np.mgrid[:150, :150][::-1] + 0.5)), direction="INVERSE")
    with rasterio.open("hill.tif", "w", "GTiff", 150, 150, 1, system, corner, "float64") as raster:
        raster.write(500 + 8 * np.exp(-((x - 30) ** 2 + (y + 20) ** 2) / 2 / 40**2), 1)
        raster.units = ["m"]
    places = np.linspace(-70, 100, 35) - 20j
    for path in (gpx(here / "over.gpx", places), np.column_stack(to_system.transform(places.real, places.imag))):
        laid = Laid(path, "hill.tif")
        assert laid.length == pytest.approx(170, abs=0.3) and laid.heights.argmax() * 0.25 == pytest.approx(
            100, abs=0.8
        )
        assert np.ptp(laid.heights) == pytest.approx(8 - 8 * np.exp(-3.125), abs=0.05)


def test_a_tread_is_cut_across_a_coarse_hillside(here):
    heights = 0.4 * np.mgrid[:40, :80][0] + np.random.default_rng(0).normal(0, 0.08, (40, 80))
    np.savetxt("side.asc", heights, header="ncols 80\nnrows 40\nxllcenter 0\nyllcenter 0\ncellsize 1", comments="")
    path = [(5, 20), (40, 24), (75, 20)]
    cut, uncut = Laid(path, "side.asc"), Laid(path, terrain_file(here, 'grid.file = "side.asc"\ntread.width = 0'))
    within(cut.camber(), 0.01, "a tread's camber")
    assert np.abs(uncut.camber()).mean() > 0.35 and np.diff(cut.grade).std() < np.diff(uncut.grade).std() / 10
    assert np.array_equal(cut.ground.height(np.arange(80), 8), uncut.ground.height(np.arange(80), 8))


@pytest.mark.parametrize("seed", range(6))
def test_a_gps_log_becomes_the_ride_that_was_logged(here, seed):
    """With wander, a first fix far off, a spike, repeated points, gaps in its heights and a pause of five minutes."""
    random = np.random.default_rng(seed)
    seconds = np.arange(500.0)
    x = 4 * (seconds - np.clip(seconds - 100, 0, 300))
    true = x + 30j * np.sin(x / 60)
    wander = np.convolve(random.normal(0, 0.3, (519, 2)) @ (1, 1j), np.ones(20), "valid")
    places = true + wander + random.normal(0, seed / 4, (500, 2)) @ (1, 1j)
    places[[0, 50]] += 9000, 150j
    elevations = np.where(random.random(500) < 0.1, np.nan, 800 + 0.05 * x + random.normal(0, 1, 500))
    twice = np.repeat(np.arange(500), random.integers(1, 3, 500))
    laid = Laid(gpx(here / "log.gpx", places[twice], elevations[twice], seconds[twice]))
    assert laid.length == pytest.approx(np.abs(np.diff(true)).sum(), rel=0.03) and np.abs(laid.curvature).max() < 0.36
    ridden = np.column_stack([true.real, true.imag])[np.r_[0, 4:500:5]]
    from_first_fix = laid.points + (true + wander)[1:2].view(float)
    assert distance_to(ridden, from_first_fix).max() < 8
    assert np.ptp(laid.heights) == pytest.approx(40, abs=3) and np.abs(laid.grade - 0.047).max() < 0.08


def test_there_and_back_with_a_drifting_altimeter_is_one_ground(here):
    x = np.r_[0:300:5, 300:-1:-5].astype(float)
    laid = Laid(gpx(here / "back.gpx", x + np.linspace(0, 2j, len(x)), 0.08 * x + np.linspace(100, 112, len(x))))
    assert (
        np.abs(laid.curvature).max() < 0.36 and np.abs(laid.grade).max() < 0.15 and np.abs(laid.camber()).max() < 0.05
    )
    assert np.ptp(laid.heights) == pytest.approx(24, abs=2)


def test_grades_that_no_one_rides_are_eased(here):
    x = np.arange(0, 1500, 10.0)
    laid = Laid(gpx(here / "alp.gpx", x + 0j, 1000 + np.interp(x, [500, 700, 800, 1000], [0, 150, 150, 0])))
    assert laid.grade.min() > -0.31 and laid.grade.max() < 0.21 and np.ptp(laid.heights) > 80


def test_a_planned_route_is_ridden_with_nothing_else_given(here):
    gpx(here / "plan.gpx", np.array([0, 60, 60 + 50j, 20 + 50j]), np.array([200, 203, 201, 201.0]), kind="rte")
    result = simulate(path="plan.gpx", controller="rider")
    assert result.summary["finished"] and np.ptp(result["frame.z"]) == pytest.approx(2.6, abs=0.5)


def test_which_terrains_take_a_routes_elevations(here):
    path = {"x": [0, 100], "y": 0, "z": [0, 5]}
    assert [round(np.ptp(Laid(path, terrain).heights)) for terrain in (None, "gravel", "flat", "hills")] == [5, 5, 0, 1]
    assert resolve(Use(takes_path=True, terrain="hills"), path=path).parameters["terrain.amplitude_x"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<gpx", "cannot be read as GPX"),
        ('<gpx><wpt lat="1" lon="1"/><wpt lat="1" lon="2"/></gpx>', "no track or route"),
    ],
)
def test_bad_gpx_is_refused(here, refused, text, message):
    (here / "a.gpx").write_text(text)
    assert message in refused("simulate --controller rider --path a.gpx")


def test_the_descent_is_steep_and_tight():
    laid = Laid(None, "descent")
    assert laid.grade.mean() < -0.15 and np.quantile(laid.grade, 0.1) < -0.25
    assert 1 / 3.5 < np.abs(laid.curvature).max() < 1 / 2.5 and np.abs(laid.camber()).max() > 0.7
    assert (laid.heights[:-2] - laid.heights[2:]).max() > 0.6


@pytest.mark.parametrize("draw", [trail, street])
def test_random_ways_are_seeded_and_within_their_bounds(draw):
    first = draw(3)["terrain"].read_text()
    assert first == draw(3)["terrain"].read_text() != draw(4)["terrain"].read_text()
    laid = Laid(None, draw(3)["terrain"])
    assert 80 < laid.length < 200 and np.abs(laid.curvature).max() < 1 / 2.3 and np.abs(laid.camber()).max() < 1.1


@pytest.mark.long
def test_a_hundred_kilometres_of_gravel_fit_in_a_gigabyte(here):
    along = np.arange(0, 92_000, 10.0)
    gpx(here / "far.gpx", (along + 200j * np.sin(along / 350)) * np.exp(0.8j), 500 + 100 * np.sin(along / 2000))
    code = (
        "import resource; from singletrack.harness import simulate;"
        "result = simulate(path='far.gpx', terrain='gravel', controller='rider', duration=20, keep=());"
        "assert not result.summary['fell']; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    kilobytes = int(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout)
    within(kilobytes / 1e6, 1.0, "GB of memory for 100 km of gravel")


def test_the_terrain_command_writes_a_routes_ground(here, command, refused):
    (here / "climb.csv").write_text("x,y,z\n0,0,0\n50,0,2")
    command("terrain --path climb.csv -o climb.grid")
    assert Laid("climb.csv", "climb.grid").heights[-1] == pytest.approx(2, abs=0.01)
    assert "is not a file" in refused("terrain --path . -o climb.grid")
