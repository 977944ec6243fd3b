"""Lists and ranges of values, as they are typed."""

import math

from singletrack.model.errors import SingletrackError


def axis(option: str, text: str) -> tuple[float, float, int | None] | list[str]:
    """`a,b,c` as a list of texts; `LOW:HIGH` and `LOW:HIGH:COUNT` as numbers."""
    if ":" not in text:
        return [value.strip() for value in text.split(",")]
    low, high, *count = numbers(option, text.split(":"))
    if len(count) > 1 or not all(number.is_integer() for number in count):
        raise SingletrackError(f"{option}: {text} is not LOW:HIGH or LOW:HIGH:COUNT")
    return low, high, int(count[0]) if count else None


def numbers(option: str, texts: list[str]) -> list[float]:
    try:
        values = [float(text) for text in texts]
    except ValueError:
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise SingletrackError(f"{option}: {', '.join(texts)} are not all finite numbers")
    return values
