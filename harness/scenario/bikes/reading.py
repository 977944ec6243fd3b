"""Presets and bike files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.text_files import read_toml
from singletrack.harness.scenario import measured_bikes
from singletrack.harness.scenario.bikes.bike import Bike
from singletrack.harness.scenario.settings import preset_or_file, presets
from singletrack.model.errors import SingletrackError


def read_bike(
    choice: str | Path | None, rider_file: str | Path | None = None, parts: Iterable[str | Path] = ()
) -> Bike:
    """A preset or a file, with the springs that its sags ask for."""
    bike = _with_file(Bike(parts=tuple(map(Path, parts))), preset_or_file("bike", choice or "trail"))
    if rider_file:
        bike = bike.with_values(measured_bikes.measured_rider(Path(rider_file)), str(rider_file))
    return bike.sprung()


def _with_file(bike: Bike, path: Path) -> Bike:
    if path.suffix.lower() in measured_bikes.SUFFIXES:
        return _with_file(bike, presets("bikes")["benchmark"]).with_values(
            measured_bikes.measured_bike(path), str(path)
        )

    table = read_toml(path)
    special = {key.lower(): table.pop(key) for key in list(table) if key.lower() in ("base", "linkage", "recording")}
    if "base" in special:
        base, known = str(special["base"]).lower(), presets("bikes")
        if base not in known:
            raise SingletrackError(
                f"{path}: base = {base!r} is not a preset ({', '.join(known)}){suggestion(base, known)}"
            )
        bike = _with_file(bike, known[base])
    if "recording" in special:
        bike = replace(bike, recording=(special["recording"], path))
    linkage = special.get("linkage", {})
    drawn = isinstance(linkage, dict) and any(key.lower() in ("points", "links") for key in linkage)
    bike = bike.with_values(table | ({} if drawn else {"linkage": linkage}), str(path), path.parent)
    if drawn:
        from singletrack.harness.scenario.bikes.layout import layout_parameters

        values, names = layout_parameters(linkage, bike["rear_wheel.radius"], str(path))
        bike = replace(bike.with_values(values, f"{path}: linkage"), link_names=names)
    return bike
