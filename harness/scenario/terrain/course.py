"""A terrain and a path, resolved together because their coordinates tie them. What is made is kept in the cache."""

import json
import logging
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from singletrack.fmu.cache import cached, code_digest, file_digest
from singletrack.harness.files.text_files import check_file, read_toml
from singletrack.harness.scenario.bikes.bike import Bike
from singletrack.harness.scenario.paths.line import read_path
from singletrack.harness.scenario.paths.presets import PRESETS, preset_table
from singletrack.harness.scenario.paths.routes import as_columns
from singletrack.harness.scenario.settings import preset_or_file
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")
MOST_BYTES = 4_000_000_000
_SIDE_FILES = (".prj", ".pgw", ".pngw", ".tfw", ".tifw", ".wld")
"""They hold a raster's projection or its place."""


@dataclass(frozen=True)
class Course:
    values: Mapping[str, Value]
    """The `terrain.*` and `initial.*` to lay over the bike's."""
    place: str
    table: Path | None = None
    preset: str | None = None

    def path(self, parameters: Mapping[str, Any]) -> Path | None:
        """The table of the line to ride. A preset's starts wherever these parameters put the bicycle."""
        if self.preset:
            return preset_table(self.preset, *(float(parameters[f"initial.{name}"]) for name in ("x", "y", "yaw")))
        return self.table


def read_course(
    terrain: str | Path | None,
    path: Any,
    bike: Bike,
    default_terrain: str | None = None,
    recorded_path: Path | None = None,
) -> Course:
    """A terrain replaces the bike file's own ground, and a path the terrain's own.

    The `default_terrain` is for a ride that has no other: none asked for, none in the bike file, and none from a route.
    """
    preset = path.lower() if isinstance(path, str) and path.lower() in PRESETS else None
    route = None if preset else _route(path)
    file = preset_or_file("terrain", terrain) if terrain else None
    table, written = _read_terrain(file) if file else ({}, {})
    values = (_level(bike) if file else {}) | written
    has_shape = any(map(shapes_ground, written if file else bike.given))
    line, notes = None if file else recorded_path, []

    if table or route is not None:
        under = {name: values.get(name, bike[name]) for name in (*_level(bike), "terrain.friction")}
        folder = _made(table, file or Path(), under, has_shape, route)
        about = json.loads((folder / "about.json").read_text())
        if about["has_grid"]:
            values |= {"terrain.file": str(folder / "terrain.grid"), **about["start"]}
        if about["has_line"]:
            line = folder / "path.table"
            values |= _start_of(line)
        if route is None:
            values |= written  # a start that is written down wins over one that is found
        notes = about["notes"]
    if default_terrain and not (file or has_shape or values.get("terrain.file")):
        return read_course(default_terrain, path, bike)
    for note in notes:
        log.info("%s", note)
    return Course(values, str(file or "--path"), line, preset)


def _route(path: Any) -> Any:
    if path is None or (isinstance(path, str) and not path):
        return None
    if not isinstance(path, str | Path):
        return as_columns(path)
    if not Path(path).exists():
        raise SingletrackError(f"{path} is neither a file nor a path preset ({', '.join(PRESETS)})")
    return Path(path)


def shapes_ground(name: str) -> bool:
    return name.startswith("terrain.") and name != "terrain.friction"


def _level(bike: Bike) -> dict[str, Value]:
    """A bike file's friction stays, unless the terrain has its own."""
    return {name: variable.start for name, variable in bike.settings.items() if shapes_ground(name)}


def _read_terrain(file: Path) -> tuple[dict[str, Any], dict[str, Value]]:
    """What is to be made, and the parameters that it gives outright."""
    check_file(file, MOST_BYTES)
    if file.suffix.lower() == ".grid":
        return {}, {"terrain.file": str(file.absolute())}
    if file.suffix.lower() != ".toml":
        return {"grid": {"file": file.name}}, {}
    table = {key.lower(): value for key, value in read_toml(file).items()}
    parameters: dict[str, Any] = {key: table.pop(key) for key in ("terrain", "initial") if key in table}
    written = dict(Bike().with_values(parameters, str(file), file.parent).given)
    if written.get("terrain.file"):
        check_file(Path(str(written["terrain.file"])), MOST_BYTES)
        if table.keys() - {"path"}:
            raise SingletrackError(f"{file}: terrain.file is a finished grid, so nothing can be added to it")
    return table, written


def _made(table: dict[str, Any], file: Path, under: dict[str, Value], has_shape: bool, route: Any) -> Path:
    def make(folder: Path) -> None:
        from singletrack.harness.scenario.terrain.making import Making, Order

        if table:
            log.info("Making the ground from %s ...", file.name)
        made = Making(Order(table, file, under, has_shape, route))
        if made.grid:
            made.grid.write(folder / "terrain.grid")
        if made.line:
            made.line.write(folder / "path.table")
        start = made.grid.start if made.grid else {}
        about = {"has_grid": bool(made.grid), "has_line": bool(made.line), "start": start, "notes": made.notes}
        (folder / "about.json").write_text(json.dumps(about))

    named = [
        file.parent / str(value)
        for part in (table.get("grid"), table.get("path"))
        if isinstance(part, dict)
        for key, value in part.items()
        if key.lower() == "file"
    ]
    if under["terrain.file"]:
        named.append(Path(str(under["terrain.file"])))
    ridden = _fingerprint(route) if isinstance(route, Path) else pickle.dumps(route)
    key = (code_digest("harness"), file.name, table, [*map(_fingerprint, named)], under, has_shape, ridden)
    return cached("terrain", key, make)


def _fingerprint(path: Path) -> list[tuple[str, str]]:
    check_file(path, MOST_BYTES)
    beside = [*filter(Path.is_file, map(path.with_suffix, (*_SIDE_FILES, f"{path.suffix}.aux.xml")))]
    for file in beside:
        check_file(file, MOST_BYTES)
    return [(file.name, file_digest(file)) for file in (path, *beside)]


def _start_of(table: Path) -> dict[str, Value]:
    x, y, heading, _, speed = read_path(table)[1][0].tolist()
    return {"initial.x": x, "initial.y": y, "initial.yaw": heading} | ({"initial.speed": speed} if speed else {})
