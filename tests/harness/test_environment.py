"""The Gymnasium environment's options."""

import os
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import needs

from singletrack.harness import SingletrackError, ground, simulate

ID = "singletrack.harness.environment:singletrack/Bicycle-v0"
TASK = {
    "path": "lane_change",
    "scan": [(1, 0), (2, -0.5)],
    "randomise": {"terrain": ["hills", "gravel"], "torso.mass": (30, 60), "shock.locked": [False, True]},
}


@pytest.mark.parametrize("options", [{"terrain": "hills"}, TASK], ids=["standard", "chosen"])
def test_it_passes_gymnasiums_checks(options):
    with gymnasium.make(ID, **options) as env, warnings.catch_warnings(action="error"):
        check_env(env.unwrapped, skip_render_check=True)


def test_with_no_options_it_has_the_start_the_actions_and_the_reward_of_the_manual():
    env = gymnasium.make(ID)
    (roll, roll_rate, *_), _ = env.reset(seed=0)
    assert (roll, roll_rate) == pytest.approx(np.random.default_rng(0).uniform((-0.05, -0.2), (0.05, 0.2)))
    assert (env.observation_space.shape, env.action_space.shape) == ((9,), (3,))
    for drive, pedal, brake in ((0.5, 30, 0), (-7, 0, 60)):
        (roll, *_, y, speed, _), reward, *_ = env.step([0.2, drive, -0.5])
        assert reward == pytest.approx(1 / (1 + 4 * roll**2 + y**2 / 4 + (speed - 5) ** 2 / 4 + 0.004))
        names = ("steer_torque", "pedal_torque", "front_brake_torque", "rear_brake_torque", "lean_command")
        assert [*map(env.unwrapped.bicycle.get, names)] == pytest.approx([2, pedal, brake, brake, -0.2])


def test_a_start_that_is_set_is_not_drawn():
    env = gymnasium.make(ID, values={"initial.roll": 0.3, "initial.roll_rate": 0})
    assert env.reset(seed=1)[0][:2] == pytest.approx([0.3, 0])
    assert env.reset(options={"Initial.Roll": "-0.1 rad"})[0][0] == pytest.approx(-0.1)


def test_chosen_actions_observations_and_reward():
    env = gymnasium.make(
        ID,
        observations=["imu.az", "fallen"],
        actions={"rear_brake_torque": 40, "roll_torque": 5, "steer_torque": (-1, 3)},
        reward=lambda signals, action: signals["rear_brake_torque"] + signals["roll_torque"] * signals["steer_torque"],
    )
    assert env.reset(seed=0)[0] == pytest.approx([9.81, 0], abs=0.3)
    assert [env.step(action)[1] for action in ([-1, -1, -1], [0, 1, 0], [1, 0.2, 1])] == pytest.approx([5, 25, 43])


def test_each_reset_draws_a_bicycle_and_a_ground_that_the_scan_sees():
    env, seen = gymnasium.make(ID, **TASK), set()
    for seed in range(24):
        observation, _ = env.reset(seed=seed, options={"initial.x": 3, "initial.yaw": np.pi / 2})
        get = env.unwrapped.bicycle.get
        terrain, x, y = "hills" if get("terrain.amplitude_x") else "gravel", get("rear_wheel.x"), get("rear_wheel.y")
        heights = ground(terrain=terrain).height([x, x, x + 0.5], [y, y + 1, y + 2])
        assert observation[-2:] == pytest.approx(heights[1:] - heights[0], abs=1e-6) and 30 < get("torso.mass") < 60
        seen.add((terrain, get("shock.locked")))
    assert len(seen) == 4


