"""The Kendall loss against the nearest completion of an incomplete ranking."""

from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError
from alphacut._jit import kernel
from alphacut._typing import Floats, Ints
from alphacut.labels import Rankings, as_rankings

# Pairs of labels that one kernel call may compare, which keeps Ctrl-C prompt.
_PAIRS_PER_CALL = 50_000_000


@kernel
def complete(observed: Floats, order: Ints, positions: Ints, scratch: Ints) -> int:
    """Write the completion of `observed` nearest to `order`; return their distance.

    `order` lists the labels from the best. `scratch` has shape (3, n_labels + 1).
    """
    chain, gaps, filled = scratch[0], scratch[1], scratch[2]
    # The ranked labels, as places in `order`. A stable sort leaves ties in that order.
    ranked = distance = 0
    for place, label in enumerate(order):
        if not np.isnan(observed[label]):
            slot = ranked
            while slot > 0 and observed[order[chain[slot - 1]]] > observed[label]:
                chain[slot] = chain[slot - 1]
                slot -= 1
            chain[slot] = place
            distance += ranked - slot
            ranked += 1
    # Each other label takes its first best gap. These gaps never cross one another.
    filled[: ranked + 1] = 0
    cost_at_front = 0
    for place, label in enumerate(order):
        if not np.isnan(observed[label]):
            cost_at_front += 1
            continue
        cost = least = cost_at_front
        gaps[place] = 0
        for slot in range(ranked):
            cost += 1 if chain[slot] > place else -1
            if cost < least:
                least, gaps[place] = cost, slot + 1
        distance += least
        filled[gaps[place]] += 1
    taken = 0
    for slot in range(ranked + 1):
        taken, filled[slot] = taken + filled[slot] + 1, taken
        if slot < ranked:
            positions[order[chain[slot]]] = taken
    for place, label in enumerate(order):
        if np.isnan(observed[label]):
            filled[gaps[place]] += 1
            positions[label] = filled[gaps[place]]
    return distance


@kernel
def _complete_rows(
    observed: Floats, orders: Ints, positions: Ints, distances: Floats
) -> None:
    scratch = np.empty((3, orders.shape[1] + 1), np.int64)
    for row in range(len(orders)):
        distances[row] = complete(observed[row], orders[row], positions[row], scratch)


def matched(y: Any, prediction: Any) -> tuple[Rankings, Floats]:
    """Return the rankings, and predicted positions of the same labels and rows."""
    if isinstance(prediction, Rankings) or hasattr(prediction, "columns"):
        prediction = as_rankings(prediction)
        if prediction.is_named:
            y = as_rankings(y, prediction.labels)
    y = as_rankings(y)
    if np.ndim(prediction) == 1 and np.asarray(prediction).dtype.kind in "iuf":
        prediction = np.tile(prediction, (len(y), 1))
    predicted = as_rankings(prediction, y.labels).positions
    if predicted.shape != y.shape:
        raise InputError(
            f"prediction has shape {predicted.shape}, and the rankings {y.shape}; "
            "pass a position for each row and label."
        )
    for row, column in np.argwhere(np.isnan(predicted))[:1]:
        raise RowError(
            row, "the prediction has no position; rank every label.", y.labels[column]
        )
    return y, predicted


def _nearest(y: Any, prediction: Any) -> tuple[Ints, Floats]:
    y, predicted = matched(y, prediction)
    for row in np.flatnonzero(predicted.max(axis=1) < y.shape[1])[:1]:
        raise RowError(row, "the prediction has a tie; give each label its own place.")
    orders = np.argsort(predicted, axis=1)
    positions, distances = np.empty(y.shape, np.int64), np.empty(len(y))
    step = max(1, _PAIRS_PER_CALL // y.shape[1] ** 2)
    for start in range(0, len(y), step):
        rows = slice(start, start + step)
        observed = y.positions[rows].copy()
        _complete_rows(observed, orders[rows], positions[rows], distances[rows])
    return positions, distances


def kendall_loss(y: Any, prediction: Any) -> Floats:
    """Count discordant pairs against the nearest linear extension of each ranking.

    This is the optimistic superset loss. It can exceed the discordant pairs that
    were observed, since a label that is not ranked must still go somewhere.

    Parameters
    ----------
    y : Rankings or array-like
        Rankings, which may be incomplete or tied.
    prediction : array-like of shape (n_samples, n_labels) or (n_labels,)
        Complete rankings, as positions.

    Returns
    -------
    losses : ndarray of shape (n_samples,)

    Examples
    --------
    >>> kendall_loss(Rankings.parse(["a>b"], list("abc")), ["b>c>a"]).tolist()
    [2.0]
    """
    return _nearest(y, prediction)[1]


def nearest_completion(y: Any, prediction: Any) -> Ints:
    """Return the linear extension of each ranking that is nearest to a prediction.

    Parameters
    ----------
    y : Rankings or array-like
        Rankings, which may be incomplete or tied.
    prediction : array-like of shape (n_samples, n_labels) or (n_labels,)
        Complete rankings, as positions.

    Returns
    -------
    positions : ndarray of shape (n_samples, n_labels)

    Examples
    --------
    >>> nearest_completion([[1, 2, None]], [[3, 2, 1]]).tolist()
    [[2, 3, 1]]
    """
    return _nearest(y, prediction)[0]
