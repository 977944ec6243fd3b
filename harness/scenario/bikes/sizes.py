"""Wheels, gears and shocks as they are sold."""

import math
import re
from typing import NamedTuple

from singletrack.model.errors import SingletrackError

INCH = 0.0254
CHAIN_PITCH = INCH / 2
BEAD_SEATS = {
    "16": 305, "20": 406, "24": 507, "26": 559, "27.5": 584, "28": 622, "29": 622, "32": 686,
    "650": 584, "650c": 571, "700": 622,
}  # fmt: skip
"""The diameter of the rim in millimetres, by the wheel's name."""
_NUMBER = r"(\d{1,3}(?:\.\d{1,3})?)"
_MARK = r'\s*(?:[bc"″”]|in|mm)?'
_BY = rf"{_NUMBER}{_MARK}\s*[x×]\s*{_NUMBER}{_MARK}"
_ETRTO = r"(\d\d\d?)-(\d\d\d)"


class WheelSize(NamedTuple):
    radius: float
    width: float
    """Of the tyre, which is about as tall."""


def is_size(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(f"{_BY}|{_ETRTO}", value.strip().lower()))


def wheel_size(text: str, name: str) -> WheelSize:
    if (named := re.fullmatch(_BY, text.strip().lower())) and named[1] in BEAD_SEATS:
        wheel = "650c" if named[1] == "650" and "c" in named[0] else named[1]
        rim, width = BEAD_SEATS[wheel] / 1e3, _length(named[2], inches_below=10)
    elif etrto := re.fullmatch(_ETRTO, text.strip()):
        rim, width = int(etrto[2]) / 1e3, int(etrto[1]) / 1e3
    else:
        raise SingletrackError(f"{name} = {text} is no wheel size; write it as 29x2.4, 700x28c or 57-622")
    if not 0.015 < width < 0.16:
        raise SingletrackError(f"{name} = {text} has a tyre {width * 1e3:.0f} mm wide")
    return WheelSize(rim / 2 + width, width)


def shock_size(text: str) -> tuple[float, float]:
    """Its length from eye to eye, and its stroke."""
    if not (named := re.fullmatch(_BY, text.strip().lower())):
        raise SingletrackError(f"shock.size = {text} is not a length and a stroke, such as 210x55 or 8.5x2.5")
    return _length(named[1], inches_below=20), _length(named[2], inches_below=10)


def _length(number: str, inches_below: float) -> float:
    return float(number) * INCH if float(number) < inches_below else float(number) / 1e3


def gear_radius(teeth: float) -> float:
    """That of a circle as long as the chain which one turn takes up, so that ratios of radii are ratios of teeth."""
    return teeth * CHAIN_PITCH / (2 * math.pi)
