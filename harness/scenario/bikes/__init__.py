"""Presets and bike files."""

from pathlib import Path
from typing import Any

from singletrack.harness.files.names import checked
from singletrack.harness.scenario.bikes.bike import Bike as Bike
from singletrack.harness.scenario.bikes.reading import _with_file
from singletrack.harness.scenario.bikes.reading import read_bike as read_bike
from singletrack.harness.scenario.settings import (
    BICYCLE_SETTINGS,
    DEFAULTS,
    RECORDING_FORMAT,
    Layers,
    preset_or_file,
)
from singletrack.model.errors import SingletrackError


def add_bike(layers: Layers, bike: str | Path) -> None:
    read = _with_file(Bike(), preset_or_file("bike", bike))
    layers.values |= {n: v for n, v in read.unsprung.items() if n in read.given or v != DEFAULTS[n]}
    layers.values |= {n: v for n, v in read.given.items() if n.endswith(".sag")}
    layers.link_names = read.rear.link_names()
    if read.recording:
        _add_recording(layers, *read.recording)


def _add_recording(layers: Layers, table: Any, path: Path) -> None:
    try:
        if table["format"] != RECORDING_FORMAT:
            raise SingletrackError(f"{path} is a recording of format {table['format']}, from a newer singletrack")
        layers.step = float(table["step"])
        layers.path = (path.parent / table["path"]).absolute() if table["path"] else None
        layers.restarts = [(float(r.pop("time")), checked(r, BICYCLE_SETTINGS, str(path))) for r in table["restarts"]]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SingletrackError(f"{path}: its [recording] table is damaged: {error!r}") from None
