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

from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.engines._mlp_kernels import Rows, descend, forward

_CELLS_AT_ONCE = 2**18
# Of fuller sparse rows, the dense product is the quicker.
_MOST_FILLED = 0.08


def as_dense(block: Any, dtype: type = np.float32) -> Floats:
    """Return a dense or sparse matrix as a C-ordered array."""
    block = block.toarray() if sparse.issparse(block) else block
    return np.require(block, dtype, ["C", "W"])


def _as_rows(block: Any, dtype: type = np.float32) -> Rows:
    if sparse.issparse(block) and block.nnz < _MOST_FILLED * math.prod(block.shape):
        dense, values = np.empty((block.shape[0], 0), dtype), block.data.astype(dtype)
        places = block.indices.astype(np.int64), block.indptr.astype(np.int64)
        return Rows(dense, values, *places)
    return Rows(as_dense(block, dtype), np.empty(0, dtype), *np.empty((2, 0), np.int64))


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
        widths = self.sizes[1:] if sparse.issparse(inputs) else self.sizes
        step = max(_CELLS_AT_ONCE // int(widths.max()), 64)
        parameters: Floats = self.parameters.astype(dtype, copy=False)
        # Column-major, which makes row-wise sums and maxima several times faster.
        logits: Floats = np.empty((inputs.shape[0], self.sizes[-1]), dtype, order="F")
        for start in range(0, len(logits), step):
            block = inputs if step >= len(logits) else inputs[start : start + step]
            layers = forward(_as_rows(block, dtype), parameters, self.sizes)
            logits[start : start + step] = layers[-1]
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
        self._gradient = np.zeros_like(network.parameters)
        self._n_steps = 0

    def descend(self, inputs: Any, targets: Floats, rate: float) -> float:
        """Take a step for each batch, and return the summed cross-entropy.

        A row of `targets` sums to that row's weight.
        """
        sizes = self._network.sizes
        if inputs.shape != (len(targets), sizes[0]) or targets.shape[1] != sizes[-1]:
            raise ValueError("The inputs and targets do not fit the network.")
        n_batches = -(-len(targets) // self._batch_size)
        loss = descend(
            _as_rows(inputs),
            as_dense(targets),
            self._network.parameters,
            sizes,
            self._gradient,
            self._moments,
            self._n_steps,
            n_batches,
            float(rate),
            self._weight_decay,
        )
        self._n_steps += n_batches
        return loss
