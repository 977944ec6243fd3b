"""The shape of the tyre's force, on the rig of `singletrack tyre`."""

import numpy as np
import pytest
from PIL import Image
from support import both_wheels, ride

from singletrack.harness import SingletrackError, tyre
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.contact.named_tyres import TYRES


def sweep(curves, slip, column):
    rows = curves[slip] != 0
    return curves[slip][rows], curves[column][rows]


def slope(curves, slip, column):
    slips, values = sweep(curves, slip, column)
    smallest = np.argmin(np.abs(slips))
    return values[smallest] / slips[smallest]


def test_the_command(command, refused):
    assert command("tyre --load 450 -o curves.csv --plot curves.png")[0] == 0
    table = np.genfromtxt("curves.csv", delimiter=",", names=True)
    assert table.dtype.names == (
        "load", "slip_ratio", "slip_angle", "camber", "longitudinal_force", "lateral_force", "aligning_moment",
    )  # fmt: skip
    assert set(table["load"]) == {450} and table["slip_ratio"].min() == -1 and Image.open("curves.png").width > 1000
    assert np.count_nonzero([table["slip_ratio"], table["slip_angle"], table["camber"]], axis=0).max() == 1
    assert "rolls ideally" in refused("tyre --bike benchmark")
    assert "load = 0 is outside its limits" in refused("tyre --load 0")


def test_at_small_slip_and_400_newtons_each_parameter_is_its_slope():
    figures = {"slip_stiffness": 9, "cornering_stiffness": 13, "camber_stiffness": 0.7, "pneumatic_trail": 0.02}
    curves = tyre(400, values=both_wheels(**figures, twisting_torque=0.01, crown_depth=0, crown_half_width=0))
    found = [
        slope(curves, "slip_ratio", "longitudinal_force"),
        -slope(curves, "slip_angle", "lateral_force"),
        -slope(curves, "camber", "lateral_force"),
        slope(curves, "slip_angle", "aligning_moment") / 13,
        -slope(curves, "camber", "aligning_moment"),
    ]
    assert np.divide(found, 400) == pytest.approx([*figures.values(), 0.01], rel=0.006)


@pytest.mark.parametrize("seed", range(4))
def test_the_force_peaks_within_friction_and_falls_to_sliding(seed):
    random = np.random.default_rng(seed)
    load, friction, sliding = random.uniform(50, 1500), random.uniform(0.2, 1), random.uniform(0.5, 0.9)
    curves = tyre(load, values={"terrain.friction": friction, "front_wheel.sliding_friction": sliding})
    ratios, forces = sweep(curves, "slip_ratio", "longitudinal_force")
    peak = friction * load * (1 - 0.1 * load**2 / (load**2 + 400**2))
    assert forces.max() == pytest.approx(peak, rel=1e-3) and forces[0] == pytest.approx(-sliding * peak, rel=0.05)
    assert np.hypot(curves["longitudinal_force"], curves["lateral_force"]).max() < friction * load
    braking = forces[ratios < 0]
    assert np.count_nonzero(np.diff(np.sign(np.diff(braking)))) == 1

    angles, lateral = sweep(curves, "slip_angle", "lateral_force")
    trail = (-sweep(curves, "slip_angle", "aligning_moment")[1] / lateral)[angles > 0]
    assert np.all(np.diff(trail) < 1e-7) and trail[-1] < 0.05 * trail[0]


def test_the_default_tyre_is_the_mountain_one():
    parameters = resolve().parameters
    assert {name: parameters[f"front_wheel.{name}"] for name in TYRES["mountain"].at()} == TYRES["mountain"].at()


def test_the_radial_stiffness_follows_the_pressure_as_published():
    """Dell'Orto et al. 2023, at second hand."""
    stiffnesses = [TYRES["city"].at(bar * 1e5)["radial_stiffness"] for bar in (3, 4, 5)]
    assert stiffnesses == pytest.approx([80e3, 106e3, 133e3], rel=0.01)


OWN_LAW = """
from sympy import tanh
from singletrack.model.parts import Parameter, TyreLaw

class Own(TyreLaw):
    sign = Parameter(1.0, "1", (-1, 1), "Of the force of slip")

    def steady(self, slip):
        sideways = -0.5 * self.sign * tanh(40 * slip.angle) - 0.3 * slip.camber
        return 0.6 * slip.load * tanh(10 * slip.ratio), slip.load * sideways, 5 * slip.angle
"""


@pytest.mark.long
def test_a_users_law_is_followed_exactly_and_keeps_the_carcass(here):
    (here / "own.py").write_text(OWN_LAW)
    curves = tyre(600, parts=["own.py"], values=both_wheels(crown_depth=0, crown_half_width=0))
    expected = -600 * (0.5 * np.tanh(40 * curves["slip_angle"]) + 0.3 * curves["camber"])
    assert curves["lateral_force"] == pytest.approx(expected, abs=0.01)
    assert curves["aligning_moment"] == pytest.approx(5 * curves["slip_angle"], abs=1e-4)

    rigid, brakes = {"posture": "rigid"}, {"front_brake_torque": 150, "rear_brake_torque": 150}
    parked = ride(20, rigid | {"initial.speed": 0, "terrain.slope_x": 0.2}, brakes, parts=["own.py"])
    assert np.ptp(parked["frame.x"][1500:]) < 1e-6
    skid = ride(2, rigid | {"initial.height": 0.3, "initial.roll": 0.2}, {"rear_brake_torque": 400}, parts=["own.py"])
    assert np.diff(skid["energy"]).max() < 1e-3
    with pytest.raises(SingletrackError, match="a positive slip angle must give a negative lateral force"):
        tyre(parts=["own.py"], values={"own.sign": -1})
