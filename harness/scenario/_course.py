"""The ground and the line on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from singletrack.harness.files.writing import note_read
from singletrack.harness.scenario import paths
from singletrack.harness.scenario.bikes import Bike
from singletrack.harness.scenario.settings import Layers
from singletrack.harness.scenario.terrain import add_terrain
from singletrack.model.symbolic.variables import Value


@dataclass(frozen=True)
class Course:
    values: Mapping[str, Value]
    place: str
    table: Path | None
    preset: str | None

    def path(self, parameters: Mapping[str, Value]) -> Path | None:
        if self.preset:
            return paths.from_preset(self.preset, *(float(parameters[f"initial.{n}"]) for n in ("x", "y", "yaw")))
        return self.table


def read_course(
    terrain: str | Path | None, path: Any, bike: Bike, default_terrain: str | None, recorded_path: Path | None
) -> Course:
    layers = Layers({"terrain.friction": bike["terrain.friction"]}, path=recorded_path)
    has_ground = any(name.startswith("terrain.") and name != "terrain.friction" for name in bike.given)
    if terrain := terrain or (None if has_ground else default_terrain):
        note_read(Path(terrain))
        add_terrain(layers, terrain)
    preset = str(path).lower() if str(path).lower() in paths.PRESETS else None
    if path and not preset:
        note_read(Path(path))
        paths.start_on(layers, paths.from_file(Path(path)))
    return Course(layers.values, str(terrain), layers.path, preset)
