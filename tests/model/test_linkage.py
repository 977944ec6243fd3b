"""Single pivots and four-bars, and the chain."""

import numpy as np
import pytest
import tomli_w
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from support import both_wheels, published, ride, within

from singletrack.harness import SingletrackError, linkage

LINKAGES = {entry["name"]: entry for entry in published("linkages")["linkages"]}
FOUR_BAR = {"frame": ["A", "D", "F"], "lower": ["A", "B"], "stay": ["B", "axle", "C"], "rocker": ["C", "D", "S"]}


def bike_file(folder, points, links=FOUR_BAR, stroke=0.05, **more):
    layout = {"points": points, "links": links, "shock": ["F", "S"], **more}
    (folder / "bike.toml").write_text(tomli_w.dumps({"linkage": layout, "shock": {"max_stroke": stroke}}))
    return folder / "bike.toml"


def points_of(name):
    entry = LINKAGES[name]
    places = {role: np.array(entry["points_mm"][point]) / 1e3 for role, point in entry["roles"].items()}
    return {role: (place - places["axle"] + (0, 0.37)).tolist() for role, place in places.items()}


@pytest.mark.parametrize("name", LINKAGES)
def test_real_linkages(tmp_path, name):
    travel, axle_x, stroke, leverage = np.array(LINKAGES[name]["curve"]).T
    links = FOUR_BAR if "B" in points_of(name) else {"frame": ["A", "F"], "swingarm": ["A", "S", "axle"]}
    bike = bike_file(tmp_path, points_of(name), links, stroke[-1] / 1e3)
    curves = linkage(bike=bike)

    def at(column):
        return CubicSpline(curves["travel"], curves[column])(travel / 1e3)

    within([at("stroke") * 1e3 - stroke, at("axle_x") * 1e3 - axle_x], 0.01, f"{name}, mm")
    within(at("leverage") - leverage, 0.001, f"{name}, leverage")
    r = ride(1, {"initial.height": 0.9, "posture": "rigid"}, step=0.002, bike=bike)
    riding = r["rear_wheel.travel"] * 1e3
    inside = (riding >= 0) & (riding <= travel[-1])
    assert np.ptp(riding[inside]) > 0.9 * travel[-1]
    within(r["shock.stroke"][inside] * 1e3 - CubicSpline(travel, stroke)(riding[inside]), 0.01, f"{name}, riding, mm")
    if name == "PivotMach6":
        assert np.ptp(np.sign(np.diff(curves.poses["lower_link.angle"]))) == 2, "its lower link reverses"


def test_a_drawn_single_pivot_is_the_plain_one(tmp_path):
    points = {"A": [0.465, 0.41], "F": [0.615, 0.61], "S": [0.415, 0.58]}
    drawn = bike_file(tmp_path, points, {"arm": ["S", "axle", "A"], "frame": ["F", "A"]}, 0.055)
    assert np.array_equal(
        ride(1, terrain="hills", bike=drawn)["shock.stroke"], ride(1, terrain="hills")["shock.stroke"]
    )


def test_three_points_in_a_line(tmp_path):
    points = points_of("VitusSommet")
    points["S"] = (np.array(points["D"]) + 0.5 * np.subtract(points["D"], points["C"])).tolist()
    straight = linkage(bike=bike_file(tmp_path, points, stroke=0.04))
    points["S"][1] += 1e-7
    assert linkage(bike=bike_file(tmp_path, points, stroke=0.04))["leverage"][:100] == pytest.approx(
        straight["leverage"][:100], abs=1e-4
    )


def test_a_split_pivot_moves_as_a_single_pivot_and_brakes_as_a_four_bar(tmp_path):
    points = {role: place for role, place in points_of("VitusSommet").items() if role != "B"}
    links = {"rocker": ["C", "D", "S"], "stay": ["axle", "C"], "frame": ["D", "A", "F"], "lower": ["A", "axle"]}
    floating, fixed = (linkage(bike=bike_file(tmp_path, points, links, brake=link)) for link in ("stay", "lower"))
    assert np.array_equal(linkage(bike=bike_file(tmp_path, points, links))["anti_rise"], floating["anti_rise"])
    arm = np.subtract(points["axle"], points["A"])
    assert np.hypot(arm[0] + fixed["axle_x"], arm[1] + fixed["travel"]) == pytest.approx(np.hypot(*arm), abs=1e-10)
    assert np.array_equal(floating["anti_squat"], fixed["anti_squat"])
    assert floating.at_sag("anti_rise") < fixed.at_sag("anti_rise") - 10

    # What the curves say, the ride does: with less anti-rise, braking extends the shock more.
    def extension(link):
        r = ride(
            2, {"initial.speed": 12}, {"rear_brake_torque": 60}, bike=bike_file(tmp_path, points, links, brake=link)
        )
        return r["shock.stroke"][0] - r["shock.stroke"][-1]

    assert extension("stay") > extension("lower") + 2e-4


