"""Users' own controllers and systems."""

import os
import subprocess
import zipfile

import numpy as np
import pytest
from fmpy.util import read_csv
from fmpy.validation import validate_fmu
from lxml import etree
from support import SINGLETRACK

from singletrack.harness import build, simulate
from singletrack.ssp.documents import schema_faults

CONTROLLER = """
class Balance:
    inputs = ["frame_roll", "frame.roll_rate"]
    outputs = ["steer_torque", "calls"]
    parameters = {"gain": 40.0}
    calls = 0

    def step(self, time, dt, inputs):
        self.calls += 1
        return {"steer_torque": -self.gain * inputs["frame_roll"] - 15 * inputs["frame.roll_rate"], "calls": self.calls}
"""
KICK = {"pedal_torque": 7, "initial.roll_rate": 0.3}


@pytest.fixture
def controller(here):
    def write(*changes):
        text = CONTROLLER
        for old, new in changes:
            text = text.replace(old, new)
        (here / "mine.py").write_text(text)

    write()
    return write


def test_a_python_file_and_its_fmu_give_the_same_ride(controller, command):
    assert command("build --controller mine.py --set controller.gain=45")[0] == 0
    assert validate_fmu("dist/controller.fmu") == []
    direct, packed = (
        simulate(controller="mine.py", values=KICK | {"controller.gain": 45}),
        simulate(controller="dist/controller.fmu", values=KICK),
    )
    assert not direct.summary["fell"] and direct["controller.calls"][-1] == 1000
    assert all(np.array_equal(direct[name], packed[name]) for name in direct.columns)
    assert (
        "bicycle.frame.roll -> controller.frame_roll"
        in command("simulate --controller dist/controller.fmu --duration 0")[2]
    )


def test_any_fmu_is_a_controller(dist):
    own, plugged = (
        simulate(controller=rider, values={"initial.roll_rate": 0.3}) for rider in ("rider", dist["rider.fmu"])
    )
    assert np.array_equal(own["frame.roll"], plugged["frame.roll"])


def test_other_names_are_mapped_and_never_left_at_zero(controller, command, refused):
    controller(("frame_roll", "phi"), ("steer_torque", "u"))
    assert "input phi is not connected" in refused("simulate --controller mine.py")
    assert "none of the controller's outputs" in refused("simulate --controller mine.py --connect phi=frame.roll")
    assert "has no port psi" in refused("simulate --controller mine.py --connect psi=frame.yaw")
    mapped = "simulate --controller mine.py --connect phi=frame.roll --connect u=steer_torque"
    assert "fell                 no" in command(f"{mapped} --duration 3 --set initial.roll=0.05")[1]
    assert (
        "controller.phi is held at 0.5"
        in command("simulate --controller mine.py --connect phi=0.5 --connect u=steer_torque")[2]
    )
    controller(('"calls"', '"pedal_torqe"'))
    assert "did you mean pedal_torque" in refused("simulate --controller mine.py")


def test_units_are_converted_or_refused(controller, command, refused):
    in_radians = simulate(controller="mine.py", values=KICK, duration=2)
    controller(('["frame_roll", "frame.roll_rate"]', '{"frame_roll": "deg", "frame.roll_rate": "rad/s"}'))
    in_degrees = simulate(controller="mine.py", values=KICK | {"controller.gain": np.radians(40)}, duration=2)
    assert in_degrees["frame.roll"] == pytest.approx(in_radians["frame.roll"], abs=1e-9)
    controller(('["steer_torque", "calls"]', '{"steer_torque": "Nm", "calls": ""}'))
    assert command("simulate --controller mine.py --duration 0")[0] == 0
    assert "m/s cannot be converted to rad" in refused("simulate --controller mine.py --connect frame_roll=speed")


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ValueError('100%s #bad')", "raised ValueError at t = 1 s: 100"),
        ("self.calls = float('nan')", "returned calls = NaN at t = 1 s"),
    ],
)
def test_a_failing_controller_is_named_and_the_results_are_kept(controller, command, fault, message, packed):
    controller(("self.calls += 1", f"if time >= 1: {fault}"))
    file = build(controller="mine.py")["controller.fmu"] if packed else "mine.py"
    code, _, errors = command("simulate -o out.csv --controller", file)
    assert code == 1 and message in errors and "The results so far are in" in errors
    assert ('mine.py", line 9, in step' in errors) == ("raise" in fault)
    assert read_csv("out.csv")["time"][-1] == 0.99


