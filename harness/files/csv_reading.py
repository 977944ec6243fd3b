"""The one reader of users' CSV files, as spreadsheets and people in any country save them."""

import csv
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from singletrack.harness.files.names import suggestion
from singletrack.harness.files.text_files import read_text
from singletrack.model.analysis.linear import Array
from singletrack.model.errors import SingletrackError

MOST_BYTES = 2_000_000_000
_TITLE_LINES = 100
_HEADING = re.compile(r"(.*?)\s*(?:[\[(]([^\[(]*)[\])])?")
_COMMENT = re.compile(r"\s*#(\s|$)")
"""With its space, unlike a spreadsheet's #N/A."""
_REMARKS = ("comment", "note", "remark")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_UNIT_FACTORS = {
    "s": {"sec": 1.0, "ms": 1e-3, "min": 60.0},
    "m": {"mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft": 0.3048},
    "rad": {"deg": math.pi / 180, "°": math.pi / 180},
    "m/s": {"km/h": 1 / 3.6},
    "N.m": {"nm": 1.0, "n·m": 1.0, "n*m": 1.0, "n m": 1.0},
}
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_TRUTH = {"true": "1", "false": "0"}

Ignored = Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, Array]
    lines: Sequence[int]
    """Where each row is in the file."""

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def check_rising(self, name: str) -> None:
        values = self.columns[name]
        for row in np.flatnonzero(np.diff(values) < 0)[:1] + 1:
            raise SingletrackError(
                f"{self.place(row)}: {name} runs backwards, from {values[row - 1]:g} to {values[row]:g}"
            )


def read_csv(
    path: Path, units: Mapping[str, str], required: Sequence[str], ignored: Ignored = lambda _: False
) -> Table:
    """The columns named in `units`, in those units. Any other is an error unless it is `ignored`."""
    text = read_text(path, MOST_BYTES)
    delimiter, header_line, headings = _find_header(path, text, required)
    wanted = _match(f"{path}, line {header_line}", headings, units, required, ignored)
    cells: dict[int, list[str]] = {index: [] for index in wanted}
    unnamed, lines = [index for index, heading in enumerate(headings) if not heading.strip()], []
    named_count = max(index for index, heading in enumerate(headings) if heading.strip()) + 1
    for line, row in islice(_rows(path, text, delimiter), header_line, None):
        if not any(map(str.strip, row)) or _COMMENT.match(row[0]):
            continue
        stray = [*row[len(headings) :], *(row[index] for index in unnamed if index < len(row))]
        if len(row) < named_count or any(map(str.strip, stray)):
            hint = "; numbers with decimal commas need semicolons between them" * (
                delimiter == "," and len(row) > named_count
            )
            raise SingletrackError(
                f"{path}, line {line}: {len(row)} cells under {len(headings) - len(unnamed)} column names{hint}"
            )
        lines.append(line)
        for index, column in cells.items():
            column.append(row[index])
    if not lines:
        raise SingletrackError(f"{path} has no rows of numbers under its header")

    table = Table(path, {}, lines)
    decimal = _decimal_mark(table, list(cells.values()), delimiter)
    for index, (name, factor) in wanted.items():
        table.columns[name] = _numbers(table, name, cells[index], decimal) * factor
    return table


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Line by line, since a stray quote in a title must not swallow the rest."""
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[1].strip() if delimiter == " " else match[1]
        try:
            plain = '"' not in line and delimiter != " "
            yield (
                number,
                line.split(delimiter)
                if plain
                else next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)),
            )
        except csv.Error as error:
            raise SingletrackError(f"{path}, line {number}: {error}") from None


def _split(heading: str) -> tuple[str, str]:
    """The name in a standard spelling, and any unit in brackets after it."""
    parts = _HEADING.fullmatch(" ".join(heading.lstrip("#").split())[:200])
    assert parts
    return _standard(parts[1]), (parts[2] or "").strip()


def _standard(name: str) -> str:
    return re.sub(r"[ .\-]", "_", name.lower())


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The last line before the numbers that names the first required column, under whichever separator."""
    found = []
    for delimiter in (",", ";", "\t", "|", " "):
        for line, row in islice(_rows(path, text, delimiter), _TITLE_LINES):
            names = [_split(cell)[0] for cell in row]
            if _standard(required[0]) in names:
                found.append(
                    (sum(_standard(name) in names for name in required), delimiter != " ", line, delimiter, row)
                )
    if not found:
        first = text.strip().partition("\n")[0].strip()
        raise SingletrackError(f"{path} has no header line with a column named {required[0]}; it begins {first!r:.80}")
    *_, line, delimiter, row = max(found, key=lambda candidate: candidate[:3])
    return delimiter, line, row


