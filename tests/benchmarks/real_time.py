"""What `solver.min_step` buys and costs: the slowest 10 ms step, and the error against very fine steps.

uv run tests/benchmarks/real_time.py
"""

import time

import numpy as np

from singletrack.harness import Bicycle, SingletrackError

STEP, STEPS, REPEATS = 0.01, 100, 9
WATCHED = ["frame.z", "frame.roll"]
START = {"initial.speed": 8, "initial.roll_rate": 0.2}
RIDES = {
    "hills": {"terrain": "hills"},
    "gravel": {"terrain": "gravel"},
    "cobbles": {"terrain": "cobbles"},
    "0.5 m drop": {"values": {"initial.height": 0.5}},
    "1.5 m drop": {"values": {"initial.height": 1.5}},
}
FINE = {"solver.max_step": 5e-5, "solver.tolerance": 1e-9}


def ride(choices, solver, repeats=1):
    """The rows, and the µs of the slowest step, at the best of several tries."""
    values, costs = START | choices.get("values", {}) | solver, np.full(STEPS, np.inf)
    with Bicycle([], WATCHED, step=STEP, **choices | {"values": values}) as bicycle:
        for _ in range(repeats):
            bicycle.reset()
            rows = []
            for number in range(STEPS):
                start = time.perf_counter()
                rows.append(bicycle.step([]))
                costs[number] = min(costs[number], time.perf_counter() - start)
    return np.array(rows), 1e6 * costs.max()


if __name__ == "__main__":
    print("| ride | `solver.min_step` | slowest step, µs | error in height, mm | in roll, mrad |")
    print("|---|---|---|---|---|")
    for name, choices in RIDES.items():
        exact, _ = ride(choices, FINE)
        for shortest in (0, 0.001, 0.0025):
            try:
                rows, slowest = ride(choices, {"solver.min_step": shortest}, REPEATS)
                height, roll = 1e3 * np.abs(rows - exact).max(0)
                print(f"| {name} | {shortest:g} | {slowest:.0f} | {height:.1g} | {roll:.1g} |")
            except SingletrackError as error:
                print(f"| {name} | {shortest:g} | {error} | | |")
