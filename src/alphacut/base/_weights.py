"""Sample and class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError
from alphacut._typing import Floats
from alphacut.labels import FuzzyLabels
from alphacut.labels._names import unknown_class


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Return one finite, non-negative weight a row, in an array of our own."""
    weights = np.array(
        1.0 if sample_weight is None else sample_weight, dtype=np.float64
    )
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {weights.shape}; give one weight for each of the "
            f"{n_rows:,} rows."
        )
    if (invalid := ~((weights >= 0) & np.isfinite(weights))).any():
        row = int(invalid.argmax())
        raise RowError(
            row, f"sample_weight is {weights[row]}; use a number, 0 or more."
        )
    if not weights.any():
        raise InputError(
            "Every sample weight is zero; give some row a positive weight."
        )
    return weights


def class_weights(class_weight: Any, labels: FuzzyLabels, weights: Floats) -> Floats:
    """Return one weight a class. "balanced" counts each row by Eq. 33."""
    if isinstance(class_weight, Mapping):
        classes = labels.classes.tolist()
        absent = [name for name in class_weight if name not in classes]
        # A fold may lack a class, but then every other class has its weight.
        if absent and not set(classes) <= set(class_weight):
            raise InputError(f"class_weight: {unknown_class(absent[0], classes)}")
        per_class = np.array(
            [class_weight.get(name, 1) for name in classes], np.float64
        )
        if not (((per_class >= 0) & np.isfinite(per_class)).all() and per_class.any()):
            raise InputError(f"class_weight is {class_weight}; use positive numbers.")
        return per_class
    if class_weight != "balanced":
        raise InputError(f"class_weight is {class_weight!r}; use 'balanced' or a dict.")
    totals = (weights * labels.is_labelled) @ labels.to_probabilities()
    even = totals.sum() / np.count_nonzero(totals)
    return np.divide(even, totals, out=np.ones_like(totals), where=totals > 0)
