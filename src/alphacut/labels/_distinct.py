"""Reading a column of intervals or rankings once per distinct cell."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError
from alphacut._limits import MAX_CELL_LENGTH
from alphacut._typing import Ints

Reading = TypeVar("Reading")


class Unreadable(Exception):
    """What is wrong with a cell, as a sentence that follows the cell's value."""


def as_words(missing: object) -> list[object]:
    """Accept one word for a missing value, several, or none."""
    if isinstance(missing, Iterable) and not isinstance(missing, str):
        return list(missing)
    return [] if missing is None else [missing]


def read_distinct(
    cells: Any, read: Callable[[Any], Reading], blank: Reading
) -> tuple[list[Reading], Ints]:
    """Return the distinct cells' readings, and each row's position among them."""
    if isinstance(cells, str | set | dict) or not hasattr(cells, "__len__"):
        raise InputError("Pass a list or a column of cells, one for each row.")
    if getattr(cells, "ndim", 1) != 1:
        raise InputError(f"The cells have shape {cells.shape}; pass one column.")
    column = pd.Series(cells, dtype=object if isinstance(cells, list) else None)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "mixed":
        column = column.map(_hashable)
    index, distinct = pd.factorize(column)
    readings = []
    for cell in distinct.tolist():
        try:
            if isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH:
                raise Unreadable(f"is longer than {MAX_CELL_LENGTH:,} characters.")
            readings.append(read(cell))
        except Unreadable as problem:
            shown = repr(cell) if len(repr(cell)) < 80 else repr(cell)[:70] + "..."
            row = int(np.argmax(index == len(readings)))
            raise RowError(row, f"{shown} {problem}") from None
    # pandas numbers a blank cell -1, which picks the last reading.
    return [*readings, blank], index


def _hashable(cell: object) -> object:
    if isinstance(cell, list | tuple | np.ndarray):
        return tuple(map(_hashable, cell))
    return frozenset(cell) if isinstance(cell, set) else cell
