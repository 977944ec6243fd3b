"""A record of symbolic values that comes out of one branch or another."""

from collections.abc import Callable
from typing import Any, TypeVar

from singletrack.model.symbolic.algebra import Condition
from singletrack.model.symbolic.procedure import assign, mutable, otherwise, when

Fields = TypeVar("Fields", bound=tuple[Any, ...])


def branched(default: Fields, *ways: tuple[Condition | bool, Callable[[], Fields]]) -> Fields:
    """The named tuple of the first way whose condition holds, or else the default. Only that way is computed."""
    result: Fields = _mutable_copy("record", default)
    _first_of(result, ways)
    return result


def _first_of(result: Fields, ways: tuple[tuple[Condition | bool, Callable[[], Fields]], ...]) -> None:
    (condition, compute), *others = ways
    if condition is True:
        _fill(result, compute())
        return
    with when(condition):
        _fill(result, compute())
    if others:
        with otherwise():
            _first_of(result, tuple(others))


def _mutable_copy(name: str, value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return type(value)(**{field: _mutable_copy(field, entry) for field, entry in value._asdict().items()})
    return mutable(name, value)


def _fill(target: Any, value: Any) -> None:
    if hasattr(target, "_asdict"):
        for field, entry in zip(target, value, strict=True):
            _fill(field, entry)
    else:
        assign(target, value)
