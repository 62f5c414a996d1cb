"""Fitting an ordinary classifier to changing precise labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from alphacut._errors import InputError
from alphacut._estimators import check_classifier, seeded_copy
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.engines._linear import LinearModel, fit_linear
from alphacut.losses._arrays import softmax

LEFT_OUT = -1
# A fold's fit is stopped early, which also keeps it from learning wrong guesses.
_DRAFT: dict[str, Any] = {"tol": 5e-2, "max_iter": 7, "warns": False}


@dataclass
class PreciseModel:
    """A fitted classifier that knows only the classes at the positions `seen`."""

    fitted: Any
    seen: Ints
    n_classes: int

    def predict_proba(self, features: Any) -> Floats:
        """Return a column for every class, with zeros for those not seen."""
        probabilities = np.zeros((features.shape[0], self.n_classes))
        probabilities[:, self.seen] = self._among_seen(features)
        return probabilities

    def _among_seen(self, features: Any) -> Floats | float:
        if self.fitted is None:
            return 1.0
        if isinstance(self.fitted, LinearModel):
            return softmax(self.fitted.scores(features))[0]
        if hasattr(self.fitted, "predict_proba"):
            return self.fitted.predict_proba(features)
        if hasattr(self.fitted, "decision_function"):
            scores = self.fitted.decision_function(features)
            return softmax(np.c_[-scores, scores] if scores.ndim == 1 else scores)[0]
        return np.eye(len(self.seen))[self.fitted.predict(features)]

    def to_state(self) -> State:
        linear = self.fitted and self.fitted.to_state()
        return {"seen": self.seen.astype(np.int64), "linear": linear}

    @classmethod
    def from_state(
        cls, stored: Stored, n_features: int, n_classes: int
    ) -> "PreciseModel":
        seen = stored.array("seen", np.int64, (None,), low=0, high=n_classes - 1)
        stored.require(seen.size and (np.diff(seen) > 0).all(), "has no valid 'seen'")
        linear = None
        if len(seen) > 1:
            linear = LinearModel.from_state(
                stored.part("linear"), n_features, len(seen)
            )
        return cls(linear, seen, n_classes)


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
        if estimator is None:
            return
        check_classifier("estimator", estimator)
        if self._weighted and not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(
                f"{type(estimator).__name__} takes no sample_weight. Drop the sample "
                "and class weights, or use another estimator."
            )

    def fit(self, guesses: Ints, is_draft: bool = False) -> PreciseModel:
        """Fit to the rows that are not `LEFT_OUT`."""
        rows = np.flatnonzero(guesses != LEFT_OUT)
        seen, codes = np.unique(guesses[rows], return_inverse=True)
        features, weights = self._features, self._weights[rows]
        if len(rows) < len(guesses):
            features = features[rows]
        if len(seen) == 1:
            fitted = None
        elif self._estimator is None:
            one_hot = (codes[:, None] == np.arange(len(seen))).astype(float)
            options = _DRAFT if is_draft else {"tol": 1e-2}
            fitted = fit_linear(features, one_hot, weights, **options)[0]
        else:
            options = {"sample_weight": weights} if self._weighted else {}
            fitted = seeded_copy(self._estimator, self._rng).fit(
                features, codes, **options
            )
        return PreciseModel(fitted, seen, self._n_classes)

    def predict_rows(
        self, guesses: Ints, n_folds: int
    ) -> tuple[PreciseModel | None, Floats]:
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
