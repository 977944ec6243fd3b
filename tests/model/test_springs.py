"""Springs, dampers, seals and bumpers."""

import math

import numpy as np
import pytest
from scipy.integrate import cumulative_simpson
from support import ride, within

from singletrack.harness import SingletrackError, linkage, state_space
from singletrack.harness.scenario.bikes import read_bike
from singletrack.harness.scenario.bikes.dyno import dyno_parameters

RIGID = {"posture": "rigid"}
NO_BUMPERS = RIGID | {"fork.bumper_force": 0, "shock.bumper_force": 0}
STROKES = {"fork": ("fork.travel", "fork.max_travel"), "shock": ("shock.stroke", "shock.max_stroke")}


def unaccounted(r):
    """The worst gap between the change of energy and the work done, as a share of the loss."""
    work = cumulative_simpson(r["power.input"] - r["power.loss"], x=r["time"], initial=0)
    return (r["energy"] - r["energy"][0] - work) / abs(work[-1])


def test_progression_and_two_slope_dampers():
    r = ride(1, NO_BUMPERS | {"initial.height": 0.4, "fork.high_speed_rebound": 0.3}, step=0.002, bike="enduro")
    p = r.parameters
    for unit, (name, longest) in STROKES.items():
        stroke, longest, rate, knee = r[name], p[longest], r[f"{unit}.rate"], p[f"{unit}.knee_speed"]
        spring = p[f"{unit}.stiffness"] * (
            p[f"{unit}.preload"] + stroke / (1 - p[f"{unit}.progression"] * stroke / longest)
        )
        up, down = (
            p[f"{unit}.{way}_damping"] * np.array([knee, knee + 9 * p[f"{unit}.high_speed_{way}"]])
            for way in ("compression", "rebound")
        )
        damper = np.interp(rate, [-knee - 9, -knee, 0, knee, knee + 9], [*-down[::-1], 0, *up])
        inside = (stroke > 0) & (stroke < longest)
        assert rate[inside].min() < -knee and rate[inside].max() > knee
        assert r[f"{unit}.force"][inside] == pytest.approx((spring + damper)[inside])


@pytest.mark.parametrize("air", [False, True])
def test_a_bike_can_ask_for_its_sag(air):
    values = {"initial.speed": 0, "torso.mass": 70, "fork.air": air, "shock.air": air}
    for fork, shock in ((0.22, 0.3), (0.05, 0.6)):
        r = ride(0, values | {"fork.sag": fork, "shock.sag": shock}, bike="enduro")
        assert (r["fork.travel"][0] / 0.16, r["shock.stroke"][0] / 0.06) == pytest.approx((fork, shock))
    assert ride(0, {"shock.stiffness": 123456}, bike="enduro").parameters["shock.stiffness"] == 123456


@pytest.mark.parametrize(("negative", "exponent"), [(15e-6, 1.3), (0, 1.0)])
def test_an_air_spring_follows_the_gas_law(negative, exponent):
    air = {"pressure": "200 psi", "air_volume": "120 cm^3", "spacers": 2, "spacer_volume": "6 cm^3"}
    curves = linkage(values={"shock": air | {"negative_volume": negative, "air_exponent": exponent}})
    stroke, atmosphere, piston, rod = curves["stroke"], 101325, math.pi * 0.02**2, math.pi * 0.0135**2

    def above(stroke):
        return (200 * 6894.757 + atmosphere) * (108e-6 / (108e-6 - piston * stroke)) ** exponent

    volumes = [negative + (piston - rod) * at for at in (0.006, stroke)]
    below = above(0.006) * (volumes[0] / volumes[1]) ** exponent if negative else atmosphere
    force = above(stroke) * piston - below * (piston - rod) - atmosphere * rod
    assert curves["wheel_force"] * curves["leverage"] == pytest.approx(force, rel=1e-5, abs=0.02)


def test_a_spring_is_of_the_kind_that_was_named_last():
    air = read_bike("trail").with_values({"fork.pressure": "80 psi"})
    assert air["fork.air"] and not air.with_values({"fork.stiffness": 9000})["fork.air"]
    with pytest.raises(SingletrackError, match="give one kind"):
        air.with_values({"fork.progression": 0.2, "fork.spacers": 1})
    with pytest.raises(SingletrackError, match=r"must be over the 106(\.\d+)? cm³"):
        ride(0, {"fork.pressure": 5e5, "fork.spacers": 9})
    with pytest.raises(SingletrackError, match="another kind of spring than the fork has"):
        ride(0, {"fork.spacers": 1})


def test_air_seals_and_bumpers_account_for_their_energy():
    values = RIGID | {"fork.pressure": 4e5, "shock.pressure": 1e6, "fork.seal_friction": 25, "shock.seal_friction": 60}
    r = ride(0.8, values | {"initial.height": 0.6, "solver.tolerance": 1e-8}, step=1e-4)
    assert r["fork.travel"].max() > 0.135 and r["shock.stroke"].max() > 0.05
    within(unaccounted(r), 1e-3, "energy unaccounted for, as a share of the loss")


