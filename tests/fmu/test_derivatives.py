"""Directional and adjoint derivatives, against differences."""

import numpy as np
import pytest
from probes import probe
from support import within

from singletrack.fmu.packaging import native
from singletrack.harness.scenario.scenario import resolve


def names_of(unit, causality):
    return [name for name, v in unit.variables.items() if v.causality == causality and v.type in ("Real", "Float64")]


def difference(unit, unknowns, knowns, direction, nudge):
    point, readings = np.array(unit.read(knowns)), []
    for way in (1, -1, 0):
        unit.put(zip(knowns, point + way * nudge * direction, strict=True))
        readings.append(np.array(unit.read(unknowns)))
    return (readings[0] - readings[1]) / (2 * nudge)


def relative(found, expected):
    return (found - expected) / (np.abs(expected) + 1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("fmi", [2, 3])
@pytest.mark.parametrize(
    "choices", [{"terrain": "hills"}, {"terrain": "hills", "bike": "benchmark"}, {"terrain": "gravel"}], ids=str
)
def test_they_agree_with_differences_at_random_states(unpacked, fmi, choices):
    unit, random, errors = probe(unpacked(fmi, True)), np.random.default_rng(fmi), []
    values = resolve(**choices).parameters
    if fmi == 3:  # which does not list it
        unit.setString([native.BICYCLE.interface.references["terrain.file"]], [values["terrain.file"]])
    start = unit.begin({name: value for name, value in values.items() if name in unit.variables}).state()
    inputs = names_of(unit, "input")
    knowns, unknowns = [*unit.states, *inputs], [*(f"der({x})" for x in unit.states), *names_of(unit, "output")]
    sizes = np.array([0.1 if "rate" in name or name[6] in "vw" else 1e-3 for name in unit.states])
    for _ in range(10):
        unit.move_to(start + random.normal(0, sizes))
        unit.put({name: random.uniform(0.02, 0.1) for name in inputs})
        direction = random.normal(size=len(knowns))
        exact = np.array(unit.getDirectionalDerivative(unit.numbers(unknowns), unit.numbers(knowns), direction))
        # A long difference may straddle a kink, and a short one is noisy.
        found = [relative(exact, difference(unit, unknowns, knowns, direction, nudge)) for nudge in (1e-6, 1e-7, 1e-8)]
        errors.append(min(np.abs(error).max() for error in found))
    within(errors, 1e-5, f"derivatives against differences, {choices}")


def test_the_adjoint_is_the_transpose(unpacked):
    unit = probe(unpacked(3, True)).begin({"initial.roll": 0.1})
    knowns = [*unit.states, "steer_torque", "aero.drag", "time"]
    unknowns = [*(f"der({x})" for x in unit.states), "energy", "imu.ay", "event_indicator_1"]
    seed = np.random.default_rng(1).normal(size=len(unknowns))
    adjoint = unit.getAdjointDerivative(unit.numbers(unknowns), unit.numbers(knowns), seed)
    assert adjoint == pytest.approx(seed @ unit.jacobian(unknowns, knowns), rel=1e-12, abs=1e-9)
    assert adjoint[-1] == 0 and adjoint[-2] != 0


@pytest.mark.parametrize("fmi", [2, 3])
def test_in_co_simulation_an_input_acts_only_during_initialisation(unpacked, fmi):
    unit, unknowns = probe(unpacked(fmi)), ["steer_acceleration", "frame.roll_acceleration"]
    unit.enterInitializationMode()
    expected = difference(unit, unknowns, ["steer_torque"], 1, 0.1)
    assert unit.jacobian(unknowns, ["steer_torque"])[:, 0] == pytest.approx(expected, rel=1e-9) and expected[0] > 1
    unit.exitInitializationMode()
    assert not unit.advance(10).jacobian(unknowns, ["steer_torque"]).any()
    assert unit.jacobian(["steer_angle", "state.steer"], ["state.steer"]).tolist() == [[1], [1]]


def test_a_parameter_acts_through_the_settled_start(unpacked):
    unit = probe(unpacked())
    unit.put({"aero.drag": 0, "initial.speed": 0})
    unit.enterInitializationMode()
    loads = ["rear_wheel.normal_force", "front_wheel.normal_force"]
    before = unit.read([*loads, "torso.mass"])
    assert unit.jacobian(loads, ["torso.mass"]).sum() == pytest.approx(unit.read(["gravity"])[0], rel=1e-6)
    assert unit.jacobian(["frame.roll"], ["offset.roll"]) == pytest.approx(1, rel=1e-9)
    assert unit.read([*loads, "torso.mass"]) == before


def test_asking_changes_no_ride_and_bad_questions_are_refused(unpacked):
    unit, undisturbed = (probe(unpacked()).begin({"initial.roll": 0.1}).advance(20) for _ in range(2))
    assert unit.jacobian(["fork.force"], ["fork.rebound_damping", "fork.compression_damping", "state.z"]).any()
    unit.refuses("energy is computed by the unit, so it is no known", unit.jacobian, ["speed"], ["energy"])
    unit.refuses("wind_x is given by the host", unit.jacobian, ["wind_x"], ["state.x"])
    unit.refuses("fallen is a Boolean", unit.jacobian, ["fallen"], ["state.x"])
    unit.refuses(
        "no finite derivative",
        unit.getDirectionalDerivative,
        unit.numbers(["frame.x"]),
        unit.numbers(["state.x"]),
        [np.nan],
    )
    assert unit.advance(20).read(["energy"]) == undisturbed.advance(20).read(["energy"])
