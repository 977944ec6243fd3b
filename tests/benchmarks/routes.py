"""Time and memory of whole commands on long routes, made afresh and then from the cache.

uv run tests/benchmarks/routes.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

METRES_PER_DEGREE = 111_200


def write_track(path, kilometres):
    """A fix every 5 m, with noise, across hills; it heads north-east, so its rectangle is as large as can be."""
    random = np.random.default_rng()  # unseeded, so that the cache cannot have it
    along = np.arange(0, 1000 * kilometres, 5.0)
    headings = 0.8 + 0.6 * np.sin(along / 90)
    noise = random.normal(0, 0.5, (len(along), 2)) @ (1, 1j)
    places = np.cumsum(5 * np.exp(1j * headings)) + noise
    heights = 500 + 80 * np.sin(along / 1500) + random.normal(0, 1, len(along))
    points = (
        f'<trkpt lat="{place.imag:.7f}" lon="{place.real:.7f}"><ele>{height:.1f}</ele></trkpt>'
        for place, height in zip(places / METRES_PER_DEGREE, heights, strict=True)
    )
    path.write_text(f'<gpx version="1.1"><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>')


def measured(*words):
    began = time.perf_counter()
    command = [Path(sys.executable).with_name("singletrack"), "simulate", "--controller", "rider", *words]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    elapsed, busy = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    return f"{elapsed:.1f} s ({busy:.1f} s of CPU), {usage.ru_maxrss / 1e3:.0f} MB"


with tempfile.TemporaryDirectory() as folder:
    measured("--path", "lane_change", "--duration", "0")
    for kilometres, terrain in ((10, []), (100, ["--terrain", "gravel"])):
        write_track(track := Path(folder, "track.gpx"), kilometres)
        first, again = (measured("--path", track, *terrain, "--duration", "1") for _ in range(2))
        print(f"{kilometres} km {' '.join(terrain)}: ready to ride in {first}; from the cache {again}")
    print("the whole descent:", [measured("--terrain", "descent") for _ in range(2)][1])
