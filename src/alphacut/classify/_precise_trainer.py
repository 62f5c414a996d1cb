"""Fitting an ordinary classifier to changing precise labels."""

from typing import Any

import numpy as np

from alphacut._estimators import (
    FittedClassifier,
    check_classifier,
    fit_classifier,
)
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.engines import LinearModel, fit_linear

LEFT_OUT = -1
# A fold's fit is stopped early, which also keeps it from learning wrong guesses.
_DRAFT: dict[str, Any] = {"tol": 5e-2, "max_iter": 7, "warns": False}


def write_model(fitted: FittedClassifier) -> State:
    """Return a logistic regression as the model file keeps it."""
    linear = fitted.model and fitted.model.to_state()
    return {"seen": fitted.seen.astype(np.int64), "linear": linear}


def read_model(stored: Stored, n_features: int, n_classes: int) -> FittedClassifier:
    """Take back what `write_model` gave."""
    seen = stored.array("seen", np.int64, (None,), low=0, high=n_classes - 1)
    stored.require(seen.size and (np.diff(seen) > 0).all(), "has no valid 'seen'")
    linear = None
    if len(seen) > 1:
        linear = LinearModel.from_state(stored.part("linear"), n_features, len(seen))
    return FittedClassifier(linear, seen, n_classes)


class PreciseTrainer:
    """Fits `estimator`, or logistic regression if it is None, to one feature matrix."""

    def __init__(
        self,
        estimator: Any,
        features: Any,
        weights: Floats,
        n_classes: int,
        rng: np.random.Generator,
    ) -> None:
        self._estimator, self._features, self._weights = estimator, features, weights
        self._n_classes, self._rng = n_classes, rng
        self._weighted = bool((weights != 1).any())
        if estimator is not None:
            check_classifier("estimator", estimator, self._weighted)

    def fit(self, guesses: Ints, is_draft: bool = False) -> FittedClassifier:
        """Fit to the rows that are not `LEFT_OUT`."""
        rows = np.flatnonzero(guesses != LEFT_OUT)
        seen, codes = np.unique(guesses[rows], return_inverse=True)
        features, weights = self._features, self._weights[rows]
        if len(rows) < len(guesses):
            features = features[rows]
        if self._estimator is None and len(seen) > 1:
            one_hot = (codes[:, None] == np.arange(len(seen))).astype(float)
            options = _DRAFT if is_draft else {"tol": 1e-2}
            linear = fit_linear(features, one_hot, weights, **options)[0]
            return FittedClassifier(linear, seen, self._n_classes)
        return fit_classifier(
            self._estimator,
            features,
            guesses[rows],
            self._n_classes,
            weights if self._weighted else None,
            self._rng,
        )

    def predict_rows(
        self, guesses: Ints, n_folds: int
    ) -> tuple[FittedClassifier | None, Floats]:
        """Return predictions for every row, and the model if one made them all."""
        if n_folds == 1:
            model = self.fit(guesses)
            return model, model.predict_proba(self._features)
        # Dealt in the order of the guesses, so that every fold has its share of each.
        order = np.lexsort([self._rng.random(len(guesses)), guesses])
        predicted = np.empty((len(guesses), self._n_classes))
        for fold in range(min(n_folds, len(guesses))):
            held, others = order[fold::n_folds], guesses.copy()
            others[held] = LEFT_OUT
            model = self.fit(others, is_draft=True)
            predicted[held] = model.predict_proba(self._features[held])
        return None, predicted
