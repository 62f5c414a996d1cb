"""Handling a classifier of the user's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from alphacut._errors import InputError
from alphacut._typing import Floats, Ints


@dataclass(frozen=True)
class FittedClassifier:
    """A model that knows only the classes at the positions `seen`; None if just one."""

    model: Any
    seen: Ints
    n_classes: int

    def predict(self, X: Any) -> Ints:
        """Return each row's class, by its position among all."""
        if self.model is None:
            return self.seen.repeat(X.shape[0])
        return self.seen[self.model.predict(X)]

    def predict_proba(self, X: Any, vote: bool = False) -> Floats:
        """Return a column for every class. With `vote`, the likeliest gets all."""
        proba = np.zeros((X.shape[0], self.n_classes))
        if not vote and hasattr(self.model, "predict_proba"):
            proba[:, self.seen] = self.model.predict_proba(X)
        elif not vote and hasattr(self.model, "decision_function"):
            scores = self.model.decision_function(X)
            both = np.c_[-scores, scores] if scores.ndim == 1 else scores
            proba[:, self.seen] = softmax(both, axis=1)
        else:
            proba[np.arange(len(proba)), self.predict(X)] = 1
        return proba


def check_classifier(name: str, estimator: Any, is_weighted: bool = False) -> None:
    """Refuse anything but a scikit-learn classifier that takes any weights."""
    is_instance = not isinstance(estimator, type)
    if not (
        is_instance
        and hasattr(estimator, "__sklearn_tags__")
        and is_classifier(estimator)
    ):
        raise InputError(f"{name} is {estimator!r}; use a scikit-learn classifier.")
    if is_weighted and weight_argument(estimator) is None:
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight. Leave the weights "
            "out, or choose another estimator."
        )


def fit_classifier(
    estimator: Any,
    X: Any,
    classes: Ints,
    n_classes: int,
    weights: Floats | None,
    rng: np.random.Generator,
) -> FittedClassifier:
    """Fit a copy to each row's class, given as its position among `n_classes`."""
    seen, y = np.unique(classes, return_inverse=True)
    if len(seen) == 1:
        return FittedClassifier(None, seen, n_classes)
    options: dict[Any, Floats] = (
        {} if weights is None else {weight_argument(estimator): weights}
    )
    model = seeded_copy(estimator, rng).fit(X, y, **options)
    return FittedClassifier(model, seen, n_classes)


def seeded_copy(estimator: Any, rng: np.random.Generator | None) -> Any:
    """Return an unfitted copy, fully seeded, or with no `rng` not seeded at all."""
    copy = clone(estimator)
    seeds = {
        name: None if rng is None else int(rng.integers(2**31))
        for name, value in copy.get_params().items()
        if name.split("__")[-1] == "random_state" and (value is None or rng is None)
    }
    return copy.set_params(**seeds)


def weight_argument(estimator: Any) -> str | None:
    """Return the argument of `fit` that weighs rows, if there is one."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (name := weight_argument(last)) and f"{step}__{name}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
