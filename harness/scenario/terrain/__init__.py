"""Terrain presets and files, as parameters of the bicycle. A grid is made once and then kept in the cache."""

import json
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from singletrack.fmu.cache import cached, code_digest, file_digest
from singletrack.harness.files.text_files import read_toml
from singletrack.harness.scenario import paths
from singletrack.harness.scenario.settings import DEFAULTS, Layers, preset_or_file
from singletrack.harness.scenario.terrain.files import check_size, read_grid
from singletrack.harness.scenario.terrain.grid import Grid

log = logging.getLogger("singletrack")
_LEVEL = {name: value for name, value in DEFAULTS.items() if name.startswith("terrain.") and name != "terrain.friction"}


def add_terrain(layers: Layers, terrain: str | Path) -> None:
    """Replaces the ground of earlier layers. Their friction stays unless the terrain has its own."""
    path = preset_or_file("terrain", terrain)
    layers.values |= _LEVEL
    layers.path = None
    if path.suffix.lower() == ".grid":
        layers.add({"terrain.file": path}, str(path))
    elif path.suffix.lower() != ".toml":
        _add_grid(layers, path, _fingerprint(path), lambda: read_grid(path))
    else:
        recipe = {key.lower(): value for key, value in read_toml(path).items()}
        values: dict[str, object] = {key: recipe.pop(key) for key in ("terrain", "initial") if key in recipe}
        layers.add(values, str(path), path.parent)
        if recipe:
            _add_recipe(layers, path, recipe)
            layers.add(values, str(path), path.parent)  # a start that is written down wins over one that is found


def _add_recipe(layers: Layers, path: Path, recipe: dict[str, object]) -> None:
    def make() -> Grid:
        from singletrack.harness.scenario.terrain.recipe import make_grid

        return make_grid(recipe, path, layers["terrain.friction"])

    extent = recipe.get("grid")
    files = [str(value) for key, value in extent.items() if key.lower() == "file"] if isinstance(extent, dict) else []
    _add_grid(
        layers, path, (recipe, [_fingerprint(path.parent / file) for file in files], layers["terrain.friction"]), make
    )


def _fingerprint(path: Path) -> list[tuple[str, str]]:
    """Of the file, and of those beside it that hold its projection or its place."""
    check_size(path)
    beside = [path.with_suffix(suffix) for suffix in (".prj", ".pgw", ".tfw", ".wld", f"{path.suffix}.aux.xml")]
    return [(file.suffix.lower(), file_digest(file)) for file in (path, *beside) if file.is_file()]


def _add_grid(layers: Layers, path: Path, key: object, make_grid: Callable[[], Grid]) -> None:
    def make(folder: Path) -> None:
        log.info("Making the ground from %s ...", path.name)
        grid = make_grid()
        grid.write(folder / "terrain.grid")
        waypoints = None if grid.waypoints is None else grid.waypoints.tolist()
        (folder / "about.json").write_text(
            json.dumps({"start": grid.start, "waypoints": waypoints, "notes": grid.notes})
        )

    folder = cached("terrain", (code_digest("harness"), key), make)
    about = json.loads((folder / "about.json").read_text())
    for note in about["notes"]:
        log.info("%s: %s", path.name, note)
    layers.add({"terrain.file": folder / "terrain.grid", **about["start"]}, str(path))
    if about["waypoints"]:
        paths.start_on(layers, paths.from_waypoints(np.array(about["waypoints"]), str(path)))
