"""A bike as layers of settings, of which the later wins, and the FMU's parameters that follow from them."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from singletrack.fmu.packaging import native
from singletrack.harness.files.names import checked, flattened
from singletrack.harness.scenario.bikes import checks, sag, sizes, struts, tyres
from singletrack.harness.scenario.bikes.outline import Outline, outline_of, pictured
from singletrack.harness.scenario.bikes.rear import Rear, is_anew, is_convention, is_drawn, is_of_linkage, with_drawing
from singletrack.harness.scenario.bikes.shaping import Shape, is_placed, reshapes, sized
from singletrack.harness.scenario.bikes.terms import FOR_EXACT_WORK, TERMS, is_new_term, layered
from singletrack.model.analysis.suspension import STROKES
from singletrack.model.analysis.suspension_geometry import Geometry, geometry_of
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.bicycle.layout import SEATED, WHEELS
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable

log = logging.getLogger("singletrack")

_OF_THE_RIDE = ("terrain.", "initial.", "offset.")


@dataclass(frozen=True)
class Bike:
    configuration: Configuration = field(default_factory=Configuration)
    given: Mapping[str, Value] = field(default_factory=dict)
    """What the layers have set: parameters, held inputs, and a designer's terms."""
    rear: Rear = field(default_factory=Rear)
    former: Mapping[str, Value] | None = None
    """The parameters as they were before the first term that reshapes the bike."""
    seated: bool = False
    """Whether a person is posed sitting. Making the rider rigid does not change that."""
    known: frozenset[str] = frozenset()
    """The settings that a user or a measurement has given. All else is an estimate."""
    parts: tuple[Path, ...] = ()
    """The files of those in the configuration."""
    recording: tuple[Any, Path] | None = None
    """The file's `[recording]` table, unchecked, and the file."""

    @cached_property
    def settings(self) -> dict[str, Variable]:
        """All that can be set."""
        return _settings(self.configuration) | {variable.name: variable for variable in self.rear.settings()}

    def naming(self, variables: Iterable[str]) -> "Bike":
        """With each optional part that one of these variables belongs to."""
        configuration = self.configuration.naming(variables)
        return self if configuration == self.configuration else replace(self, configuration=configuration)

    def with_values(
        self, values: Mapping[str, Any], place: str = "--set", folder: Path = Path(), is_file: bool = False
    ) -> "Bike":
        """With one more layer. File names in it are relative to `folder`."""
        if not (flat := _with_sizes_named(flattened(values))):
            return self
        drawn = {name: flat.pop(name) for name in list(flat) if is_drawn(name)}
        if drawn and all(map(is_convention, drawn)):
            log.warning("%s has no linkage.points for its %s to apply to.", place, " and ".join(drawn))
            drawn = {}
        bike = (self._redrawn(drawn, place) if drawn else self).naming(flat)
        checks.refuse_absent_parts(flat, bike.settings, place)
        layer = bike._completed(checked(flat, bike.settings, place), place, folder)
        if drawn:
            layer = bike.rear.agreed_with(layer, drawn, place)
        elif all(name.startswith(_OF_THE_RIDE) for name in layer):
            return self._placed_anew(layer)

        given, former, rear = self.given, self.former, bike.rear
        if former is None and (rear.from_bracket or any(map(reshapes, layer))):
            given, former = {name: value for name, value in given.items() if not is_placed(name)}, self.unsprung
            rear = replace(rear, inherited=not is_anew(drawn))
        bike, given = bike.naming(layer), layered(given, layer, place)
        if is_anew(drawn) or bike.configuration.linkage != self.configuration.linkage:
            given = {name: value for name, value in given.items() if name in bike.settings and not is_of_linkage(name)}
        seated = layer["posture"] == SEATED if layer.get("posture") else self.seated
        bike = replace(bike, given=given, former=former, rear=rear, seated=seated, known=self.known.union(layer))
        if is_anew(drawn):
            checks.note_locked_drawing(layer, self["shock.locked"], place)
        checks.note_partial_chart(layer, given, place)
        try:
            before, after = self.unsprung, bike.unsprung
        except SingletrackError as error:
            raise SingletrackError(f"{place}: {error}") from None
        may_be_old = is_file and former is None and not any(map(is_new_term, layer))
        for fault in checks.faults(layer, before, after, reshaped=former is not None):
            if not may_be_old:
                raise SingletrackError(f"{place}: {fault}")
            log.warning("%s: %s", place, fault)  # what release 0.1 opened still opens
        return bike

    def _placed_anew(self, layer: Mapping[str, Value]) -> "Bike":
        """Nothing follows from the ground and the start, so a reset to another one derives nothing again."""
        bike = replace(self, given={**self.given, **layer})
        vars(bike)["unsprung"] = self.unsprung | dict(layer)
        return bike

    def _completed(self, layer: dict[str, Value], place: str, folder: Path) -> dict[str, Value]:
        """With what it implies, and with its files found or read."""
        if file := layer.get("terrain.file"):
            layer["terrain.file"] = str((folder / str(file)).absolute())
        if not (layer.get("riderless") or self.given.get("riderless")):
            layer.pop("riderless", None)
        implied: dict[str, Value] = dict(FOR_EXACT_WORK) if layer.get("ideal_rolling") else {}
        for unit in STROKES:
            if f"{unit}.dyno" in layer:
                from singletrack.harness.scenario.bikes.dyno import dyno_parameters

                implied |= dyno_parameters(folder / str(layer[f"{unit}.dyno"]), unit)
        if any(name.endswith(("tyre", "pressure")) for name in layer):
            implied |= tyres.implied(layer, _defaults(self.configuration) | dict(self.given), place)
        return implied | struts.implied(layer, self.given, place) | layer

    def _redrawn(self, drawn: Mapping[str, Any], place: str) -> "Bike":
        rear = self.rear.redrawn(drawn, place)
        return replace(self, rear=rear, configuration=replace(self.configuration, linkage=rear.graph(place)))

    def sprung(self) -> "Bike":
        """With its sags turned into springs, which later layers then keep."""
        return replace(self, given=layered(self.given, self._springs, "")) if self._springs else self

    def __getitem__(self, name: str) -> Any:
        """A parameter, without the search for a sag's spring."""
        return self.unsprung[name]

    @cached_property
    def parameters(self) -> dict[str, Value]:
        """All of the FMU's, and the inputs and offsets that were given."""
        return self.unsprung | self._springs

    @cached_property
    def shape(self) -> Shape | None:
        return (
            None
            if self.former is None
            else Shape(_defaults(self.configuration) | dict(self.former), self.given, self.seated)
        )

    @cached_property
    def linkage(self) -> Geometry:
        return geometry_of(self.unsprung, self.configuration.linkage)

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.unsprung | self._picture)

    @property
    def _picture(self) -> dict[str, Value]:
        if self.shape:
            return pictured(self.shape)
        return {name: value for name, value in self.given.items() if name.startswith("picture.")}

    def stored(self) -> dict[str, Any]:
        """The table of a bike file that gives this very bike."""
        words = {name: self.settings[name].choices for name in self.parameters}
        table = {name: words[name][int(value)] if words[name] else value for name, value in self.parameters.items()}
        table |= {f"{wheel}.pressure": tyres.pressure_of(self.given, wheel) for wheel in WHEELS}
        return (with_drawing(table, self.linkage) if self.configuration.linkage else table) | self._picture

    def explained(self, error: SingletrackError) -> SingletrackError:
        """A refusal of the FMU's, with the links called as the user calls them."""
        names = self.rear.link_names()
        return SingletrackError(
            re.sub(r"(its|'s) (\w+) ", lambda found: f"{found[1]} {names.get(found[2], found[2])} ", str(error))
        )

    @cached_property
    def unsprung(self) -> dict[str, Value]:
        own = sized(self.given) | {name: value for name, value in self.given.items() if name not in TERMS}
        values = dict(_defaults(self.configuration))
        if self.shape:
            values |= {name: self.shape.former[name] for name in values if is_placed(name)}
            values |= {name: value for name, value in self.shape.parameters().items() if name in values}
        values |= struts.air_volumes(values | own)
        return values | self.rear.parameters(self.shape, values | own | dict(self.given)) | own

    @cached_property
    def _springs(self) -> dict[str, float]:
        sags = {unit: float(self.given[f"{unit}.sag"]) for unit in STROKES if f"{unit}.sag" in self.given}
        try:
            return sag.springs(self.configuration, self.unsprung, sags) if sags else {}
        except SingletrackError as error:
            raise self.explained(error) from None


@cache
def _settings(configuration: Configuration) -> dict[str, Variable]:
    variables = native.bicycle(configuration).interface.variables
    has_idler = configuration.linkage and configuration.linkage.idler
    variables = [*variables, *(term.variable for name, term in TERMS.items() if has_idler or "idler" not in name)]
    return {variable.name: variable for variable in variables if variable.settable}


@cache
def _defaults(configuration: Configuration) -> dict[str, Value]:
    variables = native.bicycle(configuration).interface.variables
    return {v.name: v.start for v in variables if v.role == "parameter" and not v.after_settling}


def _with_sizes_named(values: Mapping[str, Any]) -> dict[str, Any]:
    """A wheel's radius may be given as a size."""
    return {
        re.sub(r"(?i)(?<=_wheel\.)radius$", "size", name) if sizes.is_size(value) else name: value
        for name, value in values.items()
    }
