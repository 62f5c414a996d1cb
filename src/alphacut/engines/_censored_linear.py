"""Bayesian linear regression on intervals, by expectation propagation.

Each label is replaced by the normal factor (its site) that acts most like it. Taking
one site out again predicts that row without its own label, at no extra cost. The
noise and the prior are learned in the same loop, so there is nothing to tune.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.utils import gen_batches

from alphacut._limits import check_size
from alphacut._typing import Floats, Ints
from alphacut.engines._censored_normal import next_noise, observe, pulls
from alphacut.engines.kernel_ridge._smoother import (
    INTERCEPT_PENALTY,
    LowRankSmoother,
    whiten,
    whitener,
)
from alphacut.labels import Intervals

_BLOCK_CELLS = 2**22
_MOST_ROUNDS = 30
_DAMPING = 0.2
# How strongly, in rows, each column's own prior is tied to the shared one.
_TIE = 0.05
_MOST_COLUMNS = 3000


@dataclass(frozen=True)
class CensoredFit:
    """A linear model, and what it says of each training row without its label.

    `noise` is a new row's error variance, and `ridge` the equivalent ridge penalty.
    """

    slopes: Floats
    intercept: float
    noise: float
    ridge: float
    held_out: Floats
    log_likelihood: float


def check_design(method: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table that is both long and wide, whose system is too large to solve."""
    if n_rows > _MOST_COLUMNS:
        instead = "RRLRegressor (--method rrl)"
        check_size(
            method, n_columns, _MOST_COLUMNS, "features of so many rows", instead
        )


def fit_censored(
    design: Floats,
    y: Intervals,
    weights: Floats,
    groups: Ints | None = None,
    *,
    start: CensoredFit | None = None,
    sparse: bool = False,
) -> CensoredFit:
    """Fit labels of about unit scale; a row of weight 0 is only predicted.

    Parameters
    ----------
    design : ndarray of shape (n_rows, n_columns)
    y : Intervals
    weights : ndarray of shape (n_rows,)
    groups : ndarray of shape (n_rows,), optional
        Codes from 0. A group's rows are held out together.
    start : CensoredFit, optional
        Another fit to the same rows, to save rounds.
    sparse : bool
        Whether each column learns its own prior, which mutes the useless ones.
    """
    n_rows, n_columns = design.shape
    if n_columns > n_rows:
        # The slopes lie in the span of the rows.
        span, coordinates = np.linalg.qr(design.T)
        fit = fit_censored(coordinates.T, y, weights, groups, start=start)
        return replace(fit, slopes=span @ fit.slopes)
    centre = weights @ design / weights.sum()
    blocks = list(gen_batches(n_rows, max(1, _BLOCK_CELLS // (n_columns + 1))))
    table = np.ones((n_rows, n_columns + 1))
    np.subtract(design, centre, out=table[:, :-1])
    size = np.einsum("i,ij,ij->", weights, table[:, :-1], table[:, :-1])
    shared = max(size / weights.sum(), 1e-3)
    prior = np.append(np.full(n_columns, shared), INTERCEPT_PENALTY)

    held_out, noise = (
        (start.held_out, start.noise) if start else (np.zeros(n_rows), 0.5)
    )
    doubt = precision = pull = np.zeros(n_rows)
    previous = -np.inf
    for round_ in range(_MOST_ROUNDS):
        posterior = observe(y, held_out, doubt + noise)
        log_likelihood = weights @ posterior.log_likelihood / weights.sum()
        if round_ > 3 and abs(log_likelihood - previous) < 5e-4:
            break
        previous = log_likelihood
        slope, bend = pulls(posterior, held_out, doubt + noise)
        kept = _DAMPING if round_ else 0.0
        share = (1 - kept) * weights / (1 - bend * doubt)
        precision = kept * precision + share * bend
        pull = kept * pull + share * (slope + bend * held_out)
        if round_:
            noise = next_noise(noise, slope, bend, weights)

        system = np.diag(prior)
        for rows in blocks:
            scaled = table[rows] * np.sqrt(precision[rows])[:, None]
            system += scaled.T @ scaled
        root = whitener(system)
        solution = root.T @ (root @ (pull @ table))
        variance = np.concatenate([_variances(table[rows], root) for rows in blocks])
        others = np.maximum(1 - precision * variance, 1e-9)
        held_out = (table @ solution - variance * pull) / others
        doubt = variance / others

        # MacKay's update: the prior's variance is the mean square of what data fixed.
        used, squares = prior[:-1].copy(), solution[:-1] ** 2
        fixed = np.maximum(1 - used * _row_norms(root.T)[:-1], 0)
        shared = (fixed.sum() + 0.1) / (squares.sum() + 0.1 / shared)
        prior[:-1] = (fixed + _TIE) / (squares + _TIE / shared) if sparse else shared
        np.clip(prior[:-1], 1e-5, 1e8, out=prior[:-1])

    if groups is not None:
        site_noise = 1 / np.maximum(precision, 1e-12)
        smoother = LowRankSmoother(
            design / np.sqrt(used), site_noise, groups, make_model=NotImplemented
        )
        held_out = smoother.held_out((pull * site_noise)[:, None])[:, 0]
    slopes = solution[:-1]
    error = noise + float(np.median(doubt))
    intercept = float(solution[-1] - centre @ slopes)
    return CensoredFit(
        slopes, intercept, error, noise * shared, held_out, log_likelihood
    )


def _variances(table: Floats, root: Floats) -> Floats:
    whitened = table.copy()
    whiten(whitened, root)
    return _row_norms(whitened)


def _row_norms(matrix: Floats) -> Floats:
    return np.einsum("ij,ij->i", matrix, matrix)
