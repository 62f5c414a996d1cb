"""Example weights as imprecision: a row counts for less by saying less."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError, check_choice
from alphacut._typing import Floats
from alphacut.labels import FuzzyLabels, Intervals, as_fuzzy, as_intervals

SHAPES = ("interval", "triangle")


def imprecisiate_values(
    y: Any, weights: ArrayLike, *, shape: str = "interval", scale: float | None = None
) -> Intervals:
    """Widen each target by ``scale * (1 / weight - 1)`` on both sides.

    Parameters
    ----------
    y : array-like of shape (n_samples,) or Intervals
        The targets.
    weights : float or array-like of shape (n_samples,)
        In [0, 1]. Weight 1 leaves a target as it is, and 0 leaves it unlabelled.
    shape : {"interval", "triangle"}, default="interval"
        Whether the added values are fully possible, or less so with distance.
    scale : float, optional
        The half-width at weight 0.5: by default the targets' standard deviation.

    Returns
    -------
    widened : Intervals

    Examples
    --------
    >>> imprecisiate_values([10, 10, 10], [1, 0.5, 0], scale=2).to_text()
    ['10', '8..12', '?']
    """
    check_choice("shape", shape, SHAPES)
    targets = as_intervals(y)
    trust = _check_trust(weights, len(targets))
    if scale is None:
        scale = targets.location_and_scale()[1]
    if not 0 < scale < np.inf:
        raise InputError(f"scale is {scale}; use a finite number above 0.")
    with np.errstate(divide="ignore", over="ignore"):
        reach = scale * (1 / trust - 1)
    tail = np.where(np.isfinite(reach) & (shape == "triangle"), reach, 0.0)
    core = reach - tail
    return Intervals(
        targets.lower - core,
        targets.upper + core,
        targets.spread + tail,
        targets.upper_spread + tail,
    )


def imprecisiate_labels(y: Any, weights: ArrayLike) -> FuzzyLabels:
    """Make every class of each row possible to at least degree ``1 - weight``.

    Parameters
    ----------
    y : array-like or FuzzyLabels
        The class labels.
    weights : float or array-like of shape (n_samples,)
        In [0, 1]. Weight 1 leaves a label as it is, and 0 leaves it unlabelled.

    Returns
    -------
    widened : FuzzyLabels

    Examples
    --------
    >>> imprecisiate_labels(["cat", "dog"], [1, 0.25]).degrees.tolist()
    [[1.0, 0.0], [0.75, 1.0]]
    """
    labels = as_fuzzy(y)
    floor = 1 - _check_trust(weights, len(labels))
    degrees = np.maximum(labels.degrees, floor[:, None])
    return FuzzyLabels(degrees, labels.classes, ordered=labels.ordered)


def _check_trust(weights: ArrayLike, n_rows: int) -> Floats:
    trust = np.asarray(weights, dtype=np.float64)
    if trust.shape not in ((), (n_rows,)):
        raise InputError(
            f"weights has shape {trust.shape}; pass one for each of {n_rows:,} rows."
        )
    for row in np.flatnonzero(~((trust >= 0) & (trust <= 1)))[:1]:
        raise RowError(
            row,
            f"the weight is {trust.flat[row]}; use weights in [0, 1], for example "
            "by dividing them by the largest.",
        )
    return np.broadcast_to(trust, n_rows)
