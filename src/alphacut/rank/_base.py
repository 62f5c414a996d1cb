"""What every ranker shares: rankings in, positions out, and the score."""

from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._limits import MAX_CLASSES
from alphacut._state import Stored
from alphacut._typing import Array, Floats, Ints
from alphacut._weights import check_weights
from alphacut.base import Learner, check_lengths
from alphacut.labels import Rankings, as_rankings
from alphacut.metrics import kendall_tau


class Ranker(Learner):
    """A label ranker that learns from incomplete and tied rankings."""

    _keeps_sparse = True

    labels_: Array

    def _fit_inputs(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Any, Rankings, Floats]:
        """Return features, rankings, and weights that are 0 on uninformative rows."""
        features = self._fit_features(X)
        rankings = as_rankings(y)
        check_lengths(features, rankings)
        weights = check_weights(sample_weight, len(rankings)) * rankings.is_labelled
        if not weights.any():
            raise InputError(
                "No row puts one label before another. Rank at least two labels in "
                "some rows, or declare the rows top-k lists if they name the best."
            )
        self.labels_ = rankings.labels.copy()
        return features, rankings, weights

    def predict(self, X: Any) -> Ints:
        """Return rows × labels positions, in the order of `labels_`; 1 is best."""
        raise NotImplementedError

    def predict_rankings(self, X: Any) -> Rankings:
        """Return the predictions with their labels' names, such as for `to_text`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        Rankings
        """
        return Rankings(self.predict(X), self.labels_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean Kendall τ, over the pairs that each row puts in order.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : Rankings or array-like
            A matrix of positions, or text such as `a>c>b`.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        rankings = as_rankings(y, self.labels_)
        return kendall_tau(rankings, predicted, sample_weight=sample_weight)

    def _restore_labels(self, stored: Stored) -> None:
        names = stored.value("labels", list)
        stored.require(
            2 <= len(names) <= MAX_CLASSES
            and all(isinstance(name, str | int | float) for name in names),
            "has no valid labels",
        )
        self.labels_ = Rankings(np.empty((0, len(names))), names).labels.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags


def positions_of(scores: Floats) -> Ints:
    """Rank each row's labels from the highest score; a tie goes to the earlier one."""
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1) + 1
