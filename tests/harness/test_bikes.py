"""Bikes in a designer's terms, and the layers of settings."""

import math
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from PIL import Image
from support import published, ride, within

from singletrack.harness import SingletrackError, linkage, stability
from singletrack.harness.analysis.bike_sheet import bike_sheet
from singletrack.harness.scenario.bikes import read_bike

HORST = """
[chart]
head_angle = "64.5 deg"
reach = "475 mm"
stack = "630 mm"
chainstay = "440 mm"
bb_drop = "30 mm"
fork_offset = "44 mm"

[person]
height = "1.78 m"
mass = "74 kg"

[linkage]
origin = "bottom_bracket"
unit = "mm"
shock = ["mount", "nose"]
points = {main = [-5, 61], horst = [-380, 17], tail = [-80, 272], pivot = [28, 258], nose = [80, 300], mount = [57, 95]}

[linkage.links]
frame = ["main", "pivot", "mount"]
chainstay = ["main", "horst"]
seatstay = ["horst", "axle", "tail"]
rocker = ["tail", "pivot", "nose"]

[shock]
size = "205x60"
sag = 0.3
"""
BODIES = ("frame", "torso", "handlebar", "fork", "swingarm")


@pytest.fixture
def written(tmp_path):
    def write(text, name="bike.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def parameters(bike, **values):
    return read_bike(bike).with_values(values).parameters


def place(p, name):
    return complex(p[f"{name}_x"], p[f"{name}_z"])


def total_mass(p):
    return sum(value for name, value in p.items() if name.endswith(".mass"))


def test_a_chart_gives_the_closed_form_and_rides(written):
    bike, random = written(HORST), np.random.default_rng(0)
    for _ in range(20):
        low, high = (1.08, 0.40, 0.58, 0.42, 0.0, 0.03, 0.33), (1.25, 0.52, 0.68, 0.46, 0.06, 0.06, 0.39)
        angle, reach, stack, stay, drop, offset, radius = random.uniform(low, high)
        chart = dict(head_angle=angle, reach=reach, stack=stack, chainstay=stay, bb_drop=drop, fork_offset=offset)  # noqa: C408
        p = parameters(bike, chart=chart, rear_wheel={"radius": radius}, front_wheel={"radius": radius})
        front_centre = reach + (stack - drop) / math.tan(angle) + offset / math.sin(angle)
        assert p["geometry.wheelbase"] == pytest.approx(math.sqrt(stay**2 - drop**2) + front_centre, abs=1e-12)
        assert p["geometry.trail"] == pytest.approx((radius * math.cos(angle) - offset) / math.sin(angle), abs=1e-12)
        assert place(p, "swingarm.pivot") - place(p, "drivetrain.bottom_bracket") == pytest.approx(-0.005 + 0.061j)
    r = ride(1, {"initial.speed": 8}, bike=bike)
    assert not r["fallen"].any() and r["shock.stroke"][0] == pytest.approx(0.018, rel=0.05)


@pytest.mark.parametrize("bike", ["trail", "enduro", "emtb"])
def test_one_entry_moves_all_that_hangs_on_it(bike):
    plain = parameters(bike)
    chart = read_bike(bike).with_values(
        {"chart.bb_drop": plain["rear_wheel.radius"] - plain["drivetrain.bottom_bracket_z"]}
    )
    assert chart.parameters == pytest.approx(plain, abs=1e-12)
    slack = parameters(bike, chart={"head_angle": "61 deg"})
    assert slack["geometry.wheelbase"] > plain["geometry.wheelbase"] + 0.03
    assert total_mass(slack) == pytest.approx(total_mass(plain))

    def on_the_fork(p):
        hub = complex(p["geometry.wheelbase"], p["front_wheel.radius"])
        return (place(p, "fork.com") - hub) * np.exp(-1j * p["geometry.steer_axis_tilt"])

    assert on_the_fork(slack) == pytest.approx(on_the_fork(plain))


def test_a_smaller_rear_wheel_tilts_the_bike(written):
    bike = written(HORST)
    level, mullet = parameters(bike), parameters(bike, rear_wheel={"radius": 0.35})
    assert mullet == pytest.approx(
        parameters(written(HORST + "[rear_wheel]\nradius = 0.35", "mullet.toml"))
        | {"shock.stiffness": level["shock.stiffness"]}
    )
    for before, after in (
        (level, mullet),
        (parameters("enduro"), parameters("enduro", rear_wheel={"size": "27.5x2.4"})),
    ):
        lowered = before["rear_wheel.radius"] - after["rear_wheel.radius"]
        tilt = after["geometry.steer_axis_tilt"] - before["geometry.steer_axis_tilt"]
        assert tilt == pytest.approx(math.asin(lowered / before["geometry.wheelbase"]))
        for name in ("swingarm.pivot", "linkage.lower_joint", "shock.frame", "drivetrain.bottom_bracket"):
            old, new = (place(p, name) - 1j * p["rear_wheel.radius"] for p in (before, after))
            assert new == pytest.approx(old * np.exp(1j * tilt))


def test_the_person_weighs_what_was_said_and_is_near_a_measured_one():
    """Against Jason on the Browser, from BicycleParameters."""
    measured, ours = (
        parameters("city"),
        parameters("city", person={"height": 1.83, "mass": 72}, chart={"seat_angle": "68.5 deg"}),
    )
    assert total_mass(ours) == pytest.approx(total_mass(measured))

    def whole(p):
        masses, centres = zip(*((p[f"{b}.mass"], place(p, f"{b}.com")) for b in ("frame", "torso")), strict=True)
        centre = np.average(centres, weights=masses)
        return centre, p["frame.Iyy"] + p["torso.Iyy"] + np.dot(masses, np.abs(centres - centre) ** 2)

    within(whole(ours)[0] - whole(measured)[0], 0.12, "centre of mass of frame and rider, m")
    within(whole(ours)[1] / whole(measured)[1] - 1, 0.2, "their pitch inertia, relative")
    assert total_mass(parameters("road")) == pytest.approx(80)


def test_a_given_frame_mass_overrules_the_charts_total():
    assert parameters("downhill", **{"frame.mass": 35, "rear_wheel.mass": 12})["frame.mass"] == 35


def test_sizes_and_teeth():
    radii = {"29x2.4": 0.37196, "29″ × 2.4″": 0.37196, "700x28C": 0.339, "650b × 47": 0.339, "57-559": 0.3365}
    for size, radius in (radii | {"650x23c": 0.3085, "650C x 23": 0.3085}).items():
        assert parameters("trail", front_wheel={"radius": size})["front_wheel.radius"] == pytest.approx(radius)
    p = parameters("trail", drivetrain={"chainring_teeth": 32, "sprocket_teeth": 16}, shock={"size": "7.5x2"})
    assert (p["drivetrain.chainring_radius"], p["drivetrain.sprocket_radius"], p["shock.max_stroke"]) == pytest.approx(
        (0.06468, 0.03234, 0.0508), abs=1e-5
    )


def test_named_tyres_and_pressures():
    plain, shod = parameters("benchmark"), parameters("benchmark", tyre="City")
    assert (shod["ideal_rolling"], shod["posture"], shod["rear_wheel.radius"]) == (False, 0, plain["rear_wheel.radius"])
    for bike, usual in (("city", 106e3 / 4), ("trail", 75e3 / 1.7)):
        p = read_bike(bike).with_values({"tyre_pressure": "5 bar"}).with_values({"rear_wheel.pressure": "3 bar"})
        assert (p["front_wheel.radial_stiffness"], p["rear_wheel.radial_stiffness"]) == pytest.approx(
            (5 * usual, 3 * usual)
        )
    with pytest.raises(SingletrackError, match="did you mean mountain"):
        parameters("trail", tyre="montain")


@pytest.mark.parametrize(("bike", "own_mass"), [("trail", 14.6), ("road", 8.0), ("city", 18.21)])
def test_riderless(bike, own_mass):
    assert total_mass(parameters(bike, riderless=True)) == pytest.approx(own_mass)
    assert parameters(bike, riderless=False) == parameters(bike)


@pytest.mark.parametrize("bike", ["enduro", "road", "emtb"])
def test_a_stored_bike_is_the_same_bike(written, bike):
    original = read_bike(bike).with_values({"fork.pressure": "70 psi"})
    stored = read_bike(written(tomli_w.dumps(original.stored())))
    assert (stored.parameters, stored.outline) == (original.parameters, original.outline)


def test_a_sag_is_solved_for_the_file_and_then_kept():
    springs = {name: parameters("enduro")[name] for name in ("fork.stiffness", "shock.stiffness")}
    assert springs.items() <= parameters("enduro", torso={"mass": 80}).items()
    refitted = parameters("enduro", torso={"mass": 80}, shock={"sag": 0.28})
    assert refitted["shock.stiffness"] > 1.3 * springs["shock.stiffness"]
    assert refitted["fork.stiffness"] == springs["fork.stiffness"]


def test_a_point_can_be_set_alone(written):
    p, moved = parameters(written(HORST)), parameters(written(HORST), **{"linkage.points.main.z": "7.1 cm"})
    assert {name for name in p if p[name] != moved[name]} == {"swingarm.pivot_z"}
    assert moved["swingarm.pivot_z"] - p["swingarm.pivot_z"] == pytest.approx(0.01)


@pytest.mark.parametrize("base", ["trail", "enduro"])
def test_an_origin_and_a_unit_with_no_points_change_nothing(written, caplog, base):
    chart = f'base = "{base}"\n' + HORST.partition("[linkage]")[0]
    plain = parameters(written(chart))
    assert parameters(written(chart + '[linkage]\norigin = "bottom_bracket"\nunit = "mm"', "other.toml")) == plain
    assert "has no linkage.points" in caplog.text


def test_a_point_in_another_unit_leaves_the_others():
    in_metres = parameters("enduro", linkage={"points": {"main_pivot": [0.44, 0.41]}})
    in_mm = parameters("enduro", linkage={"unit": "mm", "points": {"main_pivot": [440, 410]}})
    assert in_mm == pytest.approx(in_metres)


def test_a_file_of_the_first_release_keeps_its_masses_and_geometry(written):
    given = {"geometry.wheelbase": 1.23, "rear_wheel.radius": 0.35, "torso.mass": 52.0, "frame.mass": 38.0}
    assert parameters(written(tomli_w.dumps(given))) == parameters("trail") | given


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('tyre = "city"\ngeometry.wheelbase = 1.4', "leaves fork.com_x 0.20 m from the fork"),
        (HORST + "[fork]\ncom_x = 0.6", "fork.com_x and com_z lie 0.5"),
        ("chart.head_angle = 64.5", "outside its limits, 0.8 to 1.6 rad"),
        ('base = "road"\nchart.wheelbase = "1020 mm"', "the other entries give 992 mm"),
        ('base = "gravel"\nfork.sag = 0.2', "this bike is rigid there"),
        ('base = "steer_by_wire"\nposture = "standing"', "no rider that could move"),
        ("riderless = true\nperson.mass = 70", "not both"),
        ("linkage.points.main = [0.4, 0.4]", "linkage.links is missing"),
        ('base = "enduro"\n[linkage]\norigin = "bottom_bracket"\npoints.main_pivot = [0, 0]', "give these points too"),
        ("flywheel.mass = 2", "give its file with --part"),
        ("chrat.reach = 0.4", "did you mean chart.reach"),
        ("rider.mass = 80", "The body is person.mass"),
        ("chart.mass = 9", "leaves too little for the frame"),
        ('rear_wheel.size = "29"', "no wheel size"),
        ("drivetrain = {chainring_teeth = 30, chainring_radius = 0.06}", "not both"),
        (HORST.replace('unit = "mm"', ""), 'set linkage.unit = "mm"'),
        (HORST.replace('origin = "bottom_bracket"', ""), 'set linkage.origin = "bottom_bracket"'),
        (HORST.replace("{main", "{axle = [-420, 30], main"), "the linkage's axle makes it 421 mm"),
        (HORST.replace("205x60", "230x60"), "has its eyes 206 mm apart"),
    ],
)
def test_what_cannot_be_is_refused(written, text, message):
    with pytest.raises(SingletrackError, match=message):
        read_bike(written(text))


