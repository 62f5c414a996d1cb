"""Which rows are most worth a second look."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError
from alphacut._typing import Floats
from alphacut.labels import Ratings, as_fuzzy


def doubt(label_proba: ArrayLike, y: Any) -> Floats:
    """Return the chance that each row's label is wrong even at its best reading.

    The best reading is the likeliest of the classes that the label holds fully
    possible, or that any rater chose. So doubt is high both where the evidence
    contradicts a label and where it cannot choose among the label's classes. Settled
    rows get 0.

    Parameters
    ----------
    label_proba : array-like of shape (n_samples, n_classes)
        Recovered labels, as `AutoClassifier` or `DawidSkene` gives them.
    y : FuzzyLabels, Ratings or array-like
        The labels as they were given.

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> given = FuzzyLabels.parse(["cat", "cat", "cat|dog"])
    >>> doubt([[1, 0], [0.25, 0.75], [0.5, 0.5]], given).tolist()
    [0.0, 0.75, 0.5]
    """
    labels, proba = as_fuzzy(y), np.asarray(label_proba, dtype=np.float64)
    if proba.shape != labels.shape:
        raise InputError(
            f"label_proba has shape {proba.shape}; the labels need {labels.shape}."
        )
    is_reading = labels.degrees == 1
    if isinstance(y, Ratings):
        is_informative = y.answers.min(axis=1, keepdims=True) < 1
        is_chosen = (y.answers == 1) & is_informative
        np.logical_or.at(is_reading, y.item, is_chosen[y.answer])
    best = proba.max(axis=1, where=is_reading, initial=0)
    return np.where(labels.settled >= 0, 0.0, np.maximum(1 - best, 0))
