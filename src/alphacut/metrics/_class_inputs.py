"""Lining up labels, predicted names and weights for scoring."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError, listed
from alphacut._typing import Array, Bools, Floats, Ints
from alphacut._weights import check_weights
from alphacut.labels import (
    FuzzyLabels,
    LabelRows,
    as_fuzzy,
    check_classes,
    factorize,
    unknown_class,
)


def read_labels(y: Any, predicted_classes: Any = ()) -> FuzzyLabels:
    """Read labels; a bare column also gets the predicted classes that it lacks."""
    labels = as_fuzzy(y)
    own, others = labels.classes.tolist(), list(predicted_classes)
    kinds = [{isinstance(name, str) for name in names} for names in (own, others)]
    if all(kinds) and not kinds[0] & kinds[1]:
        raise InputError(
            f"The labels' classes ({listed(own)}) and the predicted ones "
            f"({listed(others)}) are text on one side and numbers on the other. "
            "Give both the same names."
        )
    if len(own) == 1 and set(others) <= set(own):
        # With no second class to rule out, every row would look unlabelled.
        others = [f"not_{own[0]}" if isinstance(own[0], str) else not own[0]]
    if isinstance(y, LabelRows) or set(others) <= set(own):
        return labels
    return as_fuzzy(y, others)


def read_predicted(y: Any, predicted: ArrayLike) -> tuple[FuzzyLabels, Ints]:
    """Return the labels, and each prediction's column: -1 if they lack its class."""
    codes, names = factorize(predicted)
    if (codes < 0).any():
        raise RowError(codes.argmin(), "its prediction is missing; give it a class.")
    labels = read_labels(y, names)
    if len(codes) != len(labels):
        raise InputError(
            f"There are {len(codes):,} predictions for {len(labels):,} labels."
        )
    return labels, positions(names, labels.classes)[codes]


def positions(names: Any, among: Any) -> Ints:
    """Return where each name stands among others, or -1."""
    return pd.Index(among, dtype=object).get_indexer(pd.Index(names, dtype=object))


def as_grades(y: Any, order: ArrayLike | None) -> FuzzyLabels:
    """Return ordered labels; `order` overrides any order of their own."""
    if order is None:
        labels = as_fuzzy(y)
        if not labels.ordered:
            raise InputError(
                "A distance in grades needs their order: build the labels with "
                "ordered=True, or pass order=[lowest, ..., highest]."
            )
        return labels
    grades = check_classes(order)
    labels = read_labels(y, grades)
    labelled = labels.is_labelled[:, None]
    stray = labelled & (labels.degrees > 0) & (positions(labels.classes, grades) < 0)
    if stray.any():
        row, column = np.argwhere(stray)[0]
        raise RowError(row, unknown_class(labels.classes.tolist()[column], grades))
    column = positions(grades, labels.classes)
    degrees = np.where(labelled, labels.degrees[:, column] * (column >= 0), 1)
    return FuzzyLabels(degrees, grades, ordered=True)


def mean_of_rows(values: Array, sample_weight: ArrayLike | None = None) -> float:
    """Average per-row values, leaving out the rows that are NaN."""
    weights = scoring_weights(~np.isnan(values), sample_weight)
    scored = weights > 0
    return float(np.average(values[scored], weights=weights[scored]))


def scoring_weights(scored: Bools, sample_weight: ArrayLike | None) -> Floats:
    """Return checked weights, which are 0 on the rows that are not scored."""
    weights = scored * check_weights(sample_weight, len(scored))
    if not weights.any():
        raise InputError("Nothing to score: every row is unlabelled or has weight 0.")
    return weights
