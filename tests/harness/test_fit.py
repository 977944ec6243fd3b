"""`fit`, on rides whose parameters are known. The example of docs/fitting.md is its test on a minute's log."""

import numpy as np
import pytest
from PIL import Image

from singletrack.harness import SingletrackError, fit, simulate
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis import shooting

TRUTH = {"geometry.trail": 0.09, "steering.damping": 0.6}
MATCH = ["frame.roll_rate", "frame.yaw_rate", "steer_angle", "speed"]
DRIVEN = ["steer_torque", "pedal_torque", "front_brake_torque", "rear_brake_torque", "shift_command"]


def noisy_log(values=TRUTH, duration=10, seed=0, **options):
    ride = simulate(
        controller="rider", duration=duration, values={"rider.noise": 2, "rider.cadence": 0, **values}, **options
    )
    noise = np.random.default_rng(seed).normal(0, 0.005, (len(MATCH), len(ride["time"])))
    inputs = {name: ride[name] for name in ("time", *DRIVEN)}
    return inputs | {name: ride[name] + column for name, column in zip(MATCH, noise, strict=True)}


def write(path, log, delimiter=","):
    rows = [
        delimiter.join("" if np.isnan(cell) else f"{cell:.15g}" for cell in row)
        for row in zip(*log.values(), strict=True)
    ]
    path.write_text("\n".join([delimiter.join(log), *rows]))


def test_the_command_writes_a_bike_and_a_plot(command, refused, here):
    log = noisy_log()
    log["time"] = log["time"] + 1.8e9
    log["speed"][np.arange(len(log["speed"])) % 10 > 0] = np.nan  # a slower channel
    log["rear_brake_torque"] = np.random.default_rng(0).normal(0, 1e-3, len(log["time"]))  # idle, so often below 0
    write(here / "log.csv", log, ";")
    line = f"fit log.csv --free {' '.join(TRUTH)} --match {' '.join(MATCH)} -o mine.toml"
    code, printed, _ = command(f"{line} --plot match.png")
    found = resolve(bike="mine.toml").parameters
    assert code == 0 and "geometry.trail" in printed and Image.open("match.png").width > 1000
    assert {name: found[name] for name in TRUTH} == pytest.approx(TRUTH, rel=0.03)
    assert {name for name, value in resolve().parameters.items() if found[name] != value} == set(TRUTH)

    (here / "mine.toml").write_text("# My own\n")
    assert "would lose what it holds" in refused(line)


def test_the_uncertainties_are_the_errors_that_noise_causes():
    results = [fit(noisy_log(duration=4, seed=seed), list(TRUTH), MATCH) for seed in range(6)]
    errors = [(each.values[name] - TRUTH[name]) / each.uncertainties[name] for each in results for name in TRUTH]
    assert 0.4 < np.sqrt(np.mean(np.square(errors))) < 2


def test_it_says_what_the_log_cannot_tell():
    free = ["frame.Izz", "torso.Izz", "fork.stop_stiffness", "*_wheel.cornering_stiffness"]
    result = fit(noisy_log({"rear_wheel.cornering_stiffness": 9, "front_wheel.cornering_stiffness": 9}), free, MATCH)
    assert result.indistinguishable == [("frame.Izz", "torso.Izz")] and result.undetermined == ["fork.stop_stiffness"]
    assert result.bike["rear_wheel.cornering_stiffness"] == result.bike["front_wheel.cornering_stiffness"]
    assert result.values["*_wheel.cornering_stiffness"] == pytest.approx(9, rel=0.03)
    assert "cannot tell frame.Izz from torso.Izz" in str(result)


@pytest.mark.long
@pytest.mark.parametrize("options", [{"terrain": "hills"}, {"bike": "benchmark"}], ids=str)
def test_on_hills_and_in_ideal_rolling(options):
    result = fit(noisy_log(duration=30, **options), list(TRUTH), MATCH, **options)
    assert result.settled and result.values == pytest.approx(TRUTH, rel=0.03)


@pytest.mark.parametrize(
    ("changes", "free", "match", "message"),
    [
        ({}, "geometry.trial", MATCH, r"did you mean geometry\.trail"),
        ({}, "initial.speed", MATCH, "no real parameter"),
        ({}, ["*.mass", "frame.mass"], MATCH, r"frame\.mass is named twice"),
        ({}, "frame.mass", "frame.rol", r"no output frame\.rol; did you mean frame\.roll"),
        ({}, "frame.mass", "imu.ay", r"no column named imu\.ay"),
        ({"speed": 5}, "frame.mass", MATCH, "speed never changes"),
        ({"rear_brake_torque": np.linspace(0, -40, 101)}, "frame.mass", MATCH, "row 100: rear_brake_torque = -40 is"),
        ({"fallen": 1}, "frame.mass", MATCH, "under 20 samples"),
        ({"time": np.append(np.arange(100) * 0.01, 1e4)}, "frame.mass", MATCH, "over 200,000 samples"),
    ],
)
def test_what_cannot_be_fitted_is_refused(changes, free, match, message):
    with pytest.raises(SingletrackError, match=message):
        fit(noisy_log(duration=1) | changes, free, match)


def test_eliminating_the_starts_solves_the_whole_least_squares():
    random, states, count = np.random.default_rng(0), 3, 4
    shapes = (states,), (5, 2), (5, 2, states + 1), (states, states + 1)
    segments = [shooting.Segment(*(random.normal(size=shape) for shape in shapes)) for _ in range(count)]
    spreads, noise, slack = (random.uniform(0.5, 2, size) for size in (states, 2, states))

    unknowns = np.eye(count * states + 1)
    starts = [np.vstack([unknowns[n * states : (n + 1) * states], unknowns[-1]]) for n in range(count)]
    rows, targets = [starts[0] / np.append(spreads, 1)[:, None]], [np.append(segments[0].gap / spreads, 0)]
    for n, segment in enumerate(segments):
        rows.append((segment.output_slopes / noise[:, None]).reshape(-1, states + 1) @ starts[n])
        targets.append((segment.misfit / noise).ravel())
        if n:
            rows.append((starts[n][:-1] - segments[n - 1].end_slopes @ starts[n - 1]) / slack[:, None])
            targets.append(segment.gap / slack)
    whole = np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]
    assert shooting.believed(segments, spreads, noise, slack).correction() == pytest.approx(whole[-states - 1 :])
