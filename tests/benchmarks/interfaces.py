"""Every interface but the window, on small and large inputs. Run it while nothing else does:

    uv run tests/benchmarks/interfaces.py [WORD ...]

Words choose among: builds commands long_ride sweeps large_grid linkages
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from singletrack.fmu.packaging import native
from singletrack.harness import Bicycle, simulate

INPUTS = {variable.name for variable in native.BICYCLE.interface.variables if variable.role == "input"}
SINGLETRACK = str(Path(sys.executable).with_name("singletrack"))
# A small parent for each command, since a child inherits its parent's peak of memory.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def run(line, repeats=3, **environment):
    """Seconds and peak megabytes of a whole command: the best of several, so with the cache filled."""
    command = [sys.executable, "-c", MEASURE, SINGLETRACK, *line.split()]
    seconds, memory = min(
        tuple(map(float, subprocess.check_output(command, env=os.environ | environment).split()))
        for _ in range(repeats)
    )
    print(f"{seconds:7.2f} s {memory:5.0f} MB  singletrack {line}", flush=True)
    return seconds


def step_cost(inputs, *bicycles):
    """µs for each 10 ms of each bicycle, replaying its inputs."""
    best = np.full(len(bicycles), np.inf)
    for _ in range(7):
        for number, (bicycle, rows) in enumerate(zip(bicycles, inputs, strict=True)):
            bicycle.reset()
            start = time.perf_counter()
            for row in rows:
                bicycle.step(row)
            best[number] = min(best[number], (time.perf_counter() - start) / len(rows) * 1e6)
            assert not bicycle.get("fallen")
    return best


def replayed(*rides, duration=None):
    """With every input that the rider drives, or the replay would fall, and a fallen bicycle costs nothing."""
    driven = [variable.name for variable in native.RIDER.interface.variables if variable.name in INPUTS]
    results = [simulate(controller="rider", duration=duration, **choices) for choices in rides]
    inputs = [list(np.column_stack([result[name] for name in driven])) for result in results]
    return step_cost(inputs, *(Bicycle(driven, (), **choices) for choices in rides))


def builds():
    print("With an empty cache, then a full one, then with a new start value:")
    for line, repeats in (("build", 1), ("build", 3), ("build --set frame.mass=41", 1)):
        run(line, repeats, SINGLETRACK_CACHE=str(Path("cache").absolute()))


def commands():
    for line in (
        "--help", "simulate", "simulate --controller rider --terrain hills -o out.csv",
        "simulate --controller rider --terrain course", "stability --speeds 0:10:100",
        "stability --speeds 0:10:100 --plot out.png", "linkage --bike enduro", "linkage --bike enduro --plot out.png",
    ):  # fmt: skip
        run(line)
    for terrain in ("flat", "hills", "gravel", "cobbles"):
        print(f"{1e4 / replayed({'terrain': terrain}, duration=10)[0]:7.0f} × real time, {terrain}")


def long_ride():
    for duration in (60, 600):
        run(f"simulate --controller rider --terrain hills --duration {duration} -o long.csv", 2)
    run("simulate --inputs long.csv", 1)


def sweeps():
    one, two = (run(f"sweep --vary initial.speed=3:8:600 --workers {workers} -o out.csv") for workers in (1, 2))
    print(f"{one / two:7.2f} × on two cores")
    run("sweep --vary shock.stiffness=7e4:12e4:40 -o out.csv", 1)
    for count in (500, 10_000):
        run(f"sweep --vary initial.speed=3:8:{count} --duration 0.2 -o out.csv", 1)


def large_grid():
    import rasterio

    for name, size in (("small", 500), ("large", 4000)):
        along = (np.arange(size, dtype="f4") - 250) * 0.1
        heights = 0.01 * np.sin(5 * along) * np.cos(3 * along)[:, None]
        transform = rasterio.Affine(0.1, 0, -25, 0, 0.1, -25)
        with rasterio.open(f"{name}.tif", "w", "GTiff", size, size, 1, None, transform, "float32") as raster:
            raster.write(heights, 1)
        print(f"A grid of {heights.nbytes / 1e6:g} MB, imported and then cached:")
        for repeats in (1, 2):
            run(f"simulate --terrain {name}.tif --duration 1", repeats)
    start = {"initial.x": -20, "initial.y": 0}
    small, large = replayed(*({"terrain": f"{name}.tif", "values": start} for name in ("small", "large")), duration=8)
    print(f"{large / small:7.2f} × the small grid's time per step")


def linkages():
    pivot, horst = replayed(*({"terrain": "course", "bike": bike} for bike in ("trail", "enduro")))
    print(f"{horst / pivot:7.2f} × the single pivot's time per step on the course ({pivot:.0f} µs), for the Horst link")


if __name__ == "__main__":
    folder = tempfile.mkdtemp()
    os.chdir(folder)
    for part in (builds, commands, long_ride, sweeps, large_grid, linkages):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    shutil.rmtree(folder)
