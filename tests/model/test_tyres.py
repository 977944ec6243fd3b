"""Tyres, brakes and the start, each against a closed form or a conservation law."""

import numpy as np
import pytest
import random_rides
import support
from kinematics import velocities
from support import BODIES, THESIS, WHEELS, both_wheels, inertia, weight, within

from singletrack.fmu.packaging import native
from singletrack.harness import trim

PLAIN = both_wheels(pneumatic_trail=0, twisting_torque=0, rolling_resistance=0)


def ride(duration, values=None, *more, **choices):
    """With a rigid rider, for whom the closed forms hold."""
    return support.ride(duration, {"posture": "rigid", **(values or {})}, *more, **choices)


def tangential(r, wheel):
    return np.hypot(r[f"{wheel}.longitudinal_force"], r[f"{wheel}.lateral_force"])


def balance(_, out):
    return {
        "steer_torque": -40 * out["frame.roll"] - 15 * out["frame.roll_rate"],
        "pedal_torque": max(0, 40 * (6 - out["speed"])),
    }


@pytest.mark.parametrize("bike", ["trail", "enduro", "city"])
def test_at_rest_it_stands_at_its_sag_and_carries_its_weight(bike):
    r = ride(1, {"initial.speed": 0}, bike=bike)
    assert r["rear_wheel.normal_force"] + r["front_wheel.normal_force"] == pytest.approx(weight(r.parameters), abs=1e-6)
    assert np.ptp(r["frame.z"]) < 1e-10
    assert r["rear_wheel.deflection"] * r.parameters["rear_wheel.radial_stiffness"] == pytest.approx(
        r["rear_wheel.normal_force"]
    )


def test_trail_starts_without_a_bounce_at_the_usual_sag():
    r = ride(1)
    assert 0.15 < r["fork.travel"][0] / 0.15 < 0.20 and 0.25 < r["shock.stroke"][0] / 0.055 < 0.30
    within(r["rear_wheel.normal_force"] + r["front_wheel.normal_force"] - weight(r.parameters), 0.2, "load less weight")
    within(np.ptp(r["fork.travel"]), 5e-5, "bounce at the start")
    assert r["speed"][0] == pytest.approx(5, abs=1e-12)


def test_a_simple_loop_rides_the_hills_for_a_minute():
    r = ride(60, {"initial.speed": 6}, balance, terrain="hills")
    assert np.abs(r["frame.roll"]).max() < 0.2 and np.hypot(r["frame.x"][-1], r["frame.y"][-1]) > 100


def test_stiffer_tyres_converge_to_ideal_rolling():
    inputs = {"steer_torque": 0.5, "pedal_torque": 10, "lean_command": 0.05}
    ideal, errors = ride(2, inputs=inputs, bike=THESIS), []
    for factor in (1, 8, 64, 512):
        stiff = both_wheels(
            radial_stiffness=75e3 * factor, slip_stiffness=12 * factor, cornering_stiffness=10.5 * factor
        )
        r = ride(2, PLAIN | stiff | {"ideal_rolling": False}, inputs, bike=THESIS)
        errors.append(
            max(np.abs(r[name] - ideal[name]).max() for name in ("frame.x", "frame.y", "frame.z", "frame.roll"))
        )
    assert np.all(np.divide(errors[:-1], errors[1:]) > 6)
    within(errors[-1], 5e-4, "512 times stiffer, against ideal rolling")


def test_in_a_gentle_turn_the_forces_follow_the_stiffnesses():
    turn = trim(4, 40).outputs
    for wheel in WHEELS:
        load, angle, ratio, camber = (
            turn[f"{wheel}.{n}"] for n in ("normal_force", "slip_angle", "slip_ratio", "camber")
        )
        share = 1 / (1 + 0.2 * (load / 400 - 1))
        at_the_trail = angle - 0.0185 * np.sqrt(share * load / 400) / 40
        lateral = -load * (10.5 * share * at_the_trail + 0.91 * np.sin(camber))
        assert turn[f"{wheel}.lateral_force"] == pytest.approx(lateral, rel=0.005)
        assert turn[f"{wheel}.longitudinal_force"] == pytest.approx(12 * share * load * ratio, rel=0.005)


