"""The fitted SVMs of all pairs of classes, and the probabilities that they give."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._arrays import softmax
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.engines._neighbors import read_points, write_points
from alphacut.engines.svm._weighted import Kernel, Machine

MOST_KERNEL_ROWS = 30_000
# A decision value of 1, the margin, stands for odds of e² to 1.
_LOG_ODDS = 2.0
_CELLS_AT_ONCE = 2**20


class Machines:
    """Coefficients for each pair: of the support vectors, or if none, the features."""

    def __init__(
        self, function: Kernel, support: Any, coefficients: Any, intercepts: Floats
    ) -> None:
        self._support, self._coefficients = support, coefficients
        self._function, self._intercepts = function, intercepts
        self._n_classes = math.isqrt(2 * len(intercepts)) + 1
        self._pairs = np.triu_indices(self._n_classes, 1)

    @classmethod
    def gather(cls, machines: list[Machine], kernel: Kernel, points: Any) -> "Machines":
        """Hold each support vector once."""
        intercepts = np.array([machine.intercept for machine in machines])
        values = [machine.coefficients for machine in machines]
        if kernel.kernel == "linear":
            return cls(kernel, None, np.column_stack(values), intercepts)
        rows: Any = [machine.support for machine in machines]
        used, places = np.unique(np.concatenate(rows), return_inverse=True)
        pairs = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        coefficients = sparse.csr_array(
            (np.concatenate(values), (places, pairs)), (len(used), len(rows))
        )
        return cls(kernel, points[used], coefficients, intercepts)

    def decisions(self, points: Any) -> Floats:
        """Return rows × pairs decision values, positive for a pair's second class."""
        if self._support is None:
            return points @ self._coefficients + self._intercepts
        sums = self._function.sums(points, self._support, self._coefficients)
        return sums + self._intercepts

    def log_probabilities(self, points: Any) -> Floats:
        """Couple the pairs: a class's odds against, summed over them, are 1 / p - 1."""
        n_classes, (first, second) = self._n_classes, self._pairs
        against = np.empty((points.shape[0], n_classes))
        step = _CELLS_AT_ONCE // n_classes**2
        for start in range(0, len(against), step):
            decisions = _LOG_ODDS * self.decisions(points[start : start + step])
            odds = np.zeros((len(decisions), n_classes, n_classes))
            odds[:, first, second], odds[:, second, first] = decisions, -decisions
            against[start : start + step] = np.logaddexp.reduce(odds, axis=2)
        return softmax(-against)[1]

    def to_state(self) -> State:
        support = {"support": self._support}
        if sparse.issparse(self._support):
            entries = write_points(self._support) | {"n_rows": self._support.shape[0]}
            support = {"sparse_support": entries}
        return support | {
            "coefficients": write_points(self._coefficients),
            "intercepts": self._intercepts,
        }

    @classmethod
    def from_state(
        cls, stored: Stored, function: Kernel, n_features: int, n_classes: int
    ) -> "Machines":
        n_pairs, part = math.comb(n_classes, 2), stored.part("coefficients")
        intercepts = stored.array("intercepts", np.float64, (n_pairs,))
        if function.kernel == "linear":
            vectors = part.array("dense", np.float64, (n_features, n_pairs))
            return cls(function, None, vectors, intercepts)
        if stored.has("sparse_support"):
            entries = stored.part("sparse_support")
            n_rows = entries.integer("n_rows", high=MOST_KERNEL_ROWS)
            support = read_points(entries, (n_rows, n_features))
        else:
            support = stored.array("support", np.float64, (None, n_features))
        coefficients = read_points(part, (support.shape[0], n_pairs))
        return cls(function, support, sparse.csr_array(coefficients), intercepts)
