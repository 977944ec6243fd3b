"""Lines for the rider to follow: from presets, files and arrays to the rider's table file."""

from pathlib import Path
from typing import Any

from singletrack.harness.scenario.paths.line import read_path
from singletrack.harness.scenario.paths.presets import PRESETS
from singletrack.harness.scenario.paths.presets import preset_table as from_preset

__all__ = ["PRESETS", "from_preset", "read_path"]


def from_file(path: Path) -> Path:
    return path


def start_on(layers: Any, path: Path) -> None:
    from singletrack.harness.scenario.terrain import add_terrain

    add_terrain(layers, None, path)