def test_coasting_slows_by_drag_and_rolling_resistance():
    r = ride(2, {"initial.speed": 8})
    p, speed = r.parameters, r["speed"][150]
    mass = weight(p) / 9.81 + sum(p[f"{wheel}.Iyy"] / 0.37**2 for wheel in WHEELS)
    assert np.gradient(r["speed"], 0.01)[150] == pytest.approx(-(0.25 * speed**2 + 0.012 * weight(p)) / mass, rel=1e-3)


def test_flight_keeps_the_parabola_and_the_angular_momentum():
    def flailing(time, _):
        wave = np.sin(9 * time)
        return {
            "steer_torque": 3 * wave, "pedal_torque": 15 * (time < 0.5), "lean_command": 0.3 * wave,
            "front_brake_torque": 20 * (time > 0.3), "rear_brake_torque": 30 * (time > 0.6),
        }  # fmt: skip

    r = ride(1, {"initial.height": 8, "aero.drag": 0, "initial.roll_rate": 0.3}, flailing)
    assert not r["rear_wheel.in_contact"].any() and np.ptp(r["steer_angle"]) > 0.3
    masses = [r.parameters[f"{body}.mass"] for body in BODIES]
    centre = np.average([r.vectors(f"{body}.") for body in BODIES], 0, masses)
    velocity, time = np.average([velocities(r, body)[0][0] for body in BODIES], 0, masses), r["time"][:, None]
    within(centre - centre[0] - velocity * time + np.array([0, 0, 9.81]) * time**2 / 2, 1e-5, "parabola")
    momentum = 0
    for body, mass in zip(BODIES, masses, strict=True):
        (linear, spin), rotation = velocities(r, body), r.rotation(body)
        own = rotation.apply(rotation.inv().apply(spin) @ inertia(r.parameters, body))
        momentum += own + mass * np.cross(r.vectors(f"{body}.") - centre, linear)
    within((momentum - momentum[0]) / np.linalg.norm(momentum[0]), 1e-4, "angular momentum, relative")


def test_a_drop_of_a_metre_lands_on_the_end_stops():
    r = ride(2, {"initial.height": 1}, step=0.001)
    assert 0.055 < r["shock.stroke"].max() < 0.063 and not r["fallen"].any()
    within(max(np.diff(r["energy"]).max(), 0), 1e-6, "gain of energy in a drop")
    assert r["energy"][-1] < r["energy"][0] - 900


@pytest.mark.parametrize("seed", range(6))
def test_forces_stay_inside_the_friction_cone(seed):
    random = np.random.default_rng(seed)
    friction, names = (
        random.uniform(0.1, 1),
        ("steer_torque", "pedal_torque", "front_brake_torque", "rear_brake_torque"),
    )

    def wild(*_):
        return dict(zip(names, random.random(4) * (16, 300, 150, 150) - (8, 0, 0, 0), strict=True))

    r = ride(1.5, {"terrain.friction": friction, "initial.speed": 8}, wild, terrain=["hills", "cobbles"][seed % 2])
    for wheel in WHEELS:
        assert r[f"{wheel}.normal_force"].min() >= 0
        assert np.all(tangential(r, wheel) <= friction * r[f"{wheel}.normal_force"] + 1e-9)
    least_in_a_skid = 0.75 * 0.9 * friction * r["rear_wheel.normal_force"]
    assert np.any(tangential(r, "rear_wheel") > least_in_a_skid)


def test_a_locked_rear_wheel_skids():
    r = ride(1, {"initial.speed": 8, "terrain.friction": 0.7}, {"rear_brake_torque": 400})
    assert r["rear_wheel.spin_rate"][50:] == pytest.approx(0, abs=1e-6)
    assert r["rear_wheel.slip_ratio"][50:] == pytest.approx(-1, abs=0.02)
    load = r["rear_wheel.normal_force"][50:]
    peak = 0.7 * load * (1 - 0.1 * load**2 / (load**2 + 400**2))
    assert r["rear_wheel.longitudinal_force"][50:] == pytest.approx(-0.75 * peak, rel=0.003)


