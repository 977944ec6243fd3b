"""The rider's plan: against the model's own steady turns, and ridden."""

from pathlib import Path

import numpy as np
import pytest
from support import DATA, within

from singletrack.fmu.packaging import native
from singletrack.fmu.table_file import read_table
from singletrack.harness import simulate, trim
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.rider.controls import COMMANDS
from singletrack.model.rider.planning.line import SPACING, TIGHTEST_RADIUS, line_along
from singletrack.model.rider.tables import PLAN_COLUMNS
from singletrack.model.rider.variables import SENSED

KEPT = ["speed", "rear_wheel.contact_x", "rear_wheel.contact_y"]


def path_file(points, speeds=None):
    columns = {"x": np.real(points), "y": np.imag(points)} | ({} if speeds is None else {"speed": speeds})
    np.savetxt(
        "path.csv", np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments=""
    )
    return "path.csv"


def bend(radius, angle, straight=20):
    turned = np.linspace(0, angle, round(4 * radius * angle))
    arc = 1j * radius * (1 - np.exp(1j * turned))
    return np.concatenate([np.arange(-straight, 0), arc, arc[-1] + np.arange(1, straight) * np.exp(1j * angle)])


def planned(**options):
    rows = read_table(Path(rider_values(resolve(controller="rider", **options))["path.file"]))[1]
    return dict(zip(PLAN_COLUMNS, np.reshape(rows, (-1, len(PLAN_COLUMNS))).T, strict=True))


def ridden(**options):
    return simulate(controller="rider", keep=KEPT, **options)


@pytest.mark.parametrize("bike", ["benchmark", "trail"])
@pytest.mark.parametrize(("speed", "radius"), [(5, 10), (3.2, 2.5)])
def test_its_steady_turn_is_the_models(here, bike, speed, radius):
    turn = trim(speed, radius=radius, bike=bike)
    wheel = resolve(bike=bike).parameters["rear_wheel.radius"]
    contact_radius = radius - wheel * np.sin(turn.outputs["frame.roll"])
    plan = planned(bike=bike, path=path_file(bend(contact_radius, 12)), values={"rider.cruise_speed": speed})
    middle = {name: values[round((20 + 6 * radius) / SPACING)] for name, values in plan.items()}
    within(middle["roll"] - turn.outputs["frame.roll"], 0.005, "planned roll")
    within(middle["steer"] - turn.outputs["steer_angle"], 0.012, "planned steer")
    within(middle["steer_torque"] - turn.inputs["steer_torque"], 0.5, "planned steer torque")


@pytest.mark.parametrize(("pace", "friction"), [(0.3, 1.0), (0.6, 1.0), (0.5, 0.4)])
def test_it_corners_at_its_pace(here, pace, friction):
    values = {"rider.pace": pace, "terrain.friction": friction, "initial.speed": 9}
    result = ridden(path=path_file(bend(6, 5, straight=45)), values=values)
    in_turn = (result["rear_wheel.contact_x"] > 4) & (result["rear_wheel.contact_y"] > 4)
    assert result["speed"][in_turn] == pytest.approx(np.sqrt(pace * friction * 9.81 * 6), rel=0.04)
    assert result.summary["finished"] and result.summary["peak_tracking_error"] < 0.5


@pytest.mark.parametrize("bike", ["trail", "city"])
@pytest.mark.parametrize("radius", [1.8, 2.5, 4, 6])
def test_it_stays_steady_round_and_round_a_tight_circle(here, bike, radius):
    summary = ridden(bike=bike, path=path_file(bend(radius, 12 * np.pi)), values={"initial.speed": 6}).summary
    assert summary["finished"] and summary["peak_tracking_error"] < 0.3


def test_the_circle_on_the_hills():
    result = ridden(path="circle", terrain="hills", duration=35)
    x, y = result["rear_wheel.contact_x"], result["rear_wheel.contact_y"]
    within((np.hypot(x - 15, y - 10) - 10)[np.argmax(x > 15) :], 0.2, "circle on the hills")


@pytest.mark.parametrize("bike", ["trail", "city"])
def test_a_street_corner_is_ridden_without_a_word(here, bike, caplog):
    summary = ridden(bike=bike, path=path_file(bend(2.5, np.pi / 2, straight=30))).summary
    assert summary["finished"] and summary["peak_tracking_error"] < 0.2 and not caplog.text


