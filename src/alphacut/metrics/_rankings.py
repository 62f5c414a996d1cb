"""Scores of predicted rankings. Rows that order no pair of labels never count."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from alphacut._typing import Floats, Ints
from alphacut.labels import as_rankings
from alphacut.losses import kendall_loss, matched
from alphacut.metrics._class_inputs import mean_of_rows, scoring_weights
from alphacut.metrics._scorers import Scorer

_BLOCK = 4096


def row_kendall_tau(y: Any, prediction: Any) -> Floats:
    """Return each row's Kendall τ over the pairs that it orders, or NaN if none.

    Parameters
    ----------
    y : Rankings or array-like
        Rankings, which may be incomplete or tied.
    prediction : array-like of shape (n_samples, n_labels) or (n_labels,)
        A position for every label. A predicted tie is neither right nor wrong.

    Returns
    -------
    ndarray of shape (n_samples,)

    Examples
    --------
    >>> row_kendall_tau(["a>b>c", "c>a", "b"], [1, 2, 3]).tolist()
    [1.0, -1.0, nan]
    """
    y, predicted = matched(y, prediction)
    agreement = np.zeros(len(y))
    for start in range(0, len(y), _BLOCK):
        # Labels by rows, in blocks that stay in the cache.
        rows = slice(start, start + _BLOCK)
        given, said = y.positions[rows].T.copy(), predicted[rows].T.copy()
        for label in range(1, len(given)):
            gaps = (given[:label] - given[label]) * (said[:label] - said[label])
            agreement[rows] += (gaps > 0).sum(axis=0) - (gaps < 0).sum(axis=0)
    return agreement / np.where(y.is_labelled, y.n_pairs, np.nan)


def kendall_tau(
    y: Any, prediction: Any, *, sample_weight: ArrayLike | None = None
) -> float:
    """Average `row_kendall_tau`: 1 is perfect, 0 is chance and −1 is reversed.

    This is every ranker's `score`. Labels that are missing at random leave its
    expectation as it is on the complete rankings.

    Parameters
    ----------
    y : Rankings or array-like
        A matrix of positions, or text such as `a>c>b`.
    prediction : Rankings or array-like of shape (n_samples, n_labels)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> round(kendall_tau(["a>c>d>b"], ["a>b>c>d"]), 3)
    0.333
    """
    return mean_of_rows(row_kendall_tau(y, prediction), sample_weight)


def best_constant_ranking(y: Any, *, sample_weight: ArrayLike | None = None) -> Ints:
    """Return the positions of one ranking with a high mean τ over all rows.

    Finding the very best is NP-hard. This one starts from the labels' net wins, and
    no move of a single label improves it.

    Parameters
    ----------
    y : Rankings or array-like
        A matrix of positions, or text such as `a>c>b`.
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    ndarray of shape (n_labels,)

    Examples
    --------
    >>> best_constant_ranking(["b>a", "b>c", "c>a"]).tolist()
    [3, 1, 2]
    """
    y = as_rankings(y)
    weights = scoring_weights(y.is_labelled, sample_weight) / np.maximum(y.n_pairs, 1)
    wins = np.array([weights @ (p[:, None] < y.positions) for p in y.positions.T])
    lead = wins - wins.T
    order = np.argsort(-lead.sum(axis=1), kind="stable").tolist()
    moved = True
    while moved:
        moved = False
        for label in tuple(order):
            place = order.index(label)
            order.remove(label)
            cost = np.concatenate([[0], np.cumsum(lead[label, order])])
            if cost.min() < cost[place] - 1e-12 * weights.sum():
                place, moved = int(cost.argmin()), True
            order.insert(place, label)
    return np.argsort(order) + 1


def _row_kendall_loss(y: Any, prediction: Any) -> Floats:
    return np.where(as_rankings(y).is_labelled, kendall_loss(y, prediction), np.nan)


class _RankingScorer(Scorer):
    """Matches the labels by name: a fold of text may not name them all."""

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> float:
        ranker = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        y = as_rankings(y, getattr(ranker, "labels_", None))
        return super().__call__(estimator, X, y, sample_weight)


kendall_tau_scorer = _RankingScorer("Kendall's tau", row_kendall_tau)
kendall_loss_scorer = _RankingScorer(
    "optimistic Kendall loss", _row_kendall_loss, higher_is_better=False
)