def test_the_front_brake_lifts_the_rear_where_the_statics_say():
    """On a rigid bicycle: when the deceleration over g exceeds the centre of mass's set-back over its height."""
    values = PLAIN | {"initial.speed": 15, "aero.drag": 0, "fork.locked": True, "shock.locked": True}
    r = ride(2.2, values, lambda time, _: {"front_brake_torque": 130 * time})
    centre = np.average(
        [r.vectors(f"{body}.")[0] for body in BODIES], 0, [r.parameters[f"{body}.mass"] for body in BODIES]
    )
    lift = np.argmin(r["rear_wheel.in_contact"])
    share = -r["front_wheel.longitudinal_force"][lift] / weight(r.parameters)
    assert lift and share == pytest.approx((r["front_wheel.contact_x"][0] - centre[0]) / centre[2], rel=0.06)


def test_too_much_lean_on_ice_slides_out():
    def leaning(_, out):
        return {"steer_torque": -60 * (out["frame.roll"] - 0.3) - 15 * out["frame.roll_rate"], "pedal_torque": 10}

    dry, ice = (ride(5, {"initial.speed": 7, "terrain.friction": friction}, leaning) for friction in (1, 0.1))
    assert not dry["fallen"].any() and dry["frame.roll"][-1] > 0.25
    assert ice["fallen"][-1] and max(np.abs(ice[f"{wheel}.slip_angle"]).max() for wheel in WHEELS) > 0.2


@pytest.mark.parametrize("ideal", [False, True])
def test_braked_on_a_slope_it_neither_creeps_nor_chatters(ideal):
    r = ride(
        30,
        {"initial.speed": 0, "terrain.slope_x": 0.2, "ideal_rolling": ideal},
        {"front_brake_torque": 150, "rear_brake_torque": 150},
    )
    within(np.ptp(r["frame.x"][2000:]), 1e-8, f"creep in 10 s, ideal={ideal}")
    within(np.ptp(r["rear_wheel.normal_force"][2000:]), 1e-5, f"chatter, ideal={ideal}")
    holding = r["rear_wheel.longitudinal_force"][-1] + r["front_wheel.longitudinal_force"][-1]
    assert holding == pytest.approx(weight(r.parameters) * np.sin(np.arctan(0.2)))


def test_a_brake_stops_a_wheel_and_never_drives_it():
    r = ride(0.5, {"initial.height": 3}, {"front_brake_torque": 10}, step=0.001)
    spin = r["front_wheel.spin_rate"]
    assert np.diff(spin)[:100].mean() / 0.001 == pytest.approx(-10 / 0.175, rel=0.03)
    assert np.all(np.diff(spin) <= 1e-12) and spin.min() > -1e-12 and spin[-1] < 1e-9


def test_it_pulls_away_from_rest_and_rolls_backwards():
    free = PLAIN | {"initial.speed": 0, "aero.drag": 0}
    away, back = ride(4, free, {"pedal_torque": 30}), ride(4, free | {"terrain.slope_x": 0.1})
    mass = weight(away.parameters) / 9.81 + (0.185 + 0.175) / 0.37**2
    for r, force in ((away, 30 / 0.37), (back, -weight(back.parameters) * np.sin(np.arctan(0.1)))):
        assert np.gradient(r["speed"], 0.01)[300:] == pytest.approx(force / mass, rel=2e-3)


HARD = [
    variable
    for variable in native.BICYCLE.interface.variables
    if variable.name.endswith(("stiffness", "damping", "bandwidth", "relaxation_length"))
    and "camber" not in variable.name
]


@pytest.mark.parametrize("variable", HARD, ids=lambda variable: variable.name)
def test_the_hardest_settings_stay_stable(variable):
    for value in (variable.minimum, variable.maximum):
        r = ride(0.4, {variable.name: value, "initial.speed": 7, "initial.height": 0.05, "initial.roll_rate": 0.1})
        assert r["energy"].max() < r["energy"][0] + 0.01
        assert r["energy"][-1] > r["energy"][0] - 400 and not r["fallen"].any()


