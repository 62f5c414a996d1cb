"""Losses against each precise class, from a model's scores.

Each returns the rows × classes losses and a function that, given weights whose rows sum
to 1, returns the gradient of their weighted sum with respect to the scores.
"""

import math
from collections.abc import Callable

from array_api_compat import array_namespace

from alphacut._arrays import Tensor, columns, floored, softmax, sums_from_right

Losses = tuple[Tensor, Callable[[Tensor], Tensor]]
PreciseLoss = Callable[[Tensor], Losses]


def log_loss(scores: Tensor) -> Losses:
    """Cross-entropy of the softmax."""
    probabilities, logarithms = softmax(scores)
    return -logarithms, lambda weights: probabilities - weights


def hinge_loss(scores: Tensor) -> Losses:
    """Crammer and Singer's hinge: how far a class is from leading by 1."""
    xp = array_namespace(scores)
    first = _is_top(scores)
    others = xp.where(first, -math.inf, scores)
    rival = xp.where(
        first,
        xp.max(others, axis=1, keepdims=True),
        xp.max(scores, axis=1, keepdims=True),
    )
    shortfall = 1 + rival - scores

    def gradient(weights: Tensor) -> Tensor:
        active = xp.where(shortfall > 0, weights, 0.0)
        on_first = xp.sum(xp.where(first, 0.0, active), axis=1, keepdims=True)
        on_second = xp.sum(xp.where(first, active, 0.0), axis=1, keepdims=True)
        pushed = xp.where(first, on_first, xp.where(_is_top(others), on_second, 0.0))
        return pushed - active

    return xp.where(shortfall <= 0, 0.0, shortfall), gradient


def squared_loss(scores: Tensor) -> Losses:
    """Squared distance from the class's one-hot vector."""
    xp = array_namespace(scores)
    losses = xp.sum(scores * scores, axis=1, keepdims=True) - 2 * scores + 1
    return losses, lambda weights: 2 * (scores - weights)


def zero_one_loss(scores: Tensor) -> Losses:
    """0 for the class with the highest score (the first of equals), else 1."""
    xp = array_namespace(scores)
    return xp.astype(~_is_top(scores), scores.dtype), xp.zeros_like


def ordinal_loss(scores: Tensor) -> Losses:
    """Mean log loss of the softmax's answers to "is the grade above this one?".

    It is a proper scoring rule that grows with the distance in grades, and the log loss
    when there are two.
    """
    xp = array_namespace(scores)
    n_questions = max(scores.shape[1] - 1, 1)
    probabilities = floored(softmax(scores)[0])
    below, above = _both_sides(probabilities)

    def gradient(weights: Tensor) -> Tensor:
        weight_below, weight_above = _both_sides(weights)
        pull = _sum_answers(weight_below / below, weight_above / above)
        return probabilities * (1 - pull / n_questions)

    return -_sum_answers(xp.log(below), xp.log(above)) / n_questions, gradient


PRECISE_LOSSES: dict[str, PreciseLoss] = {
    "log": log_loss,
    "hinge": hinge_loss,
    "squared": squared_loss,
    "zero_one": zero_one_loss,
    "ordinal": ordinal_loss,
}


def _is_top(scores: Tensor) -> Tensor:
    xp = array_namespace(scores)
    return columns(scores) == xp.argmax(scores, axis=1, keepdims=True)


def _both_sides(mass: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mass below and above each boundary between grades."""
    xp = array_namespace(mass)
    return xp.cumulative_sum(mass[:, :-1], axis=1), sums_from_right(mass[:, 1:])


def _sum_answers(if_below: Tensor, if_above: Tensor) -> Tensor:
    """For each grade, sum over the boundaries the value for the side that it is on."""
    xp = array_namespace(if_below)
    from_left = xp.cumulative_sum(if_above, axis=1, include_initial=True)
    from_right = xp.cumulative_sum(
        xp.flip(if_below, axis=1), axis=1, include_initial=True
    )
    return from_left + xp.flip(from_right, axis=1)
