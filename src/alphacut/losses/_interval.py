"""Losses of a number against an interval or a trapezoid, in closed form.

The cut at level α reaches t = 1 − α of each spread beyond the core, so each loss is
an integral over t from 0 to 1. The kernels measure the ends from the prediction.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError, check_choice
from alphacut._jit import kernel
from alphacut._typing import Floats
from alphacut.labels import Intervals, as_intervals
from alphacut.losses._cut_weights import optimism

LOSSES = ("absolute", "squared")


@kernel(inline="always")
def beyond_core(distance: float, spread: float, squared: bool) -> tuple[float, ...]:
    """Return the optimistic loss at a distance above 0, and its two derivatives."""
    if distance >= spread:
        mean = distance - spread / 2
        if squared:
            return mean * mean + spread * spread / 12, 2 * mean, 2.0
        return mean, 1.0, 0.0
    share = distance / spread
    if squared:
        return share * distance * distance / 3, share * distance, 2 * share
    return share * distance / 2, share, 1 / spread


@kernel
def _least(
    low: float, high: float, below: float, above: float, squared: bool
) -> tuple[float, float]:
    if low > 0:
        loss, gradient, _ = beyond_core(low, below, squared)
        return loss, -gradient
    if high < 0:
        loss, gradient, _ = beyond_core(-high, above, squared)
        return loss, gradient
    return 0.0, 0.0


@kernel
def _mean(
    low: float, high: float, below: float, above: float, squared: bool
) -> tuple[float, float]:
    centre, drift = (low + high) / 2, (above - below) / 2
    width, growth = high - low, above + below
    if squared:
        bias, size = centre + drift / 2, width + growth / 2
        variance = (drift * drift + size * size + growth * growth / 12) / 12
        return bias * bias + variance, -2 * bias
    # Until t = entry the prediction is outside the cut, and costs |centre|.
    gap, spread = (low, below) if low > 0 else (max(-high, 0.0), above)
    entry = 0.0 if gap == 0 else 1.0 if gap >= spread else gap / spread
    loss, gradient = entry * abs(centre + drift * entry / 2), -entry * np.sign(centre)
    # Inside, a cut costs width / 4 + centre² / width, and centre is linear in width.
    rest, first = 1 - entry, width + growth * entry
    tilt = drift / growth if growth > 0 else 0.0
    offset = centre - tilt * width
    if first == 0:
        inverse_width = 0.0
    elif growth == 0:
        inverse_width = rest / first
    else:
        inverse_width = math.log1p(growth * rest / first) / growth
    loss += (0.25 + tilt * tilt) * rest * (first + growth * rest / 2)
    loss += offset * (offset * inverse_width + 2 * tilt * rest)
    return loss, gradient - 2 * (offset * inverse_width + tilt * rest)


@kernel
def _most(
    low: float, high: float, below: float, above: float, squared: bool
) -> tuple[float, float]:
    # The farther end changes sides at most once, as the cut's centre passes by.
    turn = 0.0
    if above != below:
        turn = min(max((low + high) / (below - above), 0.0), 1.0)
    loss = gradient = 0.0
    for start, stop in ((0.0, turn), (turn, 1.0)):
        middle, length = (start + stop) / 2, stop - start
        down, up = below * middle - low, above * middle + high
        reach, side = max(down, up), np.sign(down - up)
        sweep = length * (below if down > up else above)
        loss += length * (reach * reach + sweep * sweep / 12 if squared else reach)
        gradient += length * side * (2 * reach if squared else 1.0)
    return loss, gradient


@kernel
def _aggregate(
    table: Floats, shares: tuple[float, float, float], squared: bool, out: Floats
) -> None:
    for row in range(table.shape[1]):
        label = (table[0, row], table[1, row], table[2, row], table[3, row], squared)
        none = (0.0, 0.0)
        least = _least(*label) if shares[0] else none
        mean = _mean(*label) if shares[1] else none
        most = _most(*label) if shares[2] else none
        for i in range(2):
            out[i, row] = (
                shares[0] * least[i] + shares[1] * mean[i] + shares[2] * most[i]
            )


def aggregate_shares(aggregate: str | float) -> tuple[float, float, float]:
    """Return how much of the minimum, the mean and the maximum an aggregate takes."""
    share = optimism(aggregate)
    return (0.0, 1.0, 0.0) if share is None else (share, 0.0, 1 - share)


def check_bounded(y: Intervals, aggregate: str | float, skip: Any = False) -> None:
    """Refuse an open interval under any aggregate but the minimum."""
    if aggregate_shares(aggregate)[0] < 1:
        for row in np.flatnonzero(~(y.is_bounded | skip))[:1]:
            raise RowError(
                row,
                f"{y[[row]].to_text()[0]!r} is open, so its loss is infinite under "
                f"aggregate={aggregate!r}. Use aggregate='min', or give it two ends.",
            )


def loss_and_gradient(
    y: Intervals, prediction: Floats, loss: str, aggregate: str | float
) -> Floats:
    """Return each row's loss and its derivative in the prediction, as two rows."""
    check_choice("loss", loss, LOSSES)
    table = np.stack(
        [y.lower - prediction, y.upper - prediction, y.spread, y.upper_spread]
    )
    out = np.empty((2, len(y)))
    _aggregate(table, aggregate_shares(aggregate), loss == "squared", out)
    return out


def interval_loss(
    y: Any,
    prediction: ArrayLike,
    loss: str = "absolute",
    aggregate: str | float = "min",
) -> Floats:
    """Aggregate a precise loss over each α-cut of each row, and integrate over α.

    Parameters
    ----------
    y : Intervals or array-like
        The targets.
    prediction : float or array-like of shape (n_samples,)
        One number for each row.
    loss : {"absolute", "squared"}, default="absolute"
        The loss against a precise value.
    aggregate : {"min", "mean", "max"} or float, default="min"
        Which of a cut's losses counts. A number mixes max (0) and min (1). Only
        the minimum is finite on an open interval.

    Returns
    -------
    losses : ndarray of shape (n_samples,)

    Notes
    -----
    Under the minimum, the absolute loss against y ± ε is the ε-insensitive loss,
    and against a triangle of half-width δ it is Huber's loss divided by δ.

    Examples
    --------
    >>> y = Intervals.parse(["3..7", "5~2", "<0"])
    >>> interval_loss(y, [8, 6, -1]).tolist()
    [1.0, 0.25, 0.0]
    """
    y = as_intervals(y)
    check_bounded(y, aggregate)
    values = np.asarray(prediction, dtype=np.float64)
    if values.shape not in ((), (len(y),)):
        raise InputError(
            f"prediction has shape {values.shape}; pass one number for each of the "
            f"{len(y):,} rows."
        )
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise RowError(row, f"the prediction is {values.flat[row]}; it must be finite.")
    return loss_and_gradient(y, values, loss, aggregate)[0]
