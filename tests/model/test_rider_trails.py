"""The built-in rider on seeded trails, streets, drops and jumps. The long runs use seeds that it was not tuned on."""

import numpy as np
import pytest
import random_trails
from support import terrain_file

from singletrack.harness import simulate

MOUNTAIN_BIKES = ("trail", "enduro")
STRIP = "[grid]\nx = [-5, 30]\ny = [-1, 1]\ncell = 0.04\n[[feature]]\n"
ON_THE_BODY = ["pelvis.ax", "pelvis.ay", "pelvis.az"]


def finishes(bike, **options):
    summary = simulate(bike=bike, keep=(), **options).summary
    return summary["finished"] and not summary["fell"] and summary["peak_tracking_error"] < 0.8


def lands(folder, bike, speed, feature, values=None):
    """Upright, and with the body under 8 g. The start is a little off balance."""
    result = simulate(
        controller="rider",
        bike=bike,
        terrain=terrain_file(folder, STRIP + feature),
        values={"initial.speed": speed, "initial.roll_rate": 0.05, **(values or {})},
        duration=9 / speed + 2.5,
        keep=ON_THE_BODY,
    )
    return (
        not result.summary["fell"] and np.linalg.norm([result[name] for name in ON_THE_BODY], axis=0).max() < 8 * 9.81
    )


def lands_drop(folder, seed):
    height, speed, mass = np.random.default_rng([seed, 2]).uniform([0.3, 4, 55], [1.5, 10, 110])
    step = f'kind = "step"\nx = 8\nheight = {-height}'
    return lands(folder, MOUNTAIN_BIKES[seed % 2], speed, step, {"person.mass": mass})


def lands_jump(folder, seed):
    height, stretch, speed = np.random.default_rng([seed, 3]).uniform([0.3, 3.5, 5], [0.9, 7, 10])
    back = ("", "table = 2\nlanding = 4", "landing = 3")[seed % 3]
    ramp = f'kind = "ramp"\nx = 6\nheight = {height}\nlength = {height * stretch}\n{back}'
    return lands(folder, MOUNTAIN_BIKES[seed % 2], speed, ramp)


def count(outcomes, what):
    failed = [number for number, good in enumerate(outcomes) if not good]
    print(f"\n{what}: {len(outcomes) - len(failed)} of {len(outcomes)}; not those at {failed}", end="")
    return len(outcomes) - len(failed)


@pytest.mark.parametrize("seed", range(2))
def test_a_trail_a_street_a_drop_and_a_jump(here, seed):
    assert finishes(MOUNTAIN_BIKES[seed], **random_trails.trail(seed))
    assert finishes("city", **random_trails.street(seed))
    assert lands_drop(here, seed) and lands_jump(here, seed)


@pytest.mark.parametrize(("bike", "values"), [("trail", {}), ("enduro", {}), ("trail", {"person.mass": 110})])
def test_the_descent(bike, values):
    assert finishes(bike, controller="rider", terrain="descent", values=values)


def test_a_slow_drop_takes_the_riders_skill(here):
    step = 'kind = "step"\nx = 8\nheight = -1.2'
    assert lands(here, "enduro", 4.2, step) and not lands(here, "enduro", 4.2, step, {"rider.movement": 0})


@pytest.mark.parametrize("speed", [3, 3.5, 4, 5, 6])
def test_the_city_bicycle_rides_over_a_kerb(here, speed):
    assert lands(here, "city", speed, 'kind = "kerb"\nx = 6\nheight = 0.1')


def test_it_speeds_up_for_a_wall_that_is_too_steep_for_its_speed(here):
    arc = 20 + 12j * (1 - np.exp(1j * np.linspace(0, 2, 25)))
    points = np.concatenate([np.arange(20), arc, arc[-1] + np.arange(1, 12) * np.exp(2j)])
    waypoints = np.column_stack([points.real, points.imag]).tolist()
    berm = 'kind = "berm"\nx = 20\nradius = 12\nturn = 2\nbank = 0.9'
    terrain = terrain_file(here, f"[terrain]\nfriction = 0.7\n[path]\nwaypoints = {waypoints}\n[[feature]]\n{berm}")
    result = simulate(controller="rider", terrain=terrain, values={"rider.cruise_speed": 4}, keep=["speed"])
    assert result.summary["finished"] and not result.summary["fell"] and result["speed"].max() > 6


@pytest.mark.long
def test_200_trails():
    outcomes = [finishes(MOUNTAIN_BIKES[seed % 2], **random_trails.trail(seed)) for seed in range(3000, 3200)]
    assert count(outcomes, "trails") >= 196


@pytest.mark.long
def test_50_streets():
    assert count([finishes("city", **random_trails.street(seed)) for seed in range(3000, 3050)], "streets") >= 49


@pytest.mark.long
def test_100_drops_and_100_jumps(here):
    assert count([lands_drop(here, seed) for seed in range(2000, 2100)], "drops") >= 98
    assert count([lands_jump(here, seed) for seed in range(2000, 2100)], "jumps") >= 90
