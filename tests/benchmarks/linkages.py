"""What a ride and a start cost with each kind of linkage and spring, against the Horst link. CPU time, best of 30."""

# ruff: noqa: E402
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parent.parent), str(Path(__file__).parent.parent / "model")]

from test_linkage_graphs import bike_of

from singletrack.fmu.packaging import native
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.scenario.scenario import resolve

STEP, STEPS = 0.001, 5_000
HELD = {"solver.max_step": STEP, "solver.tolerance": 1e-3, "initial.speed": 9, "pedal_torque": 12}
"""So that every bike takes the same steps."""


def cost(unit, parameters):
    """Of a step, and of a start."""
    began = time.process_time()
    unit.initialise(parameters)
    unit.start()
    started = time.process_time()
    unit.step(0, STEP * STEPS)
    return (time.process_time() - started) / STEPS, started - began


def main():
    air = {"fork.air": True, "shock.air": True, "fork.sag": 0.2, "shock.sag": 0.3}
    cases = {"Horst link": ("enduro", {}), "air springs": ("enduro", air), "idler": ("downhill", {"fork.air": False})}
    cases |= {name: (name, {}) for name in ("watt", "stephenson", "sliding")}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as units:
        rigs = []
        for bike, values in cases.values():
            scenario = resolve(bike=bike_of(bike, Path(folder)), values=HELD | values)
            rigs.append(
                (units.enter_context(FmuComponent(native.bicycle(scenario.configuration))), scenario.parameters)
            )
        found = dict(zip(cases, np.min([[cost(*rig) for rig in rigs] for _ in range(30)], axis=0), strict=True))
    usual = found["Horst link"][0]
    for name, (step, start) in found.items():
        print(f"{name:14} {step * 1e6:5.2f} µs a step ({step / usual:.2f})   {start * 1e3:.2f} ms a start")


if __name__ == "__main__":
    main()
