"""Layers of settings, of which the later wins: a preset, a bike file, a terrain, and single values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from singletrack.fmu.packaging import native
from singletrack.harness.files.names import checked, flattened, suggestion
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, parameter

SAGS = [parameter(f"{unit}.sag", 0.0, "1", (0.01, 0.9), "Static share of the travel") for unit in ("fork", "shock")]
"""Settings that stand in for a spring's stiffness. The harness finds the stiffness that gives them."""
BICYCLE_SETTINGS = {
    variable.name: variable for variable in (*native.BICYCLE.interface.variables, *SAGS) if variable.settable
}
DEFAULTS = {
    variable.name: variable.start
    for variable in native.BICYCLE.interface.variables
    if variable.role == "parameter" and not variable.after_settling
}
RECORDING_FORMAT = 1


@dataclass
class Layers:
    values: dict[str, Value] = field(default_factory=dict)
    """Only what some layer has set."""
    link_names: dict[str, str] = field(default_factory=dict)
    step: float | None = None
    restarts: list[tuple[float, dict[str, Value]]] = field(default_factory=list)
    """A recording's communication step, and when and how it began anew."""
    path: Path | None = None
    """The table of the line to ride."""

    def add(self, table: Mapping[str, Any], place: str, folder: Path = Path()) -> None:
        """File names in the table are relative to `folder`."""
        values = checked(flattened(table), BICYCLE_SETTINGS, place)
        for unit in ("fork", "shock"):
            if f"{unit}.stiffness" in values:
                if f"{unit}.sag" in values:
                    raise SingletrackError(f"{place}: give {unit}.sag or {unit}.stiffness, not both")
                self.values.pop(f"{unit}.sag", None)
        if file := values.get("terrain.file"):
            values["terrain.file"] = str((folder / str(file)).absolute())
        self.values |= values

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name, DEFAULTS[name])


def presets(kind: str) -> dict[str, Path]:
    folder = Path(str(resources.files("singletrack.harness.scenario"))) / "presets" / kind
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def preset_or_file(kind: str, choice: str | Path) -> Path:
    known = presets(f"{kind}s")
    if isinstance(choice, str) and choice.lower() in known:
        return known[choice.lower()]
    if not Path(choice).is_file():
        raise SingletrackError(
            f"{choice} is neither a file nor a {kind} preset ({', '.join(known)}){suggestion(str(choice), known, 0.7)}"
        )
    return Path(choice)
