"""The loss of a prediction against a fuzzy label (Eq. 22), and its gradient."""

from typing import Any

import numpy as np

from alphacut._arrays import weighted_sum
from alphacut._errors import check_choice
from alphacut._typing import Floats
from alphacut.losses._cut_weights import Aggregate, host_cut_weights
from alphacut.losses._inputs import as_matrix, degrees_for, refuse
from alphacut.losses._precise import PRECISE_LOSSES, Losses


def fuzzy_loss(class_losses: Any, y: Any, aggregate: Aggregate = "min") -> Floats:
    """Integrate a precise loss over the α-cuts of each label.

    This is Eq. 22 of Campagner, *Learning from Fuzzy Labels*, computed exactly.

    Parameters
    ----------
    class_losses : array-like of shape (n_samples, n_classes)
        The loss of each row if each class were the true one; see `precise_losses`.
    y : FuzzyLabels or array-like
        The labels. A matrix holds degrees, and integers are column positions.
    aggregate : {"min", "mean", "max"} or float, default="min"
        How the losses within a cut combine: the optimistic, average or pessimistic
        loss. A number in [0, 1] mixes the maximum (0) and the minimum (1).

    Returns
    -------
    ndarray of shape (n_samples,)

    Examples
    --------
    >>> import numpy as np
    >>> log_losses = -np.log([[0.2, 0.3, 0.5]])
    >>> fuzzy_loss(log_losses, [[1, 0.6, 0.2]]).round(3).tolist()
    [1.264]
    >>> fuzzy_loss(log_losses, [[1, 0.6, 0.2]], aggregate="max").round(3).tolist()
    [1.609]
    """
    losses = as_matrix(class_losses, "class_losses")
    refuse(np.isneginf(losses), losses, "class_losses", "a loss is bounded below")
    degrees = degrees_for(losses, y, "class_losses")
    return weighted_sum(host_cut_weights(losses, degrees, aggregate), losses)


def precise_losses(scores: Any, loss: str = "log") -> Floats:
    """Return each row's loss against each class, as `fuzzy_loss` takes them.

    Parameters
    ----------
    scores : array-like of shape (n_samples, n_classes)
        A model's raw outputs (logits); higher means more likely.
    loss : {"log", "hinge", "squared", "zero_one", "ordinal"}, default="log"
        Cross-entropy of the softmax; Crammer and Singer's hinge; squared distance
        from the one-hot vector; whether the top score is another class's; or, for
        classes in order, the mean log loss at the boundaries between grades.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)

    Examples
    --------
    >>> precise_losses([[2.0, 1.5, 0.0]], loss="hinge").tolist()
    [[0.5, 1.5, 3.0]]
    """
    return _evaluate(scores, loss)[0]


def fuzzy_loss_gradient(
    scores: Any, y: Any, loss: str = "log", aggregate: Aggregate = "min"
) -> Floats:
    """Differentiate each row's fuzzy loss with respect to its scores.

    At a kink, this is the gradient of one of the pieces that meet there.

    Parameters
    ----------
    scores, loss
        As in `precise_losses`.
    y, aggregate
        As in `fuzzy_loss`.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)

    Examples
    --------
    >>> import numpy as np
    >>> fuzzy_loss_gradient(np.log([[0.2, 0.3, 0.5]]), [[1, 1, 0]]).round(3).tolist()
    [[0.2, -0.7, 0.5]]
    """
    losses, gradient = _evaluate(scores, loss)
    return gradient(
        host_cut_weights(losses, degrees_for(losses, y, "scores"), aggregate)
    )


def _evaluate(scores: Any, loss: str) -> Losses:
    check_choice("loss", loss, PRECISE_LOSSES)
    matrix = as_matrix(scores, "scores")
    refuse(np.isinf(matrix), matrix, "scores", "use a finite number")
    return PRECISE_LOSSES[loss](matrix)
