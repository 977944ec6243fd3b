"""Published benchmarks, and the thesis's own model."""

import numpy as np
import pytest
from support import DATA, THESIS, UNDAMPED, WHEELS, published, ride, within

from singletrack.harness import Bicycle, simulate, stability, state_space
from singletrack.harness.scenario.terrain.ground import Ground

WHIPPLE, BASU_MANDAL = published("whipple_benchmark"), published("basu_mandal")


def test_whipple_eigenvalues_and_critical_speeds():
    result, errors = stability(range(11), bike="benchmark"), []
    for row in WHIPPLE["eigenvalues"]:
        weave = complex(row.get("weave_re", 0), row.get("weave_im", 0))
        expected = row.get("real") or [row["castering"], row["capsize"], weave, weave.conjugate()]
        errors.append(result.eigenvalues(row["v"]) - np.sort_complex(expected))
        if row["v"]:
            assert result.eigenvalues(row["v"], ["capsize"]) == pytest.approx([row["capsize"]], abs=1e-8)
            assert result.eigenvalues(row["v"], ["castering"]) == pytest.approx([row["castering"]], abs=1e-8)
    within(errors, 1e-8, "Whipple eigenvalues")
    within(
        np.subtract(result.self_stable, [(WHIPPLE["weave_speed"], WHIPPLE["capsize_speed"])]), 1e-7, "critical speeds"
    )


def test_state_space_is_the_benchmarks_second_order_system():
    speed, flip = 4.0, np.diag([1, -1])
    mass, damping, gravity, centrifugal = (flip @ WHIPPLE[name] @ flip for name in ("M", "C1", "K0", "K2"))
    states = ["frame.roll", "steer_angle", "frame.roll_rate", "steer_rate"]
    model = state_space(speed, bike="benchmark").select(states, ["roll_torque", "steer_torque"])
    expected = -np.linalg.solve(mass, np.hstack([9.81 * gravity + speed**2 * centrifugal, speed * damping]))
    within(model.A[2:] - expected, 1e-8, "state matrix")
    within(model.B[2:] - np.linalg.inv(mass), 1e-8, "input matrix")


def test_basu_mandal_general_state():
    state = BASU_MANDAL["state"]
    q, rate, acceleration = (dict(zip(state["names"], state[key], strict=True)) for key in ("q", "qd", "qdd"))
    start = {f"initial.{name}": q[name] for name in ("roll", "steer")}
    start |= {f"initial.{name}_rate": rate[name] for name in ("roll", "steer")}
    r = ride(0, start | {"initial.speed": 0.3 * rate["rear_spin"]}, bike="benchmark")
    found = r["frame.roll_acceleration"] - acceleration["roll"], r["steer_acceleration"] - acceleration["steer"]
    within(found, 1e-10, "Basu-Mandal accelerations")
    dependent = (
        r["frame.pitch"] - q["pitch"],
        r["frame.yaw_rate"] - rate["yaw"],
        r["front_wheel.spin_rate"] - rate["front_spin"],
    )
    within(dependent, 1e-10, "Basu-Mandal dependent coordinates")
    computed = state["computed_not_published"]
    assert r.vectors("rear_wheel.ground_f")[0] == pytest.approx(computed["rear_ground_force_N"], abs=1e-8)
    assert r.vectors("front_wheel.ground_f")[0] == pytest.approx(computed["front_ground_force_N"], abs=1e-8)
    assert r["energy"] == pytest.approx(computed["total_energy_J_datum_ground"], abs=1e-8)


def test_basu_mandal_steady_turns():
    accelerations = []
    for turn in BASU_MANDAL["steady_turns"]:
        start = {
            "initial.roll": turn["roll"],
            "initial.steer": turn["steer"],
            "initial.speed": 0.3 * turn["rear_spin_rate"],
        }
        r = ride(0, start, bike="benchmark")
        accelerations += [r["frame.roll_acceleration"], r["steer_acceleration"]]
        assert abs(r["speed"] / r["frame.yaw_rate"]) == pytest.approx(turn["rear_hub_radius"], abs=1e-7)
    assert len(accelerations) == 14
    within(accelerations, 1e-7, "steady turns")


def test_thesis_ride():
    expected = np.genfromtxt(DATA / "thesis_ride.csv", delimiter=",", names=True, deletechars="")
    result = simulate(bike=THESIS, inputs=DATA / "thesis_ride_inputs.csv")
    errors = {name: result[name][::5] - expected[name] for name in expected.dtype.names}
    within(errors.pop("energy"), 1e-3, "thesis ride, energy")
    within([errors.pop(f"{wheel}.normal_force") for wheel in WHEELS], 0.05, "thesis ride, forces")
    within(list(errors.values()), 1e-5, "thesis ride, motion")


def test_benchmark_keeps_its_energy():
    r = ride(10, {"initial.speed": 4.6, "initial.roll_rate": 0.5}, bike="benchmark")
    assert np.ptp(r["frame.roll"]) > 0.1
    within(r["energy"] / r["energy"][0] - 1, 1e-8, "energy drift, benchmark")


def test_undamped_suspension_keeps_its_energy_on_the_hills():
    r = ride(10, UNDAMPED | {"aero.drag": 0, "initial.speed": 7.5, "initial.roll_rate": 0.2}, bike=THESIS)
    assert not r["fallen"].any()
    assert r["fork.travel"].min() > 0 and np.ptp(r["fork.travel"]) > 0.01
    within(r["energy"] / r["energy"][0] - 1, 1e-6, "energy drift, hills")


def test_wheels_stay_on_the_ground_for_an_hour():
    contacts = [f"{wheel}.contact_{axis}" for wheel in WHEELS for axis in "xyz"]
    result = simulate(bike=THESIS, controller="rider", duration=3600, keep=contacts)
    assert not result.summary["fell"] and result.summary["distance"] > 20_000
    x, y, z = (np.array([result[f"{wheel}.contact_{axis}"] for wheel in WHEELS]) for axis in "xyz")
    within(z - Ground(result.parameters).height(x, y), 1e-9, "gap after an hour")


def test_a_steer_torque_to_the_right_leans_it_left():
    with Bicycle(outputs=["steer_angle", "frame.roll", "frame.yaw_rate"], values={"initial.speed": 8}) as bicycle:
        steer, roll, yaw_rate = np.array([bicycle.step((-1, 0, 0)) for _ in range(150)]).T
    assert steer[5] < 0 < steer[-1]
    assert roll[-1] < -0.02 and yaw_rate[-1] > 0
