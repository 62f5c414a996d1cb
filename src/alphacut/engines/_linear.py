"""Linear models that minimise the fuzzy loss (Eq. 22) plus an L2 penalty."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.exceptions import ConvergenceWarning

from alphacut._arrays import softmax
from alphacut._errors import InputError
from alphacut._limits import check_size
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.engines._cross_entropy import cross_entropy
from alphacut.engines._hinge_dual import solve_hinge
from alphacut.engines._row_span import RowSpan, squared_norms
from alphacut.labels import to_probabilities
from alphacut.losses import (
    PRECISE_LOSSES,
    Aggregate,
    candidate_columns,
    host_cut_weights,
    optimism,
)

_MAX_COEFFICIENTS = 20_000_000
_MAX_WHITENED_FEATURES = 1000
_TYPICAL_CURVATURE = 0.02
_WHITENING_ROWS = 20_000
# The average loss is only a start, and need not be solved in full.
_SLACK = 10
# At a corner the gradient never vanishes, and the solver stops for lack of progress.
_PROGRESS_OVER_GRADIENT = 1e-4


@dataclass
class LinearModel:
    """Coefficients and intercepts: one row for two classes, else one for each class."""

    coef: Floats
    intercept: Floats

    def outputs(self, features: Any) -> Floats:
        """Return outputs × rows."""
        outputs = self.coef @ features.T
        outputs += self.intercept[:, None]
        return outputs

    def scores(self, features: Any) -> Floats:
        """Return rows × classes."""
        outputs = self.outputs(features)
        if len(outputs) == 1:
            outputs = np.array([[-0.5], [0.5]]) * outputs
        # Column-major, which makes row-wise sums and maxima several times faster.
        return outputs.T

    def predict_proba(self, features: Any) -> Floats:
        """Return the softmax of the scores."""
        return softmax(self.scores(features))[0]

    def to_state(self) -> State:
        return {"coef": self.coef, "intercept": self.intercept}

    @classmethod
    def from_state(
        cls, stored: Stored, n_features: int, n_classes: int
    ) -> "LinearModel":
        n_outputs = 1 if n_classes == 2 else n_classes
        return cls(
            stored.array("coef", np.float64, (n_outputs, n_features)),
            stored.array("intercept", np.float64, (n_outputs,)),
        )


def fit_linear(
    features: Any,
    degrees: Floats,
    weights: Floats,
    *,
    loss: str = "log",
    aggregate: Aggregate = "min",
    C: float = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-3,
    warns: bool = True,
) -> tuple[LinearModel, int]:
    """Return the model, and the iterations that it took.

    The objective is `C` times the weighted sum of losses, plus half the squared norm of
    the coefficients. The average loss, which is convex, is minimised first, and
    `aggregate` goes on from there. The intercept is free, except in the hinge's dual.
    """
    check_size(
        "A linear model",
        features.shape[1] * degrees.shape[1],
        _MAX_COEFFICIENTS,
        "features × classes",
        "fewer features, or FuzzyKNeighborsClassifier (--method knn)",
    )
    if np.count_nonzero(degrees) == len(degrees):
        aggregate = "mean"
    span, n_rows = None, len(degrees)
    is_wide = n_rows < min(features.shape[1], _MAX_WHITENED_FEATURES)
    if is_wide and not sparse.issparse(features) and features.any():
        span = RowSpan(features)
        features = span.coordinates
    by_duality = loss == "hinge" and optimism(aggregate) in (None, 1)
    start, n_first = None, 0
    if aggregate != "mean" or not by_duality:
        objective = _Objective(features, degrees, weights, C)
    if aggregate != "mean":
        # The average hinge is often lowest at 0, which says nothing about the classes.
        first_loss = "log" if loss == "hinge" else loss
        start, n_first = objective.start(first_loss, max_iter, _SLACK * tol)
    if by_duality:
        # With two classes, the one output is the difference of two opposite ones.
        costs = C * weights / (2 if degrees.shape[1] == 2 else 1)
        scores = None if start is None else start.scores(features)
        coef, n_iter, converged = solve_hinge(
            features, degrees, costs, scores, max_iter, tol
        )
        coef = coef[1:] - coef[:1] if len(coef) == 2 else coef
        model = LinearModel(coef[:, :-1].copy(), coef[:, -1].copy())
    else:
        model, n_iter, converged = objective.minimize(loss, aggregate, max_iter, tol)
    if warns and not converged:
        warnings.warn(
            f"The linear model did not converge in max_iter={max_iter} iterations. "
            "Raise max_iter, or lower C.",
            ConvergenceWarning,
            stacklevel=3,
        )
    if span is not None:
        model.coef = span.expand(model.coef)
    return model, n_first + n_iter


class _Objective:
    """The objective and its gradient, in coordinates that whiten the features."""

    def __init__(
        self, features: Any, degrees: Floats, weights: Floats, C: float
    ) -> None:
        self._features, self._transposed = features, features.T
        self._shares = weights / weights.sum()
        self._penalty = 1 / (C * weights.sum())
        self._floor = 0.01 / weights.sum()
        self._mean = self._shares @ features
        self._is_labelled = degrees.min(axis=1) < 1
        self._n_labelled = weights[self._is_labelled].sum()
        self._average = to_probabilities(degrees) * self._shares[:, None]
        vague = np.flatnonzero(np.count_nonzero(degrees, axis=1) > 1)
        self._vague = vague[:, None]
        self._cells = candidate_columns(degrees[vague]) + degrees.shape[1] * self._vague
        self._degrees = degrees.take(self._cells)
        n_outputs = 1 if degrees.shape[1] == 2 else degrees.shape[1]
        self._basis: Floats | None = None
        self._flat = np.zeros(n_outputs * (len(self._mean) + 1))

    def start(self, loss: str, max_iter: int, tol: float) -> tuple[LinearModel, int]:
        """Minimise the average loss, under a penalty that grows with the features.

        With a weaker one, a wide model would learn each row's wrong candidates by
        heart. Unlabelled rows would pull all scores together, and are left out.
        """
        targets = self._average * self._is_labelled[:, None]
        if loss == "ordinal":  # Each grade is held in place by the rows of the others.
            return self._solve((loss, "mean", targets, self._penalty), max_iter, tol)[
                :2
            ]
        squares = squared_norms(self._features) @ self._shares
        spread = squares - self._mean @ self._mean
        penalty = max(self._penalty, spread / self._n_labelled)
        n_iter = self._solve((loss, "mean", targets, penalty), max_iter, tol)[1]
        # Intercepts shrink too, or the common classes would win every row they may.
        crowding = targets.shape[1] * len(self._mean) / self._n_labelled
        self._flat.reshape(-1, len(self._mean) + 1)[:, -1] /= 1 + 3 * crowding
        return self._model(self._flat), n_iter

    def minimize(
        self, loss: str, aggregate: Aggregate, max_iter: int, tol: float
    ) -> tuple[LinearModel, int, bool]:
        """Go on from the start; also return the iterations, and if they were enough."""
        problem = loss, aggregate, self._average.copy(), self._penalty
        return self._solve(problem, max_iter, tol)

    def _solve(
        self, problem: tuple[str, Aggregate, Floats, float], max_iter: int, tol: float
    ) -> tuple[LinearModel, int, bool]:
        is_dense = not sparse.issparse(self._features)
        if is_dense and len(self._mean) <= _MAX_WHITENED_FEATURES:
            self._whiten(problem[-1])
        with progress("Fitting the linear model", None) as advance:
            result = optimize.minimize(
                self._evaluate,
                self._flat,
                args=problem,
                jac=True,
                method="L-BFGS-B",
                callback=lambda _: advance(),
                options={
                    "maxiter": max_iter,
                    "maxfun": 50 * max_iter,
                    "maxls": 50,
                    "gtol": tol / self._flat.size**0.5,
                    "ftol": tol * _PROGRESS_OVER_GRADIENT,
                },
            )
        if not np.isfinite(result.fun):
            raise InputError("The linear model's loss overflowed; standardise X.")
        self._flat = result.x
        return self._model(result.x), result.nit, result.status != 1

    def _whiten(self, penalty: float) -> None:
        """Change to a basis in which correlated features do not slow L-BFGS down."""
        step = -(-len(self._shares) // _WHITENING_ROWS)
        sample = self._features[::step] - self._mean
        sample *= np.sqrt(self._shares[::step] * step)[:, None]
        curvature = sample.T @ sample
        floor = penalty / _TYPICAL_CURVATURE
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-9) + floor)
        lower, coef = np.linalg.cholesky(curvature), self._model(self._flat).coef
        self._flat.reshape(len(coef), -1)[:, :-1] = coef @ lower
        self._basis = linalg.lapack.dtrtri(lower, lower=True)[0]

    def _model(self, flat: Floats) -> LinearModel:
        parameters = flat.reshape(-1, len(self._mean) + 1)
        coef = parameters[:, :-1]
        coef = coef.copy() if self._basis is None else coef @ self._basis
        return LinearModel(coef, parameters[:, -1] - coef @ self._mean)

    def _evaluate(
        self,
        flat: Floats,
        loss: str,
        aggregate: Aggregate,
        targets: Floats,
        penalty: float,
    ) -> tuple[float, Floats]:
        model = self._model(flat)
        scores = self._features @ model.coef.T
        scores += model.intercept
        if scores.shape[1] == 1:
            scores = scores @ np.array([[-0.5, 0.5]])
        value, on_scores = self._risk(scores, loss, aggregate, targets)
        if on_scores.shape[1] == 2:
            on_scores = on_scores @ np.array([[-0.5], [0.5]])
        value += penalty / 2 * np.vdot(model.coef, model.coef)
        on_intercept = (np.ones(len(on_scores)) @ on_scores)[:, None]
        on_coef = (self._transposed @ on_scores).T - on_intercept * self._mean
        on_coef += penalty * model.coef
        if self._basis is not None:
            on_coef = on_coef @ self._basis.T
        # The logarithm makes the tolerances relative, so easy data is not cut short.
        value += self._floor
        return np.log(value), np.hstack([on_coef, on_intercept]).ravel() / value

    def _risk(
        self, scores: Floats, loss: str, aggregate: Aggregate, targets: Floats
    ) -> tuple[float, Floats]:
        """Return the mean loss and its gradient. A row's targets sum to its share."""
        if loss == "log":
            self._aim(targets, -scores.take(self._cells), aggregate)
            return cross_entropy(scores, targets), scores
        # Column-major, which makes row-wise sums and maxima several times faster.
        class_losses, gradient = PRECISE_LOSSES[loss](np.asfortranarray(scores))
        self._aim(targets, class_losses.take(self._cells), aggregate)
        shares = targets @ np.ones((targets.shape[1], 1))
        on_scores = gradient(np.asfortranarray(targets / np.maximum(shares, 1e-300)))
        return float(np.vdot(targets, class_losses)), on_scores * shares

    def _aim(self, targets: Floats, class_losses: Floats, aggregate: Aggregate) -> None:
        if aggregate != "mean":
            weights = host_cut_weights(class_losses, self._degrees, aggregate)
            targets.put(self._cells, weights * self._shares[self._vague])
