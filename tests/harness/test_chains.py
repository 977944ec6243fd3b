"""Controllers in a chain, each at its own rate, through every door."""

import os
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from blocks import block
from support import ROOT

from singletrack.fmu.python_units.joystick import Joystick
from singletrack.harness import Bicycle, SingletrackError, build, simulate, sweep
from singletrack.harness.cosim.components import PythonComponent
from singletrack.harness.runs import archives
from singletrack.harness.runs.systems import system_of
from singletrack.harness.scenario.scenario import Use, resolve

KICK = {"initial.roll_rate": 0.3}


class Adding:
    inputs, outputs, parameters = ("steer_torque",), ("steer_torque",), {"more": 1.0}

    def __init__(self, **attributes):
        self.calls = []
        vars(self).update(attributes)

    def step(self, time, dt, inputs):
        self.calls.append((time, dt, inputs["steer_torque"]))
        return {"steer_torque": inputs["steer_torque"] + self.more}


def law(inputs, outputs, function):
    return type("Law", (), {"inputs": inputs, "outputs": outputs, "step": lambda _, t, dt, x: function(t, *x.values())})


def test_each_gets_what_those_before_it_gave():
    doubling = law(["steer_torque"], ["steer_torque"], lambda _, torque: {"steer_torque": 2 * torque})
    ride = simulate(controller=["rider", Adding(more=0.5), doubling], values=KICK, duration=1)
    assert ride["steer_torque"][:-1] == pytest.approx(2 * (ride["rider.steer_torque"][1:] + 0.5), abs=1e-12)
    assert np.array_equal(ride["pedal_torque"][:-1], ride["rider.pedal_torque"][1:])


def test_the_head_of_the_chain_is_the_setting_the_file_or_the_caller(here):
    assert set(simulate(controller=Adding(), values={"steer_torque": 2}, duration=0.1)["steer_torque"]) == {3}
    (here / "in.csv").write_text("time,steer_torque\n0,4\n0.1,4\n")
    assert set(simulate(controller=Adding(), inputs="in.csv")["steer_torque"]) == {5}
    with Bicycle(["steer_torque"], ["steer_torque"], controller=Adding()) as bicycle:
        assert bicycle.step([6]) == [7]
    with pytest.raises(SingletrackError, match="drives"):
        simulate(controller=["rider", Adding()], inputs="in.csv")


def test_each_has_its_own_sample_time():
    fast, slow = Adding(sample_time=0.001, more=0), Adding(more=0)
    values = KICK | {"controller2.sample_time": "25 ms"}
    ride = simulate(controller=["rider", fast, slow], values=values, duration=0.5)
    times, spans, torques = np.array(fast.calls).T
    assert times == pytest.approx(np.arange(500) / 1000) and set(spans) == {0.001}
    assert np.array_equal(torques, ride["rider.steer_torque"][1:].repeat(10))
    assert [call[:2] for call in slow.calls] == [(round(count * 0.025, 3), 0.025) for count in range(20)]
    assert np.array_equal(ride["steer_torque"][:-1], torques[::25].repeat(25)[::10])

    values["rider.sample_time"] = 0.01
    fine = simulate(controller=["rider", fast, slow], values=values, duration=0.5, step=0.001)
    assert np.array_equal(fine["frame.roll"][::10], ride["frame.roll"])


def test_a_controller_reads_another_and_can_feed_the_rider():
    estimator = law(["frame.roll"], {"roll": "deg"}, lambda _, roll: {"roll": np.degrees(roll + 0.02)})
    watcher = law(["roll", "rider.target_speed"], ["seen"], lambda _, roll, speed: {"seen": roll + speed})
    ride = simulate(controller=[estimator, "rider", watcher], connect={"rider.frame.roll": "roll"}, duration=0.5)
    assert ride["controller2.seen"][1] == pytest.approx(np.degrees(0.02) + 5, abs=0.01)
    assert ride["steer_torque"][0] < -0.1 and simulate(controller="rider", duration=0.1)["steer_torque"][0] == 0


def test_one_output_may_drive_two_inputs():
    lever = law([], ["lever"], lambda _: {"lever": 10})
    ride = simulate(controller=lever, connect={"lever": ["front_brake_torque", "rear_brake_torque"]}, duration=0.1)
    assert ride["front_brake_torque"][0] == ride["rear_brake_torque"][0] == 10


