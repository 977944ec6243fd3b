"""Users' text files as text."""

import tomllib
from pathlib import Path
from typing import Any

from singletrack.model.errors import SingletrackError

MOST_SETTINGS_BYTES = 10_000_000


def read_text(path: Path, most_bytes: int = MOST_SETTINGS_BYTES) -> str:
    import charset_normalizer

    if not path.is_file():
        raise SingletrackError(f"{path}: " + ("is not a file" if path.exists() else "no such file"))
    if path.stat().st_size > most_bytes:
        raise SingletrackError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB")
    readings = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if not readings:
        raise SingletrackError(f"{path} is not a text file")
    return str(max(readings, key=lambda reading: reading.multi_byte_usage))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads("\n".join(read_text(path).splitlines()) + "\n")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "lines are `name = value`, numbers have a decimal point, and any other text starts with #"
        raise SingletrackError(f"{path} is not valid TOML: {error}; {hint}") from None
    if not table:
        raise SingletrackError(f"{path} is empty")
    return table
