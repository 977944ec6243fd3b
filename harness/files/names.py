"""Names and values as users type them, checked against a table of variables."""

import difflib
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pydantic_core import SchemaValidator, ValidationError, core_schema

from singletrack.harness.files.quantities import quantity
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
    result: dict[str, Value] = {}
    for name, value in values.items():
        variable = _settable(name, variables, place)
        if variable.name in result:
            raise SingletrackError(f"{place}: {variable.name} is given twice")
        result[variable.name] = _converted(value, variable, f"{place}: {variable.name} = {value}")
    return result


def _settable(name: str, variables: Mapping[str, Variable], place: str) -> Variable:
    if name in variables and variables[name].settable:
        return variables[name]
    settable = {key.lower(): variable for key, variable in variables.items() if variable.settable}
    if name.strip().lower() not in settable:
        hint = suggestion(name, (variable.name for variable in settable.values()))
        raise SingletrackError(f"{place}: unknown parameter {name}{hint}")
    return settable[name.strip().lower()]


def seconds(value: float | str, place: str) -> float:
    """Unchecked, so that its user can say what the limits are."""
    return quantity(value, "s", place) if isinstance(value, str) else float(value)


def _converted(value: Any, variable: Variable, what: str) -> Value:
    if variable.kind is str:
        return str(value)
    if isinstance(value, np.generic | np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bool) and variable.kind is not bool:
        raise SingletrackError(f"{what} is not a finite number")
    is_bare = not isinstance(value, str) or value.strip()[-1:].isdigit()
    try:
        validator = _validator(variable.kind, variable.minimum, variable.maximum)
        converted: Value = validator.validate_python(_read(value, variable, what) if isinstance(value, str) else value)
    except ValidationError as error:
        raise SingletrackError(f"{what} {_complaint(error.errors()[0]['type'], variable, is_bare)}") from None
    return converted


def _read(text: str, variable: Variable, what: str) -> str | float:
    """A truth, one of the variable's words, or a number with or without its unit."""
    word = text.strip().lower()
    if variable.kind is bool:
        return word.removesuffix(".0")
    if variable.choices and not word[:1].isdigit():
        if word not in variable.choices:
            raise SingletrackError(f"{what} must be one of {', '.join(variable.choices)}")
        return variable.choices.index(word)
    return quantity(text, variable.unit, what)


@functools.cache
def _validator(kind: type, minimum: float, maximum: float) -> SchemaValidator:
    """From pydantic's core alone, which is imported in a fraction of the time that its models take."""
    if kind is bool:
        return SchemaValidator(core_schema.bool_schema())
    number = core_schema.float_schema(allow_inf_nan=False, ge=minimum, le=maximum)
    return SchemaValidator(core_schema.chain_schema([number, core_schema.int_schema()]) if kind is int else number)


def _complaint(fault: str, variable: Variable, is_bare: bool) -> str:
    if variable.kind is bool:
        return "must be true or false"
    if fault in ("greater_than_equal", "less_than_equal"):
        unit = f" {variable.unit}" if variable.unit not in ("", "1") else ""
        hint = "; if you meant another unit, write it after the number" if unit and is_bare else ""
        return f"is outside its limits, {variable.minimum:g} to {variable.maximum:g}{unit}{hint}"
    if fault.startswith("int_"):
        return "must be a whole number"
    return "is not a finite number"
