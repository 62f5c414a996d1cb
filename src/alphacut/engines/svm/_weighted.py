"""The weighted two-class SVM, by scikit-learn's solvers."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, LinearSVC

from alphacut._errors import InputError
from alphacut._typing import Floats, Ints

_CELLS_AT_ONCE = 2**22
# LIBSVM's time grows faster than the rows. LIBLINEAR's does not, but it is less exact
# and penalises the intercept, which a long constant feature all but undoes.
_MOST_EXACT_LINEAR_ROWS, _CONSTANT = 3000, 10.0
_LARGEST = 1e36


@dataclass(frozen=True)
class Kernel:
    """A kernel function, with the parameters of `sklearn.svm.SVC`."""

    kernel: str
    gamma: float
    degree: int = 3
    coef0: float = 0.0

    def sums(self, rows: Any, points: Any, coefficients: Any) -> Floats:
        """Return kernel(rows, points) @ coefficients, a block of rows at a time."""
        sums = np.zeros((rows.shape[0], *coefficients.shape[1:]))
        options = asdict(self) | {"metric": self.kernel, "filter_params": True}
        step = max(_CELLS_AT_ONCE // max(points.shape[0], 1), 16)
        for start in range(0, len(sums) if points.shape[0] else 0, step):
            with np.errstate(over="ignore"):
                values = pairwise_kernels(rows[start : start + step], points, **options)
            if self.kernel == "poly" and np.abs(values).max() > _LARGEST:
                raise InputError(
                    "The polynomial kernel overflows. Lower degree or gamma."
                )
            sums[start : start + step] = values @ coefficients
        return sums


class Machine(NamedTuple):
    """A decision function: of the points `support`, or if None, of the features."""

    support: Ints | None
    coefficients: Floats
    intercept: float

    def decisions(self, kernel: Kernel, points: Any, rows: Ints) -> Floats:
        """Return its values at some of the training points."""
        if self.support is None:
            return points[rows] @ self.coefficients + self.intercept
        sums = kernel.sums(points[rows], points[self.support], self.coefficients)
        return sums + self.intercept


def fit_machine(
    kernel: Kernel, points: Any, rows: Ints, costs: Floats, tolerance: float
) -> Machine:
    """Fit to rows that count for each of the two classes with a row of `costs`."""
    side, place = np.nonzero(costs)
    used, is_linear = rows[place], kernel.kernel == "linear"
    if len(set(side)) < 2:
        constant = float(np.sign(2 * side - 1)[:1].sum())
        if is_linear:
            return Machine(None, np.zeros(points.shape[1]), constant)
        return Machine(rows[:0], np.zeros(0), constant)
    if is_linear and len(used) > _MOST_EXACT_LINEAR_ROWS:
        solver = LinearSVC(
            loss="hinge", intercept_scaling=_CONSTANT, tol=0.1, max_iter=10**5
        )
    else:
        solver = SVC(**asdict(kernel), tol=tolerance)
    solver.set_params(random_state=0).fit(points[used], side, costs[side, place])
    weights = solver.coef_ if is_linear else solver.dual_coef_
    weights = (weights.toarray() if sparse.issparse(weights) else weights)[0]
    support = None if is_linear else used[solver.support_]
    return Machine(support, weights, float(solver.intercept_[0]))