@pytest.mark.parametrize("given", [{"geometry.wheelbase": 1.4}, {"geometry.steer_axis_tilt": 0.1}])
def test_a_mass_left_behind_is_refused_unless_a_file_of_the_first_release_could_say_so(written, caplog, given):
    with pytest.raises(SingletrackError, match="the front end moves and leaves"):
        parameters("trail", **given)
    assert parameters(written(tomli_w.dumps(given))) == parameters("trail") | given
    assert "change chart.reach" in caplog.text


def test_a_locked_rear_has_no_curves():
    with pytest.raises(SingletrackError, match="does not move"):
        linkage(bike="city")


RIDER = "mB = 70\nxB = 0.3\nyB = 3e-08\nzB = -1.0+/-0.1, -1.2+/-0.1\n"
RIDER += "IBxx = 8\nIByy = 8,2\nIBzz = 2\nIBxz = (-7.2+/-0.08)e-02"


@pytest.mark.parametrize(("bike", "own_mass"), [("trail", 14.6), ("road", 8.0), ("city", 18.21)])
def test_a_rider_file_counts_the_legs_once(written, bike, own_mass):
    p = read_bike(bike, written(RIDER, "rider.txt")).parameters
    assert total_mass(p) == pytest.approx(70 + own_mass)
    assert (p["torso.com_z"], p["torso.Iyy"], p["torso.Ixz"]) == pytest.approx((1.1, 8.2, 0.072))


