"""The built FMU against stored results, with nothing but fmpy.

After a change of physics that is meant, renew the tyres' ride: RENEW=1 uv run pytest tests/fmu/test_regression.py
"""

import os
import subprocess
import sys

import fmpy
import numpy as np
import pytest
from fmpy.util import read_csv, write_csv
from support import DATA, THESIS

from singletrack.harness import build


def test_plain_fmpy_simulate_rides_the_default_experiment(dist, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "fmpy", "simulate", dist["bicycle.fmu"], "--output-file", tmp_path / "out.csv"],
        check=True,
    )
    last = dict(
        zip(
            *(line.replace('"', "").split(",") for line in (tmp_path / "out.csv").read_text().splitlines()[::1001]),
            strict=True,
        )
    )
    assert (float(last["time"]), last["fallen"]) == (10, "False") and float(last["frame.x"]) > 35


def test_the_thesis_ride_with_its_settings_as_start_values(tmp_path):
    expected = read_csv(DATA / "thesis_ride.csv")
    fmu = build(tmp_path, bike=THESIS, portable=False)["bicycle.fmu"]
    result = fmpy.simulate_fmu(fmu, stop_time=4, output_interval=0.05, input=read_csv(DATA / "thesis_ride_inputs.csv"))
    for name in expected.dtype.names:
        bound = 0.05 if name.endswith("force") else 1e-3 if name == "energy" else 1e-5
        assert result[name] == pytest.approx(expected[name], abs=bound), name


def test_trail_on_tyres(dist):
    names = [
        "frame.x",
        "frame.y",
        "frame.roll",
        "steer_angle",
        "shock.stroke",
        "fork.travel",
        "rear_wheel.lateral_force",
    ]
    starts = {"initial.speed": 8.0, "terrain.amplitude_x": 0.4, "terrain.wavenumber_x": np.pi / 8}
    inputs = read_csv(DATA / "thesis_ride_inputs.csv")
    result = fmpy.simulate_fmu(
        dist["bicycle.fmu"], stop_time=4, output_interval=0.1, input=inputs, start_values=starts, output=names
    )
    if os.environ.get("RENEW"):
        write_csv(DATA / "trail_ride.csv", result)
    expected = read_csv(DATA / "trail_ride.csv")
    for name in names:
        assert result[name] == pytest.approx(expected[name], rel=1e-6, abs=1e-6), name
