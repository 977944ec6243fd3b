"""BicycleParameters' benchmark files, as the ideal Whipple bicycles that they describe."""

import re
from pathlib import Path
from statistics import fmean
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
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*([^#]*)(?:#.*)?")
_UNCERTAINTY = re.compile(r"(?:\+/-|±)[^)]*|\(\d+\)")
_ABOUT = ("parameterization", "parameters", "description", "rider")
"""What stands beside the `values` in a nested YAML file."""
OFF_CENTRE = 1e-4
"""A centre of mass that is nearer than this to the middle plane is in it, but for round-off."""
NEGLIGIBLE = {"radius": 0.01, "mass": 1e-4, "Ixx": 1e-8, "Iyy": 1e-8}
"""What stands in for a skate, a wheel of no size."""
POINT_INERTIA = 1e-5
WAIST = 0.2
"""An estimate of how far below the rider's centre of mass the torso hinges, in metres."""


def measured_bike(path: Path) -> dict[str, Any]:
    """What the file changes in the `benchmark` preset. All of its rear body is the frame, so the torso has no mass."""
    given = _read(path, _BIKE_KEYS)
    values: dict[str, Any] = {name: given[key] for key, name in _SIMPLE.items()}
    values |= _body("frame", "B", given) | _body("handlebar", "H", given)
    values |= {f"{wheel}.{name}": given[key.format(w)] for w, wheel in _WHEELS.items() for key, name in _WHEEL.items()}
    values |= dict.fromkeys((f"torso.{name}" for name in ("mass", "Ixx", "Iyy", "Izz", "Ixz")), 0.0)
    for wheel in _WHEELS.values():
        values |= {f"{wheel}.{name}": least for name, least in NEGLIGIBLE.items() if not values[f"{wheel}.{name}"]}
    if not any(values[f"frame.I{axis}{axis}"] for axis in "xyz"):
        values |= {f"frame.I{axis}{axis}": POINT_INERTIA for axis in "xyz"}
    return values | ({"initial.speed": given["v"]} if "v" in given else {})


def measured_rider(path: Path) -> dict[str, Any]:
    """The whole rider becomes the torso."""
    values = _body("torso", "B", _read(path, _RIDER_KEYS))
    return values | {"torso.pivot_x": values["torso.com_x"], "torso.pivot_z": values["torso.com_z"] - WAIST}


def refuse_second_rider(path: Path) -> None:
    if path.suffix.lower() != ".txt" and _yaml_entries(path)[1].get("rider", "").lower() == "true":
        raise SingletrackError(f"{path} has its rider already, so --rider-file would add a second one")


def _body(name: str, letter: str, given: dict[str, float]) -> dict[str, float]:
    """Those files have z down."""
    signs = {"mass": 1, "com_x": 1, "com_z": -1, "Ixx": 1, "Iyy": 1, "Izz": 1, "Ixz": -1}
    return {
        f"{name}.{ours}": sign * given[key.format(letter)]
        for key, (ours, sign) in zip(_BODY, signs.items(), strict=True)
    }


def _read(path: Path, required: list[str]) -> dict[str, float]:
    known, values = {key.lower(): key for key in (*required, *_SPARE_KEYS)}, {}
    for place, name, text in _text_entries(path) if path.suffix.lower() == ".txt" else _yaml_entries(path)[0]:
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
            values[key] = _mean(text)
        except ValueError:
            raise SingletrackError(f"{place}: {key} is {text!r}, which is not a number") from None
    if missing := [key for key in required if key not in values]:
        is_rider = values.keys() >= set(_RIDER_KEYS) and "w" in missing
        hint = "; a rider file goes with --rider-file" if is_rider else ""
        raise SingletrackError(f"{path} lacks {', '.join(missing)}{hint}")
    if max(abs(values.get("yB", 0)), abs(values.get("yH", 0))) > OFF_CENTRE:
        raise SingletrackError(f"{path}: yB and yH must be 0, since the bicycle is symmetric")
    return values


def _mean(text: str) -> float:
    """Of one or more measurements, each as `1.2`, `1.2+/-0.1` or `(1.2+/-0.1)e-02`."""
    parts = text.replace("−", "-").split(",")
    if not any(all(mark in part for part in parts) for mark in ("+/-", "±", ".")):
        parts = [".".join(parts)]  # a decimal comma: none of these reaches a thousand
    return fmean(float(re.sub(r"[()]|(?<=\d)\s+(?=\))", "", _UNCERTAINTY.sub("", part))) for part in parts)


def _text_entries(path: Path) -> list[tuple[str, str, str]]:
    """A line with no `=` is a title or a remark."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [
        (f"{path}, line {n}", match[1], match[2].strip())
        for n, line in lines
        if (match := _ASSIGNMENT.fullmatch(line[:500]))
    ]


def _yaml_entries(path: Path) -> tuple[list[tuple[str, str, str]], dict[str, str]]:
    """The values, which may be nested under `values`, and what else the file says."""
    import yaml

    try:
        root = yaml.compose(read_text(path).replace("\xa0", " ").expandtabs(), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SingletrackError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    pairs = list(root.value) if isinstance(root, yaml.MappingNode) else []
    for pair in list(pairs):
        if str(pair[0].value).lower() == "values" and isinstance(pair[1], yaml.MappingNode):
            pairs.remove(pair)
            pairs += pair[1].value
    if not pairs or not all(isinstance(node, yaml.ScalarNode) for pair in pairs for node in pair):
        raise SingletrackError(f"{path} must be a list of `key: value` lines, at the top or under `values:`")
    entries = [(f"{path}, line {key.start_mark.line + 1}", key.value, value.value) for key, value in pairs]
    about = {key.lower(): text for _, key, text in entries if key.lower() in _ABOUT}
    if (kind := about.get("parameterization", "benchmark")).lower() != "benchmark":
        raise SingletrackError(f"{path} has the parameterization {kind}; only benchmark can be read")
    return [entry for entry in entries if entry[1].lower() not in about], about
