"""Numbers as any country's spreadsheet writes them."""

import math
import re
import unicodedata
from collections.abc import Iterable

from singletrack.model.errors import SingletrackError

_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_ACCOUNTANTS_MINUS = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_TRUTH = {"true": "1", "false": "0"}
_NUMBER_LIKE = re.compile(r"\s*[(+−-]?[.,]?\d[\d.,\s'’]*([eE][+-]?\d+|[)-])?\s*")


def looks_like_number(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(cell))


def may_be_grouped(cell: str) -> bool:
    """`1.250`, which is over a thousand in a file with decimal commas."""
    return bool(_GROUPED["."].fullmatch(cell.strip()))


def decimal_mark(name: str, cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """From all of a file's cells, each with its line. A number such as 1,250 is read only if others in the file, or
    its semicolons, show what the comma means."""
    proofs, doubts, has_whole_numbers = dict[str, tuple[int, str]](), dict[str, tuple[int, str]](), False
    for line, cell in cells:
        mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else ""
        if mark and looks_like_number(cell):
            (doubts if _GROUPED[mark].fullmatch(cell.strip()) else proofs).setdefault(mark, (line, cell.strip()))
        has_whole_numbers |= not mark and bool(cell.strip().strip("0"))
    seen = doubts | proofs
    if "," not in seen:
        # Semicolons are the habit of countries in which 520 and 1.150 are both whole numbers.
        if proofs or not (doubts and has_whole_numbers and delimiter == ";"):
            return "."
    elif len(proofs) == 1 and not (delimiter == ";" and "." in proofs):
        return next(iter(proofs))
    elif not proofs and delimiter == ";" and "." not in doubts:
        return ","
    (line, cell), mark = (seen[","], "comma") if "," in seen else (seen["."], "point")
    raise SingletrackError(
        f"{name}, line {line}: is the {mark} in {cell} a decimal mark? "
        "Use one mark throughout, and no thousands separators"
    )


def number(cell: str, decimal: str) -> float:
    """NaN for anything else."""
    plain = _ACCOUNTANTS_MINUS.sub(r"-\1\2", unicodedata.normalize("NFKC", cell).strip().replace("−", "-"))
    whole, mark, fraction = _SPACED.sub("", _TRUTH.get(plain.lower(), plain)).partition(decimal)
    grouping = "," if decimal == "." else "."
    if _GROUPED[grouping].fullmatch(whole):
        whole = whole.replace(grouping, "")
    try:
        return float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        return math.nan
