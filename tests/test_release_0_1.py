"""What worked in release 0.1 still does: its manual's examples run, and what it stored opens whole.

The files in `data/release_0.1` are never renewed. `make.py` there says how 0.1 made the results among them.
"""

import json
import tomllib

import numpy as np
import pytest
from fmpy.util import read_csv
from support import DATA, run_examples

from singletrack.harness import ground, simulate
from singletrack.harness.scenario.joystick_settings import joystick_values
from singletrack.harness.scenario.scenario import resolve

STORED = DATA / "release_0.1"
THEN = json.loads((STORED / "expected.json").read_text())


@pytest.mark.long
@pytest.mark.parametrize("page", sorted((STORED / "manual").glob("*.md")), ids=lambda page: page.name)
def test_its_examples_run_unchanged(page, here):
    run_examples(page.read_text(), page.name)


@pytest.mark.parametrize(
    ("name", "renewed"),
    [
        ("mine.toml", ["fork.stiffness"]),
        ("split_pivot.toml", ["shock.stiffness"]),
        ("heavy_enduro.toml", ["fork.stiffness"]),
        ("ideal_city.toml", ["rear_wheel.twisting_torque", "front_wheel.twisting_torque"]),
    ],
)
def test_a_bike_file_gives_the_parameters_that_it_gave(name, renewed):
    """But for a spring that is found from a sag, under a rider who now stands, and for the city preset's tyre."""
    now, then = resolve(bike=STORED / name).parameters, dict(THEN["bikes"][name])
    assert now["terrain.file"] == then.pop("terrain.file")
    for parameter, value in then.items():
        loose = 0.01 if parameter.endswith(".stiffness") else 0.2
        assert now[parameter] == pytest.approx(value, rel=loose if parameter in renewed else 1e-9), parameter


@pytest.mark.parametrize("name", THEN["heights"])
def test_a_terrain_or_a_grid_gives_the_ground_that_it_gave(name):
    """Features on cells as coarse as those of `lane.toml` now get finer ones."""
    heights = ground(terrain=STORED / name).height(THEN["x"], THEN["y"])
    assert heights == pytest.approx(THEN["heights"][name], abs=2e-3 if name == "lane.toml" else 1e-6)


def test_a_joystick_file_gives_the_settings_that_it_gave():
    assert joystick_values(STORED / "wheel.toml", {}) == THEN["joystick"]


def test_a_recording_opens_whole_and_says_that_the_model_has_changed(caplog):
    stored, again = read_csv(STORED / "ride.csv"), simulate(inputs=STORED / "ride.csv")
    assert "The model has changed" in caplog.text and again.parameters["posture"] == 0
    settings = tomllib.loads((STORED / "ride.csv.toml").read_text())
    del settings["recording"], settings["terrain.file"]
    assert {name: again.parameters[name] for name in settings} == settings
    assert {name for name in stored.dtype.names if not name.startswith("rider.")} <= again.columns.keys()
    for name in ("time", "frame.x", "frame.z", "frame.roll", "shock.stroke"):
        assert again[name] == pytest.approx(stored[name], abs=1e-4)


def test_a_stored_path_is_ridden_on_its_stored_grid():
    ride = simulate(bike=STORED / "ride.csv.toml", controller="rider", step=0.01)
    assert ride.summary["finished"] and not ride.summary["fell"]
    assert ride["rear_wheel.contact_y"][-1] == pytest.approx(1, abs=0.1)
    off_the_slope = ride["rear_wheel.contact_z"] + 0.05 * ride["rear_wheel.contact_x"]
    assert np.ptp(off_the_slope) > 0.15, "over the ramp"
