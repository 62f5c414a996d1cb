"""A ReLU network with a softmax output, trained by AdamW on soft targets.

Every neural learner here has the logit gradient p - t for some target distribution t,
so the engine knows targets only, and a learner is a rule for choosing them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._jit import kernel
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints

_CELLS_AT_ONCE = 2**18


def as_dense(block: Any, dtype: type = np.float32) -> Floats:
    """Return rows of a dense or sparse matrix as the kernels take them."""
    block = block.toarray() if sparse.issparse(block) else block
    return np.require(block, dtype, ["C", "W"])


@dataclass
class Network:
    """Layer widths, from features to classes, and each layer's matrix then its bias."""

    sizes: Ints
    parameters: Floats

    @classmethod
    def random(cls, sizes: Sequence[int], rng: np.random.Generator) -> "Network":
        """Draw each layer uniformly within 1 / sqrt(its inputs)."""
        layers = [
            rng.uniform(-1, 1, (n_in + 1) * n_out) / math.sqrt(n_in)
            for n_in, n_out in pairwise(sizes)
        ]
        return cls(np.array(sizes, np.int64), np.concatenate(layers, dtype=np.float32))

    def logits(self, inputs: Any, dtype: type = np.float32) -> Floats:
        """Return rows × classes scores, computed in the given precision."""
        step = max(_CELLS_AT_ONCE // int(self.sizes.max()), 16)
        parameters = self.parameters.astype(dtype, copy=False)
        logits = np.empty((inputs.shape[0], self.sizes[-1]), dtype, order="F")
        for start in range(0, len(logits), step):
            rows = slice(start, start + step)
            block = as_dense(inputs[rows], dtype)
            logits[rows] = _forward(block, parameters, self.sizes)[-1]
        return logits

    def to_state(self) -> State:
        return {"sizes": self.sizes, "parameters": self.parameters}

    @classmethod
    def from_state(cls, stored: Stored, n_features: int, n_classes: int) -> "Network":
        sizes = stored.array("sizes", np.int64, (None,), low=1, high=2**31)
        stored.require(
            len(sizes) > 1 and sizes[0] == n_features and sizes[-1] == n_classes,
            "has layers that do not fit the features and classes",
        )
        length = sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes.tolist()))
        return cls(sizes, stored.array("parameters", np.float32, (length,)))


class Optimizer:
    """AdamW over a network, with a rate that the caller schedules."""

    def __init__(self, network: Network, batch_size: int, weight_decay: float) -> None:
        self._network = network
        self._batch_size = int(batch_size)
        self._weight_decay = float(weight_decay)
        self._moments = np.zeros((2, len(network.parameters)), np.float32)
        self._n_steps = 0

    def descend(self, inputs: Floats, targets: Floats, rate: float) -> float:
        """Take a step for each batch, and return the summed cross-entropy.

        A row of `targets` sums to that row's weight.
        """
        sizes = self._network.sizes
        if inputs.shape != (len(targets), sizes[0]) or targets.shape[1] != sizes[-1]:
            raise ValueError("The inputs and targets do not fit the network.")
        n_batches = -(-len(inputs) // self._batch_size)
        loss = _descend(
            as_dense(inputs),
            as_dense(targets),
            self._network.parameters,
            sizes,
            self._moments,
            self._n_steps,
            n_batches,
            float(rate),
            self._weight_decay,
        )
        self._n_steps += n_batches
        return loss


@kernel(fastmath={"contract", "nsz"})
def _forward(inputs: Floats, parameters: Floats, sizes: Ints) -> list[Floats]:
    layers = [inputs]
    start = 0
    for depth in range(1, len(sizes)):
        n_in, n_out = sizes[depth - 1], sizes[depth]
        block = parameters[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
        start += block.size
        outputs = np.dot(layers[-1], block[:n_in])
        floor = np.float32(0 if depth < len(sizes) - 1 else -np.inf)
        for row in range(len(outputs)):
            for unit in range(n_out):
                value = outputs[row, unit] + block[n_in, unit]
                outputs[row, unit] = floor if value < floor else value
        layers.append(outputs)
    return layers


@kernel(fastmath={"contract", "nsz"})
def _backward(
    layers: list[Floats], slopes: Floats, parameters: Floats, gradient: Floats
) -> None:
    end = len(parameters)
    for depth in range(len(layers) - 2, -1, -1):
        inputs = layers[depth]
        n_in, n_out = inputs.shape[1], slopes.shape[1]
        start = end - (n_in + 1) * n_out
        block = gradient[start:end].reshape(n_in + 1, n_out)
        np.dot(inputs.T, slopes, block[:n_in])
        for unit in range(n_out):
            block[n_in, unit] = 0
        for row in range(len(slopes)):
            for unit in range(n_out):
                block[n_in, unit] += slopes[row, unit]
        if depth:
            matrix = parameters[start : end - n_out].reshape(n_in, n_out)
            slopes = np.dot(slopes, matrix.T)
            for row in range(len(slopes)):
                for unit in range(n_in):
                    slopes[row, unit] *= np.float32(inputs[row, unit] > 0)
        end = start


@kernel(fastmath={"contract", "nsz", "reassoc"})
def _to_slopes(logits: Floats, targets: Floats) -> float:
    """Overwrite the logits with the gradient of their mean loss; return its sum."""
    loss = 0.0
    scale = np.float32(1 / len(logits))
    n_classes = logits.shape[1]
    for row in range(len(logits)):
        top = logits[row, 0]
        for k in range(1, n_classes):
            top = max(top, logits[row, k])
        total = weight = np.float32(0)
        for k in range(n_classes):
            shifted = logits[row, k] - top
            loss -= targets[row, k] * shifted
            weight += targets[row, k]
            # The floor keeps out denormal numbers, which slow some processors 100-fold.
            logits[row, k] = math.exp(max(shifted, np.float32(-30)))
            total += logits[row, k]
        loss += weight * math.log(total)
        for k in range(n_classes):
            logits[row, k] = scale * (weight / total * logits[row, k] - targets[row, k])
    return loss


@kernel(fastmath={"contract", "nsz"})
def _adamw(
    parameters: Floats,
    gradient: Floats,
    moments: Floats,
    step: int,
    rate: float,
    weight_decay: float,
) -> None:
    stride = np.float32(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    kept = np.float32(math.exp(-rate * weight_decay))
    tiny = np.float32(
        1e-16
    )  # Also keeps the moments of a dead unit from going denormal.
    for index in range(len(parameters)):
        slope = gradient[index] + tiny
        mean = np.float32(0.9) * moments[0, index] + np.float32(0.1) * slope
        square = np.float32(0.99) * moments[1, index] + np.float32(0.01) * slope * slope
        moments[0, index], moments[1, index] = mean, square
        change = stride * mean / (math.sqrt(square) + np.float32(1e-8))
        parameters[index] = kept * parameters[index] - change


@kernel
def _descend(
    inputs: Floats,
    targets: Floats,
    parameters: Floats,
    sizes: Ints,
    moments: Floats,
    n_steps: int,
    n_batches: int,
    rate: float,
    weight_decay: float,
) -> float:
    gradient = np.empty_like(parameters)
    loss = 0.0
    for batch in range(n_batches):
        start = batch * len(inputs) // n_batches
        end = (batch + 1) * len(inputs) // n_batches
        layers = _forward(inputs[start:end], parameters, sizes)
        loss += _to_slopes(layers[-1], targets[start:end])
        _backward(layers, layers[-1], parameters, gradient)
        _adamw(parameters, gradient, moments, n_steps + batch + 1, rate, weight_decay)
    return loss
