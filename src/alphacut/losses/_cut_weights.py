"""The integral over α-cuts (Eq. 22), written as one weight per class."""

from numbers import Real

import numpy as np
from array_api_compat import array_namespace

from alphacut._arrays import (
    Tensor,
    increments,
    running_maximum,
    unsort,
)
from alphacut._errors import InputError, suggest
from alphacut._typing import Floats, Ints
from alphacut.labels import pignistic, to_probabilities

Aggregate = str | float

_OPTIMISM = {"min": 1.0, "max": 0.0, "mean": None}


def optimism(aggregate: Aggregate) -> float | None:
    """Return the minimum's share in a mixture with the maximum; None for the mean."""
    if isinstance(aggregate, str) and aggregate in _OPTIMISM:
        return _OPTIMISM[aggregate]
    if isinstance(aggregate, Real) and 0 <= float(aggregate) <= 1:
        return float(aggregate)
    raise InputError(
        f"aggregate is {aggregate!r}; choose 'min', 'mean', 'max', or a number from "
        f"0 (max) to 1 (min).{suggest(aggregate, _OPTIMISM)}"
    )


def cut_weights(class_losses: Tensor, degrees: Tensor, aggregate: Aggregate) -> Tensor:
    """Return the share of the α-cuts in which each class's loss is the one that counts.

    Each row sums to 1. The fuzzy loss is the sum of the losses under these weights, so
    they are also its gradient with respect to `class_losses`.
    """
    xp = array_namespace(class_losses, degrees)
    share = optimism(aggregate)
    if share is None:
        return pignistic(degrees)
    order = xp.argsort(class_losses if share > 0 else -class_losses, axis=1)
    ranked = xp.take_along_axis(degrees, order, axis=1)
    # A class is the first of a cut from the highest degree before it up to its own.
    weights = increments(running_maximum(ranked))
    if 0 < share < 1:
        last = increments(running_maximum(xp.flip(ranked, axis=1)))
        weights = share * weights + (1 - share) * xp.flip(last, axis=1)
    return unsort(weights, order)


def host_cut_weights(
    class_losses: Floats, degrees: Floats, aggregate: Aggregate
) -> Floats:
    """Do as `cut_weights` for NumPy arrays, sorting only the rows that need it.

    If a row's deciding candidate has degree 1, as in any set, it decides every cut.
    """
    share = optimism(aggregate)
    if share is None:
        return to_probabilities(degrees)
    if 0 < share < 1:
        return cut_weights(class_losses, degrees, aggregate)
    signed = class_losses if share else -class_losses
    rows = np.arange(len(degrees))
    first = np.where(degrees > 0, signed, np.inf).argmin(axis=1)
    weights = np.zeros_like(class_losses)
    weights[rows, first] = 1
    if (split := np.flatnonzero(degrees[rows, first] < 1)).size:
        weights[split] = cut_weights(class_losses[split], degrees[split], aggregate)
    return weights


def candidate_columns(degrees: Floats) -> Ints:
    """Return each row's candidates, then other classes up to the longest row's count.

    What looks only at candidates is then quick when they are few of many classes.
    """
    is_ruled_out = degrees == 0
    width = degrees.shape[1] - is_ruled_out.sum(axis=1).min(
        initial=degrees.shape[1] - 1
    )
    return np.argsort(is_ruled_out, axis=1, stable=True)[:, :width]
