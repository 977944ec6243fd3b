"""Which rows of a batch a user means, and values that are one for all of them or one for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from singletrack.fmu.batch.batch import Rows
from singletrack.harness.files.names import flattened
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Variable

_OF_THE_START = ("initial.", "offset.")


def picked(count: int, where: Any) -> Rows:
    """`where` is None for all, a mask, or the rows' numbers."""
    every = np.arange(count)
    if where is None:
        return every
    try:
        rows: Rows = every[np.asarray(where)].reshape(-1) if np.size(where) else every[:0]
    except IndexError as error:
        raise SingletrackError(f"where must pick among {count} bicycles: {error}") from None
    if len(set(rows.tolist())) < len(rows):
        raise SingletrackError("where names a bicycle twice")
    return rows


def columns_of(values: Mapping[str, Any], count: int, where: Any, place: str) -> dict[str, Any]:
    """Each value as it is, or as an array with one for each picked row. With a mask, one for every row will do."""
    columns, wanted = flattened(values), len(picked(count, where))
    for name, value in columns.items():
        if np.ndim(value):
            column: NDArray[Any] = value if isinstance(value, np.ndarray) else np.array(list(value), object)
            if len(column) == count and np.asarray(where).dtype == bool:
                column = column[where]
            if len(column) != wanted:
                raise SingletrackError(f"{place}: {name} has {len(column)} values for {wanted} bicycles")
            columns[name] = column
    return columns


def are_of_the_start(columns: Mapping[str, Any], variables: Mapping[str, Variable]) -> bool:
    """Whether all are valid numbers for settings that change no other, so that they can go straight to the batch."""
    for name, column in columns.items():
        variable, values = variables.get(name), np.asarray(column)
        if not (variable and name.startswith(_OF_THE_START) and variable.kind is float):
            return False
        values = np.array(values.tolist()) if values.dtype == object else values
        if values.dtype.kind not in "if" or values.ndim > 1:
            return False
        if not ((values >= variable.minimum) & (values <= variable.maximum) & np.isfinite(values)).all():
            return False
    return True