def test_a_missing_or_malformed_controller(controller, refused, command, here):
    assert "nothing.py: no such controller" in refused("simulate --controller nothing.py")
    (here / "bad.fmu").write_text("no archive")
    assert "bad.fmu is not a readable zip archive" in refused("simulate --controller bad.fmu")
    controller(("def step", "def other"))
    assert "one class with a `step` method" in refused("simulate --controller mine.py")
    controller(("return {", "{"))
    assert "step must return a dict" in refused("simulate --controller mine.py")
    controller(("class Balance:", "class Balance"))
    assert "SyntaxError" in command("simulate --controller mine.py")[2]


def test_python_fmus_in_folders_with_accents_and_a_clean_exit(controller, here):
    (here / "tëmp ñ").mkdir()
    files = build("ausgäbe", controller="mine.py")
    for arguments in (["--controller", files["controller.fmu"]], [files["ride.ssp"]]):
        environment = os.environ | {
            "TMPDIR": str(here / "tëmp ñ"),
            "HOME": str(here / "tëmp ñ"),
            "MALLOC_PERTURB_": "165",
        }
        result = subprocess.run(
            [SINGLETRACK, "simulate", "--duration", "1", *arguments], env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0 and "1.00 s" in result.stdout, result.stderr
    assert not list((here / "tëmp ñ").glob("singletrack*"))


def edited(archive, target, *changes, more=()):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in changes if name.endswith(".ssd") else ():
                assert before.encode() in content
                content = content.replace(before.encode(), after.encode(), 1)
            new.writestr(name, content)
        for name, content in more:
            new.writestr(name, content)
    return target


def test_the_packed_systems_are_valid_and_ride_as_the_command_does(here):
    choices = {"bike": "city", "terrain": "gravel", "path": "lane_change", "values": {"initial.speed": 6}}
    files, own = build(portable=False, **choices), simulate(controller="rider", duration=4, **choices)
    for name in ("ride.ssp", "autopilot.ssp"):
        description = etree.fromstring(zipfile.ZipFile(files[name]).read("SystemStructure.ssd"))
        assert schema_faults(description) == []
        assert description.xpath("//*[@name = 'bicycle']//*[@name = 'initial.speed']/*/@value") == ["6.0"]
        assert np.array_equal(simulate(files[name], duration=4)["frame.y"], own["frame.y"])
    assert not [name for name in zipfile.ZipFile(files["autopilot.ssp"]).namelist() if "joystick" in name]


VALUES = """<ssv:ParameterSet version="1.0" name="x"
    xmlns:ssv="http://ssp-standard.org/SSP1/SystemStructureParameterValues"><ssv:Parameters>
  <ssv:Parameter name="cruise_speed"><ssv:Real value="7" unit="m/s"/></ssv:Parameter>
</ssv:Parameters></ssv:ParameterSet>"""
BINDING = """<ssd:ParameterBindings>
  <ssd:ParameterBinding source="resources/my%20values.ssv" prefix="rider."/>
</ssd:ParameterBindings><ssd:Elements>"""


def test_a_users_own_bindings_are_applied(dist, here):
    system = edited(
        dist["autopilot.ssp"], here / "own.ssp", ("<ssd:Elements>", BINDING), more=[("resources/my values.ssv", VALUES)]
    )
    assert simulate(system)["speed"][-1] == pytest.approx(7, abs=0.05)
    assert simulate(system, values={"rider.cruise_speed": 4, "frame.mass": 45})["speed"][-1] == pytest.approx(
        4, abs=0.05
    )


@pytest.mark.parametrize(
    ("change", "more", "message"),
    [
        (("<ssd:Elements>", BINDING), [], "my values.ssv is missing"),
        (('endConnector="speed"', 'endConnector="sped"'), [], "rider has no variable sped"),
        (('endConnector="speed"', 'endConnector="frame.yaw"'), [], "connected twice"),
        (("resources/rider.fmu", "../rider.fmu"), [], "is outside the archive"),
        (('version="1.0" name', 'version="3.0" name'), [], "is not valid SSP 1.0"),
        (("", ""), [("../escaped.txt", "")], "a path outside the archive"),
    ],
)
def test_what_a_system_cannot_do_is_refused_by_name(dist, refused, here, change, more, message):
    assert message in refused("simulate", edited(dist["autopilot.ssp"], here / "own.ssp", change, more=more))