def _match(
    place: str, headings: list[str], units: Mapping[str, str], required: Sequence[str], ignored: Ignored
) -> dict[int, tuple[str, float]]:
    """For each wanted column: its name, and the factor from the unit in its heading."""
    known, wanted = {_standard(name): name for name in units}, dict[int, tuple[str, float]]()
    for index, heading in enumerate(headings):
        spelling, unit = _split(heading)
        if name := known.get(spelling):
            factors = {"": 1.0, "-": 1.0, units[name].lower(): 1.0, **_UNIT_FACTORS.get(units[name], {})}
            if unit.lower() not in factors:
                raise SingletrackError(f"{place}: {name} is given in {unit}, but must be in {units[name] or 'no unit'}")
            if any(name == other for other, _ in wanted.values()):
                raise SingletrackError(f"{place}: there are two columns named {name}")
            wanted[index] = name, factors[unit.lower()]
        elif spelling and spelling.rstrip("s") not in _REMARKS and not ignored(heading.strip().lower()):
            raise SingletrackError(f"{place}: unknown column {heading.strip()!r}{suggestion(spelling, units)}")
    if missing := [name for name in required if all(name != found for found, _ in wanted.values())]:
        raise SingletrackError(f"{place}: no column named {', '.join(missing)}")
    return wanted


def _decimal_mark(table: Table, columns: list[list[str]], delimiter: str) -> str:
    """A number such as 1,250 is read only if others in the file, or its semicolons, show what the comma means."""
    if not any("," in "".join(column) for column in columns):
        return "."
    proofs: dict[str, tuple[int, str]] = {}
    doubts = []
    for column in columns:
        for row, cell in enumerate(map(str.strip, column)):
            if marks := [mark for mark in cell if mark in ".,"]:
                if _GROUPED[marks[-1]].fullmatch(cell):
                    doubts.append((row, cell))
                else:
                    proofs.setdefault(marks[-1], (row, cell))
    if len(proofs) == 1 and not (delimiter == ";" and "." in proofs and any("," in cell for _, cell in doubts)):
        return next(iter(proofs))
    if not proofs and delimiter == ";" and not any("." in cell for _, cell in doubts):
        return ","
    row, cell = proofs.get(",") or next(doubt for doubt in doubts if "," in doubt[1])
    raise SingletrackError(
        f"{table.place(row)}: is the comma in {cell} a decimal mark? "
        "Use one mark throughout, and no thousands separators"
    )


def _numbers(table: Table, name: str, cells: list[str], decimal: str) -> Array:
    def number(row: int, cell: str) -> float:
        plain = cell.strip().replace("−", "-")
        plain = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", _TRUTH.get(plain.lower(), plain))
        whole, _, fraction = plain.partition(decimal)
        grouping = "," if decimal == "." else "."
        try:
            whole = whole.replace(grouping, "") if _GROUPED[grouping].fullmatch(whole) else whole
            return float(f"{whole}.{fraction}" if decimal in plain else whole)
        except ValueError:
            cause = f"is {cell.strip()!r}, which is not a number" if plain else "is empty"
            raise SingletrackError(f"{table.place(row)}: the cell of {name} {cause}") from None

    try:
        values = np.array(cells if decimal == "." else [number(*item) for item in enumerate(cells)], float)
    except ValueError:
        values = np.array([number(*item) for item in enumerate(cells)])
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise SingletrackError(f"{table.place(row)}: {name} is {cells[row].strip()}, which is not a finite number")
    return values
