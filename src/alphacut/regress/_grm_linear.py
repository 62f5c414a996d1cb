"""Generalised risk minimisation for a linear model."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import optimize, sparse

from alphacut._errors import InputError, check_choice
from alphacut._parameters import check_count
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.engines import fit_censored, threads_for
from alphacut.labels import Intervals
from alphacut.losses import LOSSES, check_bounded, loss_and_gradient
from alphacut.preprocessing import Standardizer
from alphacut.regress._base import IntervalRegressor
from alphacut.regress._reading import narrowed
from alphacut.regress._views import dense_if_narrow, entry_sizes

# Extra spreads that round off a loss's corners, as shares of the targets' scale.
_SMOOTHING = (1e-1, 1e-2, 1e-3, 1e-4)


class GRMRegressor(IntervalRegressor):
    """The linear model with the least mean `interval_loss`.

    The optimistic loss is flat inside an interval, so many lines may tie. The penalty
    therefore pulls toward a ridge regression on the intervals' middles, with open
    ends as censored values, and not toward a flat line.

    Parameters
    ----------
    loss : {"squared", "absolute"}, default="squared"
        With "absolute", intervals y ± ε give support vector regression, and
        triangles give Huber's regression.
    aggregate : {"min", "mean", "max"} or float, default="min"
        Which of a cut's losses counts. A number mixes max (0) and min (1). Only the
        minimum accepts open intervals.
    alpha : float or "auto", default="auto"
        The strength of that pull, for standardised features and targets. "auto"
        follows that regression's own penalty: next to nothing for many rows, and
        strong for many columns. A sparse table of over 300 columns is scaled to
        entries of about 1 instead.
    max_iter : int, default=1000
        Most steps of L-BFGS, for each stage of smoothing.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Slopes, in the units of the features and the targets.
    intercept_ : float
    n_iter_ : int

    References
    ----------
    Hüllermeier, "Learning from Imprecise Data", on generalised loss minimisation.

    Examples
    --------
    >>> y = ["(-inf, -4]", "[-3, -1]", "0", "[2, inf)"]
    >>> GRMRegressor().fit([[0], [1], [2], [3]], y).predict([[0], [3]]).round()
    array([-4.,  2.])
    """

    _keeps_sparse = True
    _failed_checks: ClassVar[dict[str, str]] = dict.fromkeys(
        [
            "check_sample_weight_equivalence_on_dense_data",
            "check_sample_weight_equivalence_on_sparse_data",
        ],
        "The ridge fit that breaks ties holds a weighted row out whole, while copies "
        "of a row predict each other.",
    )

    def __init__(
        self,
        loss: str = "squared",
        aggregate: str | float = "min",
        *,
        alpha: float | str = "auto",
        max_iter: int = 1000,
    ) -> None:
        self.loss = loss
        self.aggregate = aggregate
        self.alpha = alpha
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `Intervals`, numbers, text, or two columns of ends.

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
        check_choice("loss", self.loss, LOSSES)
        check_count("max_iter", self.max_iter)
        is_given = isinstance(self.alpha, Real) and 0 <= float(self.alpha) < np.inf
        if not is_given and self.alpha != "auto":
            raise InputError(f"alpha is {self.alpha!r}; use 'auto', or 0 or more.")
        features, targets, weights = self._fit_inputs(X, y, sample_weight)
        used = weights > 0
        check_bounded(targets, self.aggregate, skip=~used)
        if not used.all():
            features, targets, weights = features[used], targets[used], weights[used]
        features = dense_if_narrow(features)
        standardizer = Standardizer().fit(features, sample_weight=weights)
        if sparse.issparse(features):
            standardizer.factor_ /= entry_sizes(features)
        location, scale = targets.location_and_scale(weights)
        with threads_for(features.size):
            solution = self._minimise(
                standardizer.transform(features),
                targets.map(lambda end: (end - location) / scale),
                weights,
            )
        self._means = standardizer.mean_
        self.coef_ = scale * solution[:-1] * standardizer.factor_
        origin = standardizer.centred_ * self._means
        self.intercept_ = float(location + scale * solution[-1] - origin @ self.coef_)
        return self

    def _minimise(self, design: Any, y: Intervals, weights: Floats) -> Floats:
        pilot = fit_censored(design, narrowed(y, 0), weights)
        solution = np.append(pilot.slopes, pilot.intercept)
        shares = weights / weights.sum()
        # Twice the pilot's penalty on the squared loss, as the pilot has seen the rows.
        alpha = 4 * pilot.ridge / len(y) if self.alpha == "auto" else float(self.alpha)

        def risk(point: Floats, labels: Intervals) -> tuple[float, Floats]:
            prediction = design @ point[:-1] + point[-1]
            losses, on_values = loss_and_gradient(
                labels, prediction, self.loss, self.aggregate
            )
            on_values *= shares
            away = point[:-1] - pilot.slopes
            gradient = np.append(on_values @ design + alpha * away, on_values.sum())
            return shares @ losses + alpha / 2 * away @ away, gradient

        is_smooth = self.loss == "squared" and self.aggregate in ("min", "mean")
        self.n_iter_ = 0
        for extra in (0.0,) if is_smooth else _SMOOTHING:
            # Unequal spreads also round the corner where the farther end changes.
            labels = Intervals(
                y.lower, y.upper, y.spread + extra, y.upper_spread + 2 * extra
            )
            options = {
                "maxiter": self.max_iter,
                "ftol": 1e-11,
                "gtol": 1e-7,
                "maxcor": 30,
            }
            found = optimize.minimize(
                risk, solution, (labels,), "L-BFGS-B", jac=True, options=options
            )
            solution = found.x
            self.n_iter_ += max(found.nit, 1)
        return solution

    def predict(self, X: Any) -> Floats:
        """Return one number a row. A missing feature counts as its training mean.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        features = self._features(X)
        sums = features @ self.coef_
        if (has_gap := np.isnan(sums)).any():
            rows = features[has_gap]
            if sparse.issparse(rows):
                np.copyto(
                    rows.data, self._means[rows.indices], where=np.isnan(rows.data)
                )
            else:
                np.copyto(rows, self._means, where=np.isnan(rows))
            sums[has_gap] = rows @ self.coef_
        return sums + self.intercept_

    def _export(self) -> State:
        return {
            "slopes": self.coef_,
            "intercept": self.intercept_,
            "means": self._means,
        }

    def _restore(self, stored: Stored) -> None:
        self.coef_ = stored.array("slopes", np.float64, (self._n_encoded,))
        self._means = stored.array("means", np.float64, (self._n_encoded,))
        self.intercept_ = stored.number("intercept")
