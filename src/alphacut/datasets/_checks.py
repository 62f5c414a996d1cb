"""Checks that the simulations share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError
from alphacut.labels import FuzzyLabels, LabelRows, as_fuzzy


def true_labels(y: Any, classes: ArrayLike | None) -> FuzzyLabels:
    """Read one known class a row."""
    if isinstance(y, LabelRows):
        if classes is not None:
            raise InputError("These labels have their own classes; leave classes out.")
        truth = as_fuzzy(y)
    else:
        truth = FuzzyLabels.from_labels(y, classes)
    vague = np.flatnonzero(~truth.is_precise)
    if vague.size:
        raise RowError(
            vague[0], "its class is not known; simulate from one true class a row."
        )
    return truth


def check_shares(name: str, value: ArrayLike) -> None:
    """Refuse a number, or any of several, outside [0, 1]."""
    shares = np.asarray(value)
    if shares.dtype.kind not in "fiu" or not ((shares >= 0) & (shares <= 1)).all():
        raise InputError(f"{name} is {value!r}; it must lie between 0 and 1.")
