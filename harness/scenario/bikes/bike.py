"""A bike as layers of settings, of which the later wins, and the FMU's parameters that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from singletrack.fmu.packaging import native
from singletrack.harness.files.names import checked, flattened
from singletrack.harness.scenario.bikes import sag
from singletrack.model.analysis.suspension import STROKES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable, parameter

SAGS = [parameter(f"{unit}.sag", 0.0, "1", (0.01, 0.9), "Static share of the travel") for unit in STROKES]


@dataclass(frozen=True)
class Bike:
    given: Mapping[str, Value] = field(default_factory=dict)
    """Only what some layer has set."""
    link_names: Mapping[str, str] = field(default_factory=dict)
    parts: tuple[Path, ...] = ()
    recording: tuple[Any, Path] | None = None
    """The file's `[recording]` table, unchecked, and the file."""

    @property
    def configuration(self) -> Any:
        return None

    @cached_property
    def settings(self) -> dict[str, Variable]:
        """All that can be set."""
        return {
            variable.name: variable for variable in (*native.BICYCLE.interface.variables, *SAGS) if variable.settable
        }

    def with_values(self, values: Mapping[str, Any], place: str = "--set", folder: Path = Path()) -> "Bike":
        """With one more layer. File names in it are relative to `folder`."""
        layer, given = checked(flattened(values), self.settings, place), dict(self.given)
        for unit in STROKES:
            if f"{unit}.stiffness" in layer:
                if f"{unit}.sag" in layer:
                    raise SingletrackError(f"{place}: give {unit}.sag or {unit}.stiffness, not both")
                given.pop(f"{unit}.sag", None)
        if file := layer.get("terrain.file"):
            layer["terrain.file"] = str((folder / str(file)).absolute())
        return replace(self, given=given | layer)

    def sprung(self) -> "Bike":
        """With its sags turned into springs, which later layers then keep."""
        given = {name: value for name, value in self.given.items() if not name.endswith(".sag")}
        return replace(self, given=given | self._springs)

    def __getitem__(self, name: str) -> Any:
        """A parameter, without the search for a sag's spring."""
        return self._unsprung[name]

    @cached_property
    def parameters(self) -> dict[str, Value]:
        """All of the FMU's, and the inputs and offsets that were given."""
        return self._unsprung | self._springs

    def stored(self) -> dict[str, Any]:
        """The table of a bike file that gives this very bike."""
        return dict(self.parameters)

    def explained(self, error: SingletrackError) -> SingletrackError:
        """A refusal of the FMU's, with the links called as the user calls them."""
        message = str(error)
        for link, name in self.link_names.items():
            message = message.replace(f"its {link} ", f"its {name} ").replace(f"'s {link} ", f"'s {name} ")
        return SingletrackError(message)

    @cached_property
    def _unsprung(self) -> dict[str, Value]:
        defaults = {
            variable.name: variable.start
            for variable in native.BICYCLE.interface.variables
            if variable.role == "parameter" and not variable.after_settling
        }
        return defaults | {name: value for name, value in self.given.items() if not name.endswith(".sag")}

    @cached_property
    def _springs(self) -> dict[str, float]:
        sags = {unit: float(self.given[f"{unit}.sag"]) for unit in STROKES if f"{unit}.sag" in self.given}
        try:
            return sag.springs(self._unsprung, sags) if sags else {}
        except SingletrackError as error:
            raise self.explained(error) from None
