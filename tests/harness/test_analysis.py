"""`stability` and `linkage`, and measured bicycles."""

import csv
from pathlib import Path

import numpy as np
import pytest
import whipple
from PIL import Image
from scipy.linalg import expm
from support import both_wheels, published, ride, within

from singletrack.fmu.packaging import native
from singletrack.harness import SingletrackError, simulate, stability, state_space
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.linear import about_straight, level_riding, steering_model
from singletrack.model.analysis.ranges import negative_ranges


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_the_stability_command(command):
    _, printed, _ = command("stability --bike benchmark --speeds 0:10:21 -o modes.csv --plot modes.png")
    assert printed == "Self-stable from 4.292 to 6.024 m/s\n" and Image.open("modes.png").width > 1000
    weave = [row for row in rows_of("modes.csv") if (row["speed"], row["mode"]) == ("5.0", "weave")]
    assert [abs(float(row["imaginary"])) for row in weave] == pytest.approx([4.46486771] * 2)
    assert "rate_of,rear_wheel.contact_y,frame.yaw" in command("stability --state-space 5")[1]


@pytest.mark.parametrize(
    ("speeds", "verdict"),
    [
        ("0:12:4", "Self-stable from 4.292 to 6.024 m/s"),
        ("0,12", "Self-stable from 4.292 to 6.024 m/s"),
        ("5:10:11", "Self-stable from below 5 to 6.024 m/s"),
        ("2:5:2", "Self-stable from 4.292 to beyond 5 m/s"),
        ("7:12:2", "Not self-stable at any speed from 7 to 12 m/s"),
        ("5", "Self-stable at 5 m/s"),
    ],
)
def test_the_verdict_does_not_depend_on_the_spacing(command, speeds, verdict):
    assert command(f"stability --bike benchmark --speeds {speeds}")[1] == f"{verdict}\n"


@pytest.mark.parametrize("seed", range(5))
def test_a_range_or_a_gap_between_two_samples_is_found(seed):
    centre = np.random.default_rng(seed).uniform(0.05, 9.95)

    def dip(speed):
        return abs(speed - centre) - 0.01

    assert negative_ranges(dip, {0: dip(0), 10: dip(10)}) == [pytest.approx((centre - 0.01, centre + 0.01))]
    gap = negative_ranges(lambda speed: -dip(speed), {0: -dip(0), 10: -dip(10)})
    assert np.ravel(gap) == pytest.approx([0, centre - 0.01, centre + 0.01, 10])


def test_select_names_what_the_model_lacks():
    model = state_space(5, bike="benchmark")
    with pytest.raises(SingletrackError, match=r"no state roll_rate; did you mean frame\.roll_rate"):
        model.select(["roll_rate"])
    with pytest.raises(SingletrackError, match="no input x; it has steer_torque, lean_command"):
        model.select(["frame.roll"], ["x"])


def test_the_quick_steering_model_is_the_lateral_one():
    parameters = level_riding(resolve(values={"aero.drag": 0, **both_wheels(rolling_resistance=0)}).parameters)
    with FmuComponent(native.BICYCLE) as rig:
        rig.initialise(parameters)
        quick, whole = steering_model(rig, 6), about_straight(rig, 6)
    assert set(whole.lateral_states) - set(quick.states) == {"lean_angle", "lean_rate"}
    assert pytest.approx(whole.model.select(quick.states).A, rel=1e-6, abs=1e-9) == quick.A


def test_on_tyres_the_modes_have_names_and_the_ride_agrees():
    result = stability(np.arange(3, 14))
    assert {mode.name for mode in result.modes} >= {
        "weave",
        "capsize",
        "castering",
        "wobble",
        "suspension",
        "wheel hop",
        "speed",
    }
    ((low, high),) = result.self_stable
    assert 5 < low < 7 and 9 < high < 12
    for speed, falls in ((low - 1.5, True), (low + 1.5, False)):
        values = {"initial.speed": speed, "initial.roll_rate": 0.1, "pedal_torque": 4.2 + 0.0925 * speed**2}
        assert simulate(values=values, duration=12, keep=()).summary["fell"] == falls


