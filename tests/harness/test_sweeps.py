"""Sweeps: each ride is the one that `simulate` gives, and no finished ride is lost."""

import csv
import math
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support import SINGLETRACK

from singletrack.harness import simulate, sweep
from singletrack.harness.runs.sweeping import rides as sweep_rides
from singletrack.harness.runs.sweeping.points import Points
from singletrack.harness.runs.sweeping.rides import Job, Variant, ride
from singletrack.harness.runs.sweeping.sweeps import Range
from singletrack.harness.scenario.scenario import resolve

CRASHING = """
import os
class Crashing:
    inputs, outputs, parameters = [], ["pedal_torque"], {"fault": 0}
    def step(self, time, dt, inputs):
        return {"pedal_torque": os._exit(1) if self.fault == 2 else 1 / (1 - self.fault)}
"""


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_a_grid_has_a_row_for_each_ride_failed_or_not(command):
    code, _, errors = command(
        "sweep --terrain gravel --path lane_change --vary initial.speed=4:6:3 --vary fork.sag=0.15,2 -o out.csv"
    )
    rows = rows_of("out.csv")
    assert code == 0 and "3 rides failed" in errors
    assert [(row["initial.speed"], row["fork.sag"]) for row in rows] == [
        (v, s) for v in ("4.0", "5.0", "6.0") for s in ("0.15", "2")
    ]
    assert all(row["error"].startswith("fork.sag = 2 is outside") for row in rows[1::2])
    alone = simulate(
        controller="rider", terrain="gravel", path="lane_change", values={"initial.speed": 6, "fork.sag": 0.15}
    )
    assert {name: float(rows[4][name]) for name in alone.summary} == alone.summary


def test_a_random_sample_is_seeded():
    vary = {"initial.speed": Range(0.5, 9), "initial.roll": [0.05, 0.1]}
    first, again, other = (
        sweep(vary, samples=12, seed=seed, controller=None, duration=4, workers=n)
        for seed, n in ((1, 1), (1, 2), (2, 2))
    )
    assert first == again != other and {row["fell"] for row in first} == {True, False}


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("chart.head_angle", "63deg:66deg:2", [math.radians(63), math.radians(66)]),
        ("tyre_pressure", "1:2bar:3", [1e5, 1.5e5, 2e5]),
        ("rider.delay", "0:50ms:2", [0, 0.05]),
        ("step", "5ms:0.01s:2", [0.005, 0.01]),
    ],
)
def test_a_range_takes_units(command, name, text, values):
    assert command(f"sweep --vary {name}={text} --duration 0.02 --workers 1 -o out.csv")[0] == 0
    rows = rows_of("out.csv")
    assert [float(row[name]) for row in rows] == pytest.approx(values) and not any(row["error"] for row in rows)


def test_the_speeds_of_stability_take_units(command):
    assert command("stability --bike benchmark --speeds 18:36km/h:2")[1] == "Self-stable from below 5 to 6.024 m/s\n"
    assert command("stability --state-space 18km/h")[1] == command("stability --state-space 5")[1]


def test_a_sample_of_a_count_is_whole():
    rows = sweep({"rider.seed": Range(1, 3)}, samples=20, duration=0.01, workers=1)
    assert {row["rider.seed"] for row in rows} == {1, 2, 3} and not any("error" in row for row in rows)


def test_a_controller_that_raises_or_kills_its_worker_costs_one_row(here):
    (here / "crashing.py").write_text(CRASHING)
    rows = sweep({"controller.fault": [0, 1, 2, 0.5]}, controller="crashing.py", duration=0.1)
    assert [row.get("duration") for row in rows] == [0.1, None, None, 0.1]
    assert "ZeroDivisionError" in rows[1]["error"] and "died" in rows[2]["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary fork.stifness=1,2", "did you mean fork.stiffness"),
        ("--vary gravity=1:2", "needs --samples"),
        ("--vary gravity=1:2:2000 --vary frame.mass=1:2:2000", "4,000,000 rides; it must have from 1 to 1,000,000"),
        ("--vary gravity=1:x:3", "is not LOW:HIGH"),
        ("--vary gravity=1:2kg:3", "the unit kg cannot be converted to m/s2"),
        ("--vary torso.mas=30:40kg:2", "did you mean torso.mass"),
        ("--vary gravity=9,10 --seed 3", "--seed is for the random points"),
        ("--vary gravity=9:10 --samples 2 --seed -1", "must not be negative"),
        ("--vary rider.seed=1.2:1.8 --samples 2", "no whole number"),
        ("--vary gravity=9 --vary gravity=10", "gravity is given twice"),
        ("--vary gravity=9 --vary Gravity=10", "two columns named Gravity"),
        ("--vary controller.gain=1,2", "there is no controller"),
        ("--vary gravity=9,10 --controller none --path slalom", "--path is for the built-in rider"),
        ("--vary bike=city,trail --bike enduro", "bike is both given and varied"),
        ("--vary bike=city,trial", "did you mean trail"),
        ("--vary gravity=9,10 --keep speed", "give some with --metrics"),
    ],
)
def test_what_would_fail_every_ride_is_refused(refused, options, message):
    assert message in refused(f"sweep {options}")


