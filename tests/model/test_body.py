"""The rider's arms and legs, falls, and pedalling."""

import numpy as np
import pytest
from scipy.integrate import simpson
from support import ride, terrain_file, within

from singletrack.fmu.packaging import native
from singletrack.harness import linkage, simulate

CAUSES = next(variable.choices for variable in native.BICYCLE.interface.variables if variable.name == "fall_cause")
LOCKED = {"fork.locked": True, "shock.locked": True}
STIFF_LIMBS = {f"standing.{way}_frequency": 30 for way in ("vertical", "fore_aft")}
MOVING_MASS = 70


def cause(r):
    return CAUSES[int(r["fall_cause"][-1])]


@pytest.mark.parametrize("seed", range(6))
def test_any_share_of_any_frame_leaves_a_rigid_rider_the_same(seed):
    """So a bike file that knows no pelvis keeps its mass, centre of mass and inertia."""
    random = np.random.default_rng(seed)
    frame = {"frame.mass": random.uniform(8, 90), "frame.com_z": random.uniform(0.5, 1.1), "posture": "rigid"}
    frame |= {
        f"frame.I{axes}": value * 0.1 ** (seed % 2)
        for axes, value in {"xx": 2.6, "yy": 3.2, "zz": 1.5, "xz": 0.4}.items()
    }
    inputs = {"steer_torque": 1, "pedal_torque": 30, "lean_command": 0.1}
    whole, split = (
        ride(1, frame | {"pelvis.share": share}, inputs, terrain="hills") for share in (0, random.uniform(0.3, 0.9))
    )
    for name in ("frame.x", "frame.roll", "frame.pitch", "imu.az", "energy", "mass_centre.z"):
        assert split[name] == pytest.approx(whole[name], rel=1e-7, abs=1e-7), name
    assert not ride(0.5, frame | {"posture": "standing"})["fallen"].any()


def test_stiff_limbs_close_in_on_the_rigid_rider():
    rigid, stiff, usual = (ride(2, values, terrain="hills") for values in ({"posture": "rigid"}, STIFF_LIMBS, {}))
    error = [np.abs(r["fork.travel"] - rigid["fork.travel"]).max() for r in (stiff, usual)]
    assert error[0] < error[1] / 20


@pytest.mark.parametrize("hertz", [2, 5, 8])
def test_the_seated_body_resonates_at_five_hertz(hertz):
    """Locked and rolling ideally over waves as long as its wheelbase, the frame is a shaker table."""
    waves = {"terrain.amplitude_x": 5e-4, "terrain.wavenumber_x": 2 * np.pi / 1.2, "initial.speed": 1.2 * hertz}
    r = ride(2, LOCKED | waves | {"ideal_rolling": True, "posture": "seated", "aero.drag": 0}, step=0.002)
    probe = np.exp(-2j * np.pi * hertz * r["time"][501:])
    response = (r["crouch"][501:] @ probe) / (r["frame.z"][501:] @ probe)
    ratio = hertz / 5
    expected = -(ratio**2) / (1 - ratio**2 + 2j * 0.475 * ratio)
    within(abs(response / expected - 1), 0.02, f"seated response at {hertz} Hz, relative")
    assert hertz != 5 or abs(np.angle(response, deg=True)) == pytest.approx(90, abs=1)


def test_standing_cuts_the_shaking_on_cobbles():
    def shaking(posture):
        values = {"posture": posture, "initial.speed": 6}
        return simulate(controller="rider", terrain="cobbles", values=values, step=0.005)["pelvis.az"].std()

    within(shaking("standing") / shaking("rigid"), 0.6, "vertical RMS standing over rigid")


def test_pumping_keeps_the_speed_on_rollers():
    rollers = {"terrain.amplitude_x": 0.15, "terrain.wavenumber_x": 2 * np.pi / 5, "initial.speed": 4.7}

    def pump(_, now):
        return {"crouch_command": 0.15 * np.sin(2 * np.pi * now["frame.x"] / 5 - np.radians(45))}

    pumped, coasted = ride(20, rollers, pump), ride(20, rollers)
    speeds = np.diff(pumped["frame.x"][::500]) / 5
    print(f"\npumped at {speeds.round(2)} m/s for {pumped['limbs.work'][-1] / 20:.0f} W", end="")
    assert speeds.min() > 0.9 * 4.7 and coasted["speed"][-500:].mean() < 2


def hop(time, _):
    return {"crouch_command": 0.3 if time < 0.35 else -1 if time < 0.63 else 1 if time < 1.1 else 0,
            "shift_command": -0.27 if time < 0.35 else 0 if time < 0.63 else 0.3 if time < 1.1 else 0}  # fmt: skip


def test_a_hop_clears_a_log(tmp_path):
    log = terrain_file(tmp_path, '[[feature]]\nkind = "log"\nx = 4.7\ndiameter = 0.2')
    r = ride(2.5, {}, hop, 0.005, terrain=log)
    for wheel in ("front_wheel", "rear_wheel"):
        over = np.abs(r[f"{wheel}.x"] - 4.7) < 0.4
        assert over.any() and not r[f"{wheel}.in_contact"][over].any()
    assert cause(r) == "none" and r["speed"][-1] > 4


def test_the_limbs_keep_to_their_reach_strength_and_power():
    r = ride(4, {"limbs.power": 20}, lambda time, _: {"crouch_command": 1 if time < 2 else -1}, 0.001)
    assert r["crouch"][[2000, 4000]] == pytest.approx([0.3, -0.15], abs=0.001)
    assert np.diff(r["limbs.work"]).max() / 0.001 == pytest.approx(20 * MOVING_MASS, rel=0.02)
    assert (r["reaction.pedals.fz"] + r["reaction.bar.fz"])[:600].min() == pytest.approx(-4.3 * MOVING_MASS)


