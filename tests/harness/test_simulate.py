"""`singletrack simulate`, its settings and its files."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from fmpy.util import read_csv
from PIL import Image
from support import DATA, SINGLETRACK

from singletrack.harness import simulate, trim
from singletrack.harness.scenario.options import Use
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.ground import Ground


def test_it_writes_what_fmpy_reads_and_prints_a_summary(command):
    code, printed, _ = command("simulate --terrain hills --controller rider --duration 2 -o out.csv --plot out.png")
    result = read_csv("out.csv")
    assert code == 0 and "fell                 no" in printed and "2.00 s" in printed
    assert result.dtype.names[0] == "time" and result["time"].tolist() == [round(0.01 * n, 2) for n in range(201)]
    assert np.array_equal(result["frame.z"], simulate(terrain="hills", controller="rider", duration=2)["frame.z"])
    assert np.asarray(Image.open("out.png")).std() > 10


def test_inputs_are_linear_with_steps_and_held_at_their_means(here):
    (here / "in.csv").write_text("time,pedal_torque\n0.1,10\n0.3,30\n0.3,5\n0.35,5\n")
    result = simulate(inputs="in.csv", step=0.05, duration=0.5)
    assert result["pedal_torque"] == pytest.approx([10, 10, 12.5, 17.5, 22.5, 27.5, 5, 5, 5, 5, 5])
    assert simulate(inputs="in.csv")["time"][-1] == 0.35


def test_a_result_played_back_as_inputs_repeats_bit_for_bit(command, here):
    assert (
        command("simulate --bike enduro --terrain course --controller rider --duration 4 --step 0.008 -o first.csv")[0]
        == 0
    )
    assert command("simulate --inputs first.csv -o second.csv")[0] == 0
    first, second = read_csv("first.csv"), read_csv("second.csv")
    assert all(np.array_equal(first[name], second[name]) for name in second.dtype.names)


def test_a_stored_recording_of_format_1_opens_whole(here, caplog):
    """Its files are never renewed: every later release has to read them."""
    stored, again = read_csv(DATA / "format_1" / "ride.csv"), simulate(inputs=DATA / "format_1" / "ride.csv")
    assert again["frame.x"][-1] < again["frame.x"][1], "it restarts"
    for name in ("frame.x", "frame.z", "frame.roll", "shock.stroke"):
        assert again[name] == pytest.approx(stored[name], abs=1e-4)
    assert again.parameters["posture"] == 0 and "The model has changed" in caplog.text
    simulate(inputs=DATA / "format_1" / "ride.csv", output="renewed.csv")
    caplog.clear()
    assert np.array_equal(simulate(inputs="renewed.csv")["frame.x"], again["frame.x"]) and not caplog.text


def test_the_later_layer_wins(here):
    (here / "bike.toml").write_text(
        'base = "benchmark"\n[Frame]\nMASS = 50\n[terrain]\namplitude_x = 1\nwavenumber_x = 0.1\nfriction = 0.5\n'
    )
    p = resolve(bike="bike.toml", terrain="flat", values={"frame.mass": "55", "IDEAL_ROLLING": "False"}).parameters
    assert (p["geometry.wheelbase"], p["terrain.amplitude_x"], p["terrain.friction"]) == (1.02, 0, 0.5)
    assert (p["frame.mass"], p["ideal_rolling"]) == (55, False)
    assert resolve(Use("hills"), bike="bike.toml").parameters["terrain.amplitude_x"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_bike_file_from_windows(here, encoding):
    (here / "bike.toml").write_bytes("# Größe M – für André\r\n\r\n[frame]\r\n  mass = 44.5\r\n".encode(encoding))
    assert resolve(bike="bike.toml").parameters["frame.mass"] == 44.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[frame]\nmas = 3", "bike.toml: unknown parameter frame.mas; did you mean frame.mass?"),
        (
            "[geometry]\nwheelbase = 1200",
            "geometry.wheelbase = 1200 is outside its limits, 0.3 to 4 m; if you meant another unit",
        ),
        ("[fork]\nmax_travel = 150", "fork.max_travel = 150 is outside"),
        ("[frame]\nIyy = 30", "frame.Ixx, Iyy, Izz and Ixz are an impossible inertia"),
        ("[rear_wheel]\nIyy = 1", "rear_wheel.Iyy is an impossible inertia"),
        ("[frame]\nmass = nan", "frame.mass = nan is not a finite number"),
        ("[frame]\nmass = true", "is not a finite number"),
        ("[frame]\nmass = 40,5", "line 2"),
        ("[frame]\nmass = 4\nMass = 5", "frame.mass is given twice"),
        ('base = "trial"', "did you mean trail?"),
        ("", "bike.toml is empty"),
        ("linkage = 3", "unknown parameter linkage"),
        ("[fork]\nsag = 0.2\nstiffness = 9000", "fork.sag or fork.stiffness, not both"),
        ("ideal_rolling = true\n[initial]\nheight = 1", "initial.height needs tyres"),
        ("[recording]\nformat = 99", "from a newer singletrack"),
    ],
)
def test_a_bad_bike_file_is_named_with_its_cause(refused, here, text, message):
    (here / "bike.toml").write_text(text)
    assert message in refused("simulate --bike bike.toml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate --bike nothing.toml", "nothing.toml is neither a file nor a bike preset"),
        ("simulate --terrain hils", "did you mean hills?"),
        ("simulate --inputs nothing.csv", "nothing.csv: no such file"),
        ("simulate --set gravity=heavy", "gravity = heavy is not a finite number"),
        ("simulate --set rider.cruise_speed=3", "there is no rider in this run"),
        ("simulate --path circle", "add --controller rider"),
        ("simulate --duration 1e9", "it must be from 0 to 604800 s"),
        ("simulate --duration nan", "--duration nan is not a finite number"),
        ("simulate --duration 8days", "it must be from 0 to 604800 s"),
        ("simulate --step 5mm", "cannot be converted to s"),
        ("simulate --step 0", "the step is 0 s"),
        ("simulate -o nowhere/out.csv", "the folder nowhere does not exist"),
        ("simulate --plot out.xyz", "ends in .png"),
        ("simulate --set initial.steer=1.5708 --set initial.roll=1.4 --bike benchmark", "there is no settled start"),
        ("stability --speeds 0:10:1000000", "from 1 to 10,000"),
    ],
)
def test_a_bad_option_is_named(refused, line, message):
    assert message in refused(line)


def test_an_interrupted_run_keeps_the_old_file_and_its_own_rows(here):
    (here / "out.csv").write_text("old")
    simulate(controller="rider", duration=0)
    process = subprocess.Popen(
        [SINGLETRACK, "simulate", "--controller", "rider", "--duration", "9e4", "-o", "out.csv"],
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None and not any(path.stat().st_size > 1e5 for path in here.glob("*.partial.csv")):
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    errors = process.communicate()[1]
    assert process.returncode == 130 and "out.partial.csv" in errors and "Traceback" not in errors
    assert (here / "out.csv").read_text() == "old"
    assert simulate(inputs="out.partial.csv", duration=0.1).summary["duration"] == 0.1


def test_a_cached_run_needs_neither_sympy_nor_vtk():
    simulate(controller="rider", terrain="gravel", duration=0)
    script = "import sys; from singletrack.harness.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = ["simulate", "--controller", "rider", "--terrain", "gravel", "--duration", "0.1"]
    loaded = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "fmpy" in loaded and not {"sympy", "scipy", "pyvista", "vtkmodules", "matplotlib", "pygame"} & set(loaded)


def test_the_distance_is_the_length_ridden_whichever_way():
    result = simulate(values={"terrain.slope_x": 0.1})
    there_and_back = np.abs(np.diff(result["frame.x"])).sum() * np.hypot(1, 0.1)
    assert result["speed"][-1] < -1 and result.summary["distance"] == pytest.approx(there_and_back, rel=0.01)


def test_a_ride_ends_at_the_edge_of_a_survey_or_says_when_it_left(here):
    heights = 0.01 * np.random.default_rng(1).standard_normal((21, 121))
    np.savetxt("strip.asc", heights, header="ncols 121\nnrows 21\nxllcorner 0\nyllcorner 0\ncellsize 0.1", comments="")
    options = {"terrain": "strip.asc", "controller": "rider"}
    ended, longer = simulate(**options), simulate(**options, duration=6)
    (_, east), _ = Ground(ended.parameters).extent
    assert ended["front_wheel.x"][-2] <= east < ended["front_wheel.x"][-1]
    assert ended.summary["duration"] == ended.summary["left_terrain_at"] == longer.summary["left_terrain_at"]
    assert longer.summary["duration"] == 6 and "left_terrain_at" not in simulate(terrain="gravel").summary


@pytest.mark.parametrize("start", [1.0, 1.002, 1.008])
def test_a_pulse_shorter_than_a_step_has_its_effect(start):
    pulse = {"time": [0, start, start, start + 0.005, start + 0.005, 3], "roll_torque": [0, 0, 1000, 1000, 0, 0]}
    usual, fine = (simulate(inputs=pulse, values={"initial.speed": 8}, step=step, keep=()) for step in (None, 0.0005))
    assert usual.summary["peak_roll"] == pytest.approx(fine.summary["peak_roll"], rel=0.005)
    assert fine.summary["peak_roll"] > 0.005


def test_a_path_may_be_an_array(here):
    line = np.array([[0, 0], [20, 0], [40, 5], [50, 5]])
    np.savetxt("line.csv", line, delimiter=",", header="x,y", comments="")
    forms = ("line.csv", line, line.tolist(), {"x": line[:, 0], "y": line[:, 1]})
    first, *others = (simulate(controller="rider", path=path, keep=()).summary for path in forms)
    assert first["finished"] and others == [first] * 3


def test_the_summary_says_why_it_fell_and_counts_rim_strikes(command):
    assert (
        simulate(values={"initial.speed": 0, "initial.roll": 0.1, "posture": "rigid"}).summary["fall_cause"] == "roll"
    )
    dropped = simulate(values={"initial.height": 1.5, "posture": "rigid"}, duration=1)
    strikes = dropped["rear_wheel.rim_strikes"][-1] + dropped["front_wheel.rim_strikes"][-1]
    assert dropped.summary["rim_strikes"] == strikes > 0
    printed = command("simulate --duration 1")[1]
    assert "rim strikes          0\n" in printed and "cause" not in printed


def test_a_held_input_is_used_or_refused(refused, here):
    (here / "in.csv").write_text("time,pedal_torque\n0,5\n1,5\n")
    assert "rider.pedal_torque drives it" in refused("simulate --controller rider --set pedal_torque=50")
    assert "also among the inputs" in refused("simulate --inputs in.csv --set Pedal_Torque=50")
    assert simulate(controller="rider", values={"roll_torque": 2}, duration=1)["roll_torque"][-1] == 2
    turn = trim(5, radius=12)
    assert simulate(controller="rider", values=turn.values, duration=0.1)["frame.roll"][0] < -0.2


@pytest.mark.parametrize("option", ["--bike city", "--terrain hills", "--step 0.01", "-o a.csv"])
def test_an_option_that_is_given_twice_is_refused(command, option):
    code, _, errors = command(f"simulate {option} {option}")
    assert code == 2 and "multiple times" in errors


def test_the_summary_covers_each_stretch_of_a_restarted_ride(here):
    once = simulate(values={"initial.height": 0.3}, duration=1, output="ride.csv").summary
    settings = here / "ride.csv.toml"
    settings.write_text(settings.read_text().replace("restarts = []", "restarts = [{time = 1.0}]"))
    twice = simulate(inputs="ride.csv", duration=2).summary
    assert once["air_time"] > 0 and twice["air_time"] == pytest.approx(2 * once["air_time"])
