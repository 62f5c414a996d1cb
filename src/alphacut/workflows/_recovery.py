"""Which labels were probably true, and which are worth another look."""

from typing import Any, NamedTuple

import numpy as np

from alphacut._errors import InputError
from alphacut._typing import Array, Bools, Floats
from alphacut.disambiguation import doubt, recover_labels
from alphacut.engines._prior_constraint import reweighted
from alphacut.io._table import Table
from alphacut.labels import (
    FuzzyLabels,
    Rankings,
    Ratings,
    as_fuzzy,
    check_class_prior,
    reordered,
)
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
    proba, by_features = (
        reordered(each, model.classes_, labels.classes)
        for each in (model.label_proba_, model.feature_proba_)
    )
    return _with_features(labels, proba, by_features)


def recover_with_proba(table: Table, class_prior: Any = None) -> Recovery:
    """Join the labels with the probabilities that the table holds."""
    if not isinstance(table.labels, FuzzyLabels | Ratings):
        raise InputError("--proba is for class labels; leave it out.")
    with table.locating():
        found = recover_labels(table.labels, table.proba, class_prior=class_prior)
    return _with_features(table.labels, found.label_proba, found.feature_proba)


def _with_features(labels: Any, proba: Floats, by_features: Floats) -> Recovery:
    fuzzy = as_fuzzy(labels)
    # The features must both favour one other class and leave the label little.
    left_to_label = (by_features * fuzzy.alpha_cut(1)).sum(axis=1)
    contradicted = (by_features.max(axis=1) > 0.5) & (left_to_label < 0.2)
    contradicted &= fuzzy.settled < 0
    return Recovery(proba, proba.max(axis=1), doubt(proba, fuzzy), contradicted)


def recover_without_features(labels: Any, class_prior: Any = None) -> Recovery:
    """Weigh raters by Dawid and Skene's model, and other class labels by Eq. 33."""
    if isinstance(labels, Ratings):
        proba = DawidSkene(class_prior=class_prior).fit(labels).label_proba_
    elif isinstance(labels, FuzzyLabels):
        proba = labels.to_probabilities()
        if (prior := check_class_prior(class_prior, labels.classes)) is not None:
            proba = reweighted(proba, prior)
    else:
        raise InputError(
            "Recovering intervals or rankings needs features, and the table has none."
        )
    return Recovery(proba, proba.max(axis=1), doubt(proba, labels))
