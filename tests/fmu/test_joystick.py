"""The joystick FMU, with virtual SDL devices."""

import sys

import pytest
from virtual_device import VirtualDevice

from singletrack.harness.cosim.fmu_component import FmuComponent

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the virtual device is found through /proc")
STICKS = [f"stick.{name}" for name in ("steer", "pedal", "lean", "front_brake", "rear_brake")]


@pytest.fixture
def joystick(dist):
    with FmuComponent(dist["joystick.fmu"]) as unit:
        unit.initialise({})
        unit.start()

        def read(names=STICKS, steps=2, **values):
            unit.set({name.replace("__", "."): value for name, value in values.items()})
            for _ in range(steps):
                unit.step(0, 0.01)
            return unit.get(names).tolist()

        yield read


@pytest.fixture
def plug():
    devices = []
    yield lambda *arguments: devices.append(VirtualDevice(*arguments)) or devices[-1]
    for device in devices:
        device.pull_out()


def test_with_no_device_it_gives_zeros(joystick):
    assert joystick([*STICKS, "steer_torque", "pedal_torque", "connected"]) == [0] * 8


def test_a_plain_joystick_plugged_in_and_pulled_out(joystick, plug):
    joystick()
    device = plug(3)
    assert joystick([*STICKS, "connected"]) == [0, 0, 0, 0, 0, 1]
    for axis, position in enumerate((1, -0.54, 0.05)):
        device.move(axis, position)
    assert joystick() == pytest.approx([-1, 0.5, 0, 0, 0], abs=1e-3)
    device.move(1, 1)
    device.move(2, -1)
    torques = ["steer_torque", "pedal_torque", "lean_command", "front_brake_torque", "rear_brake_torque"]
    assert joystick(torques) == pytest.approx([-8, 0, -0.4, 120, 80], rel=1e-3)
    device.pull_out()
    assert joystick([*STICKS, "connected"], steps=1) == [0] * 6


def test_a_gamepad_works_at_once_and_its_triggers_rest(joystick, plug):
    device = plug(6, True)
    assert joystick() == [0] * 5
    for axis, position in {0: -1, 2: 1, 4: -1, 5: 1}.items():
        device.move(axis, position)
    assert joystick() == pytest.approx([1, 1, 1, 0, 0], abs=1e-3)


def test_a_gamepad_crouches_and_shifts_and_a_plain_joystick_does_not(joystick, plug):
    for is_gamepad, expected in ((True, [0.25, 0.3]), (False, [0, 0])):
        device = plug(6, is_gamepad)
        joystick()
        device.move(3, 0.54)
        device.move(1, -1)
        assert joystick(["crouch_command", "shift_command"]) == pytest.approx(expected, abs=1e-3)
        device.pull_out()


def test_settings_choose_axes_dead_zones_and_gains(joystick, plug):
    device = plug(4)
    settings = {
        "pedal__axis": 3,
        "pedal__trigger": True,
        "pedal__dead_zone": 0,
        "pedal__gain": 100,
        "steer__inverted": True,
    }
    assert joystick(["pedal_torque"], **settings) == [0], "a trigger that was never touched reads half"
    device.move(3, 0.5)
    device.move(0, 1)
    assert joystick(["pedal_torque", "stick.steer"]) == pytest.approx([75, 1], rel=1e-3)


def test_keys_ramp_up_and_down(joystick):
    assert joystick(["stick.steer"], 15, key__steer=1) == pytest.approx([0.5])
    assert joystick(["stick.steer"], 30) == [1]
    assert joystick(["stick.steer"], 16, key__steer=0) == [0]
    assert joystick(["crouch_command"], 8, key__crouch=-1) == [-1], "a hop needs a quick key"


def test_the_command_shows_the_live_axes(command, here, plug):
    (here / "mine.toml").write_text("[lean]\naxis = 0\n")
    plug(3).move(0, 1)
    printed = command("joystick --joystick mine.toml --duration 0.3")[1]
    assert "a plain joystick" in printed and "0:+1.00" in printed and "lean +1.00" in printed
