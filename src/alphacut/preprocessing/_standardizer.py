"""Features on one scale, with no missing values."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from alphacut._state import State, Stored
from alphacut._typing import Floats


class Standardizer(TransformerMixin, BaseEstimator):
    """Scale columns to unit variance, and fill missing values with the mean.

    Dense columns are centred too; sparse ones are not, so that they stay sparse.
    Constant and empty columns become 0.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    factor_ : ndarray of shape (n_features,)
        One over the standard deviation, or 0.
    centred_ : bool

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
        """Measure each column, counting a row as often as its weight says.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        self.centred_ = not sparse.issparse(X)
        with np.errstate(invalid="ignore", divide="ignore"):
            scaler = StandardScaler(with_mean=self.centred_).fit(
                _as_floats(X), sample_weight=sample_weight
            )
        self.mean_, spread = np.nan_to_num([scaler.mean_, np.sqrt(scaler.var_.clip(0))])
        # What is left of a constant column after subtracting its mean is rounding.
        varies = spread > 1e-12 * np.abs(self.mean_)
        self.factor_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return self

    def transform(self, X: Any) -> Any:
        """Return a scaled copy, which is sparse only if `fit`'s input was too.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray or sparse matrix of shape (n_samples, n_features)
        """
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
        """Return what the model file keeps.

        Returns
        -------
        dict
        """
        return {"mean": self.mean_, "factor": self.factor_, "centred": self.centred_}

    @classmethod
    def from_state(cls, stored: Stored, n_features: int | None = None) -> Self:
        """Rebuild from a model file.

        Parameters
        ----------
        stored : Stored
            A part of a model file.
        n_features : int, optional
            The number of columns that it must have.

        Returns
        -------
        Standardizer
        """
        self = cls()
        self.mean_ = stored.array("mean", np.float64, [n_features])
        self.factor_ = stored.array("factor", np.float64, self.mean_.shape)
        self.centred_ = stored.value("centred", bool)
        return self


def _as_floats(X: Any) -> Any:
    X = X if sparse.issparse(X) else np.asarray(X)
    return X if X.dtype.kind == "f" else X.astype(np.float64)
