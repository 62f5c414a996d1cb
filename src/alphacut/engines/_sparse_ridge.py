"""Ridge regression on wide sparse rows, without each fold, by dual coordinate ascent.

A step solves one row's equation exactly, so a few passes are enough. The folds' models
lie side by side in memory, and so cost little more than one.
"""

from typing import Any

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints

_LANES = 8


@kernel(fastmath=True)
def _sweep(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    order: Ints,
    fold: Ints,
    noise: Floats,
    targets: Floats,
    duals: Floats,
    slopes: Floats,
    outputs: Floats,
) -> None:
    """Step through the rows, and note what the model that lacks each one predicts."""
    n_outputs, width = targets.shape[1], np.uint64(slopes.shape[1])
    flat, step = slopes.ravel(), np.empty(width, np.float32)
    for row in order:
        step[:], square = 0, np.float32(0)
        for at in range(indptr[row], indptr[row + 1]):
            value, start = data[at], np.uint64(indices[at]) * width
            square += value * value
            for lane in range(width):
                step[lane] += value * flat[start + lane]
        own = fold[row] * n_outputs
        outputs[row] = step[own : own + n_outputs]
        for lane in range(duals.shape[1]):
            left = targets[row, lane % n_outputs] - step[lane]
            step[lane] = (left - noise[row] * duals[row, lane]) / (square + noise[row])
        step[own : own + n_outputs] = 0
        duals[row] += step[: duals.shape[1]]
        for at in range(indptr[row], indptr[row + 1]):
            value, start = data[at], np.uint64(indices[at]) * width
            for lane in range(width):
                flat[start + lane] += value * step[lane]


class SparseRidge:
    """Predicts each row of a CSR matrix from the other folds, starting where it was."""

    def __init__(
        self, features: Any, ridge: float, weights: Floats, fold: Ints, n_passes: int
    ) -> None:
        self._features, self._weights, self._n_passes = features, weights, n_passes
        self._noise = (ridge / np.maximum(weights, 1e-9)).astype(np.float32)
        self._fold, self._n_folds = fold.astype(np.int64), max(fold.max() + 1, 2)
        self._rng, self._mean = np.random.default_rng(0), np.empty(0)

    def held_out(self, targets: Floats) -> Floats:
        """Return rows × outputs. No row's own target, nor its fold's, takes part."""
        features, n_passes = self._features, self._n_passes
        if len(self._mean) != targets.shape[1]:
            width = self._n_folds * targets.shape[1]
            padded = -(-width // _LANES) * _LANES
            self._duals = np.zeros((len(targets), width), np.float32)
            self._slopes = np.zeros((features.shape[1], padded), np.float32)
            n_passes += 1
        self._mean = np.average(targets, axis=0, weights=self._weights)
        centred = np.ascontiguousarray(targets - self._mean, np.float32)
        outputs = np.empty_like(centred)
        for _ in range(n_passes):
            _sweep(
                features.indptr.astype(np.int64),
                features.indices.astype(np.int32, copy=False),
                features.data,
                self._rng.permutation(len(targets)),
                self._fold,
                self._noise,
                centred,
                self._duals,
                self._slopes,
                outputs,
            )
        return outputs + self._mean

    def solution(self) -> tuple[Floats, Floats]:
        """Return the mean of the folds' last slopes, and the intercept."""
        shape = len(self._slopes), self._n_folds, len(self._mean)
        slopes = self._slopes[:, : self._duals.shape[1]].reshape(shape)
        return slopes.mean(axis=1), self._mean
