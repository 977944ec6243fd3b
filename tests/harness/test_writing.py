"""No command or function replaces a file that it has read, or one that is not an earlier result's own."""

import importlib
import inspect
import os
import pkgutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from support import SINGLETRACK

from singletrack import harness
from singletrack.harness import SingletrackError, build, cli, simulate

WRITING = {"output": ".csv", "plot": ".png", "record": ".csv", "screenshot": ".png", "video": ".mp4"}
OTHER_SUFFIXES = {("report", "output"): ".html", ("fit", "output"): ".toml"}
REQUIRED = {
    "replay": "ride.csv",
    "sweep": "--vary gravity=9,10",
    "report": "ride.csv",
    "fit": "ride.csv --free geometry.trail --match frame.roll",
}
PROFILE = "distance,height\n0,0\n5,0.1\n10,0\n20,0\n"
CONTROLLER = 'class Still:\n inputs, outputs = [], ["steer_torque"]\n def step(self, *_): return {"steer_torque": 0}\n'


def writing_options():
    """Found from the commands themselves, so that a new one is held to this too. `build` has its own test."""
    for name in {module.name for module in pkgutil.iter_modules(cli.__path__) if module.name[0] != "_"} - {"build"}:
        parameters = inspect.signature(getattr(importlib.import_module(f"{cli.__name__}.{name}"), name)).parameters
        options = {*parameters, *(["screenshot"] if "view" in parameters else [])}
        yield from ((name, option, bool({"bike", "bikes"} & parameters.keys())) for option in options & WRITING.keys())


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def files(here):
    (here / "profile.csv").write_text(PROFILE)
    (here / "named.toml").write_text('[grid]\nfile = "profile.csv"\n')
    (here / "mine.toml").write_text("[torso]\nmass = 40\n")
    (here / "line.csv").write_text("x,y\n0,0\n10,0\n")
    (here / "in.csv").write_text("time,roll_torque\n0,0\n0.1,1\n")
    (here / "still.py").write_text(CONTROLLER)
    simulate(duration=0.1, output="ride.csv")
    return here


@pytest.mark.parametrize(("name", "option", "takes_a_bike"), sorted(writing_options()))
def test_no_command_replaces_what_it_reads_or_a_users_own_file(files, refused, name, option, takes_a_bike):
    """By way of a link, which gives each the suffix that it wants."""
    link = files / f"link{OTHER_SUFFIXES.get((name, option), WRITING[option])}"
    for victim in ("mine.toml", "profile.csv" if takes_a_bike else "ride.csv"):
        link.unlink(missing_ok=True)
        link.symlink_to(victim)
        before = contents(files)
        reading = "--terrain named.toml" if takes_a_bike else ""
        assert "would lose" in refused(f"{name} {REQUIRED.get(name, '')} {reading} --{option}", link)
        assert contents(files) == before


@pytest.mark.parametrize(
    ("function", "options"),
    [
        ("simulate", {"bike": "mine.toml", "output": "mine"}),
        ("simulate", {"terrain": "named.toml", "output": "named"}),
        ("simulate", {"output": "mine"}),
        ("simulate", {"terrain": "named.toml", "output": "profile.csv"}),
        ("simulate", {"inputs": "in.csv", "output": "./in.csv"}),
        ("simulate", {"inputs": "ride.csv", "output": "ride.csv"}),
        ("simulate", {"bike": "ride.csv.toml", "output": "ride.csv"}),
        ("simulate", {"controller": "rider", "path": "line.csv", "output": "line.csv"}),
        ("simulate", {"controller": "still.py", "output": "still.py"}),
        ("ride", {"path": "line.csv", "record": "line.csv"}),
        ("ride", {"record": "mine"}),
        ("sweep", {"vary": {"gravity": [9]}, "inputs": "in.csv", "output": "in.csv"}),
        ("sweep", {"vary": {"gravity": [9]}, "path": "line.csv", "output": "line.csv"}),
        ("replay", {"recording": "ride.csv", "terrain": "dem.png", "screenshot": "dem.png"}),
    ],
    ids=str,
)
def test_no_function_does(files, function, options):
    (files / "dem.png").write_bytes(b"heights")
    before = contents(files)
    with pytest.raises(SingletrackError, match="would lose"):
        getattr(harness, function)(**options)
    assert contents(files) == before


def test_a_result_replaces_only_its_predecessors_files(here):
    (here / "out.grid").write_text("mine")
    with pytest.raises(SingletrackError, match=r"out\.grid is not an earlier result"):
        simulate(terrain="gravel", duration=0, output="out")
    for _ in range(2):
        simulate(duration=0, output="out")
        simulate(terrain="gravel", controller="rider", path="circle", duration=0, output="a.csv")
    assert {file.name for file in here.glob("a.*")} == {"a.csv", "a.csv.toml", "a.csv.grid", "a.csv.path"}
    simulate(duration=0, output="a.csv")
    assert {file.name for file in here.iterdir()} == {"a.csv", "a.csv.toml", "out", "out.toml", "out.grid"}
    assert (here / "out.grid").read_text() == "mine"


def test_two_results_cannot_share_a_name(refused):
    assert "named for two results" in refused("simulate -o a.png --plot ./a.png")


def test_build_replaces_only_an_earlier_build(here):
    for _ in range(2):
        files = build(portable=False)
    before = contents(here)
    with pytest.raises(SingletrackError, match="both read and written"):
        build(controller=files["rider.fmu"], portable=False)
    assert contents(here) == before
    for name, description in (("autopilot.ssp", "SystemStructure.ssd"), ("rider.fmu", "modelDescription.xml")):
        with zipfile.ZipFile(files[name], "w") as archive:
            archive.writestr(description, '<root generationTool="another"/>')
        with pytest.raises(SingletrackError, match=f"{name} is not an earlier result"):
            build(values={"gravity": 9}, portable=False)
    assert files["bicycle.fmu"].read_bytes() == before[files["bicycle.fmu"].absolute()]


def test_build_names_what_an_earlier_build_left(here, caplog):
    build(portable=False)["bicycle.fmu"].rename("dist/bicycle_me.fmu")
    build(portable=False)
    assert "bicycle_me.fmu is left from an earlier build" in caplog.text and "rider.fmu" not in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="it needs /dev/stdout")
def test_results_stream_into_a_log_and_a_pipe(here):
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        command = [SINGLETRACK, "simulate", "--duration", "0.1", "-o", "/dev/stdout"]
        summary = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True, check=True).stderr
    first, header, *rows = Path("log").read_text().splitlines()
    assert (first, header[:5], len(rows)) == ("before", "time,", 11) and "mean speed" in summary
    assert list(here.iterdir()) == [here / "log"]

    with subprocess.Popen([*command[:2], "-o", "-"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().decode().strip() == header
        process.stdout.close()
        assert process.stderr.read() == b""
