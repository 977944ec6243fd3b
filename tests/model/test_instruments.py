"""Actuators and sensors, against closed forms and the bicycle's own exact outputs."""

import numpy as np
import pytest
from support import ride

from singletrack.harness import SingletrackError

# One configuration serves all tests, since each is a build.
FITTED = {
    "steer_motor.lag": 0.05, "rear_motor.max_power": 250, "brakes.lag": 0.04, "steer_servo.max_torque": 0,
    "handlebar_push.offset_y": 0.3, "frame_imu.seed": 0, "fork_imu.seed": 0, "front_encoder.counts": 48,
}  # fmt: skip


def test_an_ideal_steer_motor_adds_to_the_steer_torque():
    both, hand = (
        ride(1, inputs=inputs) for inputs in ({"steer_torque": 1, "steer_motor_torque": 0.5}, {"steer_torque": 1.5})
    )
    assert both["frame.roll"] == pytest.approx(hand["frame.roll"], abs=1e-12)


def test_hub_motors_drive_and_brake_with_the_power_that_they_account_for():
    r = ride(1, {"posture": "rigid"}, {"front_motor_torque": 30, "rear_motor_torque": -10})
    power = 30 * r["front_wheel.spin_rate"] - 10 * r["rear_wheel.spin_rate"]
    assert r["power.input"] == pytest.approx(power)
    assert r["front_wheel.longitudinal_force"][-1] > 60 and r["rear_wheel.longitudinal_force"][-1] < -25


def test_a_motor_lags_and_keeps_its_limits():
    r = ride(0.5, FITTED | {"steer_motor.max_torque": 0.4}, {"steer_motor_torque": 3, "rear_motor_torque": 80})
    assert r["steer_motor.applied_torque"] == pytest.approx(0.4 * (1 - np.exp(-r["time"] / 0.05)), abs=1e-6)
    assert r["rear_motor.applied_torque"][-1] * r["rear_wheel.spin_rate"][-1] == pytest.approx(250, rel=0.01)


def test_the_brakes_lag():
    r = ride(0.3, FITTED, {"front_brake_torque": 60})
    assert -r["reaction.front_axle.my"] == pytest.approx(60 * (1 - np.exp(-r["time"] / 0.04)), abs=1e-3)


def test_the_servo_reaches_its_angle():
    r = ride(0.4, FITTED | {"steer_servo.max_torque": 20, "initial.speed": 0.5}, {"steer_servo.angle": 0.2})
    assert r["steer_servo.applied_torque"].max() == 20
    assert r["steer_angle"][-1] == pytest.approx(0.2, abs=0.03)


def test_a_push_on_the_left_grip_steers_by_its_lever():
    pushed = ride(0, FITTED, {"handlebar_push.fx": 10})
    tilt = pushed.parameters["geometry.steer_axis_tilt"]
    centred = ride(
        0, FITTED | {"handlebar_push.offset_y": 0}, {"handlebar_push.fx": 10, "steer_torque": -3 * np.cos(tilt)}
    )
    assert pushed["reaction.headset.mx"] != pytest.approx(centred["reaction.headset.mx"])
    assert pushed["steer_acceleration"] == pytest.approx(centred["steer_acceleration"], rel=0.1)
    assert pushed["power.input"] == pytest.approx(10 * 5, rel=0.01)


def test_an_imu_reports_the_truth_late_and_biased():
    values = FITTED | {"frame_imu.delay": 0.03, "frame_imu.bias_gx": 0.01, "initial.roll_rate": 0.3}
    r = ride(1, values, terrain="hills")
    assert r["frame_imu.gx"][4:] == pytest.approx(r["imu.gx"][1:-3] + 0.01, abs=1e-9)
    assert r["frame_imu.az"][4:] == pytest.approx(r["imu.az"][1:-3], abs=1e-6)
    assert r["frame_imu.az"][0] == pytest.approx(r["imu.az"][0])


def test_an_imu_on_the_fork_reads_in_the_forks_axes():
    r = ride(0.3, FITTED | {"initial.steer": 0.1}, step=1e-3)
    acceleration = np.gradient(np.gradient(r.vectors("fork."), 1e-3, axis=0), 1e-3, axis=0) + np.array([0, 0, 9.81])
    expected = r.rotation("fork").inv().apply(acceleration)
    assert r.vectors("fork_imu.a")[20:-2] == pytest.approx(expected[20:-2], abs=0.02)


def test_noise_is_seeded_white_and_the_same_at_any_step():
    noisy = FITTED | {f"{imu}.gyroscope_noise": 0.1 for imu in ("frame_imu", "fork_imu")}
    fine, coarse, other = ride(3, noisy, step=1e-3), ride(3, noisy), ride(3, noisy | {"frame_imu.seed": 1})
    streams = [fine[f"{imu}.g{axis}"][1:] for imu in ("frame_imu", "fork_imu") for axis in "xz"]
    assert np.std(streams, axis=1) == pytest.approx(0.1, rel=0.06)
    assert np.corrcoef([*streams, np.roll(streams[0], 1)]) == pytest.approx(np.eye(5), abs=0.07)
    assert coarse["frame_imu.gx"] == pytest.approx(fine["frame_imu.gx"][::10], abs=1e-9)
    assert np.std(other["frame_imu.gx"] - coarse["frame_imu.gx"]) > 0.1


def test_an_encoder_counts_and_holds_its_samples():
    r = ride(1, FITTED | {"front_encoder.sample_time": 0.02})
    lost = (r["state.front_wheel.angle"] - r["front_encoder.angle"])[2::2] / (2 * np.pi / 48)
    assert 0 <= lost.min() < lost.max() < 1
    assert r["front_encoder.rate"][3::2] == pytest.approx(r["front_wheel.spin_rate"][2:-1:2], abs=1e-9)


def test_a_delay_longer_than_the_line_is_refused():
    with pytest.raises(SingletrackError, match=r"fork_imu.delay is over 0.51 s"):
        ride(0, FITTED | {"fork_imu.delay": 1})
