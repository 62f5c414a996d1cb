"""The label-relaxation (credal) loss, for any possibility distribution."""

from typing import Any

import numpy as np

from alphacut._errors import RowError
from alphacut._typing import Floats
from alphacut.losses._inputs import as_matrix, degrees_for, refuse
from alphacut.losses._projection import count_levels, divergence, project


def credal_loss(probabilities: Any, y: Any) -> Floats:
    """Measure how far each prediction is from the distributions that its label allows.

    A fuzzy label allows the distributions q that give no set of classes more
    probability than its highest degree. The loss is the least KL(q || p) among them.
    `FuzzyLabels.from_labels(y, noise=0.1)` gives Lienen and Hüllermeier's label
    relaxation, and a candidate set gives minus the logarithm of its probability.

    Parameters
    ----------
    probabilities : array-like of shape (n_samples, n_classes)
        The predictions p; each row sums to 1.
    y : FuzzyLabels or array-like
        The labels, as in `fuzzy_loss`.

    Returns
    -------
    ndarray of shape (n_samples,)
        Infinite where the label needs probability on classes that have none.

    Examples
    --------
    >>> predicted = [[0.2, 0.3, 0.5], [0.2, 0.3, 0.5]]
    >>> credal_loss(predicted, [[1, 0.1, 0.1], [1, 0.9, 0.6]]).round(4).tolist()
    [1.1457, 0.0]
    """
    predicted = _as_probabilities(probabilities)
    nearest = credal_projection(predicted, y)
    # What the projection leaves on a class of probability 0 may be its floor alone.
    nearest[(predicted == 0) & (nearest < np.finfo(float).eps)] = 0
    with np.errstate(divide="ignore"):
        return np.maximum(divergence(nearest, np.log(predicted)), 0)


def credal_projection(probabilities: Any, y: Any) -> Floats:
    """Return the allowed distribution q at which `credal_loss` is reached.

    The loss's gradient with respect to the logits of p is p - q.

    Parameters
    ----------
    probabilities, y
        As in `credal_loss`.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)

    Examples
    --------
    >>> credal_projection([[0.2, 0.3, 0.5]], [[1, 0.6, 0.1]]).round(3).tolist()
    [[0.4, 0.5, 0.1]]
    """
    predicted = _as_probabilities(probabilities)
    degrees = degrees_for(predicted, y, "probabilities")
    return project(predicted, degrees, count_levels(degrees))


def _as_probabilities(probabilities: Any) -> Floats:
    matrix = as_matrix(probabilities, "probabilities")
    remedy = "pass probabilities, such as the softmax of the scores"
    refuse((matrix < 0) | (matrix > 1), matrix, "probabilities", remedy)
    totals = matrix.sum(axis=1)
    for row in np.flatnonzero(np.abs(totals - 1) > 1e-4)[:1]:
        raise RowError(row, f"the probabilities sum to {totals[row]:.6g}; {remedy}.")
    return matrix / totals[:, None]
