"""Linear models that minimise the fuzzy loss (Eq. 22) plus an L2 penalty."""

import functools
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning

from alphacut._errors import InputError
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.engines._smoothed_hinge import smoothed_hinge
from alphacut.labels._transforms import to_probabilities
from alphacut.losses._cut_weights import Aggregate
from alphacut.losses._precise import PRECISE_LOSSES, PreciseLoss
from alphacut.losses._supports import Supports

# The hinge has corners, so it is approached through ever tighter smooth versions.
_SMOOTHINGS = (0.5, 0.1, 0.02)
_MAX_WHITENED_FEATURES = 1000
_TYPICAL_CURVATURE = 0.02
_WHITENING_ROWS = 20_000
# Early stages need not be solved in full, nor the hinge beyond what smoothing allows.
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
) -> tuple[LinearModel, int]:
    """Return the model, and the iterations that it took.

    The objective is `C` times the weighted sum of losses, plus half the squared norm of
    the coefficients; the intercept is free. The average loss, which is convex, is
    minimised first, and `aggregate` goes on from there.
    """
    objective = _Objective(features, degrees, weights, C, aggregate)
    approaches = _approaches(loss)
    shares = weights / weights.sum()
    moves = aggregate != "mean" and objective.vague.size > 0
    stages = [(precise, shares, moves) for precise in approaches]
    if moves:
        # Under the average, an unlabelled row would pull all scores together.
        stages.insert(0, (approaches[0], shares * (degrees.min(axis=1) < 1), False))
    n_outputs = 1 if degrees.shape[1] == 2 else degrees.shape[1]
    flat, n_iter = np.zeros(n_outputs * (features.shape[1] + 1)), 0
    with progress("Fitting the linear model", None) as advance:
        for stage in stages:
            in_full = stage is stages[-1] and loss != "hinge"
            gradient = tol if in_full else _SLACK * tol
            result = optimize.minimize(
                objective,
                flat,
                args=stage,
                jac=True,
                method="L-BFGS-B",
                callback=lambda _: advance(),
                options={
                    "maxiter": max_iter,
                    "maxfun": 50 * max_iter,
                    "maxls": 50,
                    "gtol": gradient / flat.size**0.5,
                    "ftol": gradient * _PROGRESS_OVER_GRADIENT,
                },
            )
            flat, n_iter = result.x, n_iter + result.nit
    if not np.isfinite(result.fun):
        raise InputError("The linear model's loss overflowed. Use standardize=True.")
    if result.status == 1:
        warnings.warn(
            f"The linear model did not converge in max_iter={max_iter} iterations. "
            "Raise max_iter, or lower C.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return objective.model(flat), n_iter


class _Objective:
    """The objective and its gradient, in coordinates that whiten the features."""

    def __init__(
        self,
        features: Any,
        degrees: Floats,
        weights: Floats,
        C: float,
        aggregate: Aggregate,
    ) -> None:
        self._features, self._aggregate = features, aggregate
        self._penalty = 1 / (C * weights.sum())
        self._floor = 0.01 / weights.sum()
        self._mean = (weights @ features) / weights.sum()
        self._basis = None
        if not sparse.issparse(features) and len(self._mean) <= _MAX_WHITENED_FEATURES:
            self._basis = self._whitening(weights / weights.sum())
        self._class_weights = np.array(degrees, order="F")
        self.vague = np.flatnonzero(self._class_weights.sum(axis=1) > 1)
        if self.vague.size:
            self._supports = Supports(degrees)
            self._class_weights[self.vague] = to_probabilities(degrees[self.vague])

    def _whitening(self, shares: Floats) -> Floats:
        """Return a basis in which correlated features no longer slow L-BFGS down."""
        step = -(-len(shares) // _WHITENING_ROWS)
        sample = self._features[::step] - self._mean
        sample *= np.sqrt(shares[::step] * step)[:, None]
        curvature = sample.T @ sample
        floor = self._penalty / _TYPICAL_CURVATURE
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-9) + floor)
        return np.linalg.inv(np.linalg.cholesky(curvature))

    def model(self, flat: Floats) -> LinearModel:
        parameters = flat.reshape(-1, len(self._mean) + 1)
        coef = parameters[:, :-1]
        coef = coef.copy() if self._basis is None else coef @ self._basis
        return LinearModel(coef, parameters[:, -1] - coef @ self._mean)

    def __call__(
        self, flat: Floats, precise: PreciseLoss, shares: Floats, moves: bool
    ) -> tuple[float, Floats]:
        model = self.model(flat)
        class_losses, gradient = precise(model.scores(self._features))
        if moves:
            self._class_weights[self.vague] = self._supports.weights(
                class_losses[self.vague], self.vague, self._aggregate
            )
        value = ((self._class_weights * class_losses).T @ shares).sum()
        value += self._penalty / 2 * np.vdot(model.coef, model.coef)
        slopes = gradient(self._class_weights).T
        if len(slopes) == 2:
            slopes = (slopes[1:] - slopes[:1]) / 2
        slopes *= shares
        on_intercept = slopes.sum(axis=1, keepdims=True)
        on_coef = slopes @ self._features - on_intercept * self._mean
        on_coef += self._penalty * model.coef
        if self._basis is not None:
            on_coef = on_coef @ self._basis.T
        # The logarithm makes the tolerances relative, so easy data is not cut short.
        value += self._floor
        return np.log(value), np.hstack([on_coef, on_intercept]).ravel() / value


def _approaches(loss: str) -> list[PreciseLoss]:
    if loss == "hinge":
        return [functools.partial(smoothed_hinge, width=width) for width in _SMOOTHINGS]
    return [PRECISE_LOSSES[loss]]