def test_an_object_keeps_no_setting_and_starts_afresh_at_a_reset():
    own = Adding(more=2)
    assert simulate(controller=own, values={"controller.more": 3}, duration=0.1)["steer_torque"][0] == 3
    assert own.more == 2 and len(own.calls) == 10
    with Bicycle([], ["steer_torque"], controller=(own := Adding())) as bicycle:
        for _ in range(2):
            bicycle.reset()
            bicycle.step()
            assert len(own.calls) == 1
    with Bicycle([], controller=Adding(lock=threading.Lock())) as bicycle:
        bicycle.step()
        with pytest.raises(SingletrackError, match="needs a `reset` method"):
            bicycle.reset()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controller": [Adding(), "rider"]}, "put it last"),
        ({"controller": Adding(sample_time=0.00333)}, "make one a multiple of the other"),
        ({"controller": Adding(sample_time="fast")}, "must be a time in seconds"),
        ({"controller": Adding(), "values": {"controller.sample_time": 0}}, "outside its limits"),
        ({"controller": "fixed.fmu", "values": {"controller.sample_time": 0.005}}, "steps by multiples of 0.002 s"),
        ({"controller": Adding(), "connect": {"given.steer_torque": ["speed", "0"]}}, "is given twice"),
        ({"controller": print}, "has no `step` method"),
    ],
)
def test_a_chain_that_cannot_work_is_refused(here, options, message):
    block("fixed.fmu", u="speed", y="pedal_torque", own_step=0.002)
    with pytest.raises(SingletrackError, match=message):
        simulate(duration=0.1, **options)


ASSIST = """
from pathlib import Path
from laws import damping

class Assist:
    inputs, outputs = {"steer_torque": "N.m", "frame.roll_rate": "deg/s"}, ["steer_torque"]
    sample_time, files = 0.002, ["gain.txt"]
    parameters = {"scale": 1}

    def reset(self):
        self.gain = self.scale * float((Path(__file__).parent / "gain.txt").read_text())

    def step(self, time, dt, inputs):
        import limits
        more = damping.torque(self.gain, inputs["frame.roll_rate"])
        return {"steer_torque": inputs["steer_torque"] + min(more, limits.MOST)}
"""


def write_assist(folder, sign="-"):
    (folder / "laws").mkdir(parents=True)
    files = {"assist.py": ASSIST, "gain.txt": "0.1", "limits.py": "MOST = 9", "unused.py": "", "laws/__init__.py": ""}
    files["laws/damping.py"] = "from .sign import SIGN\ndef torque(gain, rate):\n    return SIGN * gain * rate"
    for name, text in (files | {"laws/sign.py": f"import numpy\nSIGN = {sign}1"}).items():
        (folder / name).write_text(text)
    return folder / "assist.py"


def test_a_chain_rides_the_same_through_every_door(here):
    block("pedals.fmu", 3, u="speed", y="pedal_torque")
    chain = ["rider", write_assist(here / "own"), "pedals.fmu"]
    options = {"controller": chain, "values": KICK | {"controller.scale": 1.5, "controller2.gain": 2}}
    ride, files = simulate(duration=1, **options), build(portable=False, **options)
    assert sweep({"gravity": [ride.parameters["gravity"]]}, duration=1, **options)[0].items() >= ride.summary.items()
    with Bicycle([], ["frame.roll"], **options) as bicycle:
        assert [bicycle.step()[0] for _ in range(100)] == ride["frame.roll"][1:].tolist()

    with zipfile.ZipFile(files["controller.fmu"]) as packed:
        assert "resources/user/unused.py" not in packed.namelist()
        assert "import: numpy." in packed.read("documentation/externalDependencies.txt").decode()
    (here / "own").rename(here / "gone")
    options["controller"][1] = files["controller.fmu"]
    for other in (simulate(files["autopilot.ssp"], duration=1), simulate(duration=1, **options)):
        assert np.array_equal(other["frame.roll"], ride["frame.roll"])


def test_two_controllers_may_have_neighbours_of_one_name(here):
    chain = [write_assist(here / "one"), write_assist(here / "other", "+")]
    assert set(simulate(controller=chain, values=KICK, duration=0.1)["steer_torque"]) == {0}


@pytest.mark.parametrize("name", ["autopilot", "ride"])
def test_the_standard_descriptions_are_current(name):
    """They show the wiring without a build. To renew them: RENEW=1 uv run pytest tests/harness/test_chains.py"""
    with ExitStack() as cleanup:
        scenario = resolve(Use(has_joystick=True), controller="rider")
        system = system_of(scenario, cleanup, PythonComponent("joystick", Joystick) if name == "ride" else None)
        text = archives.description(name, replace(system, values={}), scenario.step)
    if os.environ.get("RENEW"):
        (ROOT / "ssp" / f"{name}.ssd").write_bytes(text)
    assert (ROOT / "ssp" / f"{name}.ssd").read_bytes() == text


@pytest.mark.long
def test_a_port_fits_the_part_that_it_names():
    watcher = law(["rear_encoder.rate"], ["seen"], lambda _, rate: {"seen": rate})
    ride = simulate(controller=["rider", watcher], duration=0.2)
    assert ride["controller.seen"][-1] == pytest.approx(5 / ride.parameters["rear_wheel.radius"], rel=0.1)
