"""The distribution nearest to a prediction among those that a fuzzy label allows."""

import math

import numpy as np
from array_api_compat import array_namespace

from alphacut._arrays import Tensor, floored, unsort, weighted_sum
from alphacut._typing import Floats


def count_levels(degrees: Floats) -> int:
    """Return the largest number of distinct degrees in a row."""
    rises = np.diff(np.sort(degrees, axis=1), axis=1) > 0
    return 1 + int(rises.sum(axis=1).max(initial=0))


def project(probabilities: Tensor, degrees: Tensor, n_levels: int) -> Tensor:
    """Return the q of the credal set that minimises KL(q || probabilities).

    With classes sorted by degree, the set is q_1 + ... + q_j <= degree_j. The answer
    scales the probabilities run by run, and each run ends at the tightest bound left.
    No row may have more than `n_levels` distinct degrees, which caps the runs.
    """
    xp = array_namespace(probabilities, degrees)
    order = xp.argsort(degrees, axis=1)
    bounds = xp.take_along_axis(degrees, order, axis=1)
    ranked = xp.take_along_axis(floored(probabilities), order, axis=1)
    nearest = xp.zeros_like(ranked)
    spent = xp.zeros_like(bounds[:, :1])
    pending = xp.ones_like(bounds, dtype=xp.bool)
    for _ in range(n_levels):
        mass = xp.cumulative_sum(xp.where(pending, ranked, 0.0), axis=1)
        scales = xp.where(
            pending, (bounds - spent) / xp.where(pending, mass, 1.0), math.inf
        )
        tightest = xp.argmin(scales, axis=1, keepdims=True)
        spent = xp.take_along_axis(bounds, tightest, axis=1)
        run = pending & (bounds <= spent)
        nearest = xp.where(
            run, xp.take_along_axis(scales, tightest, axis=1) * ranked, nearest
        )
        pending = pending & ~run
    return unsort(nearest, order)


def divergence(nearest: Tensor, log_probabilities: Tensor) -> Tensor:
    """Return KL(nearest || probabilities) for each row."""
    xp = array_namespace(nearest)
    logarithms = xp.log(xp.where(nearest > 0, nearest, 1.0))
    return weighted_sum(nearest, logarithms - log_probabilities)
