"""Metrics as objects, for scikit-learn's searches and for comparisons."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from alphacut._errors import check_choice
from alphacut._typing import Floats
from alphacut.metrics import _classes
from alphacut.metrics._class_inputs import mean_of_rows


@dataclass(frozen=True)
class Scorer:
    """A metric that is a mean over rows.

    Called as ``scorer(estimator, X, y)`` it serves as scikit-learn's `scoring`, and
    so returns a loss negated. `alphacut.model_selection.compare` reads its per-row
    values, and shows a loss as it is.

    Parameters
    ----------
    name : str
        What outputs call it.
    row_values : callable
        Takes the labels and the predictions; returns one value a row, NaN for a row
        that cannot be scored.
    higher_is_better : bool, default=True
    is_share : bool, default=False
        Whether values lie in [0, 1], so that intervals must too.
    needs_proba : bool, default=False
        Whether the predictions are a frame of probabilities, a column a class.
    row_weights : callable, optional
        Takes the labels and the sample weights or None; returns one weight a row.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> error = Scorer("error", lambda y, p: abs(y - p), higher_is_better=False)
    >>> error(DummyRegressor().fit([[0], [1]], [1, 3]), [[0], [1]], [1, 5])
    -2.0
    """

    name: str
    row_values: Callable[[Any, Any], Floats]
    _: KW_ONLY
    higher_is_better: bool = True
    is_share: bool = False
    needs_proba: bool = False
    row_weights: Callable[[Any, Any], Floats] | None = None

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score a fitted estimator; higher is better."""
        if self.needs_proba:
            prediction = pd.DataFrame(
                estimator.predict_proba(X), columns=estimator.classes_
            )
        else:
            prediction = estimator.predict(X)
        mean = mean_of_rows(
            self.row_values(y, prediction), self.weights(y, sample_weight)
        )
        return mean if self.higher_is_better else -mean

    def weights(self, y: Any, sample_weight: ArrayLike | None) -> ArrayLike | None:
        """Return the weights of the mean.

        Parameters
        ----------
        y : labels of any kind
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        array-like of shape (n_samples,) or None
        """
        if self.row_weights is None:
            return sample_weight
        return self.row_weights(y, sample_weight)


def _lowest_accuracy(y: Any, predicted: ArrayLike) -> Floats:
    return _classes.row_accuracy_bounds(y, predicted).lowest


def _highest_accuracy(y: Any, predicted: ArrayLike) -> Floats:
    return _classes.row_accuracy_bounds(y, predicted).highest


_SCORERS = {
    "mean_possibility": Scorer(
        "mean possibility", _classes.row_possibility, is_share=True
    ),
    "lowest_accuracy": Scorer(
        "lowest accuracy that the labels allow", _lowest_accuracy, is_share=True
    ),
    "highest_accuracy": Scorer(
        "highest accuracy that the labels allow", _highest_accuracy, is_share=True
    ),
    "accuracy": Scorer("accuracy", _classes.row_accuracy, is_share=True),
    "balanced_accuracy": Scorer(
        "balanced accuracy",
        _classes.row_accuracy,
        is_share=True,
        row_weights=_classes.balancing_weights,
    ),
    "fuzzy_log_loss": Scorer(
        "fuzzy log loss",
        _classes.row_log_loss,
        higher_is_better=False,
        needs_proba=True,
    ),
    "grade_distance": Scorer(
        "mean distance in grades", _classes.row_grade_distance, higher_is_better=False
    ),
}


def get_scorer(name: str) -> Scorer:
    """Return a metric for classes as a scorer.

    Parameters
    ----------
    name : str
        "mean_possibility", "lowest_accuracy", "highest_accuracy", "fuzzy_log_loss" or
        "grade_distance"; or "accuracy" or "balanced_accuracy", which use the precise
        rows alone.

    Returns
    -------
    Scorer

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [1], [2]], ["cat", "cat", "dog"]
    >>> get_scorer("balanced_accuracy")(DummyClassifier().fit(X, y), X, y)
    0.5
    """
    check_choice("The metric", name, _SCORERS)
    return _SCORERS[name]
