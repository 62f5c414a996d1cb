"""Class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._state import Stored
from alphacut._typing import Array, Floats
from alphacut.labels import FuzzyLabels, unknown_class

_LEAST_FACTOR = 1e-12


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
        if not (per_class.min() >= 0 and 1e-9 <= per_class.max() <= 1e9):
            raise InputError(
                f"class_weight is {class_weight}; use positive numbers, the largest "
                "between 1e-9 and 1e9."
            )
        return per_class
    if class_weight != "balanced":
        raise InputError(f"class_weight is {class_weight!r}; use 'balanced' or a dict.")
    totals = (weights * labels.is_labelled) @ labels.to_probabilities()
    even = totals.sum() / np.count_nonzero(totals)
    return np.divide(even, totals, out=np.ones_like(totals), where=totals > 0)


def class_factors(class_weight: Any, classes: Array, drawn: Floats) -> Floats | None:
    """Return what multiplies each class's probability, given the weight that it drew.

    A full-grown tree has pure leaves whatever its rows weigh, so weighting the training
    rows would hardly move the predictions. Bayes' rule moves them exactly.
    """
    if class_weight is None:
        return None
    factors: Floats
    if class_weight == "balanced":
        factors = 1 / np.where(drawn > 0, drawn, np.inf)
    else:
        unlabelled = FuzzyLabels(np.ones((1, len(classes))), classes)
        factors = class_weights(class_weight, unlabelled, np.ones(1))
    return (factors / factors.max()).clip(_LEAST_FACTOR)


def with_factors(proba: Floats, factors: Floats | None) -> Floats:
    """Return the probabilities under `class_factors`."""
    if factors is None:
        return proba
    weighted = proba * factors
    return weighted / weighted.sum(axis=1, keepdims=True)


def read_factors(stored: Stored, n_classes: int) -> Floats | None:
    """Return a model file's `class_factors`, if it has any."""
    if not stored.has("class_factors"):
        return None
    return stored.array("class_factors", float, [n_classes], low=_LEAST_FACTOR, high=1)
