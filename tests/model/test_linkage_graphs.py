"""Six-bars, sliders and idlers, and the loads in pivots. Each graph is an FMU of its own, so most runs are long."""

import csv
from collections import defaultdict

import numpy as np
import pytest
import tomli_w
from scipy.integrate import cumulative_simpson
from scipy.interpolate import CubicSpline
from scipy.optimize import root
from support import ride, within

from singletrack.harness import SingletrackError, linkage, simulate
from singletrack.harness.scenario.bikes import read_bike

AXLE = -440 + 30j
WATT = {
    "points": {
        "main": [-5, 61], "horst": [-380, 17], "tail": [-80, 272], "pivot": [28, 258], "nose": [80, 290],
        "knee": [95, 170], "crank": [185, 175], "eye": [75, 175], "mount": [70, -25],
    },
    "links": {
        "frame": ["main", "pivot", "crank", "mount"], "chainstay": ["main", "horst"],
        "seatstay": ["horst", "axle", "tail"], "rocker": ["tail", "pivot", "nose"], "rod": ["nose", "knee"],
        "lever": ["knee", "crank", "eye"],
    },
}  # fmt: skip
STEPHENSON = {
    "points": {
        "low": [10, 20], "low_end": [-55, 15], "high": [15, 75], "high_end": [-50, 100], "horst": [-385, 15],
        "tail": [-80, 272], "pivot": [28, 258], "eye": [80, 300], "mount": [57, 95],
    },
    "links": {
        "frame": ["low", "high", "pivot", "mount"], "lower": ["low", "low_end"], "upper": ["high", "high_end"],
        "chainstay": ["low_end", "high_end", "horst"], "seatstay": ["horst", "axle", "tail"],
        "rocker": ["tail", "pivot", "eye"],
    },
}  # fmt: skip
SLIDING = {
    "points": {
        "main": [0, 80], "rail_low": [8, 50], "rail_high": [-8, 110], "tail": [-40, 300], "pivot": [-25, 215],
        "eye": [-15, 305], "mount": [185, 330],
    },
    "links": {
        "frame": ["rail_low", "rail_high", "pivot", "mount"], "swingarm": ["main", "axle", "tail"],
        "rocker": ["tail", "pivot", "eye"],
    },
    "sliders": {"main": ["rail_low", "rail_high"]},
}  # fmt: skip
SPLIT_PIVOT = {
    "points": {"main": [0, 60], "tail": [-80, 272], "pivot": [28, 258], "eye": [80, 300], "mount": [57, 95]},
    "links": {
        "frame": ["main", "pivot", "mount"], "chainstay": ["main", "axle"], "seatstay": ["axle", "tail"],
        "rocker": ["tail", "pivot", "eye"],
    },
}  # fmt: skip
LAYOUTS = {"watt": WATT, "stephenson": STEPHENSON, "sliding": SLIDING, "split_pivot": SPLIT_PIVOT}
GRAPHS = ["stephenson", *(pytest.param(name, marks=pytest.mark.long) for name in ("watt", "sliding"))]
SHORT_ROCKER = {"rocker_tail": [15, 333], "rocker_nose": [50, 352], "shock_mount": [80, 102]}
MASSLESS = {f"swingarm.{name}": 0 for name in ("mass", "Ixx", "Iyy", "Izz", "Ixz")}
EVENTFUL = {"time": [0, 0.5, 0.5, 1], "pedal_torque": [60, 60, 0, 0], "rear_brake_torque": [0, 0, 80, 80]}


def bike_of(name, folder):
    if name not in LAYOUTS:
        return name
    drawing = {"origin": "bottom_bracket", "unit": "mm", "shock": ["mount", "eye"], **LAYOUTS[name]}
    (folder / "bike.toml").write_text(tomli_w.dumps({"linkage": drawing, "shock": {"max_stroke": 0.05, "sag": 0.3}}))
    return folder / "bike.toml"


def solved(layout, travels):
    """The axle's advance and the stroke in millimetres, from each link's shift and angle as the unknowns."""
    points = {name: complex(*place) for name, place in layout["points"].items()} | {"axle": AXLE}
    links = list(layout["links"].values())

    def places(poses, point):
        poses = np.vstack([np.zeros(3), poses.reshape(-1, 3)])
        moved = (x + 1j * z + points[point] * np.exp(1j * angle / 100) for x, z, angle in poses)
        return [place for place, link in zip(moved, links, strict=True) if point in link]

    def gaps(poses, travel):
        apart = [other - first for first, *others in (places(poses, point) for point in points) for other in others]
        rails = (
            [places(poses, name)[0] for name in (point, *rail)] for point, rail in layout.get("sliders", {}).items()
        )
        off = [((point - start) / (end - start)).imag for point, start, end in rails]
        return [*np.real(apart), *np.imag(apart), *off, (places(poses, "axle")[0] - AXLE).imag - travel]

    poses, rows = np.zeros(3 * len(links) - 3), []
    for travel in travels:
        poses = root(gaps, poses + 1e-3, travel, tol=1e-13).x
        length = abs(places(poses, "eye")[0] - places(poses, "mount")[0])
        rows.append([(places(poses, "axle")[0] - AXLE).real, abs(points["eye"] - points["mount"]) - length])
    return CubicSpline(travels, rows)


