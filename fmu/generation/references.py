"""Value references, which hosts store in their own files, and which therefore depend on a variable's name alone.

The variables of release 0.1 keep their places in its table, which `NAME_0_1.txt` lists. Others get a checksum.
"""

import zlib
from collections.abc import Iterable
from importlib import resources

TIME = "time"
"""The independent variable, which only FMI 3 lists."""
_FIRST_CHECKSUM = 1 << 30
"""Checksums lie from here to twice this, since some hosts keep a reference in a signed integer."""


def value_references(model: str, names: Iterable[str]) -> dict[str, int]:
    listing = resources.files("singletrack.fmu.generation") / f"{model}_0_1.txt"
    released = {name: place for place, name in enumerate(listing.read_text().split())} if listing.is_file() else {}
    owners: dict[int, str] = {}
    for name in names:
        reference = released.get(name, _FIRST_CHECKSUM + zlib.crc32(name.encode()) % _FIRST_CHECKSUM)
        while reference in owners:  # one pair of names in a thousand million shares a checksum
            reference += 1
        owners[reference] = name
    return {name: reference for reference, name in owners.items()}
