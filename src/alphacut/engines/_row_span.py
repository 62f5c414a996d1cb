"""The space that the rows of a wide table span, which has no more axes than rows."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from alphacut._typing import Floats

# Multiplications between two chances to hear Ctrl-C.
_WORK_AT_ONCE = 2**34
_NEGLIGIBLE = 1e-10


def squared_norms(rows: Any) -> Floats:
    """Do as scikit-learn's `row_norms`, without its 0.1 ms of dispatch."""
    if sparse.issparse(rows):
        return rows.power(2).sum(axis=1)
    return np.einsum("...j,...j->...", rows, rows)


def inner_products(rows: Any) -> Floats:
    """Return rows @ rows.T as a dense matrix, a block of columns at a time."""
    if sparse.issparse(rows):
        return (rows @ rows.T).toarray()
    step = max(_WORK_AT_ONCE // len(rows) ** 2, 256)
    total = rows[:, :step] @ rows[:, :step].T
    for start in range(step, rows.shape[1], step):
        block = rows[:, start : start + step]
        total += block @ block.T
    return total


class RowSpan:
    """An orthonormal basis of the rows' span, and their `coordinates` in it."""

    def __init__(self, rows: Floats) -> None:
        products = inner_products(rows)
        least = _NEGLIGIBLE * products.diagonal().max()
        lower, pivots, rank, _ = linalg.lapack.dpstrf(
            products.T, least, lower=True, overwrite_a=True
        )
        lower = np.tril(lower[:, :rank])
        self.coordinates = np.empty(lower.shape)
        self.coordinates[pivots - 1] = lower
        self._rows, self._pivots, self._lower = rows, pivots[:rank] - 1, lower[:rank]

    def basis(self) -> Floats:
        """Return axes × features."""
        return linalg.solve_triangular(
            self._lower, self._rows[self._pivots], lower=True, check_finite=False
        )

    def expand(self, vectors: Floats) -> Floats:
        """Return `vectors @ basis()`, without the basis."""
        weights = linalg.solve_triangular(self._lower, vectors.T, "T", lower=True)
        return weights.T @ self._rows[self._pivots]


def whitener(system: Floats) -> Floats:
    """Return the inverse of a positive definite matrix's lower Cholesky factor.

    Only the matrix's upper triangle is read.
    """
    lower = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    invert = linalg.get_lapack_funcs("trtri", [lower])
    return invert(lower, lower=True, overwrite_c=True)[0]
