"""The one reader of users' tables: CSV files as people in any country save them, and columns given in Python.

A file is read a block at a time, and only the columns that are wanted are kept.
"""

import csv
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.harness.files.csv_headings import Ignored, Layout, conversion_of, match, name_and_unit
from singletrack.harness.files.csv_numbers import decimal_mark, looks_like_number, may_be_grouped, number
from singletrack.harness.files.text_files import open_text
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError

log = logging.getLogger("singletrack")

MOST_BYTES = 20_000_000_000
MOST_NUMBERS = 100_000_000
_LONGEST_LINE = 1_000_000
_TITLE_LINES = 100
_BLOCK_CELLS = 50_000
_DELIMITERS = (",", ";", "\t", "|", " ")
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|```)")
"""Or Markdown's fence; but not a spreadsheet's #N/A, #REF! or #DIV/0!."""

_Row = tuple[int, Sequence[str]]
"""A line's number, and its wanted cells."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Array]
    lines: NDArray[np.integer] | None = None
    """Where each row is in its file."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about how it was read."""

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}" if self.lines is None else f"{self.name}, line {self.lines[row]}"

    def check_rising(self, name: str) -> None:
        values = self.columns[name]
        if (falls := np.flatnonzero(np.diff(values) < 0)).size:
            before, after = values[falls[0] : falls[0] + 2]
            raise SingletrackError(
                f"{self.place(falls[0] + 1)}: {name} runs backwards, from {before:.15g} to {after:.15g}"
            )

    def tell_notes(self) -> None:
        for note in self.notes:
            log.info("%s: %s", self.name, note)


def read_csv(
    path: Path, units: Mapping[str, str], required: Sequence[str], ignored: Ignored = lambda _: False
) -> Table:
    """The columns named in `units`, in those units. Others are passed over, with a note unless they are `ignored`."""
    table = read_table(path, Layout(units, [required], ignored=ignored))
    table.tell_notes()
    return table


def headings_of(source: Path | Mapping[str, Any]) -> list[str]:
    """Of a table with a column `time`, in lower case and without their units, before it is known what they may be."""
    if isinstance(source, Path):
        headings = CsvFile(source, Layout({"time": "s"}, [("time",)])).headings
    else:
        headings = [str(key) for key in source.keys()]  # noqa: SIM118  (a data frame is no Mapping)
    return [name_and_unit(heading)[0].lower() for heading in headings]


def read_table(source: Path | Mapping[str, Any], layout: Layout, name: str = "") -> Table:
    """From a file, or from columns by their headings, which messages then call `name`."""
    if not isinstance(source, Path):
        return _from_columns(source, layout, name)
    blocks, count = [], 0
    for block in CsvFile(source, layout).blocks():
        blocks.append(block)
        if (count := count + sum(map(len, block.columns.values()))) > MOST_NUMBERS:
            raise SingletrackError(f"{source} has more than the limit of {MOST_NUMBERS:,} numbers to be used")
    first = blocks[0]
    columns = {name: np.concatenate([block.columns.pop(name) for block in blocks]) for name in list(first.columns)}
    return Table(first.name, columns, np.concatenate([np.asarray(block.lines) for block in blocks]), first.notes)


def _from_columns(source: Mapping[str, Any], layout: Layout, name: str) -> Table:
    keys = list(source.keys())
    found = match(name, [str(key) for key in keys], layout)
    table = Table(name, {}, notes=found.notes)
    for column in found.columns:
        try:
            values = np.array(source[keys[column.position]], float)
        except (TypeError, ValueError):
            raise SingletrackError(f"{name}: {column.name} must be a number or a sequence of numbers") from None
        if values.ndim > 1 or not values.size:
            raise SingletrackError(f"{name}: {column.name} has the shape {values.shape}, and must be one column")
        if (bad := np.flatnonzero(np.isinf(values) if column.name in layout.gaps else ~np.isfinite(values))).size:
            raise SingletrackError(f"{table.place(bad[0])}: {column.name} is not a finite number")
        table.columns[column.name] = conversion_of(column, layout, name)(values)
    lengths = {heading: len(values) for heading, values in table.columns.items() if values.ndim}
    if len(set(lengths.values())) > 1:
        raise SingletrackError(f"{name}: the columns differ in length: {lengths}")
    table.columns.update({n: np.full(max(lengths.values(), default=1), v) for n, v in table.columns.items()})
    return table


class CsvFile:
    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._layout, self._decimal = path, layout, ""
        self._delimiter, self._header_line, self.headings = self._find_header()
        place = f"{path}, line {self._header_line}"
        self._columns, spare, self._notes = match(place, self.headings, layout)
        self.names = [column.name for column in self._columns]
        named = [position for position, heading in enumerate(self.headings) if heading.strip()]
        self._fewest_cells = max(position for position in named if position not in spare) + 1
        # An unnamed first column is a data frame's index.
        self._unnamed = [position for position in range(1, len(self.headings)) if position not in named]
        self._read_units_row()
        self._conversions = [conversion_of(column, layout, place) for column in self._columns]

    def blocks(self, first_line: int = 0) -> Iterator[Table]:
        rows, count, size = self._rows(first_line), 0, _BLOCK_CELLS // len(self._columns) + 1
        while block := list(islice(rows, size)):
            lines, cells = np.array([line for line, _ in block]), list(chain.from_iterable(row for _, row in block))
            if not self._decimal and self._needs_decimal_mark(cells):
                every_cell = ((line, cell) for line, row in self._rows() for cell in row)
                self._decimal = decimal_mark(str(self._path), every_cell, self._delimiter)
            count += len(block)
            yield self._table(lines, cells, self._decimal or ".")
        if not count:
            raise SingletrackError(f"{self._path} has no rows of numbers under its header")

    def _needs_decimal_mark(self, cells: list[str]) -> bool:
        """Finding it takes a pass over the whole file, which an ordinary one is spared."""
        text = "".join(cells)
        return "," in text or ("." in text and all(may_be_grouped(cell) for cell in cells if "." in cell))

    def _table(self, lines: NDArray[np.integer], cells: list[str], decimal: str) -> Table:
        try:
            values = np.array(cells, float) if decimal == "." else None
        except ValueError:
            values = None
        if values is None:
            values = np.array([number(cell, decimal) for cell in cells])
        table, width = Table(str(self._path), {}, lines, self._notes), len(self._columns)
        for index in np.flatnonzero(~np.isfinite(values)).tolist():
            name, cell = self.names[index % width], cells[index].strip()
            if name not in self._layout.gaps or cell.lower() not in ("", "nan", "na"):
                cause = f"is {cell!r:.80}, which is not a finite number" if cell else "is empty"
                raise SingletrackError(f"{table.place(index // width)}: the cell of {name} {cause}")
        for offset, (name, convert) in enumerate(zip(self.names, self._conversions, strict=True)):
            table.columns[name] = convert(values[offset::width])
        return table

    def _lines(self) -> Iterator[tuple[int, str]]:
        with open_text(self._path, MOST_BYTES) as file:
            for line, text in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), 1):
                if len(text) == _LONGEST_LINE:
                    raise SingletrackError(f"{self._path}, line {line} is longer than {_LONGEST_LINE:,} characters")
                yield line, text

    def _cells(self, line: int, text: str, delimiter: str) -> list[str]:
        """Line by line, since a stray quote in a title must not swallow the rest."""
        text = text.strip().removeprefix("# ").lstrip() if delimiter == " " else text.rstrip("\n")
        try:
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise SingletrackError(f"{self._path}, line {line}: {error}") from None

    def _find_header(self) -> tuple[str, int, list[str]]:
        """The last line before the numbers that best names the required columns, under whichever separator."""
        head, found = list(islice(self._lines(), _TITLE_LINES)), []
        for delimiter in _DELIMITERS:
            complete = False
            for line, text in head:
                cells = self._cells(line, text, delimiter)
                numbers = sum(map(looks_like_number, cells))
                if complete and numbers and looks_like_number(cells[0]) + numbers > 1:
                    break
                if 2 * numbers <= len(cells) and (completeness := self._layout.completeness(cells)):
                    named = sum(bool(self._layout.known(cell)) for cell in cells)
                    found.append(((completeness, named, delimiter != " ", line, len(cells)), delimiter, line, cells))
                    complete |= completeness == 1 and not numbers
        if not found:
            first = next((text.strip() for _, text in head if text.strip()), "")
            names = " or ".join(dict.fromkeys(group[0] for group in self._layout.required))
            raise SingletrackError(
                f"{self._path} has no header line with a column named {names}; it begins {first!r:.80}"
            )
        return max(found, key=itemgetter(0))[1:]

    def _read_units_row(self) -> None:
        """Loggers write the units under the names."""
        self._units_cells: Sequence[str] | None = None
        line, cells = next(self._rows(), (0, ["0"]))
        units = [cell.strip().strip("[]()") for cell in cells]
        if not any(
            looks_like_number(unit)
            or np.isfinite(number(unit, "."))
            or unit[:4].isdigit()  # a date
            or unit.lower().startswith(("nan", "#"))
            for unit in units
        ):
            self._columns = [
                column._replace(unit=column.unit or unit) for column, unit in zip(self._columns, units, strict=True)
            ]
            self._units_cells = cells
            for column in self._columns:
                conversion_of(column, self._layout, f"{self._path}, line {line}")

    def _rows(self, first_line: int = 0) -> Iterator[_Row]:
        delimiter, positions = self._delimiter, [column.position for column in self._columns]
        delimiters, splits = len(self.headings) - 1, max(positions) + 1
        wanted = itemgetter(*positions) if len(positions) > 1 else itemgetter(slice(splits - 1, splits))
        may_be_plain = delimiter != " " and not self._unnamed
        for line, text in islice(self._lines(), max(self._header_line, first_line - 1), None):
            begins_plainly = text[:2].lstrip("-")[:1].isdigit()
            if may_be_plain and begins_plainly and text.count(delimiter) == delimiters and '"' not in text:
                yield line, wanted(text.split(delimiter, splits))
            elif (cells := self._irregular(line, text)) and wanted(cells) != self._units_cells:
                yield line, wanted(cells)

    def _irregular(self, line: int, text: str) -> list[str] | None:
        """The cells of a line that is not plain numbers, or None if it is to be passed over."""
        cells, place = self._cells(line, text, self._delimiter), f"{self._path}, line {line}"
        first = next((cell for cell in cells if cell.strip()), None)
        if first is None:
            return None
        if not looks_like_number(first) and self._layout.completeness(cells) == 1:  # files joined end to end
            names, own = ([*filter(None, map(self._layout.known, row))] for row in (cells, self.headings))
            if len(names) > 1 and names != own:
                raise SingletrackError(f"{place}: a second header, which differs from that in line {self._header_line}")
            if names == own:
                return None
        if _COMMENT.match(text.lstrip('"')):
            return None
        stray = [*cells[len(self.headings) :], *(cells[n] for n in self._unnamed if n < len(cells))]
        if len(cells) < self._fewest_cells or any(map(str.strip, stray)):
            named = len(self.headings) - len(self._unnamed)
            commas = self._delimiter == "," and len(cells) > named
            hint = "; numbers with decimal commas need semicolons between them" if commas else ""
            raise SingletrackError(f"{place}: {len(cells)} cells under {named} column names{hint}")
        return cells
