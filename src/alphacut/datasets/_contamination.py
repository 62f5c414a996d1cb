"""Schemes that turn true classes into imprecise labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state

from alphacut._errors import InputError
from alphacut._parameters import check_count, check_share
from alphacut._typing import Seed
from alphacut.datasets._checks import true_labels
from alphacut.labels import FuzzyLabels


def random_contamination(
    y: Any,
    epsilon: float = 0.5,
    *,
    n_trials: int = 100,
    classes: ArrayLike | None = None,
    random_state: Seed = None,
) -> FuzzyLabels:
    """Give each wrong class a random degree: the paper's fully random scheme.

    The true class keeps degree 1. A wrong class gets the share of successes in
    `n_trials` draws that each succeed with probability `epsilon`.

    Parameters
    ----------
    y : array-like of shape (n_samples,) or FuzzyLabels
        The true classes.
    epsilon : float, default=0.5
        Mean degree of a wrong class.
    n_trials : int, default=100
        Draws per wrong class.
    classes : array-like, optional
        Every class, if `y` lacks some.
    random_state : int or RandomState, optional

    Returns
    -------
    FuzzyLabels

    Examples
    --------
    >>> random_contamination(["cat", "dog"], 0.5, random_state=0).degrees.tolist()
    [[1.0, 0.51], [0.61, 1.0]]
    """
    check_share("epsilon", epsilon)
    check_count("n_trials", n_trials)
    truth = true_labels(y, classes)
    draws = check_random_state(random_state).binomial(n_trials, epsilon, truth.shape)
    degrees = np.maximum(truth.degrees, draws / n_trials)
    return FuzzyLabels(degrees, truth.classes, ordered=truth.ordered)


def random_candidates(
    y: Any,
    p: float = 0.3,
    *,
    classes: ArrayLike | None = None,
    random_state: Seed = None,
) -> FuzzyLabels:
    """Hide each true class in a set that every other class joins with chance `p`.

    Parameters
    ----------
    y : array-like of shape (n_samples,) or FuzzyLabels
        The true classes.
    p : float, default=0.3
        Probability that a wrong class is a candidate.
    classes : array-like, optional
        Every class, if `y` lacks some.
    random_state : int or RandomState, optional

    Returns
    -------
    FuzzyLabels

    Examples
    --------
    >>> random_candidates(["cat", "dog"], p=1.0, random_state=0).degrees.tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    check_share("p", p)
    return random_contamination(
        y, p, n_trials=1, classes=classes, random_state=random_state
    )


def neighbor_contamination(
    X: ArrayLike, y: Any, n_neighbors: int = 5, *, classes: ArrayLike | None = None
) -> FuzzyLabels:
    """Let each row's nearest rows vote on it: the paper's label relaxation scheme.

    Pass training rows only, or the labels carry the test rows' classes. The
    `contaminate` argument of `alphacut.model_selection.compare` does so in each fold.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Numeric features. Distances are Euclidean, on the scale given.
    y : array-like of shape (n_samples,) or FuzzyLabels
        The true classes.
    n_neighbors : int, default=5
        Voters per row. The row itself is always one, so its class stays possible.
    classes : array-like, optional
        Every class, if `y` lacks some.

    Returns
    -------
    FuzzyLabels
        Votes over the largest vote.

    Examples
    --------
    >>> X = [[0], [1], [2], [9]]
    >>> neighbor_contamination(X, ["a", "a", "b", "b"], 3).degrees[2].tolist()
    [1.0, 0.5]
    """
    truth = true_labels(y, classes)
    check_count("n_neighbors", n_neighbors)
    if n_neighbors > len(truth):
        raise InputError(
            f"n_neighbors is {n_neighbors}; use a number from 1 to {len(truth):,}, "
            "the number of rows."
        )
    search = NearestNeighbors().fit(X)
    if search.n_samples_fit_ != len(truth):
        raise InputError(
            f"X has {search.n_samples_fit_:,} rows and y has {len(truth):,}; "
            "pass one class a row."
        )
    votes = truth.degrees.copy()
    if n_neighbors > 1:
        # Searching for the others keeps a row's own vote even among identical rows.
        others = search.kneighbors(n_neighbors=n_neighbors - 1, return_distance=False)
        for neighbor in others.T:
            votes += truth.degrees[neighbor]
    degrees = votes / votes.max(axis=1, keepdims=True)
    return FuzzyLabels(degrees, truth.classes, ordered=truth.ordered)