@pytest.mark.parametrize("posture", ["seated", "standing"])
def test_energy_closes_with_the_limbs_work_as_input(posture):
    def inputs(time, now):
        return hop(time, now) | {"pedal_torque": 30 * (time < 0.3), "gear": 5}

    step = 1e-4
    r = ride(1.5, {"posture": posture}, inputs, step)
    work = simpson(r["power.input"] - r["power.loss"], dx=step)
    assert r["power.loss"].min() >= 0
    within((r["energy"][-1] - r["energy"][0] - work) / simpson(r["power.loss"], dx=step), 1e-3, f"work, {posture}")


def test_the_centre_of_mass_flies_on_a_parabola_whatever_the_body_does():
    r = ride(1, {"initial.height": 8, "aero.drag": 0}, hop)
    assert np.ptp(r["crouch"]) > 0.3
    within(np.diff(r.vectors("mass_centre."), 2, axis=0) / 0.01**2 - (0, 0, -9.81), 0.02, "flight with a moving body")


@pytest.mark.parametrize("posture", ["seated", "standing"])
def test_pedals_saddle_and_bar_carry_the_rider(posture):
    r = ride(1, {"posture": posture}, {"front_brake_torque": 80})
    total = sum(r.vectors(f"reaction.{support}.f") for support in ("pedals", "seat", "bar"))
    assert total == pytest.approx(25 * r.vectors("pelvis.a") + r.vectors("reaction.saddle.f"), abs=1e-6)
    assert r["reaction.seat.fz"] == pytest.approx(r["reaction.pedals.fz"] * (3 if posture == "seated" else 0))
    assert r["reaction.bar.fx"][-1] < r["reaction.bar.fx"][0] - 30, "braking presses the hands against the bar"


@pytest.mark.parametrize(
    ("expected", "values", "inputs"),
    [
        ("somersault", {"posture": "rigid"}, {"pedal_torque": 400}),
        ("somersault", {"posture": "rigid", "initial.speed": 10}, {"front_brake_torque": 600}),
        ("grip", {}, {"pedal_torque": 400}),
        ("somersault", {"initial.speed": 10}, {"front_brake_torque": 600}),
        ("roll", {"posture": "rigid", "initial.speed": 0, "initial.roll": 0.1, "steering.damping": 100}, {}),
        ("hands", {"initial.speed": 0, "initial.roll": 0.1, "steering.damping": 100}, {}),
        ("head", {"initial.speed": 0, "initial.roll": 0.1, "steering.damping": 100}, {"lean_command": 0.8}),
        ("pelvis", {"torso.pivot_z": 0.25, "initial.height": 1}, {}),
        ("frame", {"drivetrain.bottom_bracket_z": 0.1, "initial.height": 1}, {}),
    ],
)
def test_a_ride_ends_and_says_why(expected, values, inputs):
    r = ride(5, values, inputs)
    assert cause(r) == expected and np.abs(r["frame.pitch"]).max() < np.pi
    assert (r["fall_cause"] > 0).tolist() == r["fallen"].astype(bool).tolist()


def test_in_a_gear_the_torque_pulses_twice_a_turn_about_its_mean():
    r = ride(3, {"terrain.slope_x": 0.06}, {"pedal_torque": 25, "gear": 7}, 0.002)
    sprocket = 0.103 * (0.0202 / 0.103) ** (6 / 11)
    assert r["drivetrain.chain_tension"] * sprocket == pytest.approx(25 * (1 + 0.8 * np.cos(2 * r["crank_angle"])))
    assert r["cadence"].mean() == pytest.approx(r["rear_wheel.spin_rate"].mean() * sprocket / 0.0647, rel=0.01)
    assert ride(0.5, {}, {"pedal_torque": 25})["drivetrain.chain_tension"] == pytest.approx(25 / 0.0364)


def test_pedal_bob_is_least_near_full_anti_squat():
    anti_squats, bobs = [], []
    for height in np.arange(0.36, 0.49, 0.01):
        sprocket = {"drivetrain.sprocket_radius": 0.0364, "drivetrain.largest_sprocket_radius": 0.0364}
        values = sprocket | {"swingarm.pivot_z": height, "posture": "seated", "aero.drag": 3, "initial.speed": 4}
        r = ride(4, values, {"pedal_torque": 22, "gear": 1})
        turns = r["crank_angle"][150:]
        waves = np.column_stack([np.cos(2 * turns), np.sin(2 * turns), np.ones_like(turns), turns])
        bobs.append(np.hypot(*np.linalg.lstsq(waves, r["rear_wheel.travel"][150:])[0][:2]))
        anti_squats.append(linkage(values=values).at_sag("anti_squat"))
    assert min(anti_squats) < 60 and max(anti_squats) > 150 and min(bobs) < max(bobs) / 4
    within(anti_squats[np.argmin(bobs)] - 100, 15, "anti-squat of least bob, off 100%")


def test_the_chain_kicks_the_pedals_back_only_when_it_outruns_the_wheel():
    high_pivot = {"swingarm.pivot_z": 0.52, "initial.height": 0.5}
    slow, fast, loose = (
        ride(0.8, high_pivot | values, step=0.002)
        for values in (
            {"initial.speed": 0.5},
            {"initial.speed": 14},
            {"initial.speed": 0.5, "drivetrain.engagement": 3},
        )
    )
    assert slow["drivetrain.kickback"].max() > 0.05 and slow["drivetrain.chain_tension"].max() > 200
    assert slow["crank_angle"].min() == -slow["drivetrain.kickback"].max()
    assert not fast["drivetrain.kickback"].any() and not loose["drivetrain.kickback"].any()