def test_a_linkage_driven_single_pivot_with_a_floating_shock(tmp_path):
    points = points_of("VitusSommet") | {"B": [0.03, 0.41]}
    links = {"frame": ["A", "D"], "arm": ["A", "axle", "B", "F"], "stay": ["B", "C"], "rocker": ["C", "D", "S"]}
    bike = bike_file(tmp_path, points, links, stroke=0.04)
    r = ride(0.5, {"initial.height": 0.2}, bike=bike)

    def moved(point, link, first):
        turned = complex(*np.subtract(points[point], points[first])) * np.exp(-1j * r[f"{link}.angle"])
        return r[f"{link}.x"] + 1j * r[f"{link}.z"] + turned

    length = np.abs(moved("F", "lower_link", "A") - moved("S", "rocker", "C"))
    assert np.hypot(*np.subtract(points["F"], points["S"])) - length == pytest.approx(r["shock.stroke"], abs=1e-9)
    assert moved("D", "rocker", "C") == pytest.approx(complex(*points["D"]), abs=1e-9)
    assert np.array_equal(r["swingarm.angle"], r["lower_link.angle"])


@pytest.mark.parametrize(
    ("points", "links", "message"),
    [
        (
            {"C": [0.44, 0.603], "S": [0.35, 0.39], "F": [0.35, 0.6]},
            {"lower": ["A", "B", "S"], "rocker": ["C", "D"]},
            r"locks at 0\.\d+ m of wheel travel.* its rocker can go no further",
        ),
        ({"F": [0.5, 0.9]}, {}, "the shock does not shorten at 0 m"),
        ({}, {"rocker": ["C", "S"]}, "3 degrees of freedom at zero travel.*rocker has 1"),
        ({}, {"stay": ["B", "axle", "C", "A"]}, "-1 degrees of freedom.*stay has 3"),
        ({}, {"lower": ["A", "b"]}, "no point b, which its lower names; did you mean B"),
        ({}, {"frame": ["A", "D", "F", "S"], "rocker": ["C", "D"]}, "both eyes of the shock on frame"),
        ({"A": [435.0, 400.0]}, {}, "for millimetres, set linkage.unit"),
    ],
)
def test_impossible_linkages_are_refused(tmp_path, points, links, message):
    with pytest.raises(SingletrackError, match=message):
        linkage(bike=bike_file(tmp_path, points_of("VitusSommet") | points, FOUR_BAR | links))


def test_anti_squat_predicts_the_shock_under_acceleration():
    plain = both_wheels(rolling_resistance=0) | {"posture": "rigid", "aero.drag": 0, "initial.speed": 3}

    def squat(percent):
        height = brentq(
            lambda z: linkage(values={"swingarm.pivot_z": z}).at_sag("anti_squat") - percent, 0.33, 0.47, xtol=1e-5
        )
        r = ride(3, plain | {"swingarm.pivot_z": height}, {"pedal_torque": 30})
        return r["shock.stroke"][-1] - r["shock.stroke"][0]

    low, neutral, high = squat(50), squat(100), squat(150)
    assert low > 5e-4 and high < -5e-4
    within(neutral / low, 0.1, "squat at 100%, as a share of that at 50%")


def test_the_freewheel_does_not_drive_backwards_and_the_cranks_turn_with_the_gear():
    assert np.array_equal(ride(1, inputs={"pedal_torque": -50})["speed"], ride(1)["speed"])
    r = ride(1, {"shock.locked": True}, {"pedal_torque": 20})
    assert r["crank_angle"] * 0.0647 == pytest.approx(r["state.rear_wheel.angle"] * 0.0364)


def test_wheel_rate_is_the_slope_of_wheel_force():
    curves = linkage(bike="enduro")
    assert curves["wheel_rate"] == pytest.approx(
        CubicSpline(curves["travel"], curves["wheel_force"])(curves["travel"], 1), rel=1e-3
    )


def test_kickback_is_the_chain_that_the_swingarm_takes_up():
    """Against the length of the chain, from a mark on the chainring to one on a sprocket that rolls with its wheel."""
    curves = linkage(values={"fork.locked": True, "drivetrain.sprocket_radius": 0.06})
    p, radius = curves.bike.parameters, 0.37
    axle = curves["axle_x"] + 1j * (radius + curves["travel"])
    ring, sprocket, span = p["drivetrain.chainring_radius"], 0.06, 0.44 + 0.34j - axle
    run = np.sqrt(np.abs(span) ** 2 - (ring - sprocket) ** 2)
    chain = run - (ring - sprocket) * -(np.angle(span) + np.arcsin((ring - sprocket) / np.abs(span)))
    ground = np.exp(1j * np.angle(1.2 + 0.37j - axle))
    rolled = np.append(0, np.cumsum((np.diff(axle) / ((ground[1:] + ground[:-1]) / 2)).real)) / radius
    within(curves["pedal_kickback"] - (chain - chain[0] - sprocket * rolled) / ring, 1e-5, "kickback, rad")
    assert curves["pedal_kickback"][-1] > 0.2 and curves["chain_growth"] == pytest.approx(run - run[0])


def test_the_instant_centre_is_where_the_links_point():
    curves = linkage(bike="enduro")
    at = curves.geometry.places(curves.poses)
    centre = curves["instant_centre_x"] + 1j * curves["instant_centre_z"] + (0.44 + 0.34j)
    for fixed, moving in (("main", "lower_joint"), ("rocker_pivot", "upper_joint")):
        within(
            np.sin(np.angle((centre - at[fixed]) / (at[moving] - at[fixed]))), 1e-4, "instant centre off a link, rad"
        )
    assert curves["progression"][-1] == pytest.approx(100 * (1 - curves["leverage"][-1] / curves["leverage"][0]))
