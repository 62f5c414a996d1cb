"""Which rows are most worth a second look."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError
from alphacut._typing import Floats
from alphacut.labels import as_fuzzy


def doubt(label_proba: ArrayLike, y: Any) -> Floats:
    """Return the chance that the class which each row's label favours is wrong.

    That is its top class, or the winner of the vote. Where several are level, it is the
    likeliest of them. So doubt is high both where a label is overturned and where
    nothing chooses among its classes. Settled rows get 0.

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
    best = proba.max(axis=1, where=labels.degrees == 1, initial=0)
    return np.where(labels.settled >= 0, 0.0, np.maximum(1 - best, 0))
