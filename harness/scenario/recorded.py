"""What a recording brings along when it is ridden again: its bicycle, its ground, its step and its restarts."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from singletrack.fmu.cache import code_digest
from singletrack.harness.files.names import checked
from singletrack.harness.scenario.bikes import Bike, read_bike
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")

FORMAT = 2
"""Format 2 adds `model`, and its bike file may hold settings that release 0.1 does not know."""


class Restart(NamedTuple):
    time: float
    changes: Mapping[str, Value]


class Recorded(NamedTuple):
    """A `[recording]` table."""

    step: float | None = None
    path: Path | None = None
    restarts: tuple[Restart, ...] = ()
    model: str = ""


def settings_of(results: Path) -> Path:
    return results.with_name(f"{results.name}.toml")


def model_mark() -> str:
    return code_digest("model")


def recorded(bike: Bike) -> Recorded:
    if bike.recording is None:
        return Recorded()
    table, file = bike.recording
    try:
        if table["format"] > FORMAT:
            raise SingletrackError(f"{file} is a recording of format {table['format']}, from a newer singletrack")
        return Recorded(
            step=float(table["step"]),
            path=(file.parent / table["path"]).absolute() if table["path"] else None,
            restarts=tuple(_restart(dict(entry), bike, file) for entry in table["restarts"]),
            model=str(table.get("model", "")),
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SingletrackError(f"{file}: its [recording] table is damaged: {error!r}") from None


def _restart(entry: dict[str, Any], bike: Bike, file: Path) -> Restart:
    return Restart(float(entry.pop("time")), checked(entry, bike.settings, str(file)))


def on_ground_of(settings: Path, bike: Bike) -> Bike:
    """Another bicycle on the recording's ground and at its start, unless it has a ground of its own."""
    if bike.recording or any(name.startswith("terrain.") and name != "terrain.friction" for name in bike.given):
        return bike
    log.info("Using the ground of %s", settings)
    original = read_bike(settings, None, bike.parts)
    place = {
        name: value
        for name, value in original.given.items()
        if name.startswith(("terrain.", "initial.")) and name not in bike.given
    }
    return replace(bike.with_values(place, str(settings)), recording=original.recording)
