"""Locally weighted linear regression, by weights or by imprecisiation."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches

from alphacut._errors import InputError, check_choice
from alphacut._limits import check_size
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._threads import count_threads, in_order
from alphacut._typing import Floats, Ints
from alphacut.engines import DISCOUNTS, LocalRows
from alphacut.labels import Intervals
from alphacut.losses import interval_loss
from alphacut.preprocessing import Standardizer
from alphacut.regress._base import IntervalRegressor

_PROBE_ROWS = 200
# Products of rows and pairs of features: in one kernel call, and in one query at most.
_WORK_AT_ONCE, _MOST_WORK = 2e8, 1e9


class LocalRegressor(IntervalRegressor):
    """Fit a line around each query, on which near rows count for more.

    A row at distance r in d standardised features has the closeness
    w = exp(−(locality × r / d)²), relative to the nearest row's.

    Parameters
    ----------
    discount : {"interval", "triangle", "weights"}, default="interval"
        How a far row counts for less. The first two widen its target by 1/w − 1
        standard deviations on each side, and minimise the optimistic squared loss.
        "weights" multiplies its loss by w, which is weighted least squares.
    locality : float or "auto", default="auto"
        0 fits one line to all rows. "auto" takes the value that best predicts up to
        200 training rows from the others.
    n_jobs : int, optional
        Threads. They do not change the result.

    Attributes
    ----------
    locality_ : float
        The value in use.

    Notes
    -----
    The model holds its training rows.

    References
    ----------
    Hüllermeier, "Learning from Imprecise Data", on data imprecisiation.

    Examples
    --------
    >>> X = np.linspace(-3, 3, 200).reshape(-1, 1)
    >>> LocalRegressor().fit(X, X[:, 0] ** 2).predict([[-1], [2]]).round(1)
    array([1., 4.])
    """

    _holds_rows = True

    def __init__(
        self,
        discount: str = "interval",
        locality: float | str = "auto",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.discount = discount
        self.locality = locality
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the rows. `y` is `Intervals`, numbers, text, or two columns of ends.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : Intervals or array-like
            Exact numbers, text such as `3..7`, or two columns of ends.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_choice("discount", self.discount, DISCOUNTS)
        is_given = isinstance(self.locality, Real) and 0 <= float(self.locality) < 1e100
        if not is_given and self.locality != "auto":
            raise InputError(
                f"locality is {self.locality!r}; use 'auto', or 0 or more."
            )
        features, targets, weights = self._fit_inputs(X, y, sample_weight)
        used = weights > 0
        features, targets, weights = features[used], targets[used], weights[used]
        n_rows, n_features = features.shape
        work = (n_rows + n_features) * n_features**2
        check_size(
            "LocalRegressor", work, _MOST_WORK, "rows × features²", "AutoRegressor"
        )
        self._standardizer = Standardizer().fit(features, sample_weight=weights)
        points = self._standardizer.transform(features)
        self._location, self._scale = targets.location_and_scale(weights)
        y = targets.map(lambda end: (end - self._location) / self._scale)
        labels = np.array([y.lower, y.upper, y.spread, y.upper_spread])
        self._rows = LocalRows.of(points, labels, weights)
        self.locality_ = float(self.locality) if is_given else self._tune(points, y)
        return self

    def _tune(self, points: Floats, y: Intervals) -> float:
        """Double the locality until two doublings in a row predict worse."""
        affordable = int(_MOST_WORK / (points.size * points.shape[1]))
        count = np.clip(affordable, _PROBE_ROWS // 5, _PROBE_ROWS)
        rows = np.random.default_rng(0).permutation(len(y))[:count]
        localities = np.sqrt(points.shape[1]) * 2.0 ** np.arange(-3, 9)
        errors: list[float] = []
        for locality in localities if len(y) > 1 else localities[:1]:
            predictions = self._answer(points[rows], locality, rows)
            losses = interval_loss(y[rows], predictions, "squared")
            errors.append(float(self._rows.weights[rows] @ losses))
            if np.argmin(errors) < len(errors) - 2 and errors[-1] > 1.05 * min(errors):
                break
        return float(localities[np.argmin(errors)])

    def predict(self, X: Any) -> Floats:
        """Return each row's value on its own local line.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        features = self._features(X)
        queries = self._standardizer.transform(features)
        return self._location + self._scale * self._answer(queries, self.locality_)

    def _answer(
        self, queries: Floats, locality: float, own: Ints | None = None
    ) -> Floats:
        """Predict standardised targets; each query ignores its row in `own`."""
        points = self._rows.columns[:-1]
        squares = np.einsum("ij,ij->j", points, points)
        predictions = np.empty(len(queries))
        size = max(1, int(_WORK_AT_ONCE // (points.shape[1] * (len(points) + 8) ** 2)))

        def answer(rows: slice) -> None:
            exponent = 2 * queries[rows] @ points - squares
            itself = (
                (np.arange(len(exponent)), own[rows]) if own is not None else ([], [])
            )
            exponent[itself] = exponent.min() if exponent.shape[1] > 1 else 0
            exponent -= exponent.max(axis=1, keepdims=True)
            exponent *= (locality / len(points)) ** 2
            # The floor keeps products clear of subnormal numbers, which are slow.
            closeness = np.exp(np.maximum(exponent, -200, out=exponent), out=exponent)
            if exponent.shape[1] > 1:
                closeness[itself] = 0
            lines = self._rows.lines(closeness, self.discount)
            predictions[rows] = np.vecdot(queries[rows], lines[:, :-1]) + lines[:, -1]
            advance(len(exponent))

        with progress("Fitting local lines", len(queries)) as advance:
            batches = list(gen_batches(len(queries), size))
            list(in_order(answer, batches, count_threads(self.n_jobs, len(batches))))
        return predictions

    def _export(self) -> State:
        return {
            "standardizer": self._standardizer.to_state(),
            "points": self._rows.columns[:-1].T,
            "labels": self._rows.labels,
            "weights": self._rows.weights,
            "location": self._location,
            "scale": self._scale,
            "locality": self.locality_,
        }

    def _restore(self, stored: Stored) -> None:
        check_choice("discount", self.discount, DISCOUNTS)
        self._standardizer = Standardizer.from_state(
            stored.part("standardizer"), self._n_encoded
        )
        weights = stored.array("weights", np.float64, (None,), low=5e-324)
        n_rows = len(weights)
        points = stored.array("points", np.float64, (n_rows, self._n_encoded))
        labels = stored.array("labels", np.float64, (4, n_rows), finite=False)
        is_valid = not np.isnan(labels).any() and Intervals(*labels).is_labelled.all()
        stored.require(n_rows and is_valid, "has no valid labels")
        self._rows = LocalRows.of(points, labels, weights)
        self._location, self._scale = (
            stored.number("location"),
            stored.number("scale", 0),
        )
        self.locality_ = stored.number("locality", 0, 1e100)
