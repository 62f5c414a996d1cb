"""Kernel ridge on fixed rows, factorised once and applied to any targets.

With C = (kernel matrix + noise)⁻¹, the prediction for a group g from all other rows
is T_g - (C_gg)⁻¹ (C T)_g. The two smoothers differ in how they hold C.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from alphacut._typing import Floats, Ints
from alphacut.engines._row_span import whitener
from alphacut.engines.kernel_ridge._model import BLOCK_ROWS, KernelRidge

# The intercept is all but free; this keeps it defined when no other row is left.
INTERCEPT_PENALTY = 1e-3
_PRODUCT_ROWS = 8192

ModelMaker = Callable[[Floats, Floats], KernelRidge]


class Smoother(ABC):
    """Predicts the training rows from each other. Targets are rows × outputs."""

    @abstractmethod
    def held_out(self, targets: Floats) -> Floats:
        """Predict each row from the targets of the rows outside its group."""

    @abstractmethod
    def fit(self, targets: Floats) -> KernelRidge:
        """Return the model of all rows."""

    def adapt(self, targets: Floats) -> None:
        """Learn the kernel from these targets. A fixed kernel has nothing to learn."""
        return


class ExactSmoother(Smoother):
    """Holds C as WᵀW, with W an n × n triangle."""

    def __init__(
        self, gram: Floats, noise: Floats, groups: Ints | None, make_model: ModelMaker
    ) -> None:
        # Scaling by the noise keeps rows of nearly no weight within single precision.
        self._root = (noise**-0.5).astype(gram.dtype)[:, None]
        system = gram * self._root
        system *= self._root.T
        system.flat[:: len(system) + 1] += 1
        self._whitener = whitener(system)
        self._ones = self._apply(self._root)
        self._total = (self._root * self._ones).sum() + INTERCEPT_PENALTY
        self._make_model = make_model
        self._blocks = []
        for rows in _equal_groups(groups, len(gram), BLOCK_ROWS):
            part, ones = self._whitener.T[rows], self._ones[rows]
            block = part @ part.mT - ones * ones.mT / self._total
            self._blocks.append((rows, _inverses(block)))

    def _apply(self, columns: Floats) -> Floats:
        multiply = linalg.get_blas_funcs("trmm", [self._whitener])
        halfway = multiply(1, self._whitener, columns, lower=True)
        return multiply(1, self._whitener, halfway, lower=True, trans_a=True)

    def _solve(self, targets: Floats) -> tuple[Floats, Floats]:
        scaled = targets.astype(self._root.dtype) * self._root
        intercept = self._ones.T @ scaled / self._total
        return self._apply(scaled) - self._ones * intercept, intercept[0]

    def held_out(self, targets: Floats) -> Floats:
        residuals, _ = self._solve(targets)
        for rows, inverses in self._blocks:
            residuals[rows] = inverses @ residuals[rows]
        return targets - residuals / self._root

    def fit(self, targets: Floats) -> KernelRidge:
        residuals, intercept = self._solve(targets)
        return self._make_model(residuals * self._root, intercept)


class LowRankSmoother(Smoother):
    """Holds C as I - UUᵀ, for ridge regression on a design matrix."""

    def __init__(
        self, design: Floats, noise: Floats, groups: Ints | None, make_model: ModelMaker
    ) -> None:
        n_rows, rank = design.shape
        self._root = (noise**-0.5).astype(design.dtype)[:, None]
        self._factor = factor = np.empty((n_rows, rank + 1), design.dtype)
        # Centring removes the one direction that would ruin the conditioning.
        self._centre = (1 / noise / np.sum(1 / noise)).astype(design.dtype) @ design
        np.subtract(design, self._centre, out=factor[:, :rank])
        factor[:, rank] = 1
        factor *= self._root
        system = np.diag(np.append(np.ones(rank), INTERCEPT_PENALTY))
        for block in gen_batches(n_rows, _PRODUCT_ROWS):
            system += factor[block].T @ factor[block]
        self._whitener = whitener(system).astype(design.dtype)
        whiten(factor, self._whitener)
        self._make_model = make_model
        self._blocks, self._large = [], []
        for rows in _equal_groups(groups, n_rows, _PRODUCT_ROWS):
            part, size = factor[rows], rows.shape[1]
            if size <= rank:
                block = np.eye(size, dtype=part.dtype) - part @ part.mT
                self._blocks.append((rows, _inverses(block)))
            else:
                block = np.eye(rank + 1, dtype=part.dtype) - part.mT @ part
                self._large.append((rows, _inverses(block)))

    def held_out(self, targets: Floats) -> Floats:
        residuals = targets.astype(self._root.dtype) * self._root
        residuals -= self._factor @ (self._factor.T @ residuals)
        for rows, inverses in self._blocks:
            residuals[rows] = inverses @ residuals[rows]
        for rows, inverses in self._large:  # Woodbury's identity.
            part = self._factor[rows]
            residuals[rows] += part @ (inverses @ (part.mT @ residuals[rows]))
        return targets - residuals / self._root

    def fit(self, targets: Floats) -> KernelRidge:
        scaled = targets.astype(self._root.dtype) * self._root
        solution = self._whitener.T @ (self._factor.T @ scaled).astype(np.float64)
        slopes = solution[:-1]
        return self._make_model(slopes, solution[-1] - self._centre @ slopes)


def whiten(rows: Floats, lower: Floats) -> None:
    """Multiply C-ordered rows by a lower triangle's transpose, in place."""
    multiply = linalg.get_blas_funcs("trmm", [rows])
    for block in gen_batches(len(rows), _PRODUCT_ROWS):
        multiply(1, lower, rows[block].T, lower=True, overwrite_b=True)


def _inverses(blocks: Floats) -> Floats:
    # A group that nothing else resembles leaves a block that is singular when rounded.
    jitter = np.finfo(blocks.dtype).eps * np.eye(blocks.shape[1], dtype=blocks.dtype)
    return np.linalg.inv(blocks + jitter)


def _equal_groups(groups: Ints | None, n_rows: int, most_rows: int) -> Iterator[Ints]:
    """Yield groups × size tables of rows, each of one group or at most so many rows."""
    groups = np.arange(n_rows) if groups is None else groups
    sizes = np.bincount(groups)[groups]
    order = np.lexsort((groups, sizes))
    for size in np.unique(sizes):
        table, step = order[sizes[order] == size].reshape(-1, size), most_rows // size
        for first in range(0, len(table), step or 1):
            yield table[first : first + (step or 1)]