def test_a_path_is_seen_as_the_rider_sees_it_and_ends_the_episode():
    options = {"path": "circle", "controller": "rider"}
    still = {"initial.roll": 0, "initial.roll_rate": 0}
    env = gymnasium.make(ID, actions={"roll_torque": 1}, values=still, max_episode_steps=9999, **options)
    rows, truncated = [env.reset()[0]], False
    while not truncated:
        observation, _, fallen, truncated, _ = env.step([0])
        rows.append(observation)
    heading_error, offset, curvature = np.transpose(rows)[[4, 6, 9]]
    ridden = simulate(**options, duration=(len(rows) - 1) / 100)
    radius = np.hypot(ridden["rear_wheel.x"] - 15, ridden["rear_wheel.y"] - 10)
    assert not fallen and ridden.summary["distance"] == pytest.approx(15 + 25 * np.pi, rel=0.02)
    assert offset[500:-20] == pytest.approx(10 - radius[500:-20], abs=0.005)
    assert np.abs(heading_error).max() < 0.1 and curvature[500:-50] == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observations": ["frame.rol"]}, "did you mean frame.roll"),
        ({"observations": ["path.offset"]}, "without a path"),
        ({"actions": {"steer": 1}}, "did you mean steer_torque"),
        ({"actions": {"rear_brake_torque": (-1, 1)}}, "outside its limits"),
        ({"randomise": {"torso.mass": (-5, 30)}}, "outside its limits"),
        ({"randomise": {"torso.mas": [30]}}, "did you mean torso.mass"),
        ({"randomise": {"torso.mass": 30}}, "a range"),
        ({"actions": ["steer_torque"]}, "give each input its range"),
        ({"scan": [(1, 2, 3)]}, "distances ahead"),
        ({"values": {"rider.pace": 0.3}}, "there is no rider"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(SingletrackError, match=message):
        gymnasium.make(ID, **options)


@pytest.mark.parametrize("options", [{}, pytest.param(TASK, marks=pytest.mark.long)], ids=["standard", "chosen"])
def test_a_batch_has_the_episodes_of_single_environments(options):
    options = options | {"max_episode_steps": 50, "step": 0.04}
    batch, singles = (gymnasium.make_vec(ID, 5, mode, **options) for mode in (None, "sync"))
    assert hasattr(batch, "bicycles") and batch.observation_space == singles.observation_space
    assert np.array_equal(batch.reset(seed=3)[0], singles.reset(seed=3)[0])
    random, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(150):
        actions = random.normal(0, 0.2, (5, 3)) + np.linspace(0, 1.2, 5)[:, None]
        found, expected = (env.step(actions)[:4] for env in (batch, singles))
        assert all(map(np.array_equal, found, expected))
        endings += np.sum(found[2:], 1)
    assert endings.all(), "some fell, and some ran out of time"
    again = {"reset_mask": np.arange(5) > 2, "initial.speed": 7}
    assert np.array_equal(batch.reset(seed=1, options={**again})[0], singles.reset(seed=1, options={**again})[0])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_are_seeded_and_reward_balance(mode):
    def returns(gain, seed):
        environments = gymnasium.make_vec(ID, 2, mode)
        observations, total, falls = environments.reset(seed=seed)[0], 0, 0
        for _ in range(600):
            steer = -gain * (4 * observations[:, 0] + 1.5 * observations[:, 1])
            observations, rewards, fallen, _, _ = environments.step(np.column_stack([steer, [0.1] * 2, [0] * 2]))
            total, falls = total + rewards, falls + fallen.sum()
        environments.close()
        return total.tolist(), falls

    balanced = returns(1, 7)
    assert balanced == returns(1, 7) and balanced[1] == 0 and balanced[0][0] != balanced[0][1]
    assert returns(0, 7)[1] > 0


RENDERING = f"""
import gymnasium, numpy as np
with gymnasium.make("{ID}", render_mode="rgb_array", randomise={{"terrain": ["hills"], "torso.mass": (30, 60)}}) as env:
    pictures = []
    for seed in range(2):
        env.reset(seed=seed)
        pictures.append(env.render())
    np.save("pictures.npy", pictures)
"""


@pytest.mark.long
def test_it_renders_with_no_screen(here):
    needs("Xvfb", "with it comes the software OpenGL that this needs")
    no_screen = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    subprocess.run([sys.executable, "-c", RENDERING], env=no_screen, check=True)
    first, second = np.load("pictures.npy")
    assert first.shape == (720, 1280, 3) and first.dtype == np.uint8 and second.std() > 10 and (first != second).any()
