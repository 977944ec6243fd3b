"""Lists and ranges of values, as they are typed."""

import re

from singletrack.model.errors import SingletrackError

_NUMBER = re.compile(r"[+−-]?[\d.]+(?:[eE][+-]?\d+)?")


def axis(option: str, text: str) -> tuple[str, str, int | None] | list[str]:
    """`a,b,c`, `LOW:HIGH` or `LOW:HIGH:COUNT`. A unit on one end of a range serves both."""
    if ":" not in text:
        return [value.strip() for value in text.split(",")]
    low, high, *count = (part.strip() for part in text.split(":"))
    if len(count) > 1 or not all(map(_is_whole, count)) or not (_NUMBER.match(low) and _NUMBER.match(high)):
        raise SingletrackError(f"{option}: {text} is not LOW:HIGH or LOW:HIGH:COUNT, each a number")
    low_unit, high_unit = (_NUMBER.sub("", end, count=1) for end in (low, high))
    return (
        low if low_unit else low + high_unit,
        high if high_unit else high + low_unit,
        int(float(count[0])) if count else None,
    )


def _is_whole(text: str) -> bool:
    try:
        return float(text).is_integer()
    except ValueError:
        return False