@pytest.mark.parametrize("name", GRAPHS)
def test_against_a_separate_solution(name, tmp_path):
    bike = bike_of(name, tmp_path)
    curves = linkage(bike=bike)
    wanted = solved(LAYOUTS[name], np.linspace(0, curves["travel"][-1] * 1e3, 30))
    found = np.column_stack([curves["axle_x"], curves["stroke"]]) * 1e3
    within(found - wanted(curves["travel"] * 1e3), 0.01, f"{name}, mm")

    r = ride(1, {"initial.height": 0.8, "posture": "rigid"}, step=0.002, bike=bike)
    inside = (r["rear_wheel.travel"] >= 0) & (r["rear_wheel.travel"] <= curves["travel"][-1])
    assert np.ptp(r["rear_wheel.travel"][inside]) > 0.9 * curves["travel"][-1]
    found = np.column_stack([r["rear_wheel.axle_x"], r["shock.stroke"]]) * 1e3
    within((found - wanted(r["rear_wheel.travel"] * 1e3))[inside], 0.01, f"{name}, riding, mm")
    eye = np.hypot(*(r[f"linkage.eye.{axis}"] - r[f"linkage.mount.{axis}"] for axis in "xz"))
    assert np.ptp((eye + r["shock.stroke"])[inside]) < 1e-7


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("name", [*GRAPHS, "trail", "enduro", "split_pivot", "downhill"])
def test_each_link_is_in_equilibrium_in_each_load_case(name, locked, command, here):
    values = MASSLESS | {"initial.height": 0.3, "initial.roll": 0.05, "shock.locked": locked}
    result = simulate(bike=bike_of(name, here), values=values, inputs=EVENTFUL, step=0.002, output="ride.csv")
    assert command("linkage --loads ride.csv -o cases.csv")[0] == 0
    rows = list(csv.DictReader((here / "cases.csv").read_text().splitlines()))
    sums = defaultdict(lambda: np.zeros(3))
    for row in rows:
        x, z, fx, fz, my = (float(row[key]) for key in ("x", "z", "fx", "fz", "my"))
        sums[row["case"], row["link"]] += fx, fz, my + z * fx - x * fz
    assert {case for case, _ in sums} >= {"shock", "wheel", "brake", "side_force"}
    within([total for (_, link), total in sums.items() if link != "frame"], 0.01, f"{name}, left over, N and N·m")
    peak = next(row for row in rows if row["case"] == row["load"] == "shock")
    assert np.hypot(float(peak["fx"]), float(peak["fz"])) == pytest.approx(np.abs(result["shock.force"]).max())


def test_an_idler_on_the_main_pivot_removes_chain_growth():
    single_pivot = {"horst_pivot": [-np.sqrt(440**2 - 18**2), 18], "idler": [-10, 165]}
    assert read_bike("downhill").rear.drawing.points["main_pivot"] == pytest.approx(-0.01 + 0.165j)
    values = {"linkage.points": single_pivot, "shock.max_stroke": 0.06}
    within(linkage(bike="downhill", values=values)["chain_growth"], 1e-9, "chain growth, m")


def test_the_chain_works_on_a_moving_idler():
    values = {"posture": "rigid", "initial.height": 0.2, "solver.tolerance": 1e-8}
    r = ride(0.6, values, {"pedal_torque": 80}, step=1e-4, bike="downhill")
    work = cumulative_simpson(r["power.input"] - r["power.loss"], x=r["time"], initial=0)
    within(r["energy"] - r["energy"][0] - work, 0.05, "energy unaccounted for, of over 100 J")

    # The cranks take up what the wheel pays out, less what the path over the idler has grown by.
    p, idler = r.parameters, r["linkage.idler.x"] + 1j * r["linkage.idler.z"]
    centres = r["rear_wheel.axle_x"] + 1j * (p["rear_wheel.radius"] + r["rear_wheel.travel"]), idler
    centres += (complex(p["drivetrain.bottom_bracket_x"], p["drivetrain.bottom_bracket_z"]),)
    radii = [p[f"drivetrain.{name}_radius"] for name in ("sprocket", "idler", "chainring")]
    path = 0
    for span, taper in zip([centres[1] - centres[0], centres[2] - centres[1]], np.diff(radii), strict=True):
        path += np.sqrt(np.abs(span) ** 2 - taper**2) + taper * (np.angle(span) + np.arcsin(taper / np.abs(span)))
    paid_out = radii[0] * (r["state.rear_wheel.angle"] + r["swingarm.angle"]) - path
    within(np.ptp(paid_out - radii[2] * r["crank_angle"]), 1e-6, "chain unaccounted for, m")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"linkage.points.idler": [-100, 0]}, "the idler must lie higher"),
        ({"linkage.points.idle.x": 3}, "no point idle; did you mean idler"),
        ({"linkage.sliders.idler": ["main_pivot", "rocker_pivot"]}, "0 degrees of freedom"),
        ({"linkage.sliders.idler": ["main_pivot", "axle"]}, "slide along two points of one other link"),
        ({"swingarm.pivot_z": 0.5}, "unknown parameter swingarm.pivot_z"),
        (
            {"linkage.points": SHORT_ROCKER, "shock.size": "200x75"},
            "its rocker can go no further",
        ),
    ],
)
def test_what_cannot_be_is_refused(changes, message):
    with pytest.raises(SingletrackError, match=message):
        linkage(bike="downhill", values=changes)


def test_bikes_and_gears_side_by_side(command, here):
    _, printed, _ = command("linkage --bike trail --bike downhill --gears 14,24 -o curves.csv --plot curves.png")
    assert printed.splitlines()[0].split("   ")[-1].strip() == "downhill, 24 teeth"
    rows = list(csv.DictReader((here / "curves.csv").read_text().splitlines()))
    low_gear = [float(row["anti_squat"]) for row in rows if row["bike"] == "trail, 24 teeth"]
    assert low_gear == linkage(values={"drivetrain.sprocket_teeth": 24})["anti_squat"].tolist()
    assert len({row["bike"] for row in rows}) == 4 and (here / "curves.png").exists()
