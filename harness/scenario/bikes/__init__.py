"""Presets and bike files."""

from pathlib import Path
from typing import Any

from singletrack.harness.files.names import checked, suggestion
from singletrack.harness.files.text_files import read_toml
from singletrack.harness.scenario import measured_bikes
from singletrack.harness.scenario.bikes.bike import Bike as Bike
from singletrack.harness.scenario.bikes.reading import read_bike as read_bike
from singletrack.harness.scenario.settings import BICYCLE_SETTINGS, RECORDING_FORMAT, Layers, preset_or_file, presets
from singletrack.model.errors import SingletrackError


def add_bike(layers: Layers, bike: str | Path) -> None:
    path = preset_or_file("bike", bike)
    if path.suffix.lower() in measured_bikes.SUFFIXES:
        add_bike(layers, "benchmark")
        layers.add(measured_bikes.measured_bike(path), str(path))
        return

    table = read_toml(path)
    special = {key.lower(): table.pop(key) for key in list(table) if key.lower() in ("base", "linkage", "recording")}
    if "base" in special:
        base, known = str(special["base"]).lower(), presets("bikes")
        if base not in known:
            raise SingletrackError(
                f"{path}: base = {base!r} is not a preset ({', '.join(known)}){suggestion(base, known)}"
            )
        add_bike(layers, base)
    if "recording" in special:
        _add_recording(layers, special["recording"], path)
    linkage = special.get("linkage", {})
    drawn = isinstance(linkage, dict) and any(key.lower() in ("points", "links") for key in linkage)
    layers.add(table | ({} if drawn else {"linkage": linkage}), str(path), path.parent)
    if drawn:
        from singletrack.harness.scenario.bikes.layout import layout_parameters

        values, layers.link_names = layout_parameters(linkage, layers["rear_wheel.radius"], str(path))
        layers.add(values, f"{path}: linkage")


def _add_recording(layers: Layers, table: Any, path: Path) -> None:
    try:
        if table["format"] != RECORDING_FORMAT:
            raise SingletrackError(f"{path} is a recording of format {table['format']}, from a newer singletrack")
        layers.step = float(table["step"])
        layers.path = (path.parent / table["path"]).absolute() if table["path"] else None
        layers.restarts = [(float(r.pop("time")), checked(r, BICYCLE_SETTINGS, str(path))) for r in table["restarts"]]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SingletrackError(f"{path}: its [recording] table is damaged: {error!r}") from None
