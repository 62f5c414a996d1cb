"""Margin losses for two classes, when the other class stays somewhat possible."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import RowError, check_choice
from alphacut._typing import Floats

_PRECISE: dict[str, Callable[[Floats], Floats]] = {
    "hinge": lambda margin: np.maximum(1 - margin, 0),
    "squared_hinge": lambda margin: np.maximum(1 - margin, 0) ** 2,
    "logistic": lambda margin: np.logaddexp(0, -margin),
    "exponential": lambda margin: np.exp(-margin),
}


def fuzzy_margin_loss(
    margin: ArrayLike, weight: ArrayLike, loss: str = "hinge"
) -> Floats:
    """Return the optimistic loss of a label whose opposite has degree 1 − weight.

    For a falling loss L this is ``weight * L(margin) + (1 - weight) * L(|margin|)``.
    The hinge gives the generalised hinge, which is not convex for weights below 1.

    Parameters
    ----------
    margin : array-like
        The label, as −1 or 1, times the decision value.
    weight : float or array-like
        Trust in the label: 1 is a precise label and 0 is none.
    loss : {"hinge", "squared_hinge", "logistic", "exponential"}, default="hinge"
        The loss against a precise label.

    Returns
    -------
    losses : ndarray

    Examples
    --------
    >>> fuzzy_margin_loss([-2, -0.5, 0.5, 2], 0.25).tolist()
    [0.75, 0.75, 0.5, 0.0]
    """
    check_choice("loss", loss, _PRECISE)
    margins, weights = np.asarray(margin, float), np.asarray(weight, float)
    for row in np.flatnonzero(~((weights >= 0) & (weights <= 1)))[:1]:
        raise RowError(row, f"the weight is {weights.flat[row]}; use one in [0, 1].")
    precise = _PRECISE[loss]
    return weights * precise(margins) + (1 - weights) * precise(np.abs(margins))


def hat_loss(decision: ArrayLike) -> Floats:
    """Return the semi-supervised SVM's loss for an unlabelled row, (1 − abs(f))₊.

    Parameters
    ----------
    decision : array-like
        The decision values f.

    Returns
    -------
    losses : ndarray

    Examples
    --------
    >>> hat_loss([-2, -0.25, 0, 1]).tolist()
    [0.0, 0.75, 1.0, 0.0]
    """
    return fuzzy_margin_loss(decision, 0.0)