def test_a_corner_that_is_too_tight_is_named_and_widened(here, caplog):
    summary = ridden(path=path_file(bend(0.6, np.pi, straight=30))).summary
    assert "The corner " in caplog.text and "tighter than a radius of 1.75 m" in caplog.text
    assert summary["finished"] and summary["peak_tracking_error"] < 0.5


@pytest.mark.parametrize(("radius", "speed"), [(2.5, 5), (7, 8)])
def test_a_loop_that_starts_in_a_turn_gets_a_run_up(here, caplog, radius, speed):
    loop = path_file(radius * np.exp(1j * np.linspace(0, 2 * np.pi, 60)))
    result = ridden(path=loop, values={"initial.speed": speed}, duration=25)
    assert "starts in a turn" in caplog.text and result.summary["peak_tracking_error"] < 0.5
    within(np.hypot(result["rear_wheel.contact_x"], result["rear_wheel.contact_y"])[-500:] - radius, 0.15, "later laps")


def test_a_corner_that_is_too_slippery_is_named(here, caplog):
    planned(path=path_file(bend(3, np.pi)), values={"terrain.friction": 0.1})
    assert "needs a friction of 0.14 at 2.0 m/s, and the ground has 0.10" in caplog.text


@pytest.mark.parametrize("seed", range(20))
def test_any_line_is_widened_to_what_can_be_ridden(seed):
    random = np.random.default_rng(seed)
    turns = np.zeros(1200)
    turns[random.integers(200, 1000, 8)] = random.uniform(-np.pi, np.pi, 8)
    path = np.cumsum(SPACING * np.exp(1j * np.cumsum(turns)))
    line = line_along(path, SPACING * np.arange(len(path))).points[20:-20]
    assert np.abs(np.diff(np.unwrap(np.angle(np.diff(line))))).max() / SPACING < 1.15 / TIGHTEST_RADIUS
    assert np.abs(line[:, None] - path).min(1).max() < 4
    assert np.abs(line[:60, None] - path).min(1).max() < SPACING, "far from a corner it is the path"


def test_a_cruise_speed_replaces_the_paths_speeds(here):
    path = path_file([0, 40, 80], [5, 8, 8])
    assert ridden(path=path)["speed"][-1] == pytest.approx(8, abs=0.1)
    assert ridden(path=path, values={"rider.cruise_speed": 4})["speed"][-1] == pytest.approx(4, abs=0.1)


def by_another_host(scenario, rider_changes, duration):
    """Steps the two FMUs with no planning in between. Returns the worst path error and the last speed."""
    commands, errors = [variable.name for variable in COMMANDS], []
    with FmuComponent(native.RIDER) as rider, FmuComponent(native.BICYCLE) as bicycle:
        rider.initialise(rider_values(scenario) | rider_changes)
        bicycle.initialise(scenario.parameters)
        rider.start(), bicycle.start()
        for time in np.arange(0, duration, 0.01):
            rider.set(dict(zip(SENSED, bicycle.get(SENSED).tolist(), strict=True)))
            rider.step(time, 0.01)
            bicycle.set(dict(zip(commands, rider.get(commands).tolist(), strict=True)))
            bicycle.step(time, 0.01)
            errors.append(rider.get(["path.error"])[0])
        return np.abs(errors).max(), bicycle.get(["speed"])[0]


@pytest.mark.parametrize(("cruise_speed", "held"), [(3, 3), (6.5, 6.5), (12, np.sqrt(0.5 * 9.81 * 10))])
def test_a_host_may_change_the_speed_of_a_plan(cruise_speed, held):
    error, speed = by_another_host(resolve(controller="rider", path="circle"), {"cruise_speed": cruise_speed}, 20)
    assert error < 0.8 and speed == pytest.approx(held, rel=0.02)


@pytest.mark.parametrize("path", ["circle", "slalom"])
def test_the_fmu_follows_a_bare_path_too(path):
    scenario = resolve(controller="rider", path=path)
    within(by_another_host(scenario, {"path.file": str(scenario.path)}, 25)[0], 0.5, f"{path} with no plan")


def test_a_path_stored_by_the_first_release_is_ridden():
    summary = ridden(bike=DATA / "format_1" / "ride.csv.toml").summary
    assert summary["finished"] and summary["peak_tracking_error"] < 0.1


def test_it_stops_where_the_paths_speed_is_zero(here):
    result = ridden(path=path_file([0, 30, 40, 50], [5, 5, 0, 0]))
    assert result.summary["finished"] and not result.summary["fell"]
    assert result["rear_wheel.contact_x"][-1] == pytest.approx(40, abs=0.3) and result["speed"][-1] < 0.3
