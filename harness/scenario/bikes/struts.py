"""What the settings of a fork or a shock imply: which kind of spring it has, and how large its air chambers are."""

import math
from collections.abc import Mapping
from typing import Any

from singletrack.model.analysis.suspension import STROKES
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

_COIL = ("stiffness", "preload", "progression")
_AIR = (
    "pressure", "piston_diameter", "rod_diameter", "air_volume", "spacers", "spacer_volume", "negative_volume",
    "transfer_stroke", "air_exponent",
)  # fmt: skip
POSITIVE_CHAMBER = 1.6
NEGATIVE_CHAMBER = 0.37
"""Estimates: the volume at zero travel, per volume that the full stroke adds to or takes from that chamber."""


def implied(layer: Mapping[str, Value], earlier: Mapping[str, Value], place: str) -> dict[str, Value]:
    """A layer that names a coil's settings means a coil, and likewise for air."""
    values: dict[str, Value] = {}
    for unit in STROKES:
        coil, air = ([name for key in keys if (name := f"{unit}.{key}") in layer] for keys in (_COIL, _AIR))
        if f"{unit}.air" in layer or not (coil or air):
            continue
        if coil and air:
            raise SingletrackError(f"{place}: {coil[0]} is for a coil and {air[0]} for an air spring; give one kind")
        strength, sag = f"{unit}.{'pressure' if air else 'stiffness'}", f"{unit}.sag"
        if bool(air) != earlier.get(f"{unit}.air", False) and not (strength in layer or sag in layer or sag in earlier):
            raise SingletrackError(
                f"{place}: {(coil or air)[0]} is for another kind of spring than the {unit} has; "
                f"to change the kind, give {strength} or {sag} too"
            )
        values[f"{unit}.air"] = bool(air)
    return values


def air_volumes(parameters: Mapping[str, Any]) -> dict[str, float]:
    """Chambers that suit the piston and the stroke."""
    values = {}
    for unit, stroke in STROKES.items():
        if parameters[f"{unit}.air"]:
            piston, rod = (math.pi / 4 * parameters[f"{unit}.{part}_diameter"] ** 2 for part in ("piston", "rod"))
            values[f"{unit}.air_volume"] = POSITIVE_CHAMBER * piston * parameters[stroke.longest]
            values[f"{unit}.negative_volume"] = NEGATIVE_CHAMBER * max(piston - rod, 0) * parameters[stroke.longest]
    return values
