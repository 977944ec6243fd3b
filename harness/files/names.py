"""Names and values as users type them, checked against a table of variables."""

import difflib
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value, Variable


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(name.lower(), by_lower, 1, cutoff)
    return f"; did you mean {by_lower[close[0]]}?" if close else ""


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted names."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def checked(values: Mapping[str, Any], variables: Mapping[str, Variable], place: str) -> dict[str, Value]:
    """With each name spelt as the table has it, and each value of its variable's type and within its limits."""
    settable = {name.lower(): variable for name, variable in variables.items() if variable.settable}
    result: dict[str, Value] = {}
    for name, value in values.items():
        variable = (
            variables[name] if name in variables and variables[name].settable else settable.get(name.strip().lower())
        )
        if variable is None:
            raise SingletrackError(
                f"{place}: unknown parameter {name}{suggestion(name, (v.name for v in settable.values()))}"
            )
        if variable.name in result:
            raise SingletrackError(f"{place}: {variable.name} is given twice")
        result[variable.name] = _converted(value, variable, f"{place}: {variable.name} = {value}")
    return result


def _converted(value: Any, variable: Variable, what: str) -> Value:
    if variable.kind is str:
        return str(value)
    if variable.kind is bool:
        truth = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}.get(
            str(value).strip().lower()
        )
        if truth is None:
            raise SingletrackError(f"{what} must be true or false")
        return truth
    try:
        number = float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise SingletrackError(
            f"{what} is not a finite number" + "; write it with a decimal point" * ("," in str(value))
        )
    if not variable.minimum <= number <= variable.maximum:
        unit = f" {variable.unit}" if variable.unit not in ("", "1") else ""
        raise SingletrackError(f"{what} is outside its limits, {variable.minimum:g} to {variable.maximum:g}{unit}")
    if variable.kind is int and not number.is_integer():
        raise SingletrackError(f"{what} must be a whole number")
    return int(number) if variable.kind is int else number
