"""The built-in rider with a human's delay, lag and noise."""

import numpy as np
import pytest

from singletrack.fmu.packaging import native
from singletrack.harness import simulate
from singletrack.harness.cosim.fmu_component import FmuComponent


def ridden(speed=5, duration=10, step=None, kick=0.0, **rider):
    values = {"initial.speed": speed, "initial.roll_rate": kick} | {f"rider.{k}": v for k, v in rider.items()}
    keep = ["steer_torque", "frame.roll"]
    return simulate(controller="rider", values=values, duration=duration, step=step, keep=keep)


@pytest.mark.parametrize(("delay", "speed"), [(0.05, 2), (0.1, 3), (0.1, 12), (0.15, 4.5), (0.3, 7)])
def test_it_recovers_from_a_kick(delay, speed):
    result = ridden(speed, duration=15, kick=0.3, delay=delay)
    assert not result.summary["fell"] and np.abs(result["frame.roll"][-200:]).max() < 0.005


@pytest.mark.parametrize(("delay", "step"), [(0.1, 0.01), (0.17, 0.01), (0.1, 0.001), (0.3, 0.01)])
def test_it_answers_after_its_delay(delay, step):
    result = ridden(7, duration=0.5, step=step, kick=0.3, delay=delay)
    assert result["time"][np.flatnonzero(result["steer_torque"])[0]] == pytest.approx(delay, rel=0.03)


def test_the_arms_follow_as_a_second_order_lag():
    """While the first commands arrive, they are nearly a step."""
    lag = 0.2
    result = ridden(7, duration=0.12, step=0.005, kick=0.3, delay=0.1, lag=lag)
    torque, time = result["steer_torque"][20:23], (np.arange(3) + 0.5) * 0.005 / lag
    response = 1 - np.exp(-time) * (np.cos(time) + np.sin(time))
    assert torque[2] / torque[1] == pytest.approx(response[2] / response[1], rel=0.1)


def test_a_bicycle_that_falls_faster_than_its_rider_reacts_is_named(caplog):
    assert ridden(2, kick=0.3, delay=0.4).summary["fell"]
    assert "cannot balance this bicycle at about 2.2" in caplog.text


@pytest.mark.parametrize("step", [0.01, 0.002])
def test_the_noise_has_its_rms_at_any_step_and_repeats_with_its_seed(step):
    def noise(seed):
        with FmuComponent(native.RIDER) as rider:
            rider.initialise({"noise": 2.0, "seed": seed, "front_wheel.normal_force": 400.0})
            rider.start()
            return np.array([(rider.step(n * step, step), rider.get(["steer_torque"])[0])[1] for n in range(20_000)])

    one, two = noise(1), noise(2)
    assert one.std() == pytest.approx(2, rel=0.1) and abs(one.mean()) < 4 * 2 * np.sqrt(0.2 / (20_000 * step))
    assert np.mean(np.abs(one) > 2 * one.std()) == pytest.approx(0.0455, abs=0.015), "as for a normal distribution"
    assert abs(np.corrcoef(np.diff(one), np.diff(two))[0, 1]) < 0.03
    assert np.array_equal(one, noise(1))


def test_more_noise_makes_more_falls():
    falls = [sum(ridden(3, delay=0.1, noise=rms, seed=n).summary["fell"] for n in range(6)) for rms in (0.2, 8)]
    assert falls[0] == 0 and falls[1] >= 4