def test_a_sweep_whose_rides_all_fail_is_a_failure(command):
    code, rows, errors = command("sweep --vary fork.sag=2,3")
    assert code == 1 and "2 rides failed" in errors and rows.count("outside its limits") == 2


@pytest.mark.parametrize(
    ("options", "name", "values"),
    [
        ({"bike": "enduro", "duration": 0.5}, "torso.mass", [30, 80]),
        ({"path": "lane_change", "duration": 3}, "initial.y", [3]),
        ({"controller": None, "duration": 0.5, "values": {"fork.sag": 0.2}}, "fork.stiffness", [9000]),
    ],
)
def test_a_variant_is_the_ride_of_those_settings(options, name, values):
    rows = sweep({name: values}, **options)
    for row, value in zip(rows, values, strict=True):
        alone = simulate(**{"controller": "rider", **options, "values": {name: value}}).summary
        assert row == {"ride": row["ride"], name: value, **alone}
    assert len({row["fork_travel_used"] for row in rows}) == len(rows)


def test_a_recording_brings_its_ground_to_every_bike(command):
    first = simulate(terrain="gravel", duration=0.5, output="ride.csv").summary
    assert command("sweep --inputs ride.csv --vary torso.mass=45")[0] == 0
    rows = sweep({"bike": ["trail", "city"]}, inputs="ride.csv")
    assert rows[0]["rms_acceleration"] == first["rms_acceleration"]
    assert rows[1]["rms_acceleration"] == simulate(inputs="ride.csv", bike="city").summary["rms_acceleration"] > 0.5


def test_objects_are_copied_for_each_ride_and_measured():
    class Ramp:
        inputs, outputs, torque = (), ("pedal_torque",), 0

        def step(self, time, dt, inputs):
            self.torque += 1
            return {"pedal_torque": self.torque}

    metrics = {
        "last": lambda ride: ride["pedal_torque"][-1],
        "fails": lambda ride: 1 / (ride.parameters["gravity"] - 10),
    }
    rows = sweep({"gravity": [9, 10, 11]}, controller=Ramp(), metrics=metrics, duration=0.2, workers=1)
    assert [row["last"] for row in rows] == [20, 20, 20] and rows[2]["fails"] == 1
    assert "the metric fails raised ZeroDivisionError" in rows[1]["error"]


