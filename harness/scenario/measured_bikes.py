"""BicycleParameters' benchmark files, as the ideal Whipple bicycles that they describe."""

import re
from pathlib import Path
from typing import Any

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.text_files import read_text
from singletrack.model.errors import SingletrackError

SUFFIXES = (".txt", ".yml", ".yaml")
_SIMPLE = {"w": "geometry.wheelbase", "c": "geometry.trail", "lam": "geometry.steer_axis_tilt", "g": "gravity"}
_BODY = ("m{}", "x{}", "z{}", "I{}xx", "I{}yy", "I{}zz", "I{}xz")
_WHEEL = {"r{}": "radius", "m{}": "mass", "I{}xx": "Ixx", "I{}yy": "Iyy"}
_WHEELS = {"R": "rear_wheel", "F": "front_wheel"}
_RIDER_KEYS = [key.format("B") for key in _BODY]
_BIKE_KEYS = [
    *_SIMPLE,
    *(k.format(body) for body in "BH" for k in _BODY),
    *(k.format(w) for w in _WHEELS for k in _WHEEL),
]
# The handlebar (G) and fork (S) on their own, which H already sums, and what follows from symmetry.
_SPARE_KEYS = ["v", "yB", "yH", "IRzz", "IFzz", *(key.format(body) for body in "GS" for key in _BODY)]
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*(?:(?:\+/-|±).*|#.*)?")
WAIST = 0.2
"""An estimate of how far below the rider's centre of mass the torso hinges, in metres."""


def measured_bike(path: Path) -> dict[str, Any]:
    """What the file changes in the `benchmark` preset. All of its rear body is the frame, so the torso has no mass."""
    given = _read(path, _BIKE_KEYS)
    values: dict[str, Any] = {name: given[key] for key, name in _SIMPLE.items()}
    values |= _body("frame", "B", given) | _body("handlebar", "H", given)
    values |= {f"{wheel}.{name}": given[key.format(w)] for w, wheel in _WHEELS.items() for key, name in _WHEEL.items()}
    values |= dict.fromkeys((f"torso.{name}" for name in ("mass", "Ixx", "Iyy", "Izz", "Ixz")), 0.0)
    return values | ({"initial.speed": given["v"]} if "v" in given else {})


def measured_rider(path: Path) -> dict[str, Any]:
    """The whole rider becomes the torso."""
    values = _body("torso", "B", _read(path, _RIDER_KEYS))
    return values | {"torso.pivot_x": values["torso.com_x"], "torso.pivot_z": values["torso.com_z"] - WAIST}


def _body(name: str, letter: str, given: dict[str, float]) -> dict[str, float]:
    """Those files have z down."""
    signs = {"mass": 1, "com_x": 1, "com_z": -1, "Ixx": 1, "Iyy": 1, "Izz": 1, "Ixz": -1}
    return {
        f"{name}.{ours}": sign * given[key.format(letter)]
        for key, (ours, sign) in zip(_BODY, signs.items(), strict=True)
    }


def _read(path: Path, required: list[str]) -> dict[str, float]:
    known, values = {key.lower(): key for key in (*required, *_SPARE_KEYS)}, {}
    for place, name, text in _text_entries(path) if path.suffix.lower() == ".txt" else _yaml_entries(path):
        if (key := known.get(name.lower())) is None:
            hint = (
                "; a rider file goes with --rider-file"
                if len(required) > len(_RIDER_KEYS)
                else "; is this a rider file?"
            )
            raise SingletrackError(f"{place}: unknown key {name}{suggestion(name, required, 0.7) or hint}")
        if key in values:
            raise SingletrackError(f"{place}: {key} is given twice")
        try:
            values[key] = float(text.replace(",", ".").replace("−", "-"))  # none of these reaches a thousand
        except ValueError:
            raise SingletrackError(f"{place}: {key} is {text!r}, which is not a number") from None
    if missing := [key for key in required if key not in values]:
        hint = "; a rider file goes with --rider-file" * (values.keys() >= set(_RIDER_KEYS) and "w" in missing)
        raise SingletrackError(f"{path} lacks {', '.join(missing)}{hint}")
    if values.get("yB") or values.get("yH"):
        raise SingletrackError(f"{path}: yB and yH must be 0, since the bicycle is symmetric")
    return values


def _text_entries(path: Path) -> list[tuple[str, str, str]]:
    """A line with no `=` is a title or a remark."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [
        (f"{path}, line {n}", match[1], match[2]) for n, line in lines if (match := _ASSIGNMENT.fullmatch(line[:500]))
    ]


def _yaml_entries(path: Path) -> list[tuple[str, str, str]]:
    import yaml

    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SingletrackError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(root, yaml.MappingNode) or not all(
        isinstance(n, yaml.ScalarNode) for pair in root.value for n in pair
    ):
        raise SingletrackError(f"{path} must be a flat list of `key: value` lines")
    return [(f"{path}, line {key.start_mark.line + 1}", key.value, value.value) for key, value in root.value]
