"""Units of measure, as people type them and as FMI and SSP spell them. pint does the converting."""

import functools
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from singletrack.fmu.cache import cached, file_digest
from singletrack.model.errors import SingletrackError

_NO_UNIT = ("", "1", "-")
_LONGEST_UNIT = 60
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*([^\d\s.,+-].*|1/.+)?")
_FEET_AND_INCHES = re.compile(r"(\d{1,4}) ?(?:['’′]|ft|feet|foot) ?(\d{1,2}(?:\.\d+)?) ?(?:[\"”″]|''|in|inch|inches)?")
_FACTOR = re.compile(r"([A-Za-zµμΩ°º%\"'_]+)\s*(?:(?:\^|\*\*)?(-?\d))?")
"""A unit's name and its power, as in `m2`, `m^2`, `m**2` and `s-1`."""
_PRODUCT = re.compile(r"(?:1\b)?(?:[()\s.*·⋅/-]|\[\])+")
"""What may stand around the factors, each shown as `[]`. pint would evaluate anything else as arithmetic."""
_SUPERSCRIPTS = str.maketrans("¹²³⁴⁻", "1234-")
_EVERYDAY = {
    "nm": "(N*m)", "nms": "(N*m*s)", "ns": "(N*s)", "kgm": "kg*m", "n": "N", "kn": "kN", "w": "W", "kw": "kW",
    "j": "J", "hz": "Hz", "pa": "Pa", "kpa": "kPa", "mpa": "MPa", "kmh": "kph", "º": "deg", '"': "inch", "'": "foot",
}  # fmt: skip
"""Spellings that pint lacks or takes for something else: to it, `Nm` is a count of yarn."""
_WEIGHTS = {"lb": "lbf", "lbs": "lbf", "kg": "kgf", "g": "standard_gravity"}
"""Masses that people write for their weight: springs are sold in lb/in, and accelerometers read in g."""


class Conversion(NamedTuple):
    """A value in the new unit is `factor` times that in the old, plus `offset`."""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, value: Any) -> Any:
        """Of a number or an array."""
        return value * self.factor + self.offset


def quantity(text: str, unit: str, place: str) -> float:
    """A text such as `64.5 deg`, as a number in `unit`. A bare number is in that unit already."""
    if both := _FEET_AND_INCHES.fullmatch(text.strip()):
        text = f"{12 * int(both[1]) + float(both[2])} in"
    parts = _QUANTITY.fullmatch(text.strip().replace("−", "-"))
    if not parts:
        hint = "; write it with a decimal point" if "," in text else ""
        raise SingletrackError(f"{place} is not a finite number, with or without a unit{hint}")
    number, given = parts.groups()
    return float(conversion(given, unit, place)(float(number)) if given else number)


def conversion(given: str, wanted: str, place: str) -> Conversion:
    """From one unit to another. An angle counts as a dimension, so neither `deg` nor `Hz` is a pure number's."""
    given, wanted = ("1" if unit.strip() in _NO_UNIT else unit.strip() for unit in (given, wanted))
    if given == wanted:
        return Conversion()
    found = _remembered(given, wanted) if max(len(given), len(wanted)) <= _LONGEST_UNIT else None
    if found is None:
        target = "a pure number" if wanted == "1" else wanted
        raise SingletrackError(f"{place}: the unit {given:.{_LONGEST_UNIT}} cannot be converted to {target}")
    return found


@functools.lru_cache(maxsize=1024)
def _remembered(given: str, wanted: str) -> Conversion | None:
    """On disk, because importing pint takes longer than most rides."""

    def make(folder: Path) -> None:
        (folder / "conversion.json").write_text(json.dumps(_converted(given, wanted)))

    folder = cached("unit", (file_digest(Path(__file__)), given, wanted), make)
    found = json.loads((folder / "conversion.json").read_text())
    return Conversion(*found) if found else None


def _converted(given: str, wanted: str) -> Conversion | None:
    registry = _registry()
    for target in _readings(wanted, {}):
        for source in _readings(given, {}) + _readings(given, _WEIGHTS):
            # Root units keep the radian, which pint's dimensions drop.
            (factor, roots), (per, wanted_roots) = registry.get_root_units(source), registry.get_root_units(target)
            if roots == wanted_roots:
                offset = registry.convert(0.0, source, target)
                return Conversion(_without_round_off(factor / per), _without_round_off(offset))
    return None


def _without_round_off(number: float) -> float:
    """pint goes by way of grams and yards, and so makes a foot 0.30479999999999996 m."""
    short = float(f"{number:.12g}")
    return short if abs(short - number) <= 1e-15 * abs(number) else float(number)


def _readings(unit: str, aliases: dict[str, str]) -> list[Any]:
    """What a spelling may mean, the likeliest first: `Ms` in a heading in capitals is not a megasecond."""
    unit = unit.translate(_SUPERSCRIPTS)
    if not _PRODUCT.fullmatch(_FACTOR.sub("[]", unit) + " "):
        return []
    registry, readings = _registry(), []
    for spelling in (unit.lower(), unit):
        factors = [
            f"{(_EVERYDAY | aliases).get(name, name)}{f'**{power}' if power else ''}"
            for name, power in _FACTOR.findall(spelling)
        ]
        pattern = re.sub(r"[.·⋅-]", "*", _FACTOR.sub("{} ", spelling))
        try:
            readings.append(registry.parse_units(pattern.format(*factors)))
        except Exception:  # pint reports bad syntax by whatever its evaluator happens to raise
            continue
    return readings


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
