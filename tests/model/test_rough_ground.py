"""A wheel on a height grid."""

import numpy as np
import pytest
from support import WHEELS, both_wheels, ride, terrain_file, weight, within

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.grid import Grid
from singletrack.harness.scenario.terrain.ground import Ground

KERB = '[grid]\ncell = 0.01\n[[feature]]\nkind = "step"\nx = 2.0\nheight = 0.1\n'


def grid_of(folder, height, x, y, cell):
    grid = Grid.level(
        round((y[1] - y[0]) / cell) + 1, round((x[1] - x[0]) / cell) + 1, (x[0], y[0]), (cell, cell), "test"
    )
    grid.heights[:] = height(*grid.coordinates())
    grid.write(folder / "test.grid")
    return folder / "test.grid"


def crawling(speed):
    return lambda _, out: {
        "pedal_torque": np.clip(1500 * (speed - out["frame.vx"]), 0, 500),
        "rear_brake_torque": np.clip(1500 * (out["frame.vx"] - speed), 0, 500),
    }


@pytest.mark.parametrize("ideal", [False, True])
def test_the_hills_as_a_grid_ride_like_the_hills(tmp_path, ideal):
    grid = grid_of(tmp_path, Ground(resolve(terrain="hills").parameters).height, (-5, 50), (-15, 15), 0.1)
    values = {"ideal_rolling": ideal, "initial.x": 4, "initial.speed": 8, "initial.roll_rate": 0.2, "initial.yaw": 0.1}
    exact, sampled = (ride(5, values, {"pedal_torque": 10}, 0.002, terrain=terrain) for terrain in ("hills", grid))
    assert np.ptp(exact["frame.roll"]) > 0.03
    within(sampled["frame.roll"] - exact["frame.roll"], 1e-4, f"grid against sines, roll, ideal={ideal}")
    for wheel in WHEELS:
        within(np.diff(sampled[f"{wheel}.normal_force"] - exact[f"{wheel}.normal_force"]), 0.1, "jump in load")
        assert sampled.vectors(f"{wheel}.contact_") == pytest.approx(exact.vectors(f"{wheel}.contact_"), abs=5e-3)


def test_on_a_tilted_plane_the_grid_is_exact_at_any_lean(tmp_path):
    grid = grid_of(tmp_path, lambda x, y: x / 8 - y / 4, (-4, 12), (-8, 8), 0.5)
    values = {"initial.roll": 0.4, "initial.steer": -0.1, "initial.yaw": 0.7}
    plane = ride(0.5, values | {"terrain.slope_x": 1 / 8, "terrain.slope_y": -1 / 4})
    sampled = ride(0.5, values, terrain=grid)
    for name in ("frame.roll", "steer_angle", "front_wheel.contact_y", "energy"):
        assert sampled[name] == pytest.approx(plane[name], abs=1e-5)


def test_the_picture_has_the_fmus_own_ground():
    for terrain in ("course", "gravel"):
        r = ride(2, {"initial.x": -3.0, "initial.y": -1.0, "initial.speed": 8, "ideal_rolling": False}, terrain=terrain)
        x, y, z = r.vectors("rear_wheel.contact_")[r["rear_wheel.in_contact"] > 0].T
        assert np.median(np.abs(z - Ground(r.parameters).height(x, y))) < 2e-5


def test_the_hub_follows_the_arc_round_a_kerb(tmp_path):
    r = ride(6, {"initial.speed": 0.25, "initial.x": 0.5}, crawling(0.25), terrain=terrain_file(tmp_path, KERB))
    x, z, deflection = r["front_wheel.x"], r["front_wheel.z"], r["front_wheel.deflection"]
    assert x[0] < 1.6 and x[-1] > 2.2
    clearance = np.minimum(z, np.hypot(np.maximum(2 - x, 0), z - 0.1)) - 0.37
    within(np.maximum(np.abs(clearance) - deflection, 0), 0.01, "hub off the arc, beyond the deflection")
    first = np.argmax(r["front_wheel.ground_fx"] < -50)
    assert 2 - x[first] == pytest.approx(np.sqrt(0.37**2 - 0.27**2), abs=0.02), "it meets the kerb ahead of the hub"
    assert x[first] + 0.02 < r["front_wheel.contact_x"][first] < 1.98, "and touches in two places"


def test_a_wheel_bridges_a_narrow_gap(tmp_path):
    grid = grid_of(tmp_path, lambda x, y: -0.3 * (np.abs(x - 1.5) < 0.075) + 0 * y, (-2, 4), (0, 0), 0.01)
    r = ride(4, {"initial.speed": 0.3}, crawling(0.3), terrain=grid)
    assert r["front_wheel.x"][-1] > 1.8
    assert r["front_wheel.z"][0] - r["front_wheel.z"].min() == pytest.approx(
        0.37 - np.sqrt(0.37**2 - 0.08**2), abs=0.004
    )


