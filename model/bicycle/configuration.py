"""Which parts a bicycle has beyond the standard ones. Each configuration is its own FMU. Nothing here needs SymPy."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple


class PartFile(NamedTuple):
    """A user's file of parts. It goes by its text, so that it can be sent to another machine."""

    name: str
    source: str


@dataclass(frozen=True)
class Configuration:
    files: tuple[PartFile, ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()
