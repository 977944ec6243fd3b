"""Model Exchange, in both versions of FMI and under both contact laws."""

import ctypes

import fmpy
import hosts
import numpy as np
import pytest
from fmpy.validation import validate_fmu
from probes import DISCARD, probe
from support import WHEELS, published, within

from singletrack.harness import build
from singletrack.harness.scenario.scenario import resolve

versions = pytest.mark.parametrize("fmi", [2, 3])


def start_values(bike, **values):
    parameters = resolve(bike=bike, terrain="hills", values=hosts.CHOICES["values"] | values).parameters
    return {name: value for name, value in parameters.items() if name != "terrain.file"}


@versions
def test_fmpy_finds_no_problem(exported, fmi):
    assert validate_fmu(str(exported(fmi, True))) == []
    description = fmpy.read_model_description(exported(fmi, True))
    states = [unknown.variable.derivative.name for unknown in description.derivatives]
    assert description.modelExchange and not description.coSimulation and description.numberOfEventIndicators
    assert "state.roll" in states and not any("slope" in name or "strikes" in name for name in states)


@versions
@pytest.mark.parametrize("bike", ["trail", "benchmark"])
def test_cvode_follows_the_co_simulation_on_the_hills(exported, fmi, bike):
    inputs = np.array(
        [(0, 0, 0), (1, 0, 0), (1, 1, 30), (3, 1, 30)],
        [(n, float) for n in ("time", "steer_torque", "rear_brake_torque")],
    )
    rides = [
        fmpy.simulate_fmu(
            fmu, stop_time=3, output_interval=0.01, start_values=start_values(bike), input=inputs, validate=False,
            output=hosts.WATCHED, record_events=False,
        )[hosts.WATCHED].tolist()
        for fmu in (exported(), exported(fmi, True))
    ]  # fmt: skip
    within(np.subtract(*rides), 1e-4, f"Model Exchange {fmi}, {bike}, CVode")


def test_ideal_rolling_does_not_drift_in_a_host_that_only_takes_derivatives(unpacked):
    """Heun's method in coarse steps for 20 s, from a start that is 1 cm off the ground and slips."""
    values = start_values("benchmark", **{"initial.speed": 5.5})
    unit, step, faults = probe(unpacked(2, True)).begin(values), 0.004, []
    state = unit.state()
    state[[unit.states.index("state.z"), unit.states.index("state.vx")]] += 0.01, 0.1
    for count in range(1, 5001):
        rates = unit.rates(state)
        if count % 250 == 0:
            for wheel in WHEELS:
                *place, height, slip = unit.read(
                    [f"{wheel}.{n}" for n in ("contact_x", "contact_y", "contact_z", "slip_ratio")]
                )
                waves = zip(place, "xy", strict=True)
                ground = sum(
                    values[f"terrain.amplitude_{a}"] * np.sin(values[f"terrain.wavenumber_{a}"] * at) for at, a in waves
                )
                faults.append([height - ground, slip])
        state = state + step / 2 * (rates + unit.rates(state + step * rates))
    assert place[0] > 100
    within(faults, 1e-4, "gap and slip of ideal rolling in Model Exchange")


@versions
def test_a_fall_is_an_event_that_freezes_the_state(exported, fmi):
    names, values = ["fallen", "fall_cause", "frame.roll", "frame.x"], {"initial.speed": 1, "initial.roll": 0.2}
    stepped, integrated = (
        fmpy.simulate_fmu(fmu, stop_time=3, start_values=values, output=names, validate=False)
        for fmu in (exported(), exported(fmi, True))
    )
    assert integrated["time"][-1] == 3 and integrated["fallen"][-1] and not integrated["fallen"][0]
    assert list(integrated[names][-1]) == pytest.approx(list(stepped[names][-1]), abs=1e-3)


@versions
def test_calls_out_of_order_and_bad_arrays_are_refused(unpacked, fmi):
    unit = probe(unpacked(fmi, True), logging=True)
    unit.refuses("not allowed before fmi.EnterInit", unit.setTime, 0.0)
    unit.refuses("state.x cannot be set before", unit.put, state__x=1)
    state = unit.begin(start_values("trail")).state()
    rates = unit.rates(state)
    unit.refuses("not allowed in continuous-time mode", unit.handle_event)
    unit.refuses(f"has 3 values instead of {len(state)}", unit.move_to, state[:3])
    unit.refuses("state number 1 is not finite", unit.move_to, state * np.nan)
    unit.refuses("the time is not finite", unit.setTime, np.inf)
    unit.refuses("is computed by the unit", unit.put, {"der(state.x)": 1})
    unit.refuses("frame.mass is fixed", unit.put, frame__mass=30)
    unit.refuses("no finite value", unit.rates, state * 1e200, status=DISCARD)
    unit.move_to(state)
    unit.enterEventMode()
    unit.refuses("not allowed in event mode", unit.completedIntegratorStep)
    unit.handle_event()
    assert list(unit.rates(state)) == list(rates) == unit.read([f"der({name})" for name in unit.states])
    step = getattr(unit.dll, f"fmi{fmi}DoStep")
    assert (
        step(ctypes.c_void_p(unit.component), ctypes.c_double(), ctypes.c_double(0.1), 1, None, None, None, None) == 3
    )
    assert "for Model Exchange only" in unit.messages[-1]


@versions
@pytest.mark.parametrize("bike", ["trail", "benchmark"])
def test_the_declared_dependencies_are_true(unpacked, fmi, bike):
    unit, random = probe(unpacked(fmi, True)), np.random.default_rng(1)
    inputs = [name for name, variable in unit.variables.items() if variable.causality == "input"]
    unit.begin(start_values(bike) | dict.fromkeys(inputs, 0.05))
    unit.move_to(unit.state() + random.normal(0, 1e-3, len(unit.states)))
    structure = unit.description
    declared = {
        unknown.variable.name: {known.name for known in unknown.dependencies}
        for unknown in (*structure.outputs, *structure.derivatives, *structure.eventIndicators)
    }
    before = unit.read(declared)
    tunables = [name for name, variable in unit.variables.items() if variable.variability == "tunable"]
    for known in (*unit.states, *inputs, *tunables * (fmi == 3)):
        (value,) = unit.read([known])
        unit.put({known: value * 1.001 + 1e-5 * (value == 0)})
        changed = [name for name, a, b in zip(declared, before, unit.read(declared), strict=True) if a != b]
        assert [name for name in changed if known not in declared[name]] == [], known
        unit.put({known: value})
    assert declared["steer_angle"] == {"state.steer"} and "steer_torque" in declared["steer_acceleration"]


@versions
def test_the_whipple_eigenvalues_from_casadis_jacobian(fmi, here):
    casadi = pytest.importorskip("casadi")
    fmu = build(bike="benchmark", fmi=fmi, model_exchange=True, portable=False)["bicycle_me.fmu"]
    model, unit, errors = casadi.DaeBuilder("bicycle", str(fmu)), probe(fmpy.extract(fmu, here / "unit")), []
    jacobian = model.create("jacobian", ["x", "u"], ["jac_ode_x"])
    for row in published("whipple_benchmark")["eigenvalues"]:
        unit.reset()
        state = unit.begin({"initial.speed": row["v"]}).read(model.x())
        found = np.linalg.eigvals(jacobian(state, 0).full())
        weave = complex(row.get("weave_re", 0), row.get("weave_im", 0))
        errors += [np.abs(found - one).min() for one in row.get("real") or [row["castering"], row["capsize"], weave]]
    within(errors, 1e-8, f"Whipple eigenvalues from CasADi, FMI {fmi}")
