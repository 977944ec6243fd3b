"""The built-in rider, in closed loop at 10 ms."""

import numpy as np
import pytest
from support import both_wheels, weight, within

from singletrack.fmu.packaging import native
from singletrack.harness import simulate
from singletrack.model.rider.controls import COMMANDS
from singletrack.model.rider.variables import SENSED

KEPT = [
    "frame.roll",
    "speed",
    "steer_torque",
    "pedal_torque",
    "frame.yaw_rate",
    "rear_wheel.contact_x",
    "rear_wheel.contact_y",
]


def ridden(speed=5, values=None, **choices):
    return simulate(controller="rider", values={"initial.speed": speed, **(values or {})}, keep=KEPT, **choices)


def test_its_ports_match_the_bicycles():
    rider, bicycle = ({v.name: v for v in unit.interface.variables} for unit in (native.RIDER, native.BICYCLE))
    for name in SENSED:
        assert (rider[name].role, bicycle[name].role, rider[name].unit) == ("input", "output", bicycle[name].unit), name
    for ours in COMMANDS:
        theirs = bicycle[ours.name]
        assert theirs.role == "input"
        assert (ours.unit, ours.minimum, ours.maximum) == (theirs.unit, theirs.minimum, theirs.maximum), ours.name


@pytest.mark.parametrize("bike", ["trail", "benchmark", "city", "enduro"])
def test_it_recovers_from_a_kick_at_every_speed(bike):
    for speed in (2, 2.4, 3, 4, 5.5, 7, 9, 12, 15):
        result = ridden(speed, {"initial.roll_rate": 0.3}, bike=bike)
        assert np.abs(result["frame.roll"][-200:]).max() < 0.005, speed
        assert result["speed"][-1] == pytest.approx(speed, rel=0.02)
        assert np.abs(result["steer_torque"]).max() <= 25


@pytest.mark.parametrize("speed", [2, 4, 7, 10])
def test_it_rides_the_hills(speed):
    summary = ridden(speed, {"initial.roll_rate": 0.3}, terrain="hills", duration=40).summary
    assert summary["peak_roll"] < 0.2 and summary["mean_speed"] == pytest.approx(speed, rel=0.05)


@pytest.mark.parametrize("bike", ["trail", "benchmark", "city"])
def test_it_follows_a_circle_and_a_slalom(bike):
    circle, slalom = ridden(bike=bike, path="circle", duration=35), ridden(bike=bike, path="slalom")
    x, y = circle["rear_wheel.contact_x"], circle["rear_wheel.contact_y"]
    within((np.hypot(x - 15, y - 10) - 10)[np.argmax(x > 15) :], 0.15, f"circle, {bike}")
    x, y = slalom["rear_wheel.contact_x"], slalom["rear_wheel.contact_y"]
    within((y - np.sin(2 * np.pi * (x - 15) / 20))[(x > 35) & (x < 195)], 0.15, f"slalom, {bike}")
    assert slalom.summary["finished"] and slalom.summary["peak_tracking_error"] < 0.15


def test_a_preset_path_begins_where_the_bicycle_does():
    result = ridden(values={"initial.x": 100, "initial.yaw": np.pi / 2}, path="lane_change")
    assert (result["rear_wheel.contact_x"][-1], result["rear_wheel.contact_y"][-1]) == pytest.approx(
        (96.5, 60), abs=0.3
    )


def test_a_figure_of_eight_from_a_file_with_its_speeds(here):
    angle = np.linspace(0, 2 * np.pi, 60)
    rows = np.column_stack([200 + 40 * np.sin(angle), 18 * np.sin(2 * angle), 5 + np.cos(2 * angle)])
    (here / "eight.csv").write_text(
        "X;Y;Speed\n" + "\n".join(";".join(f"{v:.4f}" for v in row) for row in rows).replace(".", ",")
    )
    result = simulate(controller="rider", path="eight.csv", duration=100, keep=["speed"])
    assert result.summary["finished"] and result.summary["peak_tracking_error"] < 0.25
    assert (result["speed"].min(), result["speed"].max()) == pytest.approx((4, 6), abs=0.3)


