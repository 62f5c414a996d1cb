"""Columns of names, and of sets of names, taken literally."""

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
    locate,
    members_of,
    plain,
    sorted_names,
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
    named = [None if name in blanks else name for name in distinct]
    positions = locate(named, classes, lambda code: first_row(codes, code))
    return np.append(positions, -1)[codes], classes


def read_sets(sets: Any, classes: Any, ordered: bool) -> tuple[Ints, Floats, Array]:
    """Return each row's code (-1 if blank), the distinct masks and the classes."""
    codes, distinct = factorize(sets)
    members, cell = members_of(distinct)
    name, names = pd.factorize(np.fromiter(members, object, len(members)))
    is_name = np.array([*(not isinstance(n, COLLECTIONS) for n in names), False])
    sizes = np.bincount(cell, minlength=len(distinct))
    for wrong, problem in [
        (np.flatnonzero(sizes == 0), "has no possible class"),
        (cell[~is_name[name]], "holds a value that is no name"),
    ]:
        for code in wrong[:1]:
            raise RowError(
                first_row(codes, code),
                f"{list(distinct[code])!r} {problem}; list the candidates, or use None "
                "if the row is unlabelled.",
            )
    names = list(map(plain, names))
    classes = _class_list(set(names), classes, ordered)
    check_class_count(len(codes), len(classes))
    positions = locate(
        names, classes, lambda code: first_row(codes, cell[first_row(name, code)])
    )
    masks = np.zeros((len(distinct), len(classes)))
    masks[cell, positions[name]] = 1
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