WAITING = """
import os, time as clock
class Waiting:
    inputs, outputs, parameters = [], ["pedal_torque"], {"number": 0}
    def step(self, time, dt, inputs):
        with open("ridden", "a") as ridden:
            ridden.write(f"{self.number:g} ")
        while self.number in (2, 5) and os.path.exists("wait"):
            clock.sleep(0.05)
        return {"pedal_torque": self.number}
"""
STUCK = "sweep --controller waiting.py --vary controller.number=0:7:8 --duration 0.01 --workers 2 -o out.csv"


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_that_is_ended_leaves_no_worker_and_can_go_on(here, command, end):
    (here / "waiting.py").write_text(WAITING)
    (here / "wait").touch()
    (ridden := here / "ridden").touch()
    with subprocess.Popen(
        [SINGLETRACK, *STUCK.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            until(lambda: {"2", "5"} <= set(ridden.read_text().split()))
            time.sleep(0.5)
            workers = psutil.Process(process.pid).children()
            os.kill(process.pid, end)
            errors = process.communicate(timeout=20)[1]  # the workers hold this pipe too
        finally:
            (here / "wait").unlink()
    assert len(workers) >= 2 and "Traceback" not in errors
    if end == signal.SIGINT:
        assert process.returncode == 130 and "--resume" in errors
        assert [row["ride"] for row in rows_of("out.csv")] == ["0", "1", "3", "4"]
    ridden.write_text("")
    assert command(f"{STUCK} --resume")[0] == 0 and sorted(ridden.read_text().split()) == ["2", "5", "6", "7"]
    resumed = rows_of("out.csv")
    assert command(STUCK)[0] == 0 and rows_of("out.csv") == resumed


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    own = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **own) as cluster:
        yield cluster.scheduler_address


def test_a_dask_cluster_needs_none_of_the_clients_files(here, monkeypatch, scheduler):
    """The client's files are gone by the time that the worker rides."""
    files = {
        "ground.toml": f'[roughness]\nclass = "B"\n[grid]\nseed = {time.time_ns()}\ncell = 0.2\n',
        "wind.csv": "time,wind_y\n0,0\n2,5\n",
        "line.csv": f"x,y\n0,0\n40,{1 + time.time() % 1}\n",
        "leaning.py": "import angles\n"
        + CRASHING.replace("pedal_torque", "lean_command").replace("1 /", "angles.LEAN /"),
        "angles.py": "LEAN = 0.1",
        "figures.py": "def lean(ride):\n    return ride['lean_command'][-1]",
    }
    for name, text in files.items():
        (here / name).write_text(text)
    job = {"terrain": "ground.toml", "inputs": "wind.csv", "path": "line.csv", "metrics": "figures.py", "duration": 2}
    job |= {"vary": {"bike": ["trail", "city"], "initial.speed": [4, 6]}, "controller": ["rider", "leaning.py"]}
    expected, pack = sweep(**job), Job.with_cargo

    def pack_and_remove(self):
        packed = pack(self)
        for file in {*packed.cargo, *map(here.joinpath, files)}:
            file.unlink()
        return packed

    monkeypatch.setattr(Job, "with_cargo", pack_and_remove)
    assert sweep(**job, scheduler=scheduler) == expected
    assert [row.get("lean") for row in expected] == [0.1] * 4


@pytest.mark.long
def test_a_sweep_outlives_the_dask_worker_that_held_its_job(here, scheduler):
    (fuse := here / "fuse").touch()
    dying = CRASHING.replace("os._exit(1) if self.fault == 2", f"blow() if os.path.exists({str(fuse)!r})")
    (here / "dying.py").write_text(f"{dying}\ndef blow():\n    os.remove({str(fuse)!r})\n    os._exit(1)")
    rows = sweep({"controller.fault": [0]}, controller="dying.py", duration=0.1, scheduler=scheduler)
    assert rows[0]["duration"] == 0.1 and not fuse.exists()


STEERING = {"time": [0, 0.3, 0.6], "steer_torque": [1, -2, 0], "rear_brake_torque": [5, 0, 30]}


@pytest.mark.parametrize(
    ("vary", "options"),
    [
        ({"initial.speed": [5, 7, 9], "torso.mass": [30, -1, 40]}, {"path": "lane_change"}),
        pytest.param(
            {"initial.speed": [1, 3, 6, 8], "initial.roll": [0.5, 0.1]},
            {"controller": None, "inputs": STEERING},
            marks=pytest.mark.long,
        ),
        pytest.param(
            {"initial.speed": [4, 7], "rider.seed": [1, 2]},
            {"terrain": "gravel", "duration": 1, "values": {"rider.delay": 0.1, "rider.noise": 0.5}},
            marks=pytest.mark.long,
        ),
        ({"initial.speed": [3, 6], "rider.sample_time": [0.01, 0.02]}, {"duration": 0.1}),
        pytest.param(
            {"initial.speed": [3, 4, 5], "bike": ["trail", "enduro"]}, {"duration": 0}, marks=pytest.mark.long
        ),
    ],
)
def test_lanes_give_the_rows_of_single_rides(vary, options):
    """With their first row, their different ends, their falls and their refusals."""
    keep, points = ["imu.ay", "steer_torque", "front_wheel.normal_force"], list(Points(vary, None, 0))
    bikes = vary.get("bike", ["trail"])
    metrics = {name: lambda ride, name=name: ride[name].tobytes().hex() for name in keep}
    job = Job([resolve(**{"controller": "rider", **options}, bike=bike) for bike in bikes], metrics, keep)
    variants = [Variant(bikes.index(point.pop("bike", "trail")), point) for point in points]
    singly = [row for variant in variants for row in ride(job, [variant])]
    assert ride(job, variants) == singly
    in_lanes = 0 if "rider.sample_time" in vary else sum("error" not in row for row in singly)
    assert len(list(sweep_rides._in_lanes(job, variants))) == in_lanes


@pytest.mark.long
def test_a_large_sweep_goes_to_the_lanes_here_and_on_a_cluster(scheduler):
    job = {"vary": {"initial.speed": Range(3, 8, 70)}, "duration": 0.5, "values": {"initial.roll_rate": 0.2}}
    rows, alone = sweep(**job), simulate(controller="rider", duration=0.5, values=job["values"] | {"initial.speed": 8})
    assert rows[-1] == {"ride": 69, "initial.speed": 8, **alone.summary}
    assert sweep(**job, scheduler=scheduler) == rows
