"""Detail in layers: what one grid cannot hold, and that the FMU and `Ground` agree on it."""

from pathlib import Path

import numpy as np
import pytest
from support import terrain_file, within

from singletrack.fmu.table_file import read_table, write_table
from singletrack.harness import SingletrackError, simulate
from singletrack.harness.scenario.scenario import resolve
from singletrack.harness.scenario.terrain.ground import Ground
from singletrack.model.contact.surface import TILE_REACH, layer_entry, layers_start

FLAT_METRE_GRID = "ncols 60\nnrows 12\nxllcorner -0.5\nyllcorner -6\ncellsize 1\n" + ("0 " * 60 + "\n") * 12
EVERYTHING = """
terrain = {slope_x = -0.05, amplitude_y = 0.3, wavenumber_y = 0.2}
roughness = {class = "B"}
tread = {}
path = {waypoints = [[0, 0], [20, 5], [40, 10]]}
feature = [
    {kind = "kerb", x = 6, heading = 0.5, height = 0.03, length = 1},
    {kind = "rollers", at = 9, width = 3, height = 0.1, count = 1},
    {kind = "roots", at = 15, length = 2, diameter = 0.06},
    {kind = "rocks", at = 19, length = 2, height = 0.04},
    {kind = "step", at = 25, width = 3, height = -0.05},
    {kind = "patch", at = 28, width = 3, friction = 0.4},
]
"""


def ground_of(folder, text):
    return Ground(resolve(terrain=terrain_file(folder, text)).parameters)


def test_a_log_keeps_its_size_on_a_coarse_survey(tmp_path):
    (tmp_path / "flat.asc").write_text(FLAT_METRE_GRID)
    text = 'grid.file = "flat.asc"\ninitial = {x = 2, y = 0}\nfeature = [{kind = "log", x = 10.5, diameter = "20 cm"}]'
    assert ground_of(tmp_path, text).height([10.4, 10.6, 10.8], [-4, 0, 3]) == pytest.approx([0, 0.2, 0], abs=2e-3)
    ride = simulate(terrain=tmp_path / "terrain.toml", duration=2)
    assert ride["front_wheel.z"].max() - ride["front_wheel.z"][0] > 0.15


def test_a_kerb_does_not_end_the_roughness(tmp_path):
    plain = ground_of(tmp_path, 'roughness.class = "C"')
    kerbed = ground_of(tmp_path, 'roughness.class = "C"\nfeature = [{kind = "kerb", x = 8, height = 0.03}]')
    x, y = np.array([-500, 7, 9, 12, 900.0]), np.array([[0], [-300], [4000.0]])
    assert np.allclose(kerbed.height(x, y) - plain.height(x, y), [0, 0, 0.03, 0, 0], atol=1e-7)
    assert kerbed.extent is None and np.std(kerbed.height(np.arange(900, 950, 0.1), 0)) > 0.005


@pytest.mark.parametrize("seed", range(8))
def test_a_feature_is_the_same_in_a_layer_as_on_a_grid(tmp_path, seed):
    random = np.random.default_rng(seed)
    kind = ["kerb", "step", "log", "ramp", "berm", "rollers", "rocks", "roots"][seed]
    more = {"berm": "radius = 3", "rollers": "wavelength = 2\ncount = 2", "rocks": "length = 3", "roots": "length = 3"}
    x, y, heading = random.uniform(-2, 2, 3)
    feature = f'[[feature]]\nkind = "{kind}"\nx = {x}\ny = {y}\nheading = {heading}\nwidth = 2\n{more.get(kind, "")}\n'
    layered = ground_of(tmp_path, f"[grid]\ncell = 0.025\n{feature}")
    whole = ground_of(tmp_path, f"[grid]\ncell = 0.025\nx = [-10, 10]\ny = [-10, 10]\n{feature}")
    places = random.uniform(-9.5, 9.5, (2, 50_000))
    assert layered.layers and not whole.layers and np.ptp(whole.height(*places)) > 0.03
    # A step's layer is turned to its heading, so its edge falls on other nodes.
    assert np.mean(np.abs(layered.height(*places) - whole.height(*places)) > 1e-5) < (0.02 if kind == "step" else 1e-9)


def test_rocks_and_roots_follow_their_seed_and_keep_their_size(tmp_path):
    x, y = np.arange(-2, 10, 0.02), np.arange(-3, 3, 0.02)[:, None]
    for kind, highest in (("rocks", 0.08), ("roots", 0.05)):
        first, again, other = (
            ground_of(tmp_path, f'{top}\nfeature = [{{kind = "{kind}", x = 0{seed}}}]').height(x, y)
            for top, seed in (("", ", seed = 1"), ("grid.seed = 5", ", seed = 1"), ("", ""))
        )
        assert np.array_equal(first, again) and not np.allclose(first, other)
        assert 0.7 * highest < first.max() <= highest and first.min() == 0 and 0.03 < np.mean(first > 0.01) < 0.3


