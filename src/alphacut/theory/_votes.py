"""Theorem 3.6: the error of a vote among members that err independently."""

from dataclasses import dataclass
from math import exp, inf, log, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import rel_entr

from alphacut._errors import InputError
from alphacut.labels import as_fuzzy
from alphacut.metrics import row_possibility
from alphacut.theory._result import Bound, check_ranges

_QUANTITY = "error if the members erred independently"
_INDEPENDENCE = "independence, which members that share rows lack: not a guarantee"


@dataclass(frozen=True)
class VoteBounds:
    """What `rrl_vote_bounds` returns. None of these is a guarantee.

    Attributes
    ----------
    gamma_out_of_bag, gamma_training : float
        The worst member's error plus its margin (Eqs. 38 and 37). The theorem needs
        them to be at most 1/2. `gamma_training` is NaN without the training rows.
    chernoff : Bound
        Eq. 41, from the out-of-bag errors.
    slud_out_of_bag, slud_training : Bound
        Eqs. 40 and 39, restated as bounds on the error, which are never below 1/2.
        `slud_training` is None without the training rows.
    """

    gamma_out_of_bag: float
    gamma_training: float
    chernoff: Bound
    slud_out_of_bag: Bound
    slud_training: Bound | None


def rrl_vote_bounds(
    model: Any,
    delta: float = 0.05,
    *,
    X: Any = None,
    y: Any = None,
    dimension: float | None = None,
) -> VoteBounds:
    """Compute Theorem 3.6 for a fitted RRL.

    The theorem assumes that the members err independently. They share their training
    rows, so they do not, and Eq. 41 is often far below the true error. To estimate
    that error, cross-validate.

    Parameters
    ----------
    model : RRLClassifier
        Fitted with ``oob_score=True``.
    delta : float, default=0.05
        The theorem holds with probability ``1 - 2 * delta``.
    X, y : optional
        The training rows, for Eqs. 37 and 39.
    dimension : float, optional
        The Natarajan dimension of one member, needed with `X` and `y`.

    Returns
    -------
    VoteBounds

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from alphacut import RRLClassifier
    >>> model = RRLClassifier(oob_score=True, random_state=0)
    >>> bounds = rrl_vote_bounds(model.fit(*load_iris(return_X_y=True)))
    >>> bounds.gamma_out_of_bag < 0.5, "not a guarantee" in str(bounds.chernoff)
    (True, True)
    """
    check_ranges(delta=delta)
    if not hasattr(model, "oob_errors_"):
        raise InputError(
            "Theorem 3.6 needs out-of-bag errors: fit RRLClassifier(oob_score=True)."
        )
    errors, sizes = model.oob_errors_, model.oob_sizes_
    gamma = inf
    if sizes.all():
        gamma = float(np.max(errors + np.sqrt(log(2 / delta) / (2 * sizes))))
    chernoff = 1.0
    if gamma <= 0.5:
        divergence = rel_entr(0.5, [gamma, 1 - gamma]).sum()
        chernoff = exp(-len(errors) * divergence)

    gamma_training, slud_training = nan, None
    if X is not None or y is not None or dimension is not None:
        if X is None or y is None or dimension is None:
            raise InputError("Eq. 39 needs all three of X, y and dimension.")
        gamma_training = _training_gamma(model, X, y, dimension)
        slud_training = _slud(gamma_training, len(errors))
    return VoteBounds(
        gamma,
        gamma_training,
        _bound(chernoff, gamma),
        _slud(gamma, len(errors)),
        slud_training,
    )


def _training_gamma(model: Any, X: Any, y: Any, dimension: float) -> float:
    check_ranges(dimension=dimension)
    labels = as_fuzzy(y)
    n_rows, n_classes = labels.shape
    worst = max(
        np.nansum(1 - row_possibility(labels, predicted)) / n_rows
        for predicted in model.predict_members(X)
    )
    return float(worst + 2 * sqrt(2 * dimension * log(n_rows * n_classes) / n_rows))


def _slud(gamma: float, n_members: int) -> Bound:
    if gamma > 0.5:
        return _bound(1.0, gamma)
    tail = exp(-n_members * gamma**2 / (1 - gamma**2))
    return _bound((1 + sqrt(1 - tail)) / 2, gamma)


def _bound(value: float, gamma: float) -> Bound:
    failed = f"gamma is {gamma:.3g}, above 1/2" if gamma > 0.5 else ""
    return Bound.on_risk(value, _QUANTITY, failed, _INDEPENDENCE)
