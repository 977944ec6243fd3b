"""How this folder's results were made: by release 0.1 (commit 7fae156), run here. They are never renewed."""

import json
import subprocess
from pathlib import Path

import numpy as np

from singletrack.harness import simulate
from singletrack.harness.joystick_settings import joystick_values
from singletrack.harness.setups import resolve
from singletrack.harness.terrain.grid import Ground

subprocess.run(["singletrack", "terrain", "--terrain", "lane.toml", "-o", "lane.grid"], check=True)
simulate(bike="heavy_enduro.toml", terrain="lane.toml", controller="rider", duration=0.3, step=0.05, output="ride.csv")

x, y = np.random.default_rng(0).uniform((0, -1), (24, 2), (40, 2)).round(2).T
expected = {
    "bikes": {
        name: resolve(bike=name).parameters
        for name in ("mine.toml", "split_pivot.toml", "heavy_enduro.toml", "ideal_city.toml")
    },
    "x": x.tolist(),
    "y": y.tolist(),
    "heights": {
        name: Ground(resolve(terrain=name).parameters).height(x, y).round(7).tolist()
        for name in ("track.toml", "lane.toml", "lane.grid", "stones.toml", "park.toml")
    },
    "joystick": joystick_values("wheel.toml", {}),
}
Path("expected.json").write_text(json.dumps(expected) + "\n")
