"""Everything that a ride starts from, resolved from the user's choices."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from singletrack.harness.cosim.fmu_unit import FmuUnit
from singletrack.harness.files.names import flattened
from singletrack.harness.files.writing import note_read
from singletrack.harness.scenario import measured_bikes, paths
from singletrack.harness.scenario.bikes import add_bike
from singletrack.harness.scenario.options import Choices as Choices
from singletrack.harness.scenario.settings import DEFAULTS, Layers
from singletrack.harness.scenario.terrain import add_terrain
from singletrack.model.analysis.linear import level_riding
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

OTHER_UNITS = ("rider", "controller", "joystick")
"""A setting that begins with one of these and a dot is for that unit."""
_TRAVELS = {"fork": ("fork.travel", "fork.max_travel"), "shock": ("shock.stroke", "shock.max_stroke")}


@dataclass(frozen=True)
class Setup:
    layers: Layers
    parameters: dict[str, Value]
    """All of the bicycle's."""
    others: dict[str, dict[str, Any]]

    def number(self, name: str) -> float:
        return float(self.parameters[name])

    def with_values(self, values: Mapping[str, Any], place: str = "--set") -> "Setup":
        layers, others = deepcopy(self.layers), deepcopy(self.others)
        _add_values(layers, others, values, place)
        return _finished(layers, others)


def resolve(default_terrain: str | None = None, **choices: Unpack[Choices]) -> Setup:
    layers, others = Layers(), {unit: dict[str, Any]() for unit in OTHER_UNITS}
    if unknown := choices.keys() - Choices.__annotations__.keys():
        raise TypeError(f"unknown argument {min(unknown)!r}")
    for file in choices.values():
        if isinstance(file, str | Path):
            note_read(Path(file))
    if bike := choices.get("bike"):
        add_bike(layers, bike)
    if rider_file := choices.get("rider_file"):
        layers.add(measured_bikes.measured_rider(Path(rider_file)), str(rider_file))
    has_ground = any(name.startswith("terrain.") and name != "terrain.friction" for name in layers.values)
    if terrain := choices.get("terrain") or (None if has_ground else default_terrain):
        add_terrain(layers, terrain)
    path = choices.get("path")
    if path and str(path).lower() not in paths.PRESETS:
        paths.start_on(layers, paths.from_file(Path(str(path))))
    _add_values(layers, others, choices.get("values") or {}, "--set")
    if path and str(path).lower() in paths.PRESETS:
        layers.path = paths.from_preset(str(path).lower(), *(layers[f"initial.{name}"] for name in ("x", "y", "yaw")))
    return _finished(layers, others)


def _add_values(layers: Layers, others: dict[str, dict[str, Any]], values: Mapping[str, Any], place: str) -> None:
    own = {}
    for name, value in flattened(values).items():
        unit, _, rest = name.partition(".")
        if unit.lower() in others:
            others[unit.lower()][rest] = value
        else:
            own[name] = value
    layers.add(own, place)


def _finished(layers: Layers, others: dict[str, dict[str, Any]]) -> Setup:
    parameters = DEFAULTS | layers.values
    sags = {unit: float(parameters.pop(f"{unit}.sag")) for unit in _TRAVELS if f"{unit}.sag" in parameters}
    with FmuUnit("bicycle") as bicycle:
        try:
            if sags:
                parameters |= _stiffnesses(bicycle, parameters, sags)
            bicycle.initialise(parameters)
            bicycle.start()
        except SingletrackError as error:
            message = str(error)
            for link, name in layers.link_names.items():
                message = message.replace(f"its {link} ", f"its {name} ").replace(f"'s {link} ", f"'s {name} ")
            raise SingletrackError(message) from None
    return Setup(layers, parameters, others)


def _stiffnesses(bicycle: FmuUnit, parameters: dict[str, Value], sags: dict[str, float]) -> dict[str, Value]:
    """At rest on level ground. The load on a spring barely depends on its rate, so scaling converges quickly."""
    resting = level_riding(parameters) | {"initial.speed": 0.0} | {f"{unit}.locked": False for unit in sags}
    for _ in range(100):
        bicycle.initialise(resting)
        ratios = {}
        for unit, sag in sags.items():
            travel, longest = _TRAVELS[unit]
            preload = float(parameters[f"{unit}.preload"])
            ratios[unit] = (bicycle.get([travel])[0] + preload + 1e-6) / (
                sag * float(parameters[longest]) + preload + 1e-6
            )
        if all(math.isclose(ratio, 1, rel_tol=1e-10) for ratio in ratios.values()):
            return {f"{unit}.stiffness": resting[f"{unit}.stiffness"] for unit in sags}
        for unit, ratio in ratios.items():
            resting[f"{unit}.stiffness"] = float(resting[f"{unit}.stiffness"]) * min(max(float(ratio), 0.3), 3)
    raise SingletrackError(f"no spring gives {' and '.join(f'{unit}.sag = {sag:g}' for unit, sag in sags.items())}")
