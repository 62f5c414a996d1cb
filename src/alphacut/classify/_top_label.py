"""What people do without alphacut: keep each row's top label."""

from typing import Any, Self

from sklearn.utils import check_random_state

from alphacut.classify._rrl import RRLClassifier
from alphacut.labels import FuzzyLabels, as_fuzzy


class TopLabelForest(RRLClassifier):
    """A random forest on the top labels, with ties broken at random."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        labels = as_fuzzy(y)
        luck = 1 + check_random_state(self.random_state).random_sample(labels.shape)
        top = labels.classes[(luck * labels.alpha_cut(1)).argmax(axis=1)]
        forced = FuzzyLabels.from_labels(top, labels.classes)
        weights = labels.is_labelled * (1.0 if sample_weight is None else sample_weight)
        return super().fit(X, forced, weights, groups)
