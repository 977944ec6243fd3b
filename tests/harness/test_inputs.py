"""Inputs over time: between steps, on a logger's clock, from arrays, and read back from a long result."""

import tracemalloc

import numpy as np
import pytest
from support import within

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.files.csv_reading import read_csv
from singletrack.harness.runs.inputs import InputTable
from singletrack.harness.runs.replaying import Frames, replay
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.symbolic.variables import signal


@pytest.mark.parametrize(
    ("times", "torques"),
    [
        ([1.002, 1.002, 1.007, 1.007], [0, 20, 20, 0]),
        ([1, 1, 1.005, 1.005], [0, 20, 20, 0]),
        ([1, 1.003, 1.025], [0, 10, 0]),
        ([1, 1.01, 1.01], [0, 20, 0]),
    ],
)
def test_a_short_pulse_gives_what_a_fine_step_gives(times, torques):
    inputs = {"time": times, "steer_torque": torques}
    usual, fine = (
        np.abs(simulate(inputs=inputs, values={"initial.speed": 8}, duration=2, step=step)["frame.roll"]).max()
        for step in (0.01, 0.0005)
    )
    assert fine > 1e-3
    within(usual / fine - 1, 0.01, "peak roll after a pulse between steps")


@pytest.mark.parametrize("seed", range(20))
def test_any_table_keeps_its_impulse(seed):
    random = np.random.default_rng(seed)
    times = np.sort(random.uniform(0.1, 0.9, 30).round(random.integers(1, 5)))
    values = np.r_[0, random.uniform(0, 5, 28), 0]
    table = InputTable(times, {"u": values}, {"u": signal("u", "N", (0, 5), "")})
    held = np.concatenate([table.over(block, 0.01) for block in np.split(np.arange(100) * 0.01, 4)])
    assert held.min() >= 0 and held.sum() * 0.01 == pytest.approx(np.trapezoid(values, times), rel=1e-9)


def test_a_ramp_with_its_rows_on_the_steps_is_sampled():
    result = simulate(inputs={"time": [0, 1], "pedal_torque": [0, 10]})
    assert result["pedal_torque"][:-1] == pytest.approx(10 * result["time"][:-1], abs=1e-12)


@pytest.mark.parametrize("start", [600, 1_700_000_000.37])
def test_a_loggers_clock_starts_with_the_ride(here, start):
    (here / "log.csv").write_text(f"time,pedal_torque\n{start},0\n{start + 2},20\n")
    late, clean = simulate(inputs="log.csv"), simulate(inputs={"time": [0, 2], "pedal_torque": [0, 20]})
    assert late["time"][-1] == 2 and np.array_equal(late["speed"], clean["speed"])


def test_a_table_may_still_wait_for_its_time():
    for first, duration in ((1, None), (11, 11.5)):
        inputs = {"time": [first, first, first + 0.5], "pedal_torque": [0, 20, 20]}
        result = simulate(inputs=inputs, duration=duration, controller=None, values={"initial.speed": 8})
        assert result["time"][np.argmax(result["pedal_torque"] > 0)] == first


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"pedal_torque": [1]}, "no column named time"),
        ({"time": [0, 1], "pedal_torqe": 1}, "did you mean pedal_torque"),
        ({"time": [0, 1], "colour": 1}, "no column of inputs beside time; passing over the column colour"),
        ({"time": [0, 1], "pedal_torque": 1, "terrain.friction": 1}, "terrain.friction is not an input"),
        ({"time": [0, 2, 1], "pedal_torque": 1}, "row 2: time runs backwards"),
        ({"time": [0, 1], "pedal_torque": ["a", "b"]}, "must be a number"),
    ],
)
def test_bad_arrays_are_refused(inputs, message):
    with pytest.raises(SingletrackError, match=message):
        simulate(inputs=inputs)


def test_a_wide_file_is_not_held_in_memory(tmp_path):
    with (tmp_path / "wide.csv").open("w") as file:
        file.write("time,u," + ",".join(f"output_{n}" for n in range(200)) + "\n")
        file.writelines(f"{n},1" + ",0.12345678901234567" * 200 + "\n" for n in range(10_000))
    tracemalloc.start()
    table = read_csv(tmp_path / "wide.csv", {"time": "s", "u": "N"}, ["time"], lambda _: True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.columns["u"]) == 10_000 and peak < (tmp_path / "wide.csv").stat().st_size / 5


def test_a_replay_finds_any_row_from_disk(here):
    result = simulate(controller="rider", duration=40, output="long.csv")
    frames = Frames(here / "long.csv", resolve())
    for moment in (0, 0.5, 3.004, 39, 40, 12, 11, 14):
        columns, row = frames.between(moment - 5, moment), int(moment * 100)
        assert np.array_equal(columns["frame.x"], result["frame.x"][row + 1 - len(columns["time"]) : row + 1])
        assert columns["time"][0] == pytest.approx(max(moment - 5, 0), abs=0.011)


def test_replay_refuses_an_option_that_it_would_not_use():
    with pytest.raises(TypeError, match="duration"):
        replay("ride.csv", duration=1)
