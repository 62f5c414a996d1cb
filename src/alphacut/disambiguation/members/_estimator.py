"""A classifier or pipeline of the user's own, held out fold by fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from alphacut._errors import InputError
from alphacut._estimators import (
    FittedClassifier,
    check_classifier,
    fit_classifier,
    weight_argument,
)
from alphacut._state import State
from alphacut._typing import Floats, Ints
from alphacut.disambiguation.members._inputs import Inputs
from alphacut.disambiguation.members._protocol import Member, Sample

_FOLDS = 5
# A soft label becomes at most so many weighted copies of its row.
_DRAWS = 4
# The share of the targets' mass that must move before the folds are fitted again.
_STALE = 0.01


def check_estimators(estimators: Any) -> list[Any]:
    """Return the members that are asked for, with "default" for alphacut's own."""
    if estimators is None:
        return ["default"]
    if not isinstance(estimators, list | tuple) or not estimators:
        raise InputError(
            f"estimators is {estimators!r}; give a list of classifiers, such as "
            "[LogisticRegression(), 'default']."
        )
    for place, estimator in enumerate(estimators):
        if isinstance(estimator, str) and estimator == "default":
            continue
        check_classifier(f"estimators[{place}]", estimator)
        if not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"estimators[{place}], a {type(estimator).__name__}, has no "
                "predict_proba. Wrap it in scikit-learn's CalibratedClassifierCV."
            )
    return list(estimators)


@dataclass(frozen=True)
class EstimatorModel:
    """Fitted copies, which are averaged."""

    copies: list[FittedClassifier]
    is_as_given: bool

    def predict(self, inputs: Inputs) -> Floats:
        X = inputs.given if self.is_as_given else inputs.joined
        return np.mean([copy.predict_proba(X) for copy in self.copies], axis=0)

    def to_state(self) -> State:
        raise InputError(
            "estimators holds your own classifier, and a model file holds no code. "
            "Leave estimators at its default, or save the model with joblib.dump."
        )


class EstimatorMember(Member):
    """A pipeline gets the features as they were given, and any other the numbers."""

    def __init__(self, core: Sample, estimator: Any) -> None:
        self._core, self._estimator = core, estimator
        check_classifier("estimator", estimator, not np.allclose(core.weights, 1))
        self._is_as_given = reads_as_given(estimator)
        self._taught: Floats | float = np.inf

    def held_out(self, targets: Floats, relearn: bool) -> Floats:
        moved = np.abs(targets - self._taught).sum() / 2 / len(targets)
        if relearn and moved > _STALE:
            self._model, self._outputs = self._cross_fit(self._core, targets)
            self._taught = targets
        return self._outputs

    def fit(self, targets: Floats) -> EstimatorModel:
        return self._model

    def fit_all(self, table: Sample, targets: Floats) -> tuple[EstimatorModel, Floats]:
        model = self._fitted(table, targets, np.flatnonzero(table.weights))
        if len(table) == len(self._core):
            return model, self.held_out(targets, True)
        return model, self._cross_fit(table, targets)[1]

    def _cross_fit(
        self, sample: Sample, targets: Floats
    ) -> tuple[EstimatorModel, Floats]:
        fold, n_classes = sample.folds(_FOLDS), targets.shape[1]
        outputs, models = np.full(targets.shape, 1 / n_classes), []
        for each in np.unique(fold):
            out = np.flatnonzero(fold == each)
            if (rows := np.flatnonzero((fold != each) & (sample.weights > 0))).size:
                model = self._fitted(sample, targets, rows)
                outputs[out] = model.predict(sample.inputs[out])
                models.append(model)
        return EstimatorModel([m.copies[0] for m in models], self._is_as_given), outputs

    def _fitted(self, sample: Sample, targets: Floats, rows: Ints) -> EstimatorModel:
        """Fit a copy to classes that are drawn from the targets in even steps."""
        rng, n_classes = np.random.default_rng(sample.seed), targets.shape[1]
        n_draws = _DRAWS if weight_argument(self._estimator) else 1
        levels = (rng.random((len(rows), 1)) + np.arange(n_draws)) / n_draws
        below = targets[rows].cumsum(axis=1)[:, :-1]
        drawn = np.column_stack([(below < at[:, None]).sum(axis=1) for at in levels.T])
        cells, counts = np.unique(rows[:, None] * n_classes + drawn, return_counts=True)
        rows, drawn = np.divmod(cells, n_classes)
        weights = sample.weights[rows] * counts / n_draws if n_draws > 1 else None
        inputs = sample.inputs[rows]
        X = inputs.given if self._is_as_given else inputs.joined
        copy = fit_classifier(self._estimator, X, drawn, n_classes, weights, rng)
        return EstimatorModel([copy], self._is_as_given)


def reads_as_given(estimator: Any) -> bool:
    """Tell whether an estimator prepares its own features, also inside a search."""
    parts = [estimator, *getattr(estimator, "get_params", dict)().values()]
    return any(isinstance(part, Pipeline) for part in parts)
