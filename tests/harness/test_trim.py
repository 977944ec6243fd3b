"""Steady turns, and linear models about them, against published turns and against rides."""

import numpy as np
import pytest
from support import published, ride, within

from singletrack.harness import Bicycle, SingletrackError, state_space, trim

EVEN_DAMPERS = {
    f"{unit}.{way}_damping": rate
    for unit, rate in (("fork", 475), ("shock", 3750))
    for way in ("compression", "rebound")
}


@pytest.mark.parametrize("turn", published("basu_mandal")["steady_turns"], ids=lambda turn: f"{turn['steer']:.2f}")
def test_it_finds_basu_mandals_hands_free_turns(turn):
    pose = {"initial.roll": turn["roll"], "initial.steer": turn["steer"], "initial.speed": 0.3 * turn["rear_spin_rate"]}
    with Bicycle(bike="benchmark", values=pose) as published_turn:
        speed = published_turn.get("speed")
    backwards = {"initial.steer": round(turn["steer"], 1)} if abs(turn["steer"]) > 2 else {}
    found = trim(speed, radius=turn["rear_hub_radius"], bike="benchmark", values=backwards)
    errors = [found.outputs["frame.roll"] - turn["roll"], found.outputs["steer_angle"] - turn["steer"]]
    within([*errors, *found.inputs.values()], 1e-6, "roll, steer and torques of a steady turn")


@pytest.mark.parametrize(
    ("bike", "speed", "radius", "values"),
    [
        ("trail", 5, 12, {}),
        ("trail", 9, -13, {"initial.yaw": 2.0, "initial.x": 30, "initial.roll_rate": 0.4}),
        ("trail", 5, 12, {"ideal_rolling": True}),
        ("enduro", 3, -4, {"lean_command": 0.2}),
        ("city", 6, 15, {"terrain.friction": 0.4}),
        ("city", 6, None, {"wind_y": 4}),
        ("trail", 8, None, {}),
    ],
)
def test_a_ride_that_starts_in_a_trim_stays_in_it(bike, speed, radius, values):
    turn = trim(speed, radius, bike=bike, values=values)
    r = ride(1, turn.values, bike=bike)
    within(r["frame.roll"] - turn.outputs["frame.roll"], 1e-6, "drift of roll in a second")
    assert r["speed"] == pytest.approx(speed, abs=1e-6)
    assert r["frame.yaw"] == pytest.approx(values.get("initial.yaw", 0) + speed / turn.radius * r["time"], abs=1e-6)
    assert r["frame.x"][0] == pytest.approx(values.get("initial.x", 0), abs=1e-9)


@pytest.mark.parametrize("ideal", [False, True])
def test_the_model_of_a_turn_predicts_a_small_step(ideal):
    values, outputs = EVEN_DAMPERS | {"ideal_rolling": ideal}, ["imu.ay", "frame.roll", "speed", "fork.travel"]
    push = {"steer_torque": 1e-3, "pedal_torque": 1e-2, "front_brake_torque": 5e-3}
    turn = trim(7, 15, values=values)
    model = state_space(7, 15, list(push), outputs, step=0.01, values=values)
    r = ride(1, turn.values, {name: turn.inputs.get(name, 0) + size for name, size in push.items()})
    state, inputs = np.zeros(len(model.states)), list(push.values())
    for _ in range(100):
        state = model.A @ state + model.B @ inputs
    found = [r[name][-1] - turn.outputs[name] for name in outputs]
    assert found == pytest.approx((model.C @ state + model.D @ inputs).tolist(), rel=0.01)

    # Offset and heading are from the circle, at the place that the bicycle has reached.
    def contact(row):
        return r["rear_wheel.contact_x"][row] + 1j * r["rear_wheel.contact_y"][row]

    plain = ride(1, turn.values)
    first, last = (plain["rear_wheel.contact_x"][n] + 1j * plain["rear_wheel.contact_y"][n] for n in (0, -1))
    turned = np.exp(7j / 15)
    centre = (last - turned * first) / (1 - turned)
    offset = abs(first - centre) - abs(contact(-1) - centre)
    heading = r["frame.yaw"][-1] - np.angle((contact(-1) - centre) / (first - centre))
    assert (offset, heading) == pytest.approx(state[:2].tolist(), rel=0.01)


def test_it_takes_units_and_an_earlier_trims_values():
    turn = trim("18 km/h", "1200 cm", values=trim(6, 20).values)
    assert turn.inputs == pytest.approx(trim(5, 12).inputs)


def test_an_output_brings_the_states_that_it_shows():
    assert "state.crank_angle" not in state_space(5).states
    model = state_space(5, outputs=["crank_angle", "frame.x"])
    assert {"state.crank_angle", "rear_wheel.contact_x"} <= set(model.states)
    assert model.C[1, model.states.index("rear_wheel.contact_x")] == pytest.approx(1)


@pytest.mark.long
def test_a_brake_acts_through_its_lag():
    prompt, lagging = (
        state_space(5, inputs="rear_brake_torque", outputs="speed", values=values)
        for values in ({}, {"brakes.lag": 0.05})
    )
    slowing = [model.C @ model.sampled(5).B for model in (prompt, lagging)]
    assert slowing[0] < -0.05 and slowing[1] == pytest.approx(slowing[0], rel=0.02)


def test_it_hands_over_to_python_control():
    model = state_space(5, bike="benchmark").select(["frame.roll", "steer_angle", "frame.roll_rate", "steer_rate"])
    continuous, sampled = model.to_control(), model.sampled(0.02).to_control()
    assert continuous.output_labels[0] == "frame_roll" and continuous.isctime(strict=True) and sampled.dt == 0.02
    assert np.sort(sampled.poles()) == pytest.approx(np.sort(np.exp(0.02 * continuous.poles())))
    assert continuous.poles().imag.max() == pytest.approx(4.46486771)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: trim(10, 5), r"no steady turn of radius 5 m was found at 10 m/s, which takes 2\.04 g"),
        (lambda: trim(5, 12, values={"terrain.friction": 0.1}), "no steady turn"),
        (lambda: trim(-3), "no steady straight riding"),
        (lambda: trim(5, values={"terrain.slope_x": 0.1}), r"only on level ground, and terrain\.slope_x is set"),
        (lambda: trim(5, values={"steer_torque": 3}), "trim sets steer_torque itself"),
        (lambda: trim(5, 0), "a radius of 0 is no turn"),
        (lambda: trim(float("nan")), "not a finite number"),
        (lambda: trim(5, 12, values={"wind_x": 2}), "no turn is steady in a wind"),
        (lambda: state_space(5, outputs=["imu.y"]), r"no output imu\.y; did you mean imu\."),
        (lambda: state_space(5, inputs=["steer"]), "no input steer; did you mean steer_torque"),
        (lambda: state_space(5, step=0), "the step must be over 0"),
        (lambda: state_space(5, values={"rider.cruise_speed": 3}), "rider"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(call, message):
    with pytest.raises(SingletrackError, match=message):
        call()
