"""From options to a scenario."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.scenario.scenario import resolve


class Still:
    inputs, outputs = (), ("steer_torque",)

    def step(self, *_):
        return {"steer_torque": 0}


def test_a_variant_is_the_scenario_of_all_its_values():
    options = {"bike": "enduro", "terrain": "gravel", "path": "lane_change", "controller": "rider"}
    first, more = {"fork.sag": 0.3, "Initial.Y": 1, "rider.cruise_speed": 4}, {"fork.stiffness": 9e3, "initial.y": 3}
    variant = pickle.loads(pickle.dumps(resolve(values=first, **options))).variant(more)
    direct = resolve(values={"rider.cruise_speed": 4, **more}, **options)
    assert (variant.parameters, variant.path, variant.controllers) == (
        direct.parameters,
        direct.path,
        direct.controllers,
    )
    assert variant.path != resolve(**options).path
    assert variant.variant({}, bike="city").parameters == resolve(**variant.options | {"bike": "city"}).parameters


def test_values_may_have_units_and_come_from_numpy():
    values = {"initial.speed": "18 km/h", "initial.roll": "-1.8 deg", "frame.mass": np.float32(41)}
    scenario = resolve(values=values | {"fork.locked": np.True_, "shock.locked": " FALSE"}, step="5 ms")
    assert [scenario.number(name) for name in values] == pytest.approx([5, -np.pi / 100, 41])
    assert (scenario.parameters["fork.locked"], scenario.parameters["shock.locked"]) == (True, False)
    assert scenario.step == 0.005


def test_controllers_keep_their_order_and_get_their_values(here):
    (here / "a.py").write_text(inspect.getsource(Still))
    mine = Still()
    values = {"controller.gain": 1, "Controller2": {"gain": 2}, "rider.cruise_speed": 3}
    scenario = resolve(controller=["a.py", "rider", mine], values=values, connect={"out": ["a", "b"], "in": 0.5})
    assert scenario.controllers == (
        ("controller", here / "a.py", {"gain": 1}),
        ("rider", "rider", {"cruise_speed": 3}),
        ("controller2", mine, {"gain": 2}),
    )
    assert scenario.connect == (("out", "a"), ("out", "b"), ("in", "0.5"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": {"rider.pace": 1}}, "rider.pace is set, but there is no rider"),
        ({"values": {"controller.gain": 1}, "controller": "rider"}, "there is no controller in"),
        ({"values": {"controller2.gain": 1}, "controller": Still}, "there is no controller2 in"),
        ({"values": {"joystick.steer.gain": 1}}, "there is no joystick"),
        ({"connect": {"a": "b"}, "controller": "rider"}, "--connect maps the ports of your own"),
        ({"path": "circle", "controller": Still}, "add --controller rider"),
        ({"controller": ["rider", "none"]}, "cannot go with another"),
        ({"controller": ["rider", "rider"]}, "given twice"),
        ({"values": {"frame.mass": "3 m"}}, "cannot be converted to kg"),
        ({"values": {"frame.mass": [1, 2]}}, "not a finite number"),
        ({"inputs": np.zeros((3, 2))}, "columns by name"),
        ({"values": {"fork.locked": 2}}, "true or false"),
    ],
)
def test_what_nothing_would_use_is_refused(options, message):
    with pytest.raises(SingletrackError, match=message):
        resolve(**options)


def test_a_recording_lends_its_ground_to_another_bicycle(here):
    simulate(terrain="gravel", values={"initial.x": 2}, duration=0.1, step=0.02, output="ride.csv")
    scenario = resolve(inputs="ride.csv", bike="city")
    assert scenario.parameters == resolve(bike="city").parameters | {
        name: value
        for name, value in resolve(inputs="ride.csv").parameters.items()
        if name.startswith(("terrain.", "initial."))
    }
    assert (scenario.number("initial.x"), scenario.step) == (2, 0.02)
    assert scenario.ridden_files == {here / "ride.csv", here / "ride.csv.grid"}
    moved = scenario.relocated(lambda file: here / "there" / file.name)
    assert {file.parent for file in moved.ridden_files} == {here / "there"}
    assert Path(moved.parameters["terrain.file"]).name == "ride.csv.grid"


@pytest.mark.long
def test_a_column_of_inputs_switches_on_the_part_that_it_names(here):
    (here / "in.csv").write_text("Time;Steer_Servo.Angle (deg)\n0;0\n1;2\n")
    for inputs in ("in.csv", {"time": [0, 1], "steer_servo.angle": [0, 0.1]}):
        assert resolve(inputs=inputs).configuration.optional == ("steer_servo",)


def test_a_variants_spring_replaces_a_sag_whether_coil_or_air():
    sagged = resolve(values={"shock.air": True, "shock.sag": 0.3})
    assert sagged.variant({"shock.pressure": "10 bar"}).number("shock.pressure") == 1e6
