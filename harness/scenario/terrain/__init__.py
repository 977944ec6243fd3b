"""Terrain presets and files, and routes on them, as the parameters and the table file of the bicycle."""

from pathlib import Path
from typing import Any


def add_terrain(layers: Any, terrain: str | Path | None, path: Any = None) -> None:
    from singletrack.harness.scenario.bikes.bike import Bike
    from singletrack.harness.scenario.terrain.course import read_course

    own = {name: value for name, value in layers.values.items() if name.startswith("terrain.")}
    course = read_course(terrain, path, Bike(given=own))
    layers.values |= course.values
    layers.path = course.table
