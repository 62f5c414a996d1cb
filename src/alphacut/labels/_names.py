"""Class names: their order, their positions, and how many are too many."""

import itertools
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._frames import as_pandas
from alphacut._limits import MAX_CLASSES, MAX_LABEL_CELLS
from alphacut._typing import Array, Ints

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray, range)


def as_column(values: Any) -> Any:
    """Return one value a row, by position, without turning any into text."""
    values = as_pandas(values)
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
    names = distinct.tolist()
    return codes, list(map(plain, names)) if distinct.dtype == object else names


def members_of(cells: list[Any]) -> tuple[list[Any], Ints]:
    """Return the collections' members and the other cells in one list, and whose."""
    if not any(issubclass(kind, COLLECTIONS) for kind in set(map(type, cells))):
        return cells, np.arange(len(cells))
    groups = [cell if isinstance(cell, COLLECTIONS) else (cell,) for cell in cells]
    owner = np.repeat(np.arange(len(cells)), list(map(len, groups)))
    return list(itertools.chain.from_iterable(groups)), owner


def read_each(
    read: Callable[[Any], Any], distinct: Iterable[Any], row_of: Callable[[int], int]
) -> list[Any]:
    """Read each distinct value, and lay an error on the row that `row_of` gives."""
    results = []
    try:
        for value in distinct:
            results.append(read(value))
    except InputError as error:
        raise RowError(row_of(len(results)), str(error)) from None
    return results


def plain(name: Any) -> Any:
    """Return a NumPy scalar as its Python value."""
    return name.item() if isinstance(name, np.generic) else name


def spelled(name: Any) -> str:
    """Spell a name as a cell would: a column with blanks turns 1 into 1.0."""
    if isinstance(name, str):
        return name.strip()
    name = plain(name)
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def blank_words(missing: object) -> set[str]:
    """Give the cells that say nothing, folded, with one or more of the user's words."""
    is_several = isinstance(missing, Iterable) and not isinstance(missing, str)
    words: Any = missing if is_several else [] if missing is None else [missing]
    return {"", "?", *(spelled(word).casefold() for word in words)}


def first_row(codes: Ints, code: int) -> int:
    """Return where a distinct value first occurs."""
    return int(np.argmax(codes == code))


def cell_error(codes: Ints, code: Any, cell: object, problem: str) -> RowError:
    """Make an error at a distinct cell's first row; `problem` follows its value."""
    shown = repr(cell) if len(repr(cell)) < 80 else repr(cell)[:70] + "..."
    return RowError(first_row(codes, code), f"{shown} {problem}")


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
    return np.append(locate(distinct, classes, lambda c: first_row(codes, c)), -1)[
        codes
    ]


def locate(names: list[Any], classes: Array, row_of: Callable[[int], int]) -> Ints:
    """Return each distinct name's position among the classes; that of None is -1."""
    position = {None: -1} | {name: k for k, name in enumerate(classes.tolist())}
    for code, name in enumerate(names):
        if name not in position:
            raise RowError(row_of(code), unknown_class(name, classes))
    return np.array([position[name] for name in names], np.intp)


def reordered(matrix: Array, classes: Any, wanted: Any) -> Array:
    """Move the columns of a rows × `classes` matrix into the order of `wanted`."""
    if list(classes) == list(wanted):
        return matrix
    return matrix.take(class_positions(wanted, name_array(classes)), axis=1)
