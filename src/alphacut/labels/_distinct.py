"""Reading a column of intervals or rankings once per distinct cell."""

from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError
from alphacut._frames import as_pandas
from alphacut._limits import MAX_CELL_LENGTH
from alphacut._typing import Ints
from alphacut.labels._names import cell_error


def distinct_cells(cells: Any) -> tuple[Ints, list[Any]]:
    """Return each row's code (-1 if blank), and the distinct cells, lists as tuples."""
    cells = as_pandas(cells)
    if isinstance(cells, str | set | dict) or not hasattr(cells, "__len__"):
        raise InputError("Pass a list or a column of cells, one for each row.")
    if getattr(cells, "ndim", 1) != 1:
        raise InputError(f"The cells have shape {cells.shape}; pass one column.")
    column = pd.Series(cells, dtype=object if isinstance(cells, list) else None)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "mixed":
        column = column.map(_hashable)
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    for code, cell in enumerate(values):
        if isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH:
            problem = f"is longer than {MAX_CELL_LENGTH:,} characters."
            raise cell_error(codes, code, cell, problem)
    return codes, values


def _hashable(cell: object) -> object:
    if isinstance(cell, list | tuple | np.ndarray):
        is_flat = set(map(type, cell)) <= {str}
        return tuple(cell if is_flat else map(_hashable, cell))
    return frozenset(cell) if isinstance(cell, set) else cell
