"""The steering's stop and its dry friction."""

import numpy as np
import pytest
from support import ride, within

RIGID = {"posture": "rigid"}


def test_the_steering_stop_holds_the_torque():
    r = ride(0.9, RIGID | {"initial.height": 10, "initial.speed": 0, "steering.damping": 5}, {"steer_torque": 20})
    assert r["steer_angle"][-1] == pytest.approx(1.3 + 20 / 500, abs=0.01)


@pytest.mark.parametrize("ideal", [False, True])
def test_steering_friction_holds_without_creep_or_chatter(ideal):
    values = {"initial.speed": 0, "gravity": 1e-6, "steering.friction": 0.5, "ideal_rolling": ideal}
    r = ride(10, RIGID | values | {"initial.height": 0 if ideal else 1}, {"steer_torque": 0.45}, bike="benchmark")
    assert 0 < r["steer_angle"].max() < 5e-4
    within(np.ptp(r["steer_angle"][100:]), 1e-8, f"creep of the steering in 9 s, ideal={ideal}")


def test_steering_friction_slides_at_its_torque_and_takes_that_work():
    values = {"initial.height": 10, "initial.speed": 0, "steering.damping": 0, "initial.steer_rate": 2, "aero.drag": 0}
    values |= {"fork.locked": True, "shock.locked": True}
    free, r = ride(1, RIGID | values, step=0.001), ride(1, RIGID | values | {"steering.friction": 0.5}, step=0.001)
    assert np.abs(r["steer_rate"][-100:]).max() < 1e-6 and free["steer_angle"].max() > 1
    assert r["power.loss"][50] == pytest.approx(0.5 * r["steer_rate"][50], rel=0.01)
    assert r["energy"][0] - r["energy"][-1] == pytest.approx(0.5 * r["steer_angle"][-1], rel=0.02)


def test_the_steering_stop_holds_a_blow():
    r = ride(
        0.5, RIGID | {"initial.height": 10, "initial.speed": 0, "initial.steer_rate": 50}, {"steer_torque": 30}, 5e-4
    )
    assert 1.35 < r["steer_angle"].max() < 1.3 + np.radians(7)
