"""Class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._typing import Floats
from alphacut.labels import FuzzyLabels
from alphacut.labels._names import unknown_class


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
