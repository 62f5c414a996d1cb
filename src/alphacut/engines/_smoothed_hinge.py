"""A differentiable stand-in for Crammer and Singer's hinge, for L-BFGS."""

import math

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats
from alphacut.losses._precise import Losses

# A rival more than this many widths behind the best one has no effect in float64 sums.
_REACH = 20.0


def smoothed_hinge(scores: Floats, width: float) -> Losses:
    """Round the hinge's corners over `width`; at width 0 this would be `hinge_loss`.

    A class's best rival becomes a log-sum-exp of the others, and the corner at margin 1
    becomes a parabola.
    """
    scores = np.asfortranarray(scores).T
    losses, slopes, shares = (np.empty_like(scores) for _ in range(3))
    leaders = np.empty(scores.shape[1], dtype=np.int64)
    leads = np.empty(scores.shape[1])
    _evaluate(scores, width, losses, slopes, shares, leaders, leads)

    def gradient(weights: Floats) -> Floats:
        pulls = slopes * weights.T
        _spread(pulls, shares, leaders, leads)
        return pulls.T

    return losses.T, gradient


@kernel(fastmath={"contract", "reassoc"})
def _evaluate(
    scores: Floats,
    width: float,
    losses: Floats,
    slopes: Floats,
    shares: Floats,
    leaders: Floats,
    leads: Floats,
) -> None:
    # The leader is kept out of the sums: taking it off again would cancel all digits.
    n_classes, n_rows = scores.shape
    sharpness = 1 / width
    for row in range(n_rows):
        leader, first, second = 0, scores[0, row], -np.inf
        for k in range(1, n_classes):
            score = scores[k, row]
            leader = k if score > first else leader
            second = max(second, min(first, score))
            first = max(first, score)
        rest = 0.0
        for k in range(n_classes):
            share = (
                0.0 if k == leader else _decay((second - scores[k, row]) * sharpness)
            )
            shares[k, row] = share
            rest += share
        lead = _decay((first - second) * sharpness)
        leaders[row], leads[row] = leader, lead
        common = first + width * _log(1 + lead * rest)
        for k in range(n_classes):
            if k == leader:
                rival = second + width * _log(rest)
            elif lead * shares[k, row] > 0:
                rival = first + width * _log(1 + lead * (rest - shares[k, row]))
            else:
                rival = common
            shortfall = 1 + rival - scores[k, row]
            slope = min(max(shortfall * sharpness + 0.5, 0.0), 1.0)
            slopes[k, row] = slope
            losses[k, row] = slope * (shortfall + width / 2 * (1 - slope))


@kernel(fastmath={"contract", "reassoc"})
def _spread(pulls: Floats, shares: Floats, leaders: Floats, leads: Floats) -> None:
    """Turn each class's weighted slope into the gradient: it falls, its rivals rise."""
    n_classes, n_rows = pulls.shape
    for row in range(n_rows):
        leader, lead = leaders[row], leads[row]
        rest = 0.0
        for k in range(n_classes):
            rest += shares[k, row]
        from_leader = pulls[leader, row]
        from_others = 0.0
        for k in range(n_classes):
            if k != leader:
                own = pulls[k, row] / (1 + lead * (rest - shares[k, row]))
                from_others += own
                pulls[k, row] = -pulls[k, row] - lead * shares[k, row] * own
        for k in range(n_classes):
            pulls[k, row] += shares[k, row] * (from_leader / rest + lead * from_others)
        pulls[leader, row] = from_others - from_leader


@kernel(inline="always")
def _decay(gap: float) -> float:
    if gap == 0:
        return 1.0
    return math.exp(-gap) if gap < _REACH else 0.0


@kernel(inline="always")
def _log(value: float) -> float:
    return math.log(value) if value > 1 else 0.0
