"""Class names: their order, their positions, and how many are too many."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._limits import MAX_CLASSES, MAX_LABEL_CELLS
from alphacut._typing import Array, Ints

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray, range)


def as_column(values: Any) -> Any:
    """Return one value a row, by position, without turning any into text."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series | pd.Index):
        is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind != "M"
        return values.to_numpy() if is_plain else values.array
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"Expected one value a row, got {values!r}; pass a list.")
    if not hasattr(values, "shape"):
        cells = pd.Series(list(values), dtype=object)
        # With a blank among them, whole numbers would be inferred as floats.
        return as_column(cells if cells.hasnans else cells.infer_objects())
    if len(values.shape) != 1:
        raise InputError(f"Expected one column, got shape {values.shape}.")
    return values


def factorize(values: Any) -> tuple[Ints, list[Any]]:
    """Return each row's code (-1 if blank), and the distinct values as first seen."""
    column = as_column(values)
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # Lists, sets and arrays cannot be hashed.
        frozen = [tuple(v) if isinstance(v, COLLECTIONS) else v for v in column]
        for row, value in enumerate(frozen):
            if isinstance(value, dict):
                raise RowError(
                    row, f"{value!r} is a mapping; pass degrees as a data frame."
                ) from None
        codes, distinct = pd.factorize(pd.Series(frozen, dtype=object))
    return codes, [plain(value) for value in distinct]


def plain(name: Any) -> Any:
    """Return a NumPy scalar as its Python value."""
    return name.item() if isinstance(name, np.generic) else name


def first_row(codes: Ints, code: int) -> int:
    """Return where a distinct value first occurs."""
    return int(np.argmax(codes == code))


def name_array(names: Iterable[Any]) -> Array:
    """Return names as a numeric array if all are numbers, else as objects."""
    names = [plain(name) for name in names]
    if len({isinstance(name, bool) for name in names}) == 1 and all(
        isinstance(name, Real) for name in names
    ):
        return np.array(names)
    return np.fromiter(names, dtype=object, count=len(names))


def sorted_names(names: Iterable[Any]) -> Array:
    """Sort as scikit-learn does; numbers come before text."""
    return name_array(
        sorted(
            names, key=lambda n: (0, n, "") if isinstance(n, Real) else (1, 0, str(n))
        )
    )


def check_classes(classes: Any, n_columns: int | None = None) -> Array:
    """Return the user's class list as an array, or 0, 1, ... if there is none."""
    if classes is None:
        return np.arange(n_columns or 0)
    codes, distinct = factorize(classes)
    if (codes < 0).any():
        raise InputError("classes holds a missing value; name every class.")
    if len(distinct) < len(codes):
        repeated = distinct[int(np.bincount(codes).argmax())]
        raise InputError(f"classes holds {repeated!r} twice; name each class once.")
    if n_columns not in (None, len(distinct)):
        raise InputError(
            f"There are {n_columns} columns but {len(distinct)} classes; "
            "name one class a column."
        )
    return name_array(distinct)


def check_class_count(n_rows: int, n_classes: int) -> None:
    """Refuse a rows x classes matrix past the limits, before it is built."""
    if n_classes > MAX_CLASSES or n_rows * n_classes > MAX_LABEL_CELLS:
        raise InputError(
            f"The labels have {n_classes:,} classes in {n_rows:,} rows; the limits are "
            f"{MAX_CLASSES:,} classes and {MAX_LABEL_CELLS:,} rows × classes. If the "
            "column is an id, choose another; if it holds numbers, use Intervals."
        )


def unknown_class(name: object, classes: Iterable[Any]) -> str:
    """Describe a name that is no class."""
    classes = list(classes)
    return (
        f"{name!r} is not one of the classes ({listed(classes)})."
        f"{suggest(name, classes)} Correct it, or add it to the classes."
    )


def class_positions(names: Any, classes: Array) -> Ints:
    """Return each name's position among the classes, or -1 where it is blank."""
    codes, distinct = factorize(names)
    position = {name: index for index, name in enumerate(classes.tolist())}
    for code, name in enumerate(distinct):
        if name not in position:
            raise RowError(first_row(codes, code), unknown_class(name, classes))
    return np.array([*(position[name] for name in distinct), -1])[codes]
