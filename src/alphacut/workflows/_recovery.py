"""Which labels were probably true, and which are worth another look."""

from typing import Any, NamedTuple

import numpy as np

from alphacut._errors import InputError
from alphacut._typing import Array, Bools, Floats
from alphacut.disambiguation import doubt
from alphacut.labels import FuzzyLabels, Rankings, Ratings, as_fuzzy
from alphacut.raters import DawidSkene


class Recovery(NamedTuple):
    """Each row's recovered label, in the form of `Findings.recovered`."""

    recovered: Floats
    confidence: Floats
    doubt: Floats
    contradicted: Bools | None = None

    def names(self, labels: Any) -> Array:
        """Return the recovered labels as a user writes them."""
        if isinstance(labels, Rankings):
            return np.array(Rankings(self.recovered, labels.labels).to_text(), object)
        if self.recovered.ndim == 1:
            return self.recovered
        return labels.classes[self.recovered.argmax(axis=1)]


def recovery_of(model: Any, labels: Any) -> Recovery | None:
    """Return what a fitted model found out about its training labels, if anything."""
    if hasattr(model, "recovered_") and hasattr(model, "doubt_"):
        return Recovery(model.recovered_, model.confidence_, model.doubt_)
    if not hasattr(model, "feature_proba_"):
        return None
    fuzzy, by_features = as_fuzzy(labels), model.feature_proba_
    # The features must both favour one other class and leave the label little.
    left_to_label = (by_features * fuzzy.alpha_cut(1)).sum(axis=1)
    contradicted = (by_features.max(axis=1) > 0.5) & (left_to_label < 0.2)
    return Recovery(
        model.label_proba_,
        model.label_proba_.max(axis=1),
        model.doubt_,
        contradicted & (fuzzy.settled < 0),
    )


def recover_without_features(labels: Any) -> Recovery:
    """Weigh raters by Dawid and Skene's model, and other class labels by Eq. 33."""
    if isinstance(labels, Ratings):
        proba = DawidSkene().fit(labels).label_proba_
    elif isinstance(labels, FuzzyLabels):
        proba = labels.to_probabilities()
    else:
        raise InputError(
            "Recovering intervals or rankings needs features, and the table has none."
        )
    return Recovery(proba, proba.max(axis=1), doubt(proba, labels))
