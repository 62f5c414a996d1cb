"""Features on one scale, with no missing values."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from alphacut._state import State, Stored
from alphacut._typing import Floats


class Standardizer(TransformerMixin, BaseEstimator):
    """Scale columns to unit variance, and fill missing values with the mean.

    Dense columns are centred too; sparse ones are not, so that they stay sparse.
    Constant and empty columns become 0.

    Examples
    --------
    >>> X = np.array([[1.0, 5.0], [3.0, 5.0], [np.nan, 5.0]])
    >>> Standardizer().fit(X).transform(X).tolist()
    [[-1.0, 0.0], [1.0, 0.0], [0.0, 0.0]]
    """

    mean_: Floats
    factor_: Floats
    centred_: bool

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Measure each column, counting a row as often as its weight says."""
        X = _as_floats(X)
        weights = np.ones(X.shape[0]) if sample_weight is None else sample_weight
        self.centred_ = not sparse.issparse(X)
        moments = _dense_moments if self.centred_ else _sparse_moments
        self.mean_, variance = moments(X, weights)
        spread = np.sqrt(np.maximum(variance, 0))
        # What is left of a constant column after subtracting its mean is rounding.
        varies = spread > 1e-12 * np.abs(self.mean_)
        self.factor_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return self

    def transform(self, X: Any) -> Any:
        """Return a scaled copy, which is sparse only if `fit`'s input was too."""
        X = _as_floats(X)
        if sparse.issparse(X) and not self.centred_:
            X = sparse.csr_array(X, copy=True)
            filled = np.where(np.isnan(X.data), self.mean_[X.indices], X.data)
            X.data = (filled * self.factor_[X.indices]).astype(X.dtype)
            return X
        X = X.toarray() if sparse.issparse(X) else X
        origin = self.mean_ * self.centred_
        scaled = np.subtract(
            X, origin, out=np.empty(X.shape, X.dtype), casting="same_kind"
        )
        if (missing := np.isnan(scaled)).any():
            np.copyto(scaled, self.mean_ - origin, "same_kind", where=missing)
        scaled *= self.factor_
        return scaled

    def to_state(self) -> State:
        """Return what the model file keeps."""
        return {"mean": self.mean_, "factor": self.factor_, "centred": self.centred_}

    @classmethod
    def from_state(cls, stored: Stored, n_features: int | None = None) -> Self:
        """Rebuild from a model file."""
        self = cls()
        self.mean_ = stored.array("mean", np.float64, [n_features])
        self.factor_ = stored.array("factor", np.float64, self.mean_.shape)
        self.centred_ = stored.value("centred", bool)
        return self


def _as_floats(X: Any) -> Any:
    X = X if sparse.issparse(X) else np.asarray(X)
    return X if X.dtype.kind == "f" else X.astype(np.float64)


def _dense_moments(X: Any, weights: Floats) -> tuple[Floats, Floats]:
    # Blocks keep the double-precision copies in the processor's cache.
    step = max(8, 2**16 // X.shape[1])

    def average(origin: Any, power: int) -> Floats:
        sums, counts = np.zeros((2, X.shape[1]))
        for start in range(0, len(X), step):
            block = weights[start : start + step]
            values = np.subtract(X[start : start + step], origin, dtype=np.float64)
            values **= power
            if (missing := np.isnan(values)).any():
                values[missing] = 0
                counts += block @ ~missing
            else:
                counts += block.sum()
            sums += block @ values
        return sums / np.maximum(counts, np.finfo(np.float64).tiny)

    mean = average(0, 1)
    return mean, average(mean, 2)


def _sparse_moments(X: Any, weights: Floats) -> tuple[Floats, Floats]:
    from sklearn.utils.sparsefuncs import mean_variance_axis

    moments = mean_variance_axis(X.astype(np.float64), axis=0, weights=weights)
    return np.nan_to_num(moments[0]), np.nan_to_num(moments[1])