def test_a_nested_yaml_file(written):
    benchmark = published("whipple_benchmark")
    values = "".join(f"  {key}: {value}\n" for key, value in benchmark["parameters"].items())
    bike = written(
        f"parameterization: benchmark\nrider: true\ndescription: |\n  two\n  lines\nvalues:\n{values}", "b.yml"
    )
    assert stability(range(3, 8), bike=bike).self_stable == [pytest.approx((4.292, 6.024), abs=1e-3)]
    with pytest.raises(SingletrackError, match="has its rider already"):
        read_bike(bike, Path(written(RIDER, "rider.txt")))


def test_the_bike_command(command, written):
    _, printed, _ = command("bike --plot bike.png --bike", written(HORST))
    rows = {line[:20].strip(): line[20:].split() for line in printed.splitlines()}
    assert rows["reach"][0] == "475.0" and rows["seat angle"][0] == "~75.0°" and rows["torso"][0].startswith("~")
    assert rows["sag"] == ["18.0", "of", "60", "mm,", "30%"] and Image.open("bike.png").width > 1000

    sheet, curves = bike_sheet(bike="enduro"), linkage(bike="enduro")
    assert sheet.rest.springs["shock"].wheel_rate == pytest.approx(curves.at_sag("wheel_rate"), rel=1e-3)
    assert sheet.rest.loads[1] / sum(sheet.rest.loads) == pytest.approx(
        sheet.rest.mass_centre.real / sheet.sagged["wheelbase"]
    )
    assert sheet.sagged["fork_offset"] == pytest.approx(sheet.static["fork_offset"])
    assert sheet.static["trail"] == pytest.approx(0.115)


