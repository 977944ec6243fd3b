"""Presets and bike files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.text_files import read_text, read_toml
from singletrack.harness.scenario.bikes import measured
from singletrack.harness.scenario.bikes.bike import Bike
from singletrack.harness.scenario.bikes.shaping import legs_in_frame
from singletrack.harness.scenario.bikes.terms import FOR_EXACT_WORK
from singletrack.harness.scenario.settings import preset_or_file, presets
from singletrack.model.bicycle.configuration import Configuration, PartFile
from singletrack.model.bicycle.layout import WHEELS
from singletrack.model.errors import SingletrackError

MEASURED_PRESETS = ("benchmark", "city", "steer_by_wire")
FIRST_RELEASE = FOR_EXACT_WORK | {f"{wheel}.rim_stiffness": 0.0 for wheel in WHEELS}
"""What makes today's bicycle the one that recordings of format 1 rode."""


def read_bike(
    choice: str | Path | None, rider_file: str | Path | None = None, parts: Iterable[str | Path] = ()
) -> Bike:
    """A preset or a file, with the springs that its sags ask for."""
    path = preset_or_file("bike", choice or "trail")
    files = tuple(map(Path, parts))
    configuration = Configuration(files=tuple(PartFile(file.name, read_text(file)) for file in files))
    bike = _with_file(Bike(configuration, parts=files), path)
    if rider_file:
        if path.suffix.lower() in measured.SUFFIXES:
            measured.refuse_second_rider(path)
        bike = _with_rider(bike, Path(rider_file))
    return bike.sprung()


def _with_file(bike: Bike, path: Path) -> Bike:
    if path.suffix.lower() in measured.SUFFIXES:
        return _with_file(bike, presets("bikes")["benchmark"]).with_values(measured.measured_bike(path), str(path))

    table = read_toml(path)
    special = {key.lower(): table.pop(key) for key in list(table) if key.lower() in ("base", "recording")}
    if "base" in special:
        base, bases = str(special["base"]).strip().lower(), presets("bikes")
        if base not in bases:
            raise SingletrackError(
                f"{path}: base = {base!r} is not a preset ({', '.join(bases)}){suggestion(base, bases)}"
            )
        bike = _with_file(bike, bases[base])
    if "recording" in special:
        bike = replace(bike, recording=(special["recording"], path))
        if isinstance(special["recording"], dict) and special["recording"].get("format") == 1:
            bike = bike.with_values(FIRST_RELEASE)
    known, bike = bike.known, bike.with_values(table, str(path), path.parent, is_file=True)
    is_estimate = path in presets("bikes").values() and path.stem not in MEASURED_PRESETS
    return replace(bike, known=known) if is_estimate else bike


def _with_rider(bike: Bike, path: Path) -> Bike:
    """The file has the whole rider, so the legs that the bike came with go."""
    has_legs = bike.shape is not None or legs_in_frame(bike.unsprung)
    return bike.with_values(measured.measured_rider(path) | ({"person.mass": 0.0} if has_legs else {}), str(path))
