"""How long the rider takes to be fitted to a new bicycle, and to plan 10 km over hills."""

import time

import numpy as np

from singletrack.harness.scenario.riders import rider_values
from singletrack.harness.scenario.scenario import resolve


def median_time(scenarios):
    """The first warms the libraries up."""
    times = []
    for scenario in scenarios:
        start = time.process_time()
        rider_values(scenario, keep=False)
        times.append(time.process_time() - start)
    return np.median(times[1:])


def main():
    for name, values in (("design", {}), ("design for a delay of 0.1 s", {"rider.delay": 0.1})):
        scenario = resolve(controller="rider", values=values)
        print(f"{name}: {1e3 * median_time([scenario.variant({'torso.mass': 30 + n}) for n in range(21)]):.1f} ms")
    points = np.cumsum(5 * np.exp(1j * np.cumsum(np.random.default_rng(0).normal(0, 0.25, 2000))))
    route = resolve(controller="rider", terrain="hills", path=np.column_stack([points.real, points.imag]))
    print(f"plan of 10 km: {median_time([route.variant({'rider.pace': 0.4 + n / 20}) for n in range(4)]):.2f} s")


if __name__ == "__main__":
    main()
