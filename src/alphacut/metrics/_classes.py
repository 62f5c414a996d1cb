"""Scores of predicted classes against imprecise labels.

Each ``row_`` function gives one value a row, NaN where the label says nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError
from alphacut._frames import as_pandas
from alphacut._typing import Bools, Floats, Ints
from alphacut.labels import FuzzyLabels, check_classes, class_positions, in_label_order
from alphacut.losses import fuzzy_loss
from alphacut.metrics._class_inputs import (
    as_grades,
    mean_of_rows,
    positions,
    read_labels,
    read_predicted,
    scoring_weights,
)

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps
_BLOCK = 4096


class AccuracyBounds(NamedTuple):
    """The lowest and the highest accuracy that the labels allow."""

    lowest: Any
    highest: Any


class BestConstant(NamedTuple):
    """The best class to give as every answer, and its mean possibility."""

    label: Any
    score: float


def mean_possibility(
    y: Any, predicted: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """Average the degree that each label gives to the predicted class.

    This is one minus the imprecise 0-1 loss, over the rows that say anything. On
    precise labels it is accuracy. On sets it is a covering rate, which vague labels
    flatter: read it beside `best_constant`.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
        The labels, in any form that `fit` takes.
    predicted : array-like of shape (n_samples,)
        Class names. A name that the labels lack has degree 0.
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> y = FuzzyLabels.parse(["cat", "cat:1|dog:0.5", "?"])
    >>> mean_possibility(y, ["cat", "dog", "dog"])
    0.75
    """
    return mean_of_rows(row_possibility(y, predicted), sample_weight)


def row_possibility(y: Any, predicted: ArrayLike) -> Floats:
    """Return each row's term of `mean_possibility`; NaN if it is unlabelled.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    predicted : array-like of shape (n_samples,)
        Class names.

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    labels, column = read_predicted(y, predicted)
    return np.where(labels.is_labelled, _degrees_at(labels, column), np.nan)


def best_constant(y: Any, sample_weight: ArrayLike | None = None) -> BestConstant:
    """Find the mean possibility that needs no model: one class for every row.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    BestConstant
        The class as `label`, and its `score`.

    Examples
    --------
    >>> best_constant(FuzzyLabels.parse(["cat", "cat|dog", "fox", "cat|fox"]))
    BestConstant(label='cat', score=0.75)
    """
    labels = read_labels(y)
    weights = scoring_weights(labels.is_labelled, sample_weight)
    scores = weights @ labels.degrees / weights.sum()
    return BestConstant(labels.classes.tolist()[scores.argmax()], float(scores.max()))


def accuracy_bounds(
    y: Any,
    predicted: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    alpha: float = 0.0,
) -> AccuracyBounds:
    """Bound the accuracy on the labelled rows, whatever their true classes are.

    The bounds hold if no label rules out its row's true class.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    predicted : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional
    alpha : float, default=0.0
        Also rule out classes whose degree is below this level.

    Returns
    -------
    AccuracyBounds
        `lowest` counts the rows where the prediction is the only possible class,
        and `highest` those where it is possible.

    Examples
    --------
    >>> y = FuzzyLabels.parse(["cat", "cat|dog", "dog", "fox"])
    >>> accuracy_bounds(y, ["cat", "dog", "dog", "cat"])
    AccuracyBounds(lowest=0.5, highest=0.75)
    """
    rows = row_accuracy_bounds(y, predicted, alpha=alpha)
    return AccuracyBounds(*(mean_of_rows(side, sample_weight) for side in rows))


def row_accuracy_bounds(
    y: Any, predicted: ArrayLike, *, alpha: float = 0.0
) -> AccuracyBounds:
    """Return each row's terms of `accuracy_bounds`; NaN if it is unlabelled.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    predicted : array-like of shape (n_samples,)
        Class names.
    alpha : float, optional
        As in `accuracy_bounds`.

    Returns
    -------
    AccuracyBounds
        Of arrays of shape (n_samples,).
    """
    labels, column = read_predicted(y, predicted)
    possible = labels.alpha_cut(alpha, strong=alpha == 0)
    allowed = possible[np.arange(len(labels)), column] & (column >= 0)
    highest = np.where(labels.is_labelled, allowed, np.nan)
    return AccuracyBounds(highest * (possible.sum(axis=1) == 1), highest)


