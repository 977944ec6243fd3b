"""Seeded trails and street routes, as keywords for `simulate`.

A trail winds down a hillside of up to 30%, with turns from 2.5 m of radius, berms banked up to 1.0, roughness up to
class D and drops of up to 1 m. A street route has corners from 2.5 m, hills of up to 8%, and kerbs up and down.
"""

import atexit
import functools
import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tomli_w
from scipy.spatial import KDTree

LEAD_IN = 8.0
_CLEARANCE = 4.9
"""Between two parts of a trail: the legs of the tightest switchback."""


class Way:
    """Straights and arcs, as points about a metre apart."""

    def __init__(self, heading):
        self.points, self.heading, self.length, self.features = [0j], heading, 0.0, []

    def straight(self, length):
        steps = np.linspace(0, length, math.ceil(length) + 1)[1:]
        self.points += list(self.points[-1] + steps * np.exp(1j * self.heading))
        self.length += length

    def arc(self, radius, turn):
        angles = np.linspace(0, turn, math.ceil(abs(turn) * radius) + 2)[1:]
        inward = 1j * math.copysign(radius, turn) * np.exp(1j * self.heading)
        self.points += list(self.points[-1] + inward * (1 - np.exp(1j * angles)))
        self.heading += turn
        self.length += abs(turn) * radius

    def add(self, kind, **keys):
        here = self.points[-1]
        self.features.append(
            {"kind": kind, "x": float(here.real), "y": float(here.imag), "heading": self.heading, **keys}
        )

    def keeps_clear_of_itself(self):
        points = np.array(self.points)
        along = np.append(0, np.cumsum(np.abs(np.diff(points))))
        pairs = KDTree(np.column_stack([points.real, points.imag])).query_pairs(_CLEARANCE, output_type="ndarray")
        return np.ptp(along[pairs], axis=1).max() < 2 * _CLEARANCE

    def keywords(self, name, speed, **tables):
        waypoints = [[point.real, point.imag, speed] for point in self.points]
        file = _folder() / f"{name}.toml"
        file.write_text(tomli_w.dumps({**tables, "path": {"waypoints": waypoints}, "feature": self.features}))
        return {"terrain": file, "controller": "rider"}


def trail(seed):
    random = np.random.default_rng([seed, 0])
    slope, length, speed = random.uniform(0, 0.3), random.uniform(80, 130), random.uniform(4, 8)
    way = _trail_way(random, length)
    while not way.keeps_clear_of_itself():
        way = _trail_way(random, length)
    return way.keywords(
        f"trail_{seed}",
        speed,
        terrain={"slope_x": -slope, "friction": random.uniform(0.7, 1.0)},
        grid={"seed": seed},
        roughness={"class": str(random.choice(list("ABCD")))},
        tread={},
    )


def _trail_way(random, length):
    """Downhill is along x. No part heads more than a little uphill."""
    way = Way(random.uniform(-1.2, 1.2))
    way.straight(LEAD_IN)
    while way.length < length:
        if random.random() < 0.25:
            height = random.uniform(0.2, 1.0)
            way.straight(3 + 12.5 * height)
            way.add("drop", height=height, length=10 * height, width=3)
            way.straight(6 + 4 * height)
        radius = 2.5 * 8 ** (random.random() ** 1.5)
        turn = np.clip(random.uniform(-1.65, 1.65) - way.heading, -25 / radius, 25 / radius)
        if random.random() < 0.2 and abs(way.heading) > 0.8:  # a switchback
            radius, turn = random.uniform(2.5, 5), -math.copysign(random.uniform(1.2, 1.65), way.heading) - way.heading
        if random.random() < 0.5 and abs(turn) > 0.7:
            way.add("berm", radius=radius, turn=float(turn), bank=random.uniform(0.2, 1.0))
        way.arc(radius, float(turn))
        way.straight(random.uniform(6, 14))
    return way


def street(seed):
    random = np.random.default_rng([seed, 1])
    length, way = random.uniform(80, 130), Way(0.0)
    way.straight(LEAD_IN)
    while way.length < length:
        if random.random() < 0.5:  # over a pavement, by kerbs that are lowered or not
            pavement = random.uniform(3, 8)
            way.straight(3)
            way.add("kerb", height=random.uniform(0.02, 0.1), length=pavement, width=4)
            way.straight(pavement + 5)
        heading = random.choice([h for h in np.radians([-90, -45, 0, 45, 90]) if 0.1 < abs(h - way.heading) < 1.6])
        way.arc(random.uniform(2.5, 10), float(heading - way.heading))
        way.straight(random.uniform(8, 20))
    slope = random.uniform(0, 0.08) * np.exp(2j * math.pi * random.random())
    return way.keywords(
        f"street_{seed}",
        random.uniform(3, 6),
        terrain={"slope_x": float(slope.real), "slope_y": float(slope.imag)},
        grid={"seed": seed},
        roughness={"class": str(random.choice(list("AB")))},
    )


@functools.cache
def _folder():
    folder = Path(tempfile.mkdtemp(prefix="trails-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