def test_seals_rub_with_their_force():
    undamped = {"fork.compression_damping": 0, "fork.rebound_damping": 0, "fork.seal_friction": 30}
    r = ride(0.6, NO_BUMPERS | undamped | {"initial.height": 0.05}, step=0.002)
    sliding = (np.abs(r["fork.rate"]) > 0.01) & (r["fork.travel"] > 0)
    rubbing = r["fork.force"] - 9500 * (r["fork.travel"] + 0.005)
    assert rubbing[sliding] == pytest.approx(30 * np.sign(r["fork.rate"][sliding]))


def test_a_bumper_gives_back_less_than_it_took_and_is_absent_in_ideal_rolling():
    soft, hard = (ride(0.7, values | {"initial.height": 0.35}, step=2e-4) for values in (RIGID, NO_BUMPERS))
    stroke, rate = soft["shock.stroke"], soft["shock.rate"]
    assert 0.05 < stroke.max() < 0.055 < hard["shock.stroke"].max()
    bumper = soft["shock.force"] - 90e3 * (stroke + 0.001) - np.where(rate > 0, 2500, 5000) * rate
    pressed = stroke > 0.85 * 0.055
    assert bumper[stroke.argmax()] == pytest.approx(6e3 * (stroke.max() / 0.055 - 0.85) ** 2 / 0.15**2, rel=0.02)
    work = (bumper * rate)[pressed]
    assert -work[work < 0].sum() < 0.7 * work[work > 0].sum()
    assert ride(0, {"ideal_rolling": True}).parameters["fork.bumper_force"] == 0


SPEEDS, FORCES = [-2, -0.4, -0.05, 0, 0.08, 0.5, 2], [-5200, -1900, -400, 0, 350, 900, 2100]


def damper_of(values, speeds):
    def way(name):
        return np.array(
            [[values[f"shock_dyno.{name}_{n:02}.{part}"] for part in ("speed", "force")] for n in range(1, 13)]
        )

    return np.interp(speeds, *np.vstack([-way("rebound")[::-1], [0, 0], way("compression")]).T)


def test_dyno_files_of_each_form(tmp_path):
    file, speeds = tmp_path / "dyno.csv", np.linspace(-2, 2, 401)
    wanted = np.interp(speeds, SPEEDS, FORCES)

    def read(header, *columns):
        file.write_text(header + "\n" + "\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True)))
        return damper_of(dyno_parameters(file, "shock"), speeds)

    assert read("speed,force", SPEEDS, FORCES) == pytest.approx(wanted)
    pounds = -(np.array(FORCES) + 150) / 4.4482216152605  # the other sign, and the gas's push
    assert read("Velocity (in/s),Force (lbf)", np.divide(SPEEDS, 0.0254), pounds) == pytest.approx(wanted)
    corners = np.array([0.05, 0.08, 0.4, 0.5, 2])
    sides = (np.interp(way * corners, SPEEDS, FORCES) for way in (1, -1))
    assert read("speed (mm/s),compression,rebound", corners * 1e3, *sides) == pytest.approx(wanted)
    run = 2 * np.sin(np.linspace(0.1, 40, 5000))
    noisy = np.interp(run, SPEEDS, FORCES) + 150 + np.random.default_rng(0).normal(0, 20, run.size)
    within(read("speed,force", run, noisy) - wanted, 60, "a noisy run of 5,000 rows, N")
    with pytest.raises(SingletrackError, match="has no rebound"):
        read("speed,force", SPEEDS[3:], FORCES[3:])
    with pytest.raises(SingletrackError, match="falls by over half"):
        read("speed,compression,rebound", [0.1, 1], [200, 900], [400, 1.15])
    with pytest.raises(SingletrackError, match="mm/s"):
        read("speed,force", np.multiply(SPEEDS, 1e3), FORCES)


def test_a_measured_damper_rides_as_its_file_says(tmp_path):
    (tmp_path / "dyno.csv").write_text("speed,force\n" + "\n".join(map("{},{}".format, SPEEDS, FORCES)))
    (tmp_path / "bike.toml").write_text('shock.dyno = "dyno.csv"')
    r = ride(
        0.8, NO_BUMPERS | {"initial.height": 0.2, "solver.tolerance": 1e-8}, step=1e-4, bike=tmp_path / "bike.toml"
    )
    inside = (r["shock.stroke"] > 0) & (r["shock.stroke"] < 0.055)
    damper = r["shock.force"] - 90e3 * (r["shock.stroke"] + 0.001)
    assert r["shock.rate"].max() > 0.5
    assert damper[inside] == pytest.approx(np.interp(r["shock.rate"], SPEEDS, FORCES)[inside], abs=1e-6)
    within(unaccounted(r), 1e-3, "energy unaccounted for, as a share of the loss")


def test_a_linear_model_has_the_measured_damper(tmp_path):
    (tmp_path / "dyno.csv").write_text("speed,compression,rebound\n0.1,400,400\n1,2000,3000")
    built_in = state_space(5, values={"shock.compression_damping": 4000, "shock.rebound_damping": 4000})
    measured = state_space(5, values={"shock.dyno": str(tmp_path / "dyno.csv")})
    assert pytest.approx(built_in.A, rel=1e-6, abs=1e-6) == measured.A
