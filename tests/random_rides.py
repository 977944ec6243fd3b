"""Random valid bicycles with rigid riders, on random ground, under random inputs and communication steps.

None may crash, hang, give NaN or gain energy. Tests keep the seeds that once did, so the order of the draws must stay.
`random_batches.py` adds every other part.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
from support import BODIES, WHEELS

from singletrack.fmu.packaging import native
from singletrack.harness import SingletrackError
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.scenario import resolve

REFUSALS = ("curves more tightly", "curve more tightly", "no settled start")
"""What a valid bicycle may still be told."""
OBSTACLES = """
[grid]
x = [-3, 12]
y = [-6, 6]
[[feature]]
kind = "kerb"
x = 2.5
heading = 0.5
height = 0.12
length = 1.5
[[feature]]
kind = "log"
x = 5
heading = -0.3
[[feature]]
kind = "ramp"
x = 6
width = 2
[[feature]]
kind = "patch"
x = 0
length = 2
"""


@functools.cache
def _ground(name):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "obstacles.toml").write_text(OBSTACLES)
        setup = resolve(terrain=Path(folder) / "obstacles.toml" if name == "obstacles" else name)
    return {key: value for key, value in setup.parameters.items() if key.startswith("terrain.")}


@functools.cache
def _preset(name):
    return resolve(bike=name).parameters


def random_bicycle(random, presets=("trail", "enduro", "city", "benchmark")):
    def scale(most):
        return float(most ** random.uniform(-1, 1))

    p = _preset(str(random.choice(presets))) | {"posture": 0}
    ideal = p["ideal_rolling"] = bool(random.random() < 0.35)
    for body in BODIES:
        heavier, wider = scale(2.5), scale(1.3)
        for name in (f"{body}.I{axes}" for axes in ("xx", "yy", "zz", "xz")):
            p |= {name: p[name] * heavier * wider} if name in p else {}
        p[f"{body}.mass"] *= heavier
    for name, most in {"geometry.trail": 2, "geometry.steer_axis_tilt": 1.4, "front_wheel.radius": 1.2}.items():
        p[name] *= scale(most)
    for unit in ("fork", "shock"):
        p |= {
            f"{unit}.locked": bool(random.random() < 0.2),
            f"{unit}.progression": random.choice([0, random.uniform(0, 0.8)]),
        }
        p[f"{unit}.stiffness"] *= scale(3)
        p[f"{unit}.preload"] = random.choice([0, random.uniform(0, 0.03)])
        for way in ("compression", "rebound"):
            p[f"{unit}.{way}_damping"] *= scale(10) * (random.random() > 0.2)
            p[f"{unit}.high_speed_{way}"] = scale(3)
    for wheel in WHEELS:
        for name in (
            "radial_stiffness",
            "slip_stiffness",
            "cornering_stiffness",
            "relaxation_length",
            "carcass_damping",
        ):
            p[f"{wheel}.{name}"] *= scale(4)
        for name in ("radial_damping", "camber_stiffness", "pneumatic_trail", "twisting_torque", "rolling_resistance"):
            p[f"{wheel}.{name}"] *= scale(3) * (random.random() > 0.3)
    p["aero.drag"] *= random.random() > 0.3

    p |= _ground(random.choice(["flat", "hills", "gravel" if ideal else "cobbles", "flat" if ideal else "obstacles"]))
    if random.random() < 0.3:
        for axis in "xy":
            wavenumber = p[f"terrain.wavenumber_{axis}"] = 1.5 * scale(3 if ideal else 12)
            p[f"terrain.amplitude_{axis}"] = random.uniform(0, 0.25) / wavenumber
            p[f"terrain.slope_{axis}"] = random.uniform(-0.2, 0.2)
    p["terrain.friction"] = random.uniform(0, 1.5)
    p |= {
        f"initial.{name}": random.normal(0, spread)
        for name, spread in (("roll", 0.15), ("steer", 0.1), ("roll_rate", 0.5), ("yaw", 0.5))
    }
    p["initial.speed"] = random.choice([0, random.uniform(-3, 15), random.uniform(3, 10)])
    p["initial.height"] = random.uniform(0, 1) * (not ideal and random.random() < 0.2)
    return p


def _random_inputs(random, everything):
    inputs = {"steer_torque": random.normal(0, 4), "pedal_torque": random.uniform(0, 80) * (random.random() < 0.5)}
    inputs |= {f"{end}_brake_torque": random.uniform(0, 250) * (random.random() < 0.25) for end in ("front", "rear")}
    disturbances = {"lean_command": 0.2, "roll_torque": 20, "wind_x": 5, "wind_y": 5}
    return inputs | {name: random.normal(0, spread) * everything for name, spread in disturbances.items()}


def energy_surplus(seed, duration=2.5):
    """The greatest energy beyond the start and the work put in, as a share of the tolerance; None if refused.

    The tolerance is 0.1% of the greatest kinetic energy, plus 0.05 J, plus 1% of any work that had to be sampled.
    """
    random = np.random.default_rng(seed)
    p, everything = random_bicycle(random), random.random() < 0.25
    mass, gear = (
        sum(p[f"{body}.mass"] for body in BODIES),
        p["drivetrain.chainring_radius"] / p["drivetrain.sprocket_radius"],
    )
    with FmuComponent(native.BICYCLE) as unit:
        outputs = tuple(unit.names("output"))

        def read():
            values = unit.get(outputs)
            assert np.isfinite(values).all()
            return dict(zip(outputs, values.tolist(), strict=True))

        try:
            unit.initialise(p)
            unit.start()
            now, clock, change = read(), 0.0, 0.0
            budget, sampled, fastest, worst = now["energy"], 0.0, 0.0, 0.0
            while clock < duration and not now["fallen"]:
                # Steer and pedal work follow exactly from angles. The rest needs samples: a first right after a change.
                step = random.uniform(2e-4, 2e-3) if everything else 10 ** random.uniform(-3.5, -0.7)
                if clock >= change:
                    unit.set(inputs := _random_inputs(random, everything))
                    change, step = clock + random.uniform(0.05, 0.8), 1e-9 if everything else step
                unit.step(clock, step)
                before, now, clock = now, read(), clock + step
                if everything:
                    budget += step * max(before["power.input"], now["power.input"])
                    sampled += step * abs(now["power.input"])
                else:
                    budget += inputs["steer_torque"] * (now["steer_angle"] - before["steer_angle"])
                    budget += inputs["pedal_torque"] * (now["crank_angle"] - before["crank_angle"]) * gear
                fastest = max(fastest, sum(now[f"frame.v{axis}"] ** 2 for axis in "xyz"))
                worst = max(worst, (now["energy"] - budget) / (1e-3 * mass * fastest / 2 + 0.05 + 0.01 * sampled))
        except SingletrackError as error:
            if any(cause in str(error) for cause in REFUSALS):
                return None
            raise
    return worst
