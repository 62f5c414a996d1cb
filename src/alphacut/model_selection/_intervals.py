"""Confidence intervals for the mean of per-row scores."""

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.metrics import Estimate, critical_value, wilson_interval


def estimate_mean(
    values: Floats,
    weights: Floats,
    groups: Ints | None = None,
    *,
    is_share: bool = False,
    inflation: float = 1.0,
    level: float = 0.95,
) -> Estimate:
    """Average repeats × rows values, with an interval.

    The units are rows, or groups, never folds or repeats: repeating a split brings no
    new rows, so it must not narrow the interval. Rows of weight 0 are left out.
    `inflation` multiplies the variance.
    """
    scored = weights > 0
    values, shares = values[:, scored], weights[scored] / weights.sum()
    unit = np.arange(len(shares))
    if groups is not None:
        unit = np.unique(groups[scored], return_inverse=True)[1]
    means = values @ shares
    mean, n_units = float(means.mean()), unit.max() + 1
    if n_units < 2:
        return Estimate(mean)
    residuals = (values - means[:, None]) * shares
    variance = np.mean([(np.bincount(unit, row) ** 2).sum() for row in residuals])
    variance *= inflation * n_units / (n_units - 1)
    # Units of unequal weight tell as much as fewer equal ones (Kish).
    n_effective = 1 / (np.bincount(unit, shares) ** 2).sum()
    quantile = critical_value(level, n_effective)
    if not is_share:
        margin = float(quantile * np.sqrt(variance))
        return Estimate(mean, mean - margin, mean + margin)
    # Wilson's interval stays in [0, 1], and keeps a width when no row is wrong.
    mean = min(mean, 1.0)
    n_trials = n_effective / inflation
    if variance > 1e-20:
        n_trials = mean * (1 - mean) / variance
    low, high = wilson_interval(mean, n_trials, quantile)
    return Estimate(mean, min(float(low), mean), max(float(high), mean))
