"""What the units and transformations along a route do to a value."""

from collections.abc import Sequence

from singletrack.harness.files.quantities import Conversion, conversion
from singletrack.model.errors import SingletrackError
from singletrack.ssp.routes import PLAIN, Leg, Unit


def along(legs: Sequence[Leg], source: Unit, target: Unit, place: str) -> Conversion:
    """A connector that states no unit has that of its variable, or else of what reaches it (SSP 1.0, §4.5)."""
    if legs == PLAIN:
        return _between(source, target, place)
    total, unit = Conversion(), source
    for number, leg in enumerate(legs, 1):
        start = leg.start if leg.start.name else unit
        total = _then(total, _between(unit, start, place))
        unit = leg.end if leg.end.name or number < len(legs) else target
        if leg.converts:
            total = _then(total, _between(start, unit, place))
            unit = unit if unit.name else start
        total = _then(total, Conversion(leg.factor, leg.offset))
    return _then(total, _between(unit, target, place))


def _then(first: Conversion, second: Conversion) -> Conversion:
    return Conversion(first.factor * second.factor, second(first.offset))


def _between(given: Unit, wanted: Unit, place: str) -> Conversion:
    """What states no unit fits any. Where the files define both units, they have the last word."""
    if given.name == wanted.name or not (given.name and wanted.name):
        return Conversion()
    if given.exponents is not None and wanted.exponents is not None and _dimension(given) == _dimension(wanted):
        return Conversion(given.factor / wanted.factor, (given.offset - wanted.offset) / wanted.factor)
    try:
        return conversion(given.name, wanted.name, place)
    except SingletrackError as unknown:
        (first, first_name), (second, second_name) = _in_si(given), _in_si(wanted)
        try:
            between = _then(first, conversion(first_name, second_name, place))
        except SingletrackError:
            raise unknown from None
        return _then(between, Conversion(1 / second.factor, -second.offset / second.factor))


def _dimension(unit: Unit) -> dict[str, int]:
    """FMI 2.0 (§2.2.2) checks connections with the radian taken as 1, and tools differ on whether they write it."""
    return {base: power for base, power in (unit.exponents or {}).items() if base != "rad"}


def _in_si(unit: Unit) -> tuple[Conversion, str]:
    """A name of a tool's own means only what its definition says."""
    if unit.exponents is None:
        return Conversion(), unit.name
    spelt = ".".join(f"{base}{power}" for base, power in unit.exponents.items())
    return Conversion(unit.factor, unit.offset), spelt or "1"
