"""The Gymnasium environment."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

ENVIRONMENT = "singletrack.harness.environment:singletrack/Bicycle-v0"


def test_the_environment_passes_gymnasiums_checks():
    with gymnasium.make(ENVIRONMENT, terrain="hills") as environment, warnings.catch_warnings(action="error"):
        check_env(environment.unwrapped)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_are_seeded_and_reward_balance(mode):
    def returns(gain, seed):
        environments = gymnasium.make_vec(ENVIRONMENT, 2, mode)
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
