"""The cross-entropy of a softmax against soft targets, with its gradient, in one go."""

import math

from alphacut._jit import kernel
from alphacut._typing import Floats
from alphacut.engines._exp import exp, exp_single

_CELLS_AT_ONCE = 2048


@kernel(fastmath={"contract", "nsz", "nnan", "reassoc"})
def cross_entropy(logits: Floats, targets: Floats) -> float:
    """Return the summed loss, and overwrite the logits with its gradient.

    Both are C-ordered rows × classes, and a row of targets sums to the row's weight.
    """
    loss, n_classes, zero = 0.0, logits.shape[1], logits.dtype.type(0)
    step = 1 + _CELLS_AT_ONCE // n_classes
    for start in range(0, len(logits), step):
        block, wanted = logits[start : start + step], targets[start : start + step]
        for row in range(len(block)):
            top, matched = block[row, 0], zero
            for k in range(n_classes):
                top = max(top, block[row, k])
            for k in range(n_classes):
                block[row, k] -= top
                matched += wanted[row, k] * block[row, k]
            loss -= float(matched)
        # Across rows, so that it is vectorised however few the classes are.
        cells = block.reshape(block.size)
        for cell in range(len(cells)):
            value = cells[cell]
            cells[cell] = exp(value) if cells.itemsize == 8 else exp_single(value)
        for row in range(len(block)):
            total = weight = zero
            for k in range(n_classes):
                total += block[row, k]
                weight += wanted[row, k]
            loss += float(weight * math.log(total))
            scale = weight / total
            for k in range(n_classes):
                block[row, k] = scale * block[row, k] - wanted[row, k]
    return loss
