"""`Bicycle`, in a loop of one's own."""

import copy
import pickle

import numpy as np
import pytest

from singletrack.harness import Bicycle, SingletrackError, ground, simulate


class Damper:
    """Adds to the steer torque, and has a memory."""

    inputs, outputs, parameters = ("steer_torque", "steer_rate"), ("steer_torque",), {"gain": 0.5}

    def __init__(self):
        self.smoothed = 0.0

    def step(self, time, dt, inputs):
        self.smoothed += 0.3 * (inputs["steer_rate"] - self.smoothed)
        return {"steer_torque": inputs["steer_torque"] - self.gain * self.smoothed}


def rode(bicycle, count=30):
    return np.array([bicycle.step([3 * np.cos(7 * bicycle.time)]) for _ in range(count)])


def test_it_rides_as_simulate_does():
    with Bicycle(["pedal_torque", "lean_command"], ["speed", "fallen", "frame.y"], terrain="hills") as bicycle:
        rows = [bicycle.step([20, 0.1]) for _ in range(100)]
        held = {"pedal_torque": 20, "lean_command": 0.1}
        assert rows[-1][2] == simulate(terrain="hills", values=held, duration=1)["frame.y"][-1]
        assert bicycle.time == 1 and bicycle.get("fork.stiffness") == 9500
        with pytest.raises(SingletrackError, match="pedal_torque is NaN"):
            bicycle.step([np.nan, 0])
        assert bicycle.reset({"initial.speed": 0, "fork.sag": 0.3})[0] == pytest.approx(0)
        assert bicycle.get("fork.stiffness") < 7000
    with pytest.raises(SingletrackError, match="is closed"):
        bicycle.step([0, 0])


def test_a_chain_rides_as_in_simulate_after_each_reset():
    values = {"controller.gain": 0.2, "torso.mass": 50, "initial.y": 2}
    options = {"controller": ["rider", Damper()], "path": "lane_change"}
    expected = simulate(
        controller=["rider", Damper()], path="lane_change", values=values | {"roll_torque": 5}, duration=1
    )
    with Bicycle(["roll_torque"], ["frame.y", "rider.path.error"], **options) as bicycle:
        for _ in range(2):
            rode(bicycle)
            bicycle.reset(values)
            last = [bicycle.step([5]) for _ in range(100)][-1]
            assert last.tolist() == [expected["frame.y"][-1], expected["rider.path.error"][-1]]
        assert bicycle.get("controller.gain") == 0.2
    with Bicycle(controller=Damper()) as assisted, Bicycle(controller="rider") as ridden:
        assert len(assisted.inputs) == 3 and "steer_torque" not in ridden.inputs


@pytest.mark.parametrize("controller", [lambda: None, lambda: ["rider", Damper()]], ids=["alone", "in a chain"])
def test_a_saved_moment_a_copy_and_a_pickle_go_on_bit_for_bit(controller):
    bicycle = Bicycle(["roll_torque"], ["frame.roll", "frame.z"], terrain="gravel", controller=controller())
    from_the_start = rode(bicycle)
    bicycle.reset({"torso.mass": 45})
    bicycle.set({"steering.damping": 0.4, "wind_x": -3})
    rode(bicycle)
    saved = pickle.loads(pickle.dumps(bicycle.save()))
    twins = [copy.copy(bicycle), copy.deepcopy(bicycle), pickle.loads(pickle.dumps(bicycle))]
    expected = rode(bicycle)
    for twin in twins:
        assert np.array_equal(rode(twin), expected) and twin.time == bicycle.time
        twin.reset()
        assert np.array_equal(rode(twin), from_the_start)
    for _ in range(2):
        bicycle.restore(saved)
        assert np.array_equal(rode(bicycle), expected)
        bicycle.reset()
    with pytest.raises(SingletrackError, match="other options"):
        Bicycle(bike="city").restore(saved)


def test_the_ground_is_the_one_that_it_rides_on():
    with Bicycle([], [f"front_wheel.contact_{axis}" for axis in "xyz"], terrain="hills", controller="rider") as bicycle:
        x, y, z = np.transpose([bicycle.step() for _ in range(300)])
        assert np.ptp(z) > 0.1 and bicycle.ground.height(x, y) == pytest.approx(z, abs=0.01)
        assert np.array_equal(ground(terrain="hills").height(x, y), bicycle.ground.height(x, y))
        bicycle.reset({"terrain.amplitude_x": 0, "terrain.amplitude_y": 0})
        assert not bicycle.ground.height(x, y).any()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Bicycle().step(1.0), "a value for each of"),
        (lambda: Bicycle().step([1.0]), "was given 1"),
        (lambda: Bicycle(values={"pedal_torque": 20}), "also among the inputs"),
        (lambda: Bicycle(step=0), "the step is 0 s"),
        (lambda: Bicycle(["steering_torque"]), "did you mean steer_torque"),
        (lambda: Bicycle(["steer_torque"] * 2), "named twice"),
        (lambda: Bicycle(outputs=["frame.rol"]), "did you mean frame.roll"),
        (lambda: Bicycle(["steer_torque"], controller="rider"), "drives it already"),
        (lambda: Bicycle(values={"rider.cruise_speed": 3}), "there is no rider"),
        (lambda: Bicycle().reset({"controller.gain": 3}), "there is no controller"),
        (lambda: Bicycle(path="circle"), "add --controller rider"),
        (lambda: Bicycle().set({"steer_torque": 1}), "given anew at each step"),
        (lambda: Bicycle().set({"frame.mass": 30}), "give it to `reset`"),
        (lambda: Bicycle().set({"tyre_pressure": "2 bar"}), "give it to `reset`"),
        (lambda: Bicycle().restore(b"state"), "what Bicycle.save returns"),
        (lambda: Bicycle(bike="benchmark", values={"crouch_command": 0.1}), "the rider is rigid"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(SingletrackError, match=message):
        mistake()
