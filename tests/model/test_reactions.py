"""Each body's free-body diagram, and the power balance, from the FMU's outputs alone."""

import numpy as np
import pytest
from kinematics import design, joint_centres, located, velocities
from scipy.integrate import simpson
from support import BODIES, THESIS, WHEELS, inertia, ride, within

JOINTS = {
    "saddle": ("frame", "torso"),
    "headset": ("frame", "handlebar"),
    "fork": ("handlebar", "fork"),
    "front_axle": ("fork", "front_wheel"),
    "swingarm_pivot": ("frame", "swingarm"),
    "rear_axle": ("swingarm", "rear_wheel"),
}
INPUTS = {
    "steer_torque": 1.5, "pedal_torque": 20, "lean_command": 0.1, "roll_torque": 10, "wind_x": -2, "wind_y": 3,
    "front_brake_torque": 15, "rear_brake_torque": 5,
}  # fmt: skip
CASES = {
    "ideal rolling": {"bike": THESIS, "values": {}},
    "ideal rolling, locked": {"bike": THESIS, "values": {"fork.locked": True, "shock.locked": True}},
    "tyres": {"bike": THESIS, "values": {"ideal_rolling": False, "steering.damping": 0.5}},
}
STEP = 2e-4


def derivative(samples):
    """At the middle of nine, to eighth order."""
    return np.tensordot([1 / 280, -4 / 105, 1 / 5, -4 / 5, 0, 4 / 5, -1 / 5, 4 / 105, -1 / 280], samples[-9:], 1) / STEP


def loaded_ride(bike, values, duration=0.12):
    return ride(duration, values | {"initial.roll": 0.1, "solver.max_step": STEP / 4}, INPUTS, STEP, bike=bike)


@pytest.mark.parametrize("case", CASES)
def test_every_free_body_diagram_closes(case):
    r, now = loaded_ride(**CASES[case]), -5
    p, frame, centres = r.parameters, r.rotation("frame")[now], joint_centres(r)
    totals = {body: np.array([[0, 0, -p["gravity"] * p[f"{body}.mass"]], [0, 0, 0]]) for body in BODIES}

    def act(body, force, point, moment=0):
        totals[body] += force, np.cross(point - r.vectors(f"{body}.")[now], force) + moment

    for joint, (parent, child) in JOINTS.items():
        force, moment = (r.rotation(parent)[now].apply(r.vectors(f"reaction.{joint}.{kind}")[now]) for kind in "fm")
        act(child, force, centres[joint][now], moment)
        act(parent, -force, centres[joint][now], -moment)
    for wheel in WHEELS:
        act(
            wheel, r.vectors(f"{wheel}.ground_f")[now], r.vectors(f"{wheel}.")[now], r.vectors(f"{wheel}.ground_m")[now]
        )
    eyes = [located(r, body, design(p, f"shock.{body}"))[now] for body in ("frame", "swingarm")]
    push = (eyes[1] - eyes[0]) / np.linalg.norm(eyes[1] - eyes[0]) * r["shock.force"][now]
    act("swingarm", push, eyes[1])
    act("frame", -push, eyes[0])
    air, pedal = (
        r.vectors("frame.v")[now] - (INPUTS["wind_x"], INPUTS["wind_y"], 0),
        frame.apply([0, INPUTS["pedal_torque"], 0]),
    )
    totals["frame"] += -p["aero.drag"] * np.linalg.norm(air) * air, frame.apply([INPUTS["roll_torque"], 0, 0]) - pedal
    totals["rear_wheel"][1] += pedal

    residuals = []
    for body in BODIES:
        velocity, spin = velocities(r, body)
        momentum = r.rotation(body).apply(r.rotation(body).inv().apply(spin) @ inertia(p, body))
        residuals.append(totals[body] - (p[f"{body}.mass"] * derivative(velocity), derivative(momentum)))
    within(residuals, 1e-7, f"free bodies, {case}")
    assert r["reaction.swingarm_pivot.my"][now] == pytest.approx(0, abs=1e-8)
    assert r["reaction.front_axle.my"][now] == pytest.approx(-INPUTS["front_brake_torque"])
    sensed = frame.inv().apply(derivative(r.vectors("frame.v")) + np.array([0, 0, p["gravity"]]))
    within(r.vectors("imu.a")[now] - sensed, 1e-9, f"accelerometer, {case}")


@pytest.mark.parametrize("case", [*CASES, "linkage on tyres", "linkage, ideal rolling"])
def test_the_power_balance_closes(case):
    """On tyres over curved ground, the contact is found to a tolerance."""
    r = loaded_ride(**CASES.get(case) or {"bike": "enduro", "values": {"ideal_rolling": "ideal" in case}})
    assert r["power.loss"].min() > 100
    within(
        derivative(r["energy"]) - (r["power.input"] - r["power.loss"])[-5],
        1e-6 if "ideal" in case else 1e-4,
        f"power balance, {case}",
    )


@pytest.mark.parametrize(("terrain", "duration", "bound"), [("hills", 1.5, 1e-5), ("cobbles", 0.3, 2e-3)])
def test_the_work_adds_up_over_a_ride_on_tyres(terrain, duration, bound):
    """The powers have to be sampled finely enough to see each stone."""
    r = ride(duration, {"initial.speed": 8}, INPUTS, duration / 10_000, bike="enduro", terrain=terrain)
    work = simpson(r["power.input"] - r["power.loss"], x=r["time"])
    assert r["power.loss"].min() >= 0
    within(
        (r["energy"][-1] - r["energy"][0] - work) / simpson(r["power.loss"], x=r["time"]),
        bound,
        f"work per loss, {terrain}",
    )
