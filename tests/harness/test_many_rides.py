"""Sweeps, and the Gymnasium environment."""

import csv
import os
import signal
import subprocess
import time
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import SINGLETRACK

from singletrack.harness import simulate, sweep
from singletrack.harness.runs.sweeps import Range

ENVIRONMENT = "singletrack.harness.environment:singletrack/Bicycle-v0"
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
    assert all("fork.sag = 2 is outside" in row["error"] for row in rows[1::2])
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
        ("--vary gravity=1:x:3", "not all finite numbers"),
    ],
)
def test_what_would_fail_every_ride_is_refused(refused, options, message):
    assert message in refused(f"sweep {options}")


def test_an_interrupted_sweep_keeps_its_rows(here):
    arguments = [SINGLETRACK, "sweep", "--vary", "initial.speed=3:8:100000", "-o", "out.csv"]
    process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while process.poll() is None and not ((here / "out.csv").exists() and len(rows_of("out.csv")) > 5):
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=20)[1] and process.returncode == 130
    assert all(row["fell"] == "0" for row in rows_of("out.csv"))


def test_a_dask_cluster_needs_none_of_the_clients_files(here, monkeypatch):
    """The client's files are gone by the time that the worker rides."""
    from distributed import LocalCluster

    from singletrack.harness.runs.sweep_rides import Job

    (here / "ground.toml").write_text(f'[roughness]\nclass = "B"\n[grid]\nseed = {time.time_ns()}\ncell = 0.2\n')
    (here / "wind.csv").write_text("time,wind_y\n0,0\n2,5\n")
    (here / "line.csv").write_text(f"x,y\n0,0\n40,{1 + time.time() % 1}\n")
    job = {
        "vary": {"initial.speed": [4, 6]},
        "terrain": "ground.toml",
        "inputs": "wind.csv",
        "path": "line.csv",
        "duration": 2,
    }
    expected, pack = sweep(**job), Job.with_cargo

    def pack_and_remove(self):
        packed = pack(self)
        assert len(packed.cargo) == 3
        for file in packed.cargo:
            Path(file).unlink()
        return packed

    monkeypatch.setattr(Job, "with_cargo", pack_and_remove)
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        assert sweep(**job, scheduler=cluster.scheduler_address) == expected
    assert "error" not in expected[0]


def test_the_environment_passes_gymnasiums_checks():
    with gymnasium.make(ENVIRONMENT, terrain="hills") as environment, warnings.catch_warnings(action="error"):
        check_env(environment.unwrapped)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_are_seeded_and_reward_balance(mode):
    def returns(gain, seed):
        environments = gymnasium.make_vec(ENVIRONMENT, 2, mode)
        observations, total, falls = environments.reset(seed=seed)[0], 0, 0
        for _ in range(600):
            steer = -gain * (4 * observations[:, 0] + 1.5 * observations[:, 1])
            observations, rewards, fallen, _, _ = environments.step(np.column_stack([steer, [0.1] * 2, [0] * 2]))
            total, falls = total + rewards, falls + fallen.sum()
        environments.close()
        return total.tolist(), falls

    balanced = returns(1, 7)
    assert balanced == returns(1, 7) and balanced[1] == 0 and balanced[0][0] != balanced[0][1]
    assert returns(0, 7)[1] > 0
