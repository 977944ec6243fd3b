"""The frame's twist and the fork's bend, and the wobble that they allow."""

import numpy as np
import pytest
from support import ride, within

from singletrack.harness import stability

SPEEDS = [4, 8, 12, 16, 20]


def wobbles(**values):
    result = stability(SPEEDS, bike="road", values={name.replace("__", "."): value for name, value in values.items()})
    return np.array([result.eigenvalues(speed, ["wobble"])[-1] for speed in SPEEDS])


def test_the_road_bicycle_wobbles_at_much_the_same_frequency_at_any_speed():
    """Plöchl et al. 2012, at second hand: 6 to 9 Hz, and unstable from about 4 to 20 m/s."""
    found = wobbles()
    hertz = found.imag / (2 * np.pi)
    assert hertz.min() > 6 and hertz.max() < 9 and hertz[3] / hertz[1] < 1.2
    assert found[0].real < 0 < found[2].real


@pytest.mark.parametrize("cure", [{"flex__torsion_stiffness": 11_000}, {"steering__damping": 1}], ids=str)
def test_a_stiffer_frame_or_a_damper_cures_it(cure):
    assert wobbles(**cure).real.max() < -1


def test_a_ride_wobbles_as_the_mode_says():
    r = ride(3, {"initial.speed": 12, "initial.steer_rate": 0.01}, {"pedal_torque": 10.3}, 0.002, bike="road")
    twist, time = r["flex.twist_angle"][500:], r["time"][500:]
    peaks = np.flatnonzero(np.diff(np.sign(np.diff(twist))) < 0) + 1
    found = np.polyfit(time[peaks], np.log(twist[peaks]), 1)[0] + 2j * np.pi / np.diff(time[peaks]).mean()
    assert found.real == pytest.approx(wobbles()[2].real, abs=0.15)
    assert found.imag == pytest.approx(wobbles()[2].imag, rel=0.01)


def test_a_stiff_frame_is_the_rigid_one():
    stiff = {"flex.torsion_stiffness": 1e7, "flex.bending_stiffness": 1e7, "flex.damping": 1e-5}
    ((low, high),) = stability([4, 7], bike="benchmark", values=stiff).self_stable
    within([low - 4.2923825, high - 6.0242620], 5e-3, "self-stable range with a stiff frame")


@pytest.mark.parametrize("ideal", [False, True])
def test_energy_and_power_close(ideal):
    values = {"initial.speed": 6, "initial.roll": 0.1, "flex.torsion_stiffness": 2000, "ideal_rolling": ideal}
    r = ride(0.5, values, lambda time, _: {"steer_torque": 8 * np.sin(45 * time)}, 2e-4, bike="road")
    net = r["power.input"] - r["power.loss"]
    assert np.ptp(r["flex.twist_angle"]) > 0.01 and np.ptp(r["flex.bend_angle"]) > 0.001
    error = r["energy"][-1] - r["energy"][0] - np.trapezoid(net, r["time"])
    within(error / np.trapezoid(r["power.loss"], r["time"]), 5e-3, f"work over a ride with flex, ideal={ideal}")