def test_the_state_space_predicts_a_small_step_on_tyres():
    model = state_space(8)
    mean = {f"{u}.{way}_damping": c for u, c in (("fork", 475), ("shock", 3750)) for way in ("compression", "rebound")}
    steady, step = (
        {"pedal_torque": 10.04},
        {"steer_torque": 1e-4, "lean_command": 1e-5, "roll_torque": 1e-3, "pedal_torque": 0.02},
    )
    plain, nudged = (
        ride(
            3,
            mean | {"initial.speed": 8},
            lambda time, _, size=size: {n: steady.get(n, 0) + size * (time > 1.995) * v for n, v in step.items()},
        )
        for size in (0, 1)
    )
    count, push = len(model.states), model.B @ [step[name] for name in model.inputs]
    expected = expm(np.block([[model.A, push[:, None]], [np.zeros((1, count + 1))]]))[:count, -1]
    found = [nudged[name][-1] - plain[name][-1] for name in model.states]
    assert found == pytest.approx(expected.tolist(), rel=0.02, abs=2e-8)


def test_wide_crowns_shrink_the_self_stable_range():
    crowns = {f"{wheel}_wheel.crown_{axis}": 0.03 for wheel in ("rear", "front") for axis in ("depth", "half_width")}
    ((low, high),) = stability(np.linspace(3, 7, 41), bike="benchmark", values=crowns).self_stable
    assert (low, high) == pytest.approx((3.7, 4.0), abs=0.05)


def test_the_linkage_command(command):
    _, printed, _ = command("linkage --bike enduro -o curves.csv --plot curves.png")
    rows = rows_of("curves.csv")
    assert list(rows[0])[:4] == ["travel", "axle_x", "stroke", "leverage"] and float(
        rows[-1]["stroke"]
    ) == pytest.approx(0.06)
    assert "anti-squat" in printed and Image.open("curves.png").width > 1000


def body_keys(p, letter, body):
    signs = {f"m{letter}": ("mass", 1), f"x{letter}": ("com_x", 1), f"z{letter}": ("com_z", -1)}
    signs |= {f"I{letter}{axes}": (f"I{axes}", -1 if axes == "xz" else 1) for axes in ("xx", "yy", "zz", "xz")}
    return {key: sign * p[f"{body}.{name}"] for key, (name, sign) in signs.items()}


def test_a_measured_bicycle_with_its_rider(here):
    """The Browser and Jason, whose figures the `city` preset has, written back into BicycleParameters' form."""
    p = resolve(bike="city").parameters
    bike = {"w": p["geometry.wheelbase"], "c": p["geometry.trail"], "lam": p["geometry.steer_axis_tilt"], "g": 9.81}
    bike |= body_keys(p, "B", "frame") | body_keys(p, "H", "handlebar")
    for letter, wheel in (("R", "rear_wheel"), ("F", "front_wheel")):
        bike |= {
            key.format(letter): p[f"{wheel}.{name}"]
            for key, name in (("r{}", "radius"), ("m{}", "mass"), ("I{}xx", "Ixx"), ("I{}yy", "Iyy"))
        }
    (here / "bike.txt").write_text(
        "My bicycle\n\n" + "".join(f"{key} = {value}+/-0.01\r\n" for key, value in bike.items())
    )
    jason = body_keys(p, "B", "torso")
    (here / "rider.txt").write_text("".join(f"{key}={value}\n".replace(".", ",") for key, value in jason.items()))
    for rider, expected in ((None, bike), ("rider.txt", whipple.with_rider(bike, jason))):
        ranges = stability(np.arange(3, 9, 0.1), bike="bike.txt", rider_file=rider).self_stable
        within(
            np.subtract(ranges, [whipple.self_stable(expected)]),
            1e-7,
            f"Browser's range against the closed form, {rider=}",
        )
    for speed in (2, 6, 15):
        for rider in (None, "rider.txt"):
            values = {"initial.speed": speed, "initial.roll_rate": 0.3}
            assert (
                abs(simulate(bike="bike.txt", rider_file=rider, controller="rider", values=values)["frame.roll"][-1])
                < 0.005
            )


def test_a_measured_bicycle_in_yaml(refused, here):
    benchmark = published("whipple_benchmark")
    assert whipple.self_stable(benchmark["parameters"]) == pytest.approx(
        (benchmark["weave_speed"], benchmark["capsize_speed"])
    )
    lines = [f"{key}: {value}\n" for key, value in benchmark["parameters"].items()]
    (here / "bike.yml").write_text("# a remark\n" + "".join(lines))
    assert stability(range(3, 8), bike="bike.yml").self_stable == [
        pytest.approx((benchmark["weave_speed"], benchmark["capsize_speed"]), abs=1e-7)
    ]
    (here / "bike.yml").write_text("".join(lines[1:]))
    assert "bike.yml lacks w" in refused("stability --bike bike.yml")
    (here / "bike.yml").write_text("".join(lines).replace("rR: 0.3", "rR: 300"))
    assert "rear_wheel.radius = 300.0 is outside" in refused("stability --bike bike.yml")