@pytest.mark.parametrize("bike", ["trail", "enduro"])
def test_it_finishes_the_course(bike):
    result = simulate(
        controller="rider", bike=bike, terrain="course", keep=["rear_wheel.in_contact", "front_wheel.in_contact"]
    )
    assert result.summary["finished"] and result.summary["peak_tracking_error"] < 0.5
    assert np.sum(result["rear_wheel.in_contact"] + result["front_wheel.in_contact"] == 0) > 20, "and it jumps"


@pytest.mark.parametrize("speed", [2, 3, 6, 10, 15])
def test_the_stick_asks_for_a_turn(here, speed):
    (here / "stick.csv").write_text("time,stick.steer\n0,1\n8,1\n8,-1\n16,-1\n16,0\n24,0\n")
    result = ridden(speed, inputs="stick.csv")
    wish = speed * min(9.81 * np.tan(0.4) / speed**2, 1 / 4)
    assert result["frame.yaw_rate"][[790, 1590, 2390]] == pytest.approx([wish, -wish, 0], rel=0.2, abs=0.01)
    assert result.summary["peak_roll"] < 0.65


def test_the_stick_asks_for_a_speed_or_gives_torques(here):
    (here / "stick.csv").write_text("time,stick.pedal,stick.front_brake\n0,1,0\n2,1,0\n2,0,0\n9,0,0\n9,0,1\n18,0,1\n")
    assert ridden(inputs="stick.csv")["speed"][[890, 1790]] == pytest.approx([8, 2], abs=0.1)
    (here / "stick.csv").write_text("time,stick.steer,stick.pedal,assist\n0,0.25,0.5,false\n0.1,0.25,0.5,false")
    result = ridden(inputs="stick.csv")
    assert (result["steer_torque"][0], result["pedal_torque"][0]) == (2, 30)


@pytest.mark.parametrize("bike", ["trail", "city"])
def test_it_holds_its_speed_on_a_descent_of_40_percent(bike):
    result = ridden(4, {"terrain.slope_x": -0.4}, bike=bike, duration=15)
    within(result["speed"][100:] - 4, 0.2, f"speed on a 40% descent, {bike}")


def test_its_power_and_its_torque_bound_the_speed_on_a_climb():
    """With no losses, the legs' power is the rate of climbing."""
    lossless = {"aero.drag": 0, "terrain.slope_x": 0.1, **both_wheels(rolling_resistance=0)}
    result = ridden(5, lossless | {"rider.limit.power": 350, "rider.cruise_speed": 10}, duration=40)
    uphill = weight(result.parameters) * np.sin(np.arctan(0.1))
    assert result["speed"][-500:].mean() == pytest.approx(350 / uphill, rel=0.03)
    assert (result["pedal_torque"] * result["speed"])[:-1].max() <= 350 * result.parameters["rear_wheel.radius"] * 1.001
    assert ridden(5, lossless | {"rider.limit.pedal_torque": 20}, duration=1)["pedal_torque"].max() == 20


@pytest.mark.parametrize("slope", ["terrain.slope_x", "terrain.slope_y"])
def test_a_turn_of_the_stick_is_round_on_a_slope(here, slope):
    (here / "stick.csv").write_text("time,stick.steer\n0,0.6\n20,0.6\n")
    result = ridden(3, {slope: -0.25}, inputs="stick.csv")
    track = np.diff((result["rear_wheel.contact_x"] + 1j * result["rear_wheel.contact_y"])[400::50])
    within(np.diff(np.unwrap(np.angle(track))) / np.abs(track[1:]) / (0.6 / 4) - 1, 0.25, "curvature on a slope")
    within(result["speed"][1:].reshape(-1, 100).mean(1) - 3, 0.3, "speed round a slope, over each second")


def test_its_arms_damp_a_wobble(caplog):
    flexing = {"flex.damping": 0.002, "initial.roll_rate": 0.3}
    assert np.abs(ridden(10, flexing, bike="road")["frame.roll"][-200:]).max() < 1e-3 and not caplog.text
    assert np.abs(ridden(10, flexing | {"rider.arm_damping": 0}, bike="road")["frame.roll"][-200:]).max() > 5e-3
