"""The controllers in their order, and which unit each setting is for."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from singletrack.harness.scenario.options import Controller
from singletrack.model.errors import SingletrackError

RIDER = "rider"
_OTHER_UNIT = re.compile(r"\s*(rider|joystick|controller\d*)\.(.*)", re.IGNORECASE | re.DOTALL)


def overlaid(values: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """The later win, whatever their letter case. A spring's stiffness, pressure and sag are one setting."""
    replaced = set(map(_setting, later))
    return {name: value for name, value in values.items() if _setting(name) not in replaced} | dict(later)


def _setting(name: str) -> str:
    return re.sub(r"^(fork|shock)\.(sag|pressure)$", r"\1.stiffness", name.strip().lower())


def of_bicycle(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not _OTHER_UNIT.match(name)}


def of_unit(unit: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the unit's name."""
    matches = ((_OTHER_UNIT.match(name), value) for name, value in values.items())
    return {match[2]: value for match, value in matches if match and match[1].lower() == unit}


def refuse_unused(unit: str, values: Mapping[str, Any]) -> None:
    if values:
        raise SingletrackError(f"{unit}.{next(iter(values))} is set, but there is no {unit} in this run")


def sources(given: object) -> list[object]:
    """Each `"rider"`, the `Path` of a file, or the user's object."""
    listed = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    words = [each.lower() if isinstance(each, str) else None for each in listed]
    if "none" in words:
        if len(listed) > 1:
            raise SingletrackError("--controller none means no controller, so it cannot go with another")
        return []
    if words.count(RIDER) > 1:
        raise SingletrackError("--controller rider is given twice, and a bicycle has one rider")
    return [
        RIDER if word == RIDER else Path(each).absolute() if isinstance(each, str | Path) else each
        for each, word in zip(listed, words, strict=True)
    ]


def controllers(given: object, values: Mapping[str, Any]) -> tuple[Controller, ...]:
    chain, own = [], 0
    for source in sources(given):
        own += source is not RIDER
        name = RIDER if source is RIDER else "controller" if own == 1 else f"controller{own}"
        chain.append(Controller(name, source, of_unit(name, values)))
    named = {match[1].lower() for match in map(_OTHER_UNIT.match, values) if match}
    for unit in sorted(named - {"joystick", *(each.name for each in chain)}):
        refuse_unused(unit, of_unit(unit, values))
    return tuple(chain)


def connections(
    connect: Mapping[str, str | float | Sequence[str]], chain: Sequence[Controller]
) -> tuple[tuple[str, str], ...]:
    if connect and all(each.name == RIDER for each in chain):
        raise SingletrackError("--connect maps the ports of your own controller; give one with --controller")
    return tuple(
        (port, str(name))
        for port, names in connect.items()
        for name in (names if isinstance(names, list | tuple) else [names])
    )