def test_the_two_mass_skate_is_stable_from_the_published_speed(written):
    """Kooijman, Meijaard, Papadopoulos, Ruina and Schwab 2011, at second hand: from 2.8 m/s, with no wheels."""
    skate = dict.fromkeys(published("whipple_benchmark")["parameters"], 0) | {"w": 1, "lam": math.radians(5), "g": 9.81}
    skate |= {"mB": 10, "xB": 1.2, "zB": -0.4, "mH": 1, "xH": 1.02, "zH": -0.2}
    bike = written("".join(f"{key} = {value}\n" for key, value in skate.items()), "skate.txt")
    ((low, high),) = stability(np.arange(1, 9), bike=bike).self_stable
    assert (low, high) == pytest.approx((2.8, 8), abs=0.05)


def random_terms(random):
    def between(low, high):
        return float(random.uniform(low, high))

    terms = {
        "chart.head_angle": between(1.08, 1.3), "chart.reach": between(0.36, 0.53), "chart.stack": between(0.54, 0.68),
        "chart.chainstay": between(0.425, 0.46), "chart.bb_drop": between(0.015, 0.04),
        "chart.fork_offset": between(0.03, 0.06), "chart.seat_angle": between(1.2, 1.38),
        "chart.drop_bar": random.random() < 0.5, "person.height": between(1.4, 2.05), "person.mass": between(40, 130),
        "rear_wheel.size": random.choice(["26x2.1", "27.5x2.8", "700x25c"]), "front_wheel.size": "29x2.2",
        "posture": random.choice(["rigid", "seated", "standing"]), "tyre_pressure": between(1.2e5, 4e5),
        "fork.pressure": between(3e5, 9e5), "shock.sag": between(0.15, 0.4), "fork.seal_friction": between(0, 60),
    }  # fmt: skip
    share = random.choice([0.3, 1])
    return {name: value for name, value in terms.items() if random.random() < share}


def test_random_terms_on_any_bike_give_one_that_stands_and_lands():
    random = np.random.default_rng(1)
    for _ in range(40):
        bike, terms = (
            str(random.choice(["trail", "enduro", "emtb", "hardtail", "gravel", "city"])),
            random_terms(random),
        )
        if read_bike(bike).outline.rigid_rear:
            terms.pop("shock.sag", None)
        r = ride(0.5, terms | {"initial.height": 0.1}, step=0.05, bike=bike)
        assert not r["fallen"].any() and r["energy"][-1] < r["energy"][0], (bike, terms)
        stored = read_bike(bike).with_values(terms)
        assert read_bike(None).with_values(stored.stored()).parameters == stored.parameters
