"""Columns of names, and of sets of names, taken literally."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import InputError, RowError, listed
from alphacut._typing import Array, Floats, Ints
from alphacut.labels._names import (
    COLLECTIONS,
    check_class_count,
    check_classes,
    factorize,
    first_row,
    plain,
    sorted_names,
    unknown_class,
)


def read_names(y: Any, classes: Any, missing: Any, ordered: bool) -> tuple[Ints, Array]:
    """Return each row's position among the classes (-1 if blank), and the classes."""
    codes, distinct = factorize(y)
    blanks = {"", *(missing if isinstance(missing, COLLECTIONS) else [missing])}
    for code, name in enumerate(distinct):
        if isinstance(name, COLLECTIONS):
            raise RowError(
                first_row(codes, code),
                f"{name!r} is a collection; use FuzzyLabels.from_sets.",
            )
    if (
        classes is None
        and ordered
        and getattr(getattr(y, "dtype", None), "ordered", False)
    ):
        classes = y.dtype.categories
    classes = _class_list(set(distinct) - blanks, classes, ordered)
    members = [() if name in blanks else (name,) for name in distinct]
    positions = [
        found[0] if found else -1 for found in _locate(members, codes, classes)
    ]
    return np.array([*positions, -1])[codes], classes


def read_sets(sets: Any, classes: Any, ordered: bool) -> tuple[Ints, Floats, Array]:
    """Return each row's code (-1 if blank), the distinct masks and the classes."""
    codes, distinct = factorize(sets)
    members = [
        [plain(name) for name in (cell if isinstance(cell, COLLECTIONS) else [cell])]
        for cell in distinct
    ]
    for code, names in enumerate(members):
        if not names or any(isinstance(n, COLLECTIONS) or pd.isna(n) for n in names):
            raise RowError(
                first_row(codes, code),
                f"{names!r} "
                + (
                    "holds a value that is no name"
                    if names
                    else "has no possible class"
                )
                + "; list the candidates, or use None if the row is unlabelled.",
            )
    classes = _class_list(
        {name for names in members for name in names}, classes, ordered
    )
    check_class_count(len(codes), len(classes))
    masks = np.zeros((len(members), len(classes)))
    for mask, positions in zip(masks, _locate(members, codes, classes), strict=True):
        mask[positions] = 1
    return codes, masks, classes


def _class_list(seen: set[Any], classes: Any, ordered: bool) -> Array:
    if classes is None and ordered and not all(isinstance(n, Real) for n in seen):
        raise InputError(
            f"The order of {listed(sorted_names(seen))} is unknown; "
            "pass the classes, lowest first."
        )
    classes = sorted_names(seen) if classes is None else check_classes(classes)
    if not len(classes):
        raise InputError("No row is labelled, so there are no classes.")
    return classes


def _locate(
    members: Iterable[Iterable[Any]], codes: Ints, classes: Array
) -> list[list[int]]:
    position = {name: index for index, name in enumerate(classes.tolist())}
    located: list[list[int]] = []
    try:
        located.extend([position[name] for name in names] for names in members)
    except KeyError as error:
        raise RowError(
            first_row(codes, len(located)), unknown_class(error.args[0], classes)
        ) from None
    return located
