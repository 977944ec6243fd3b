"""Random bicycles with every part, ridden through `Bicycles`.

None may hang, give NaN, gain energy or fall without a cause. For a long run: uv run tests/random_batches.py SEED COUNT
"""

import re
import sys
from collections import Counter
from typing import NamedTuple

import numpy as np
from random_rides import REFUSALS, random_bicycle
from support import BODIES, DATA, WHEELS

from singletrack.fmu.packaging import native
from singletrack.harness import Bicycles

EQUIPPED = {
    "flex.damping": 0.005, "steer_motor.lag": 0.01, "rear_motor.lag": 0.05, "brakes.lag": 0.03,
    "steer_servo.max_torque": 0.0, "torso_push.offset_y": 0.1, "fork_imu.delay": 0.01, "rear_encoder.noise": 0.1,
}  # fmt: skip
FLEETS = {
    "standard": (("trail", "enduro", "city", "benchmark", "hardtail", "gravel", "emtb"), {}),
    "equipped": (("trail", "enduro", "city", "road"), EQUIPPED),
    "idler": (("downhill",), {}),
}
"""Each is one configuration: its presets, and the settings that fit its optional parts."""
SPREADS = {
    "steer_torque": 4, "lean_command": 0.2, "roll_torque": 20, "wind_x": 5, "wind_y": 5, "crouch_command": 0.3,
    "shift_command": 0.2, "steer_motor_torque": 2, "front_motor_torque": 20, "rear_motor_torque": 30,
    "steer_servo.angle": 0.1, "torso_push.fx": 100, "torso_push.fy": 50,
}  # fmt: skip
HIGHEST = {"pedal_torque": 80, "gear": 12, "front_brake_torque": 250, "rear_brake_torque": 250}
WATCHED = ("energy", "ledger.work", "fallen", "fall_cause", "frame.vx", "frame.vy", "frame.vz")
STEP, HOLDS, STEPS_A_HOLD = 0.02, 8, 15


class Outcome(NamedTuple):
    surpluses: np.ndarray
    """For each ride, the most energy beyond its start and the work put in, as a share of the tolerance: 0.1% of its
    greatest kinetic energy, plus 0.05 J. NaN if it was refused."""
    causes: Counter
    refusals: Counter


def _bicycle(random, presets, fitted):
    def scale(most):
        return float(most ** random.uniform(-1, 1))

    p = random_bicycle(random, presets)
    p |= {"posture": int(random.integers(3)), "pelvis.share": random.uniform(0, 0.8)}
    p["steering.friction"] = random.choice([0, random.uniform(0, 1)])
    p["drivetrain.engagement"] = random.uniform(0, 0.3)
    for name in ("standing.vertical_frequency", "standing.fore_aft_strength", "limbs.power", "drivetrain.leg_damping"):
        p[name] *= scale(2)
    for strut in ("fork", "shock"):
        p[f"{strut}.seal_friction"] = random.choice([0, random.uniform(0, 60)])
        p[f"{strut}.bumper_force"] *= scale(3)
        p[f"{strut}.pressure"] *= scale(1.5)
    for wheel in WHEELS:
        p[f"{wheel}.rim_clearance"] *= scale(1.5)
        p[f"{wheel}.sliding_friction"] = random.uniform(0.5, 1)
        p[f"{wheel}.turn_slip_stiffness"] *= scale(3)
    if p["ideal_rolling"]:  # which is refused on ground that curves more tightly than the wheel
        p["terrain.file"] = ""
        for axis in "xy":
            p[f"terrain.amplitude_{axis}"] /= max(
                1, 3 * p[f"terrain.amplitude_{axis}"] * p[f"terrain.wavenumber_{axis}"] ** 2
            )
    if fitted:
        p |= {name: value * scale(3) for name, value in fitted.items()}
        p |= {"flex.torsion_stiffness": 5500 * scale(3), "steer_servo.max_torque": random.choice([0, 5.0])}
    return p


def _inputs(random, names, count):
    def column(name):
        if name in SPREADS:
            return random.normal(0, SPREADS[name], count).clip(-3 * SPREADS[name], 3 * SPREADS[name])
        return random.uniform(0, HIGHEST[name], count)

    return np.column_stack([column(name) * (random.random(count) < 0.3) for name in names])


def ride_batch(fleet, seed, count):
    random, (presets, fitted) = np.random.default_rng(seed), FLEETS[fleet]
    names = [name for name in (*SPREADS, *HIGHEST) if fitted or "." not in name]
    choices = {"bike": presets[0], "values": fitted, "parts": [DATA / "ledger.py"]}
    with Bicycles(count, names, WATCHED, STEP, strict=False, **choices) as batch:
        bicycles = [_bicycle(random, presets, fitted) for _ in range(count)]
        bicycles.sort(key=lambda p: (p["ideal_rolling"], p["terrain.file"]))  # lanes gain most on rows that are alike
        start = batch.scenario.parameters
        rows = [batch.reset({name: [p.get(name, start[name]) for p in bicycles] for name in start})[:, None]]
        refusals = batch.failures
        for _ in range(HOLDS):
            rows.append(batch.rollout(_inputs(random, names, count)[:, None].repeat(STEPS_A_HOLD, 1)))
        assert batch.failures == refusals, {row: why for row, why in batch.failures.items() if row not in refusals}
        assert all(any(cause in why for cause in REFUSALS) for why in refusals.values()), set(refusals.values())
        ridden = np.setdiff1d(np.arange(count), list(refusals))
        variables = native.bicycle(batch.scenario.configuration).interface.variables
        assert all(np.isfinite(batch.get(v.name)[ridden]).all() for v in variables if v.role == "output")

    energy, work, fallen, cause, *velocity = np.concatenate(rows, 1).transpose(2, 0, 1)
    assert np.isfinite(energy[ridden]).all() and ((cause > 0) == (fallen > 0)).all()
    masses = np.array([sum(p[f"{body}.mass"] for body in BODIES) for p in bicycles])
    tolerance = 1e-3 * masses * np.square(velocity).sum(0).max(1) / 2 + 0.05
    (words,) = (variable.choices for variable in variables if variable.name == "fall_cause")
    return Outcome(
        (energy - energy[:, :1] - work).max(1) / tolerance,
        Counter(words[int(number)] for number in cause[ridden, -1]),
        Counter(re.split("[:(]", why)[0] for why in refusals.values()),
    )


if __name__ == "__main__":
    first, total = map(int, sys.argv[1:])
    turns, worst, causes, refusals = ["standard"] * 7 + ["equipped"] * 2 + ["idler"], 0.0, Counter(), Counter()
    for seed in range(first, first + total // 1000):
        outcome = ride_batch(turns[seed % len(turns)], seed, 1000)
        worst = max(worst, np.nanmax(outcome.surpluses))
        causes, refusals = causes + outcome.causes, refusals + outcome.refusals
        print(f"to seed {seed}: {causes.total():,} ridden, the worst at {worst:.3f} of the tolerance")
        print(f"  {dict(causes)}\n  refused: {dict(refusals)}", flush=True)
    sys.exit(bool(worst >= 1))
