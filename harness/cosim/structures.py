"""Opens the components of an SSP, and gives them the values that it binds."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from singletrack.harness.cosim.conversions import along
from singletrack.harness.cosim.fmu_component import FmuComponent
from singletrack.harness.cosim.libraries import unpack
from singletrack.harness.cosim.system import System, assemble, refuse_left_out, variable_of
from singletrack.harness.files.names import checked, flattened, suggestion
from singletrack.harness.files.quantities import Conversion, quantity
from singletrack.harness.files.writing import note_read
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value
from singletrack.ssp.documents import Origin
from singletrack.ssp.parameters import Parameter
from singletrack.ssp.routes import OUTSIDE, Leg, Port, Unit
from singletrack.ssp.structure import Element, Experiment, Structure, Target

log = logging.getLogger("singletrack")


def open_ssp(path: Path, settings: Mapping[str, Any], plant: str, cleanup: ExitStack) -> tuple[System, Experiment]:
    """An archive, or a loose `.ssd`. `settings` have hierarchical names, or bare ones for the `plant`."""
    if not path.is_file():
        raise SingletrackError(f"{path}: no such file")
    note_read(path)
    packed, place = path.suffix.lower() != ".ssd", str(path)
    structure = Structure(
        Origin(unpack(path, cleanup) / "SystemStructure.ssd" if packed else path, place, packed, note_read)
    )
    components = {}
    for name, source in structure.sources.items():
        if not source.is_file():
            raise SingletrackError(f"{path} lacks {source.name}, the source of {name}")
        try:
            components[name] = cleanup.enter_context(FmuComponent(source, name))
        except SingletrackError as error:
            raise SingletrackError(f"{path}: {str(error).replace(str(source), source.name)}") from None
        for connector in structure.components[name].connectors.keys() - components[name].left_out.keys():
            variable_of(components, Port(name, connector), place)

    values = _Values(components)
    for owner, parameter in structure.parameters:
        values.bind(owner, parameter, place)
    values.warn(place)
    drivers = {target: source for source, target, _ in structure.routes if source.component != OUTSIDE}
    for name, value in flattened(settings).items():
        if driven := drivers.keys() & values.set(structure.system, name, value, plant):
            raise SingletrackError(f"{name} is set, but {drivers[min(driven)]} drives it, which would override that")
    system = assemble(
        components,
        structure.routes,
        values.by_component,
        plant=plant if plant in components else None,
        sample_times=structure.sample_times,
        place=place,
    )
    return system, structure.experiment


class _Values:
    def __init__(self, components: Mapping[str, FmuComponent]) -> None:
        self._components, self._ignored = components, list[tuple[str, Sequence[Target]]]()
        self.by_component: dict[str, dict[str, Value]] = {name: {} for name in components}
        self._distances: dict[Port, int] = {}
        """Through how many connections each value has come. What a connection brings replaces what is bound there."""

    def _settable(self, targets: Sequence[Target]) -> list[Target]:
        variables = (self._components[port.component].settings.get(port.name) for port, _ in targets)
        return [target for target, variable in zip(targets, variables, strict=True) if variable and variable.settable]

    def bind(self, owner: Element, parameter: Parameter, place: str) -> None:
        """To every variable of that name. One that names none is ignored, as the standard says."""
        targets = owner.targets(parameter.name)
        for port, _ in targets or ():
            refuse_left_out(self._components[port.component], port.name, place)
        if targets != [] and not self._settable(targets or ()):
            self._ignored.append((str(Port(owner.name, parameter.name)), targets or ()))
        for port, (connector, *legs) in self._settable(targets or ()):
            if len(legs) < self._distances.get(port, 0):
                continue
            self._distances[port] = len(legs)
            value = self._item(port, parameter.value, place) if parameter.kind == "Enumeration" else parameter.value
            self._give(port, value, [parameter.leg._replace(end=connector.end), *legs], f"{place}: {port.component}")

    def warn(self, place: str) -> None:
        if self._ignored:
            name, targets = self._ignored[0]
            hints = (suggestion(port.name, self._components[port.component].names("parameter")) for port, _ in targets)
            more = f" and {len(self._ignored) - 1} more" if len(self._ignored) > 1 else ""
            log.warning("%s binds %s%s, which nothing takes%s", place, name, more, next(filter(None, hints), "."))

    def set(self, system: Element, name: str, value: Any, plant: str) -> list[Port]:
        """Returns what it reaches. The value is in the unit of the variable, or of the system's connector."""
        targets = system.targets(name)
        if plant in self._components and (targets is None or name in self._components[plant].settings):
            targets = system.targets(f"{plant}.{name}")
        if targets is None:
            known = ", ".join([*self._components, *system.connectors])
            raise SingletrackError(f"--set {name}: begin the name with one of the components or connectors {known}")
        if not targets:
            raise SingletrackError(f"--set {name}: that connector leads to no component")
        for port, legs in self._settable(targets) or targets[:1]:
            self._give(port, value, legs if len(legs) > 1 else (), f"--set {port.component}")
        return [port for port, _ in targets]

    def _give(self, port: Port, value: Any, legs: Sequence[Leg], place: str) -> None:
        component = self._components[port.component]
        if legs and (convert := along(legs, Unit(), component.unit(port.name), f"{place}.{port.name}")) != Conversion():
            value = convert(quantity(str(value), legs[0].start.name or legs[0].end.name, f"{place}.{port.name}"))
        self.by_component[port.component] |= checked({port.name: value}, component.settings, place)

    def _item(self, port: Port, name: str, place: str) -> str:
        declared = self._components[port.component].library.declared[port.name].declaredType
        items: dict[str, str] = {item.name: item.value for item in (declared.items if declared else ())}
        if name not in (*items, *items.values()):
            raise SingletrackError(f"{place}: {port} has no item {name}{suggestion(name, items)}")
        return items.get(name, name)
