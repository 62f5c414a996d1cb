"""Any accepted `y`, turned into class labels by position."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from alphacut._errors import InputError, RowError
from alphacut._frames import as_pandas
from alphacut.labels._fuzzy import FuzzyLabels
from alphacut.labels._names import COLLECTIONS, factorize, first_row, sorted_names
from alphacut.labels._notation import read_cells
from alphacut.labels._ratings import Ratings
from alphacut.labels._rows import LabelRows
from alphacut.labels._transforms import ROUNDING, as_matrix

_MAY_BE_NOTATION = re.compile(
    r"(?i)[|!?:,;/=≤≥]|\.\.|\sor\s|not\s|\d\s*(?:[-–—…]|to)\s*-?\d"
)


def as_labels(y: Any, classes: Iterable[Any] = ()) -> FuzzyLabels | Ratings:
    """Turn what people already hold into labels.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
        One column of precise labels, a column of lists or sets, or a float or Boolean
        matrix or frame: degrees if each row's largest is 1, probabilities if each row
        sums to 1.
    classes : array-like, optional
        Classes known from elsewhere, such as a model's, which a bare column may lack.

    Returns
    -------
    FuzzyLabels or Ratings

    Examples
    --------
    >>> as_labels([{"cat"}, {"cat", "dog"}, {"fox"}])
    FuzzyLabels(3 rows, 3 classes: cat, cat|dog, fox)
    """
    if isinstance(y, FuzzyLabels | Ratings):
        return y
    if y is None:
        raise InputError(
            "This estimator requires y to be passed, but the target y is None."
        )
    if isinstance(y, LabelRows):
        raise InputError(
            f"{type(y).__name__} are not class labels; use a regressor for Intervals "
            "and a ranker for Rankings."
        )
    y = as_pandas(y)
    if not hasattr(y, "shape") and (hasattr(y, "__array__") or _is_numeric_matrix(y)):
        y = np.asarray(y)
    if len(getattr(y, "shape", ())) != 2:
        return _from_column(y, classes)
    if y.shape[1] != 1 or sparse.issparse(y):
        return _from_matrix(y)
    from sklearn.exceptions import DataConversionWarning

    warnings.warn(
        "A column-vector y was passed when a 1d array was expected.",
        DataConversionWarning,
        stacklevel=2,
    )
    return _from_column(y if hasattr(y, "columns") else np.ravel(y), classes)


def as_fuzzy(y: Any, classes: Iterable[Any] = ()) -> FuzzyLabels:
    """Do as `as_labels`, and turn ratings into votes.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    classes : array-like, optional
        As in `as_labels`.

    Returns
    -------
    FuzzyLabels
    """
    labels = as_labels(y, classes)
    return labels.to_fuzzy() if isinstance(labels, Ratings) else labels


def from_degrees_or_probabilities(
    values: Any, classes: Any = None, ordered: bool = False
) -> FuzzyLabels:
    """Read degrees if each row's largest is 1, probabilities if each sums to 1.

    Parameters
    ----------
    values : array-like of shape (n_samples, n_classes)
    classes : array-like of shape (n_classes,), optional
        The columns' names. By default a frame's, or 0, 1, ...
    ordered : bool, default=False
        Whether the classes are grades, lowest first.

    Returns
    -------
    FuzzyLabels
    """
    values = as_pandas(values)
    matrix = as_matrix(values, "y")
    largest, totals = matrix.max(axis=1), matrix.sum(axis=1)
    # Rows that fit only one reading vote, so that the error falls on the odd row.
    like_degrees = (largest >= 1 - ROUNDING) & (totals > 1 + ROUNDING)
    like_probabilities = (largest < 1 - ROUNDING) & (np.abs(totals - 1) < 0.1)
    if like_probabilities.sum() > like_degrees.sum():
        return FuzzyLabels.from_probabilities(values, classes, ordered)
    return FuzzyLabels(values, classes, ordered)


def _is_numeric_matrix(y: Any) -> bool:
    return (
        isinstance(y, list | tuple)
        and all(isinstance(row, list | tuple | np.ndarray) for row in y)
        and len({len(row) for row in y}) == 1
        and np.asarray(y).dtype.kind in "biuf"
    )


def _from_matrix(y: Any) -> FuzzyLabels:
    dtypes = list(y.dtypes) if isinstance(y, pd.DataFrame) else [y.dtype]
    kinds = {getattr(dtype, "kind", "O") for dtype in dtypes}
    if kinds <= set("iu") or not kinds <= set("biuf"):
        held = "integers" if kinds <= set("iu") else "names"
        raise InputError(
            f"y has {y.shape[1]} columns of {held}, which may be sets, counts or "
            "raters. Say which, with FuzzyLabels.from_sets(y), "
            "FuzzyLabels.from_counts(y) or Ratings(y). scikit-learn's "
            "cross_val_predict recodes labels like this; alphacut.model_selection has "
            "its own."
        )
    return from_degrees_or_probabilities(y)


def _from_column(y: Any, known: Iterable[Any]) -> FuzzyLabels:
    codes, distinct = factorize(y)
    classes = None
    if seen := set(() if known is None else known):
        for value in distinct:
            seen.update(value if isinstance(value, COLLECTIONS) else [value])
        classes = sorted_names(seen - {"", None})
    if any(isinstance(value, COLLECTIONS) for value in distinct):
        for code, cell in enumerate(distinct):
            if isinstance(cell, tuple) and len({*Counter(cell).values()}) > 1:
                raise RowError(
                    first_row(codes, code),
                    f"{list(cell)} repeats a class, as votes do. Read votes with "
                    "Ratings(list(y)), and candidates with FuzzyLabels.from_sets(y).",
                )
        return FuzzyLabels.from_sets(y, classes)
    for code, value in enumerate(distinct):
        if isinstance(value, complex):
            raise InputError("Complex data not supported.")
        if isinstance(value, float) and not value.is_integer():
            raise RowError(
                first_row(codes, code),
                f"y contains infinity ({value}); use a class name, or NaN if unknown."
                if math.isinf(value)
                else f"Unknown label type: continuous, such as {value}. For the "
                "probability of the second of two classes use "
                "FuzzyLabels.from_probabilities(y), for class names "
                "FuzzyLabels.from_labels(y), and for measurements a regressor.",
            )
    names = [value for value in distinct if isinstance(value, str) and value.strip()]
    if cell := _first_in_notation(names):
        raise RowError(
            first_row(codes, distinct.index(cell)),
            f"{cell!r} looks like the label notation. Read the whole column once with "
            "FuzzyLabels.parse(y), or take names literally with "
            "FuzzyLabels.from_labels(y).",
        )
    return FuzzyLabels.from_labels(y, classes)


def _first_in_notation(names: list[str]) -> str | None:
    """Return a cell that `parse` would not read as one plain name."""
    if not any(map(_MAY_BE_NOTATION.search, names)):
        return None
    try:
        # Twice, so that a list of distinct names is not taken for ids.
        read = read_cells(names * 2)
    except RowError as error:
        return names[error.row]
    except InputError:
        return next((name for name in names if name.strip()[0] in "?!"), None)
    classes = set(read.classes)
    return next((name for name in names if name.strip() not in classes), None)