def test_a_fall_freezes_the_state():
    r = ride(4, {"initial.speed": 0.5, "initial.roll": 0.2})
    fall = np.argmax(r["fallen"])
    assert fall and r["fallen"][fall:].all() and np.ptp(r["frame.x"][fall:]) == 0
    assert abs(r["frame.roll"][-1]) > 1.2


def test_going_over_the_bars_is_a_fall():
    r = ride(3, {"initial.speed": 8}, {"front_brake_torque": 1000})
    assert r["fallen"][-1] and r["frame.roll"][-1] == 0
    assert r["frame.pitch"][-1] > 0.5


def test_the_torso_follows_its_command_as_declared():
    r = ride(1, {"initial.speed": 8}, {"lean_command": 0.2})
    assert r["lean_angle"] == pytest.approx(0.2 * (1 - (1 + 12 * r["time"]) * np.exp(-12 * r["time"])), abs=1e-7)


@pytest.mark.parametrize("speed", [0, 2])
def test_a_turning_patch_resists(speed):
    values = {"initial.speed": speed, "initial.steer_rate": 0.01}
    plain, r = (ride(0, values | both_wheels(turn_slip_stiffness=k), bike="city") for k in (0, 3))
    load, yaw_rate = r["front_wheel.normal_force"], r["frame.yaw_rate"] + 0.01 * np.cos(0.39968)
    sensitivity = r.parameters["front_wheel.stiffness_load_sensitivity"]
    squared_trail = 0.0166**2 * load / 400 / (1 + sensitivity * (load / 400 - 1))
    added = r["front_wheel.aligning_moment"] - plain["front_wheel.aligning_moment"]
    assert added == pytest.approx(-3 * load * squared_trail * yaw_rate / max(speed, 0.1), rel=0.03)


@pytest.mark.parametrize("terrain", ["flat", "cobbles"])
def test_the_rim_keeps_a_tyre_within_its_height_and_makes_no_energy(terrain):
    values = {"initial.height": 0.35, "fork.locked": True, "shock.locked": True}
    bare, r = (ride(0.6, values | both_wheels(rim_stiffness=k), step=5e-4, terrain=terrain) for k in (0, 1e6))
    assert r["rear_wheel.deflection"].max() < 0.056 < bare["rear_wheel.deflection"].max()
    assert r["rear_wheel.rim_depth"].max() > 0 == r["rear_wheel.rim_depth"][-1]
    assert r["rear_wheel.rim_strikes"][-1] == np.count_nonzero(np.diff(np.sign(r["rear_wheel.rim_depth"])) > 0)
    spent = np.trapezoid(r["power.loss"] - r["power.input"], r["time"])
    within((r["energy"][0] - r["energy"][-1]) / spent - 1, 5e-3, f"work over a rim strike, {terrain}")


def test_a_flat_tyre_stands_on_its_rim():
    r = ride(0.5, {"initial.speed": 0} | both_wheels(radial_stiffness=1e4, rim_clearance=0.02))
    load, deflection = r["rear_wheel.normal_force"], r["rear_wheel.deflection"]
    assert load == pytest.approx(1e4 * deflection + 1e6 * (deflection - 0.02)) and np.ptp(deflection) < 1e-9


@pytest.mark.parametrize("seed", [107, 1121, 1128, 1674, 1982, 3053, 4827, 5682, 9404, 11662, 23666])
def test_flat_wheels_walls_grabbing_brakes_and_narrow_stones_add_no_energy(seed):
    assert random_rides.energy_surplus(seed) < 1


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_random_rides_gain_no_energy(first):
    surpluses = [random_rides.energy_surplus(seed) for seed in range(first, first + 30)]
    ridden = [surplus for surplus in surpluses if surplus is not None]
    assert len(ridden) > 20 and max(ridden) < 1