def balanced_accuracy(
    y: Any, predicted: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """Average the classes' recalls, on the rows whose label is precise.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
        The true classes, which may be partly blank, or imprecise labels. Precise rows
        tend to be the easy ones, so scoring on them alone flatters a model.
    predicted : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional

    Returns
    -------
    float
        The mean over the classes that have a precise row.

    Examples
    --------
    >>> y = FuzzyLabels.parse(["cat", "cat", "dog", "cat|fox"])
    >>> balanced_accuracy(y, ["cat", "dog", "dog", "dog"])
    0.75
    """
    labels = read_labels(y)
    weights = balancing_weights(labels, sample_weight)
    return mean_of_rows(row_accuracy(labels, predicted), weights)


def row_accuracy(y: Any, predicted: ArrayLike) -> Floats:
    """Return 1 for a right prediction and 0 for a wrong one; NaN unless precise.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    predicted : array-like of shape (n_samples,)
        Class names.

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    labels, column = read_predicted(y, predicted)
    return np.where(_precise_rows(labels), _degrees_at(labels, column), np.nan)


def balancing_weights(y: Any, sample_weight: ArrayLike | None = None) -> Floats:
    """Weigh the precise rows so that every class counts the same."""
    labels = read_labels(y)
    weights = scoring_weights(_precise_rows(labels), sample_weight)
    true = labels.degrees.argmax(axis=1)
    totals = np.bincount(true, weights)[true]
    return np.divide(weights, totals, out=weights, where=totals > 0)


def fuzzy_log_loss(
    y: Any,
    probabilities: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
    aggregate: str | float = "min",
) -> float:
    """Average the log loss over each label's α-cuts (Eq. 22 of the paper).

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    probabilities : array-like or DataFrame of shape (n_samples, n_classes)
        A probability of 0 counts as 2.2e-16, so the loss is finite.
    sample_weight : array-like of shape (n_samples,), optional
    classes : array-like, optional
        The class of each column, such as a model's `classes_`. The default is a
        frame's column names, or else the classes of `y`.
    aggregate : {"min", "mean", "max"} or float, default="min"
        As in `alphacut.losses.fuzzy_loss`.

    Returns
    -------
    float
        The mean over the rows that say anything. Lower is better.

    Examples
    --------
    >>> round(fuzzy_log_loss(FuzzyLabels([[1, 0.6, 0.2]]), [[0.2, 0.3, 0.5]]), 3)
    1.264
    """
    rows = row_log_loss(y, probabilities, classes=classes, aggregate=aggregate)
    return mean_of_rows(rows, sample_weight)


def row_log_loss(
    y: Any,
    probabilities: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    aggregate: str | float = "min",
) -> Floats:
    """Return each row's term of `fuzzy_log_loss`; NaN if it is unlabelled.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    probabilities : array-like or DataFrame of shape (n_samples, n_classes)
    classes : array-like, optional
        As in `fuzzy_log_loss`.
    aggregate : {"min", "mean", "max"} or float, default="min"
        As in `alphacut.losses.fuzzy_loss`.

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    probabilities = as_pandas(probabilities)
    if classes is None:
        classes = getattr(probabilities, "columns", None)
    labels = read_labels(y, () if classes is None else classes)
    names = labels.classes if classes is None else check_classes(classes)
    given: Floats = np.asarray(probabilities, dtype=np.float64)
    if given.shape != (len(labels), len(names)):
        raise InputError(
            f"probabilities has shape {given.shape}, for {len(labels):,} labels and "
            f"{len(names):,} classes. Pass `classes` to name its columns."
        )
    invalid = ~((np.abs(given.sum(axis=1) - 1) < 1e-3) & (given.min(axis=1) >= 0))
    if invalid.any():
        row = invalid.argmax()
        raise RowError(row, f"{given[row]} are not probabilities that sum to 1.")
    if classes is None:
        given = in_label_order(given, labels)
    column = positions(labels.classes, names)
    losses = given.take(column, axis=1)
    losses[:, column < 0] = 0
    np.log(np.clip(losses, _SMALLEST_PROBABILITY, 1, out=losses), out=losses)
    return _over_cuts(np.negative(losses, out=losses), labels, aggregate)


def grade_distance(
    y: Any,
    predicted: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    order: ArrayLike | None = None,
    aggregate: str | float = "min",
) -> float:
    """Average how many grades the prediction lies from the label.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
        Ordered labels, or any labels if `order` is given.
    predicted : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), optional
    order : array-like, optional
        Every grade, lowest first.
    aggregate : {"min", "mean", "max"} or float, default="min"
        How to treat a label of several grades; "min" measures to the nearest.

    Returns
    -------
    float
        The mean over the rows that say anything. Lower is better.

    Examples
    --------
    >>> grade_distance(["low", "mid"], ["high", "low"], order=["low", "mid", "high"])
    1.5
    """
    rows = row_grade_distance(y, predicted, order=order, aggregate=aggregate)
    return mean_of_rows(rows, sample_weight)


def row_grade_distance(
    y: Any,
    predicted: ArrayLike,
    *,
    order: ArrayLike | None = None,
    aggregate: str | float = "min",
) -> Floats:
    """Return each row's term of `grade_distance`; NaN if it is unlabelled.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    predicted : array-like of shape (n_samples,)
        Class names.
    order : array-like, optional
        Every grade, lowest first.
    aggregate : {"min", "mean", "max"} or float, default="min"
        As in `alphacut.losses.fuzzy_loss`.

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    labels, _ = read_predicted(as_grades(y, order), predicted)
    grade = class_positions(predicted, labels.classes)
    steps = np.abs(grade[:, None] - np.arange(len(labels.classes), dtype=np.float64))
    return _over_cuts(steps, labels, aggregate)


def _over_cuts(losses: Floats, labels: FuzzyLabels, aggregate: str | float) -> Floats:
    values = np.empty(len(labels))
    # The loss makes several temporary copies, which blocks keep small.
    for start in range(0, len(labels), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(labels)))
        values[rows] = fuzzy_loss(losses[rows], labels._take(rows), aggregate)
    return np.where(labels.is_labelled, values, np.nan)


def _degrees_at(labels: FuzzyLabels, column: Ints) -> Floats:
    return labels.degrees[np.arange(len(labels)), column] * (column >= 0)


def _precise_rows(labels: FuzzyLabels) -> Bools:
    precise = labels.is_precise
    if not precise.any():
        raise InputError(
            "Accuracy needs precise rows, and no label here is precise. Score against "
            "the true classes, or use mean possibility."
        )
    return precise
