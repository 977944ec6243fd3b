"""Which of a table's columns are which, and in what units, from their headings as people write them."""

import contextlib
import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from singletrack.harness.files.quantities import Conversion, conversion
from singletrack.model.errors import SingletrackError

_HEADING = re.compile(r"(.*?)\s*(?:[\[(]([^\[(]*)[\])])?")
_LONGEST_HEADING = 200
_REMARKS = re.compile(r"(comment|note|remark)s?|unnamed:_0|index")
"""Columns that are passed over without a word. The last two are pandas's."""
_ALIKE = 0.75
"""The share of letters in common from which a heading is taken for a misspelt name."""

Ignored = Callable[[str], bool]


@dataclass(frozen=True)
class Layout:
    """The columns that a kind of table may have."""

    units: Mapping[str, str]
    required: Sequence[Sequence[str]]
    """Sets of names, of which a table needs one."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    ignored: Ignored = lambda _: False
    """Whether a heading, in lower case, is an expected one of no use here."""
    gaps: Collection[str] = ()
    """The columns whose cells may be empty, and are then NaN."""

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {**self.aliases, **{_standard(name): name for name in self.units}}

    def known(self, heading: str, with_suffix: bool = True) -> tuple[str, str] | None:
        """The column's name, and the unit after it: in brackets, or as in `x_m` and `time/s`."""
        text, unit = name_and_unit(heading)
        if name := self._spellings.get(_standard(text)):
            return name, unit
        for joint in re.finditer(r" in |\s*[_/ ]\s*", text) if with_suffix and not unit else ():
            if name := self._spellings.get(_standard(text[: joint.start()])):
                unit = text[joint.end() :].replace("_per_", "/").replace("_", "/")
                with contextlib.suppress(SingletrackError):
                    conversion(unit, self.units[name], "")
                    return name, unit
        return None

    def completeness(self, headings: Iterable[str]) -> float:
        """The greatest share of a required set that the headings name, counting only sets whose first they name."""
        names = {found[0] for found in map(self.known, headings) if found}
        return max(len(names.intersection(group)) / len(group) * (group[0] in names) for group in self.required)

    def resembled(self, heading: str, present: Collection[str]) -> str | None:
        """The absent column that a heading is a misspelling of, or a part of, or that it is with a bad unit."""
        text = _standard(name_and_unit(heading)[0])
        absent = {spelling: name for spelling, name in self._spellings.items() if name not in present}
        words = set(text.split("_"))
        close = difflib.get_close_matches(text, absent, 1, _ALIKE) or [
            spelling
            for spelling in absent
            if words <= set(spelling.split("_")) or (len(spelling) > 4 and words >= set(spelling.split("_")))
        ]
        return absent[close[0]] if close else None


class Column(NamedTuple):
    position: int
    name: str
    unit: str
    """As the heading gives it, if it does."""


class Match(NamedTuple):
    columns: list[Column]
    spare: list[int]
    """The positions of headings that mean nothing here."""
    notes: list[str]


def match(place: str, headings: Sequence[str], layout: Layout) -> Match:
    plain = {position: layout.known(heading, with_suffix=False) for position, heading in enumerate(headings)}
    plainly_named = {found[0] for found in plain.values() if found}
    columns, others = dict[str, Column](), []
    for position, heading in enumerate(headings):
        found = plain[position]
        if not found and (not heading.strip() or layout.ignored(heading.strip().lower())):
            continue
        found = found or layout.known(heading)
        if not found or (not plain[position] and found[0] in plainly_named):  # `speed_min` beside `speed`
            others.append(position)
        elif found[0] in columns:
            raise SingletrackError(f"{place}: there are two columns named {found[0]}")
        else:
            columns[found[0]] = Column(position, *found)

    unknown = [headings[n].strip() for n in others if not _REMARKS.fullmatch(_standard(headings[n].strip()))]
    for heading in unknown:
        if name := layout.resembled(heading, columns):
            raise SingletrackError(f"{place}: unknown column {heading!r:.80}; did you mean {name}?")
    missing = min(([name for name in group if name not in columns] for group in layout.required), key=len)
    if missing:
        raise SingletrackError(f"{place}: no column named {', '.join(missing)}")
    notes = [f"passing over the column{'s' * (len(unknown) > 1)} {', '.join(unknown):.200}"] if unknown else []
    return Match(list(columns.values()), others, notes)


def conversion_of(column: Column, layout: Layout, place: str) -> Conversion:
    if column.unit in ("", "-"):
        return Conversion()
    return conversion(column.unit, layout.units[column.name], f"{place}: {column.name}")


def name_and_unit(heading: str) -> tuple[str, str]:
    """The unit is what stands in brackets at the end, if anything does."""
    parts = _HEADING.fullmatch(" ".join(heading.lstrip("#% ").split())[:_LONGEST_HEADING])
    assert parts
    return parts[1], (parts[2] or "").strip()


def _standard(name: str) -> str:
    return re.sub(r"[ .\-]", "_", name.lower())
