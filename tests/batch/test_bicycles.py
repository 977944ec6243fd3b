"""`Bicycles` against `Bicycle`, which rides the FMU."""

import pickle
import re

import numpy as np
import pytest

from singletrack.fmu.batch.batch import Batch
from singletrack.fmu.batch.running import Run
from singletrack.fmu.packaging import native
from singletrack.harness import Bicycle, Bicycles, SingletrackError, simulate
from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import resolve

INPUTS = ("steer_torque", "pedal_torque", "front_brake_torque")
OUTPUTS = ("frame.roll", "frame.x", "front_wheel.normal_force", "fallen")
COUNT = 11
"""So that the last block is not full."""


def actions(steps, count=COUNT, seed=0):
    """Each is held for a while, and brakes are off half of the time."""
    held = np.random.default_rng(seed).uniform((-6, 0, -40), (6, 60, 40), (count, steps // 10, 3))
    return np.maximum(held, (-np.inf, 0, 0)).repeat(10, axis=1)


def alone(values, inputs, outputs=OUTPUTS, **choices):
    with Bicycle(INPUTS, outputs, **choices) as bicycle:
        return np.array([bicycle.reset(values), *map(bicycle.step, inputs)])


def assert_rides_as_the_fmu(values, inputs, instructions=None, outputs=OUTPUTS, **choices):
    batch = Bicycles(len(inputs), INPUTS, outputs, instructions=instructions, **choices)
    rides = np.concatenate([batch.reset(values)[:, None], batch.rollout(inputs)], axis=1)
    for row, ride in enumerate(rides):
        own = {name: column[row] for name, column in values.items()}
        np.testing.assert_array_equal(ride, alone(own, inputs[row], outputs, **choices))
    return rides


@pytest.fixture(scope="module")
def bicycles():
    return Bicycles(COUNT, INPUTS, OUTPUTS, threads=2)


@pytest.fixture
def batch(bicycles):
    bicycles.reset()
    return bicycles


def test_each_has_its_own_parameters_steps_and_fall():
    random = np.random.default_rng(1)
    values = {"torso.mass": random.uniform(30, 60, COUNT), "initial.speed": np.linspace(1, 8, COUNT)}
    values["front_wheel.radial_stiffness"] = np.geomspace(5e4, 5e5, COUNT)
    fallen = assert_rides_as_the_fmu(values, actions(150))[:, :, -1].sum(1)
    assert 0 in fallen and len(set(fallen)) > 4


def test_lanes_may_differ_in_their_switches_and_their_ground():
    grids = [resolve(terrain=name).parameters["terrain.file"] for name in ("gravel", "cobbles")]
    values = {
        "terrain.file": [*grids, "", "", ""],
        "terrain.amplitude_x": [0.1, 0, 0, 0.3, 0.2],
        "ideal_rolling": [False, False, True, True, False],
        "terrain.wavenumber_x": [0.4] * 5,
        "posture": ["standing", "seated", "rigid", "rigid", "rigid"],
        "fork.locked": [False, True, True, False, False],
    }
    assert_rides_as_the_fmu(values, actions(40, 5))


@pytest.mark.long
@pytest.mark.parametrize("instructions", ["sse2", "avx2", "avx512"])
@pytest.mark.parametrize(
    "choices", [{"terrain": "hills"}, {"terrain": "cobbles", "bike": "enduro"}, {"bike": "benchmark"}]
)
def test_every_width_gives_the_same_bits(instructions, choices):
    try:
        assert_rides_as_the_fmu({"initial.y": np.arange(COUNT) * 1.0}, actions(100), instructions, **choices)
    except SingletrackError as error:
        if "this processor has" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.long
def test_a_users_part_and_a_sensors_delay_line_ride_in_lanes(tmp_path):
    (tmp_path / "tether.py").write_text(TETHER)
    values, outputs = {"tether.pull": [0, 100, 300], "frame_imu.delay": [0, 0.02, 0.1]}, (*OUTPUTS, "frame_imu.ax")
    rides = assert_rides_as_the_fmu(values, np.zeros((3, 50, 3)), outputs=outputs, parts=[tmp_path / "tether.py"])
    assert np.all(np.diff(rides[:, -1, 1]) < -0.05)


TETHER = """
from sympy import Matrix, tanh
from singletrack.model.parts import Parameter, Part, lookup

class Tether(Part):
    pull = Parameter(0.0, "N", (0, 1000), "Backwards")

    def act(self, bicycle):
        speed = bicycle.frame.velocity[0]
        pull = self.pull * tanh(speed) * lookup(speed, [0, 4, 4.8, 6], [0, 1, 0.9, 1.2])
        bicycle.push(bicycle.frame, Matrix([-pull, 0, 0]))
"""


def test_steps_are_a_rollout_and_some_can_be_reset_meanwhile(batch):
    inputs = actions(20)
    whole = batch.rollout(inputs)
    start = batch.reset()
    for step in range(10):
        assert (batch.step(inputs[:, step]) == whole[:, step]).all()
    odd = np.arange(COUNT) % 2 == 1
    outputs = batch.reset({"initial.x": np.arange(COUNT) * 1.0}, where=odd)
    assert (outputs[~odd] == whole[~odd, 9]).all()
    assert outputs[odd, 1] == pytest.approx(start[odd, 1] + np.flatnonzero(odd))
    assert (batch.rollout(inputs[:, 10:])[~odd] == whole[~odd, 10:]).all()
    assert batch.time == pytest.approx(np.where(odd, 0.1, 0.2))


def test_rollouts_from_the_saved_state_of_one_bicycle(batch):
    inputs = actions(20)
    with Bicycle(INPUTS, OUTPUTS) as bicycle:
        bicycle.reset({"torso.mass": 55})
        for row in inputs[0]:
            bicycle.step(row)
        saved, rollouts = bicycle.save(), batch.rollout(inputs, bicycle.save())
        for row in (0, COUNT - 1):
            bicycle.restore(saved)
            assert (rollouts[row] == [bicycle.step(step) for step in inputs[row]]).all()
    assert batch.time == pytest.approx([0.4] * COUNT) and (batch.get("torso.mass") == 55).all()

    saved, best = pickle.loads(pickle.dumps(batch.save())), batch.save(where=3)
    twin, later = pickle.loads(pickle.dumps(batch)), batch.rollout(inputs[0])
    assert (twin.rollout(inputs[0]) == later).all()
    assert (batch.rollout(inputs[0], saved) == later).all()
    assert (batch.rollout(inputs[0], best) == later[3]).all()


def test_set_and_get_in_mid_ride(batch):
    inputs, changes = actions(20), {"wind_y": np.linspace(-5, 5, COUNT), "fork.rebound_damping": "0.3 N.s/mm"}
    batch.rollout(inputs[:, :10])
    batch.set(changes)
    batch.rollout(inputs[:, 10:])
    with Bicycle(INPUTS, OUTPUTS) as bicycle:
        for step, row in enumerate(inputs[-1]):
            if step == 10:
                bicycle.set(changes | {"wind_y": 5})
            bicycle.step(row)
        for name in ("state.roll", "reaction.saddle.fz", "fork.rebound_damping", "wind_y"):
            assert batch.get(name)[-1] == bicycle.get(name)


def test_a_failure_is_named_and_holds_up_no_other(batch):
    expected = batch.step([1, 0, 0])
    with pytest.raises(SingletrackError, match=r"bicycle 4: .*impossible inertia"):
        batch.reset({"torso.Ixz": np.where(np.arange(COUNT) == 4, 30, batch.get("torso.Ixz"))})
    outputs = batch.step([1, 0, 0])
    assert list(batch.failures) == [4] and np.isnan(outputs[4]).all() and (outputs[5:] == expected[5:]).all()
    assert np.isfinite(batch.reset(where=4)).all() and not batch.failures


def test_a_refusal_in_mid_ride_has_the_fmus_words(tmp_path):
    (tmp_path / "kerb.toml").write_text('[[feature]]\nkind = "kerb"\nx = 3\nheight = 0.1\n')
    choices, starts = {"bike": "benchmark", "terrain": tmp_path / "kerb.toml"}, {"initial.x": [0.0, -20.0]}
    with pytest.raises(SingletrackError, match="ideal rolling cannot go on") as error:
        alone({}, np.zeros((100, 3)), **choices)
    batch = Bicycles(2, INPUTS, OUTPUTS, strict=False, **choices)
    batch.reset(starts)
    rides = batch.rollout(np.zeros((100, 3)))
    assert list(batch.failures) == [0] and batch.failures[0] in str(error.value)
    assert np.isnan(rides[0, -1]).all() and np.isfinite(rides[0, :20]).all() and np.isfinite(rides[1]).all()


MISTAKES = {
    "shape (11, 3)": lambda batch: batch.step(np.zeros((3, COUNT))),
    "shape (11, steps, 3)": lambda batch: batch.rollout(np.zeros((5, COUNT, 3))),
    "row 10 of the inputs: steer_torque is NaN": lambda batch: batch.step([[0, 0, 0]] * 10 + [[np.nan, 0, 0]]),
    "front_brake_torque = -1 is outside": lambda batch: batch.rollout([[0, 0, 0], [0, 0, -1]]),
    "torso.mass has 2 values for 11": lambda batch: batch.reset({"torso.mass": [30, 40]}),
    "did you mean torso.mass": lambda batch: batch.reset({"torso.mas": 30}),
    "initial.roll = 9.0 is outside": lambda batch: batch.reset({"initial.roll": np.array([0.0, 9.0])}, where=[1, 2]),
    "where must pick among 11": lambda batch: batch.reset(where=[11]),
    "a bicycle twice": lambda batch: batch.reset(where=[1, 1]),
    "cannot change in mid-ride": lambda batch: batch.set({"torso.mass": 30}),
    "given anew at each step": lambda batch: batch.set({"steer_torque": 1}),
    "2 saved bicycles cannot be restored to 11": lambda batch: batch.restore(batch.save([0, 1])),
    "the state has 3 bytes": lambda batch: batch.restore(batch.save(0)._replace(states=[b"abc"])),
    "from 1 to 100,000 bicycles": lambda _: Bicycles(10**9),
    "give one for each to `reset`": lambda _: Bicycles(2, values={"torso.mass": [30, 60]}),
    "pedal_torque is set, but it is also among": lambda _: Bicycles(2, values={"pedal_torque": 20}),
    "steer_torque is set, but it is also among": lambda batch: batch.reset({"steer_torque": 1}),
    "no input frame.roll": lambda _: Bicycles(2, ["frame.roll"]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_refused_and_changes_nothing(batch, message):
    batch.step([1, 0, -1e-12])
    before = batch.save()
    with pytest.raises(SingletrackError, match=re.escape(message)):
        MISTAKES[message](batch)
    assert batch.save().states == before.states


def test_the_rider_and_the_bicycle_in_lanes_ride_as_simulate_does():
    options = {"controller": "rider", "path": "lane_change", "duration": 3}
    scenarios = [resolve(**options, values={"initial.speed": speed}) for speed in (4.0, 7.0)]
    batches = {"rider": Batch(native.RIDER, 2), "bicycle": Batch(native.BICYCLE, 2)}
    batches["rider"].start([rider_values(scenario) for scenario in scenarios])
    batches["bicycle"].start([scenario.parameters for scenario in scenarios])
    wires = {
        (reader, name): (writer, name)
        for reader, writer in (("rider", "bicycle"), ("bicycle", "rider"))
        for name, variable in batches[writer].variables.items()
        if variable.role == "output" and name in batches[reader].variables and batches[reader].variables[name].settable
    }
    rides = Run(batches, 0.01, wires, recorded=[("bicycle", "frame.y")]).advance(300)
    for ride, speed in zip(rides, (4.0, 7.0), strict=True):
        assert list(ride[:, 0]) == list(simulate(**options, values={"initial.speed": speed})["frame.y"][1:])