ROUGH = {
    "kerb": KERB,
    "cobbles": "[cobbles]\nheight = 0.03\n",
    "jump": '[[feature]]\nkind = "ramp"\nx = 2.0\nheight = 0.5\n',
    "glancing kerb": '[grid]\nx = [-2, 18]\ny = [-3, 3]\n[[feature]]\nkind = "step"\nx = 4\nheading = 1.35\n',
}


@pytest.mark.parametrize("ground", ROUGH)
def test_at_speed_no_energy_appears_and_the_peak_load_has_converged(tmp_path, ground):
    terrain = terrain_file(tmp_path, ROUGH[ground])
    r, halved = (ride(1.6, {"initial.speed": 8}, step=step, terrain=terrain) for step in (0.001, 0.0005))
    gain = r["energy"] - np.minimum.accumulate(r["energy"])
    within(gain / (weight(r.parameters) / 9.81 * 8**2 / 2), 1e-3, f"gain per kinetic energy, {ground}")
    peaks = [max(each[f"{wheel}.normal_force"].max() for wheel in WHEELS) for each in (r, halved)]
    within(peaks[0] / peaks[1] - 1, 0.05, f"change of peak load, {ground}")
    default = ride(1.6, {"initial.speed": 8}, terrain=terrain)
    assert default["front_wheel.normal_force"][:30] == pytest.approx(
        halved["front_wheel.normal_force"][:600:20], abs=0.01 * peaks[1]
    )
    assert peaks[0] < 12 * weight(r.parameters)


@pytest.mark.parametrize("height", [0.3, 0.6, 3])
def test_a_wall_stops_the_wheel(tmp_path, height):
    wall = terrain_file(tmp_path, KERB.replace("height = 0.1", f"height = {height}"))
    r = ride(0.6, {"initial.speed": 3, "posture": "rigid"}, step=0.001, terrain=wall)
    assert np.diff(r["energy"]).max() < 0.01
    assert r["front_wheel.x"][r["front_wheel.z"] < height].max(initial=0) < 2 - 0.37 + 0.1
    assert r["front_wheel.ground_fx"].min() < -2000


def test_with_no_losses_cobbles_keep_the_energy():
    lossless = both_wheels(radial_damping=0, rolling_resistance=0, twisting_torque=0, pneumatic_trail=0) | {
        "terrain.friction": 0
    }
    r = ride(0.5, lossless | {"ideal_rolling": False, "initial.speed": 8}, bike="benchmark", terrain="cobbles")
    within(r["energy"] / r["energy"][0] - 1, 1e-3, "energy without losses, cobbles")


def test_short_sine_waves_are_bridged_too():
    r = ride(1, {"terrain.amplitude_x": 0.01, "terrain.wavenumber_x": 80, "initial.speed": 1})
    assert np.ptp(r["front_wheel.z"][50:]) < 0.004


def test_suspension_softens_the_cobbles():
    free, locked = (
        simulate(
            terrain="cobbles", controller="rider", duration=5, values={"fork.locked": lock, "shock.locked": lock}
        ).summary
        for lock in (False, True)
    )
    assert not free["fell"] and free["rms_acceleration"] < 0.9 * locked["rms_acceleration"]


def test_an_ice_patch_lowers_the_friction_where_it_lies(tmp_path):
    terrain = terrain_file(tmp_path, '[[feature]]\nkind = "patch"\nx = 4\nlength = 3\nfriction = 0.1\n')
    flat_friction = both_wheels(sliding_friction=1, friction_load_sensitivity=0)
    r = ride(1.4, {"initial.speed": 9} | flat_friction, {"rear_brake_torque": 500}, terrain=terrain)
    used, x = (
        -r["rear_wheel.longitudinal_force"] / np.maximum(r["rear_wheel.normal_force"], 1),
        r["rear_wheel.contact_x"],
    )
    assert used[(x > 4.1) & (x < 6.9)] == pytest.approx(0.1) and used[(x > 2) & (x < 3.9)] == pytest.approx(1)


def test_beyond_its_edge_the_grid_goes_on_without_a_cliff(tmp_path):
    r = ride(
        3, {"initial.speed": 8}, terrain=grid_of(tmp_path, lambda x, y: 1 + 0.02 * x + 0 * y, (0, 5), (-1, 1), 0.25)
    )
    assert r["rear_wheel.contact_z"][[0, -1]] == pytest.approx([1, 1.1], abs=1e-4) and r["front_wheel.in_contact"].all()


def test_ideal_rolling_refuses_ground_tighter_than_the_wheel(tmp_path):
    with pytest.raises(SingletrackError, match=r"near x = 1\.7\d* m the ground curves more tightly than the wheel"):
        ride(1, {"ideal_rolling": True}, terrain=terrain_file(tmp_path, KERB))
    with pytest.raises(SingletrackError, match="waves curve more tightly than the wheel"):
        ride(0, {"ideal_rolling": True, "terrain.amplitude_x": 0.01, "terrain.wavenumber_x": 30})
