"""Row-wise steps that the Array API lacks, for NumPy arrays and tensors alike.

None of them branches on a value, so an accelerator never has to wait for the host.
"""

from typing import Any

from array_api_compat import array_namespace, device

Tensor = Any


def running_maximum(values: Tensor) -> Tensor:
    """Return each entry's maximum with those to its left, in log2(width) passes."""
    xp = array_namespace(values)
    reach = 1
    while reach < values.shape[1]:
        raised = xp.maximum(values[:, reach:], values[:, :-reach])
        values = xp.concat([values[:, :reach], raised], axis=1)
        reach *= 2
    return values


def increments(values: Tensor) -> Tensor:
    """Return each entry less its left neighbour; the first column is kept."""
    xp = array_namespace(values)
    return xp.concat([values[:, :1], values[:, 1:] - values[:, :-1]], axis=1)


def sums_from_right(values: Tensor) -> Tensor:
    """Return each entry's sum with those to its right."""
    xp = array_namespace(values)
    return xp.flip(xp.cumulative_sum(xp.flip(values, axis=1), axis=1), axis=1)


def unsort(values: Tensor, order: Tensor) -> Tensor:
    """Put the entries of each row back where `order` took them from."""
    xp = array_namespace(values)
    return xp.take_along_axis(values, xp.argsort(order, axis=1), axis=1)


def columns(like: Tensor) -> Tensor:
    """Return 0, 1, ... for the columns of a matrix, on its device."""
    return array_namespace(like).arange(like.shape[1], device=device(like))


def softmax(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Return the probabilities and their logarithms, which never underflow."""
    xp = array_namespace(scores)
    shifted = scores - xp.max(scores, axis=1, keepdims=True)
    unscaled = xp.exp(shifted)
    total = xp.sum(unscaled, axis=1, keepdims=True)
    return unscaled / total, shifted - xp.log(total)


def floored(probabilities: Tensor) -> Tensor:
    """Raise probabilities so that dividing by one cannot overflow."""
    xp = array_namespace(probabilities)
    floor = float(xp.finfo(probabilities.dtype).smallest_normal) ** 0.75
    return xp.where(probabilities < floor, floor, probabilities)


def weighted_sum(weights: Tensor, values: Tensor) -> Tensor:
    """Sum each row's weighted values; an infinite value of weight 0 adds nothing."""
    xp = array_namespace(weights)
    return xp.sum(weights * xp.where(weights > 0, values, 0.0), axis=1)
