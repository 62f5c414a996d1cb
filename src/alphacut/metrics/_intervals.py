"""Scores of numbers against intervals. Unlabelled rows never count."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from alphacut._typing import Floats
from alphacut.labels import Intervals, as_intervals
from alphacut.losses import interval_loss, loss_and_gradient
from alphacut.metrics._class_inputs import mean_of_rows, scoring_weights
from alphacut.metrics._scorers import Scorer


def row_distance(y: Any, prediction: ArrayLike, loss: str = "squared") -> Floats:
    """Return each row's distance from its interval, or NaN if it is unlabelled.

    Parameters
    ----------
    y : Intervals or array-like
        The targets. A fuzzy one averages the distances from its α-cuts.
    prediction : float or array-like of shape (n_samples,)
        One number for each row.
    loss : {"squared", "absolute"}, default="squared"
        Whether the distance is squared.

    Returns
    -------
    ndarray of shape (n_samples,)

    Examples
    --------
    >>> row_distance(["3..7", "50+", "?"], [5, 48, 0]).tolist()
    [0.0, 4.0, nan]
    """
    y = as_intervals(y)
    return np.where(y.is_labelled, interval_loss(y, prediction, loss), np.nan)


def mean_squared_distance(
    y: Any, prediction: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Average the squared distance to the interval: on exact values, the MSE.

    Parameters
    ----------
    y : Intervals or array-like
        Exact numbers, text such as `3..7`, or two columns of ends.
    prediction : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> mean_squared_distance(["3..7", "50+", "?"], [5, 48, 0])
    2.0
    """
    return mean_of_rows(row_distance(y, prediction), sample_weight)


def mean_absolute_distance(
    y: Any, prediction: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Average the distance to the interval: on exact values, the MAE.

    Parameters
    ----------
    y : Intervals or array-like
        Exact numbers, text such as `3..7`, or two columns of ends.
    prediction : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> mean_absolute_distance(["3..7", "50+", "?"], [5, 48, 0])
    1.0
    """
    return mean_of_rows(row_distance(y, prediction, "absolute"), sample_weight)


def interval_hit_rate(
    y: Any, prediction: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Average the predictions' possibility: the share inside, for plain intervals.

    Parameters
    ----------
    y : Intervals or array-like
        Exact numbers, text such as `3..7`, or two columns of ends.
    prediction : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> interval_hit_rate(["3..7", "50+", "?"], [5, 48, 0])
    0.5
    """
    return mean_of_rows(_row_hits(y, prediction), sample_weight)


def _row_hits(y: Any, prediction: ArrayLike) -> Floats:
    y = as_intervals(y)
    unlabelled = np.isnan(row_distance(y, prediction))
    return np.where(unlabelled, np.nan, y.possibility(prediction))


def interval_r2(
    y: Any, prediction: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the share of the best constant's squared distance that is removed.

    This is every regressor's `score`, and R² on exact values: 1 is perfect, and 0 is
    no better than a constant. Where one constant fits every row, anything but a
    perfect prediction scores 0.

    Parameters
    ----------
    y : Intervals or array-like
        Exact numbers, text such as `3..7`, or two columns of ends.
    prediction : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> interval_r2(["<0", "4+"], [1, 4])
    0.875
    """
    y = as_intervals(y)
    error = mean_squared_distance(y, prediction, sample_weight=sample_weight)
    constant = best_constant_value(y, sample_weight=sample_weight)
    baseline = mean_squared_distance(y, constant, sample_weight=sample_weight)
    return 1 - error / baseline if baseline > 0 else float(error == 0)


def best_constant_value(y: Any, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the one number with the least mean squared distance to the intervals.

    Parameters
    ----------
    y : Intervals or array-like
        Exact numbers, text such as `3..7`, or two columns of ends.
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> best_constant_value(["<0", "4+"])
    2.0
    """
    targets: Intervals = as_intervals(y)
    weights = scoring_weights(targets.is_labelled, sample_weight)
    targets, weights = targets[weights > 0], weights[weights > 0]
    ends = [targets.lower.max(), targets.upper.min()]
    if ends[0] <= ends[1]:
        return float(np.mean(ends, where=np.isfinite(ends)))

    def gradient(value: float) -> float:
        gradients = loss_and_gradient(targets, np.asarray(value), "squared", "min")[1]
        return float(weights @ gradients)

    return float(brentq(gradient, ends[1], ends[0], xtol=1e-14 * (ends[0] - ends[1])))


squared_distance_scorer = Scorer(
    "mean squared distance", row_distance, higher_is_better=False
)
absolute_distance_scorer = Scorer(
    "mean distance", partial(row_distance, loss="absolute"), higher_is_better=False
)
hit_rate_scorer = Scorer("share inside the interval", _row_hits, is_share=True)