@pytest.mark.parametrize(("radius", "turn", "bank"), [(8, 3.14159, 0.7), (2.5, -2, 1.0), (12, 1, 0.3)])
def test_a_berm_banks_the_line_without_a_hump(tmp_path, radius, turn, bank):
    ground = ground_of(
        tmp_path, f'feature = [{{kind = "berm", x = 20, radius = {radius}, turn = {turn}, bank = {bank}}}]'
    )
    directions = np.exp(1j * np.linspace(0, turn, 201))
    arc, straight = 20 + 1j * np.sign(turn) * radius * (1 - directions), np.linspace(0, 10, 100)
    line = np.concatenate([20 - straight, arc, arc[-1] + directions[-1] * straight])
    within(ground.height(line.real, line.imag), 3e-3, "a berm's line keeps its height")
    normal = ground.normal(arc[100].real, arc[100].imag)
    assert complex(*normal[:2]) / normal[2] == pytest.approx(
        1j * np.sign(turn) * bank * directions[100], abs=0.06 * bank
    )


def test_the_fmu_rides_the_ground_that_python_sees(tmp_path):
    result = simulate(terrain=terrain_file(tmp_path, EVERYTHING), controller="rider")
    ground, loaded = Ground(result.parameters), result["front_wheel.normal_force"] > 100
    x, y, z = (result[f"front_wheel.contact_{axis}"][loaded] for axis in "xyz")
    assert result.summary["finished"] and len(ground.layers) >= 6
    within(np.quantile(np.abs(z - ground.height(x, y)), 0.8), 3e-4, "the FMU's contact point on layered ground")
    assert ground.friction([20, 30, 30], [5, 7.5, 12]) == pytest.approx([1, 0.4, 1])


def test_the_fmu_has_the_slopes_of_a_turned_layer(tmp_path):
    """Ideal rolling needs the curvatures too, and conserves energy only if they are right."""
    text = 'feature = [{kind = "rollers", x = 3, heading = 0.4, height = 0.1, wavelength = 4}]'
    values = {"initial.speed": 5, "initial.yaw": 0.4}
    result = simulate(bike="benchmark", terrain=terrain_file(tmp_path, text), values=values, duration=2)
    assert np.ptp(result["frame.z"]) > 0.05
    within(result["energy"] / result["energy"][0] - 1, 1e-5, "energy over a turned layer")


def test_the_fmu_feels_a_layer_of_friction(tmp_path):
    terrain = terrain_file(tmp_path, 'feature = [{kind = "patch", x = -3, length = 20, width = 4, friction = 0.1}]')
    result = simulate(terrain=terrain, values={"rear_brake_torque": 300}, duration=1)
    assert 0.05 < abs(result["rear_wheel.longitudinal_force"][-1]) / result["rear_wheel.normal_force"][-1] <= 0.1001


def test_a_layers_bounds_hold(tmp_path):
    ground = ground_of(tmp_path, 'feature = [{kind = "rocks", x = 0, heading = 1}, {kind = "log", x = 3, width = 1}]')
    random = np.random.default_rng(0)
    x, y = random.uniform(-4, 9, (2, 100_000))
    entry = layer_entry(ground.layers[0], x, y, ground._arithmetic)
    near = np.array([x, y]) + random.uniform(-TILE_REACH, TILE_REACH, (2, len(x)))
    normal = ground.normal(*near)
    assert (ground.height(*near) <= ground._table[entry.position + 1] + 1e-9).all()
    assert (np.hypot(normal[:, 0], normal[:, 1]) / normal[:, 2] <= ground._table[entry.position + 2] + 1e-6).all()


@pytest.mark.parametrize("seed", range(12))
def test_damaged_layers_cannot_crash_the_fmu(tmp_path, seed):
    text = 'feature = [{kind = "log", x = 1, width = 1, diameter = 0.05}, {kind = "patch", x = 0, width = 1}]'
    scenario = resolve(terrain=terrain_file(tmp_path, text))
    header, numbers = read_table(Path(scenario.parameters["terrain.file"]))
    numbers, random, first = (
        np.array(numbers),
        np.random.default_rng(seed),
        layers_start(Ground(scenario.parameters).header),
    )
    numbers[int(first) + random.integers(24, size=3)] = random.choice([0, -1, 0.5, 9e8, -9e8], 3)
    write_table(tmp_path / "bad.grid", header, [numbers])
    try:
        assert np.isfinite(simulate(terrain=tmp_path / "bad.grid", duration=0.1)["frame.z"]).all()
    except SingletrackError as error:
        assert "bicycle" in str(error)
