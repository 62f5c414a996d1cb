"""Pseudo-label learning (Algorithm 1) around any classifier."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from alphacut._arrays import floored
from alphacut._errors import InputError, check_choice
from alphacut._estimators import FittedClassifier
from alphacut._parameters import check_count, check_share
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Bools, Floats, Ints, Seed
from alphacut.classify._precise_trainer import (
    LEFT_OUT,
    PreciseTrainer,
    read_model,
    write_model,
)
from alphacut.classify._scaled import ScaledClassifier
from alphacut.engines import LinearModel, threads_for
from alphacut.labels import FuzzyLabels

Criterion = str | Callable[[Floats, Floats], Bools]

CRITERIA = ["confidence", "margin", "agreement", "top"]

_SETTLED = 0.02
# Rounds in which the score may fail to gain this share of the labelled rows.
_PATIENCE, _GAIN = 2, 0.002
_LEAST_ROWS_FOR_FOLDS = 30
# With so many rows for each feature, a linear model cannot learn them by heart.
_ROWS_A_FEATURE = 100


class PseudoLabelClassifier(ScaledClassifier):
    """Train on precise guesses at the labels, and improve the guesses with the model.

    This is the paper's Algorithm 1. The first training set draws a class for each
    labelled row by Eq. 33, so no row has to be precise. In each round, a row's
    pseudo-label is the class with the largest product of prediction and Eq. 33. Rows
    that meet the criterion are trained on with it, and other labelled rows draw again
    by that product.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier; it gets scaled features with no missing values.
        The default is logistic regression. Only the default can go in a model file.
    criterion : {"confidence", "margin", "agreement", "top"} or callable, \
default="confidence"
        Which pseudo-labels are included: those whose share of the product reaches
        `threshold`; those that lead the runner-up by it; those that the model predicts
        without seeing the label; or the surest of each class, a larger share each
        round. A callable takes the predicted probabilities and the degrees, and returns
        one Boolean a row.
    threshold : float, default=0.5
    n_rounds : int, default=10
        Most rounds. The one whose predictions are the most possible under the labels
        is kept, and the loop ends once that stops improving or the pseudo-labels
        settle.
    n_folds : int, optional
        Predict each row from a model fitted to the other folds, since a flexible model
        only repeats its own pseudo-labels. By default 3, or 1 (no folds) for logistic
        regression with at least 100 labelled rows for each feature.
    standardize : bool, default=True
        Scale the features to unit variance.
    class_weight : dict or "balanced", optional
    random_state : int or RandomState, optional

    Attributes
    ----------
    estimator_ : classifier or None
        The fitted copy of `estimator`. Its classes number the pseudo-labels that occur.
    n_rounds_ : int

    References
    ----------
    Campagner, "Learning from Fuzzy Labels", Algorithm 1.

    Examples
    --------
    >>> X = [[0.0, 0.0], [0.1, 0.0], [3.0, 0.0], [3.1, 0.0], [0.0, 3.0], [0.0, 3.1]] * 9
    >>> y = FuzzyLabels.parse(["a|b", "a|c", "b|a", "b|c", "c|a", "c|b"] * 9)
    >>> PseudoLabelClassifier(random_state=0).fit(X, y).predict(X[:6]).tolist()
    ['a', 'a', 'b', 'b', 'c', 'c']
    """

    _keeps_sparse = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        criterion: Criterion = "confidence",
        threshold: float = 0.5,
        n_rounds: int = 10,
        n_folds: int | None = None,
        standardize: bool = True,
        class_weight: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.threshold = threshold
        self.n_rounds = n_rounds
        self.n_folds = n_folds
        self.standardize = standardize
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from features and labels of any accepted kind.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        if not callable(self.criterion):
            check_choice("criterion", self.criterion, CRITERIA)
        check_share("threshold", self.threshold)
        check_count("n_rounds", self.n_rounds)
        if self.n_folds is not None:
            check_count("n_folds", self.n_folds)
        features, labels, weights = self._fit_scaled(X, y, sample_weight)
        rng = np.random.default_rng(
            check_random_state(self.random_state).randint(2**31)
        )
        trainer = PreciseTrainer(
            self.estimator, features, weights, len(self.classes_), rng
        )
        own_work = features.size * len(self.classes_)
        with threads_for(own_work if self.estimator is None else np.inf):
            if labels.is_precise.all():
                self.n_rounds_ = 1
                self.model_ = trainer.fit(labels.degrees.argmax(axis=1))
            else:
                self.model_ = self._refine(trainer, labels, weights, rng)
        return self

    def _refine(
        self,
        trainer: PreciseTrainer,
        labels: FuzzyLabels,
        weights: Floats,
        rng: np.random.Generator,
    ) -> FittedClassifier:
        labelled, degrees = labels.is_labelled, labels.degrees
        n_folds = self._count_folds(labelled.sum())
        prior = labels.to_probabilities()
        guesses = np.where(labelled, _draw(prior, rng), LEFT_OUT)
        settled, best_score = np.full(len(labels), LEFT_OUT), -np.inf
        # "top" includes few rows at first, so its early rounds need not gain.
        patience = self.n_rounds if self.criterion == "top" else _PATIENCE
        n_idle, least_gain = 0, _GAIN * weights[labelled].sum()
        with progress("Refining pseudo-labels", self.n_rounds) as advance:
            for index in range(self.n_rounds):
                self.n_rounds_ = index + 1
                model, predicted = trainer.predict_rows(guesses, n_folds)
                score = (
                    weights @ degrees[np.arange(len(labels)), predicted.argmax(axis=1)]
                )
                n_idle = 0 if score > best_score + least_gain else n_idle + 1
                if score >= best_score:
                    best_score, best_model, best_guesses = score, model, guesses
                shares = floored(predicted) * prior
                shares /= shares.sum(axis=1, keepdims=True)
                included = self._included(predicted, degrees, shares)
                before = settled
                settled = np.where(included, shares.argmax(axis=1), LEFT_OUT)
                drawn = np.where(labelled, _draw(shares, rng), LEFT_OUT)
                guesses = np.where(included, settled, drawn)
                advance()
                is_settled = index and np.mean(settled != before) < _SETTLED
                if is_settled or n_idle == patience:
                    break
        return best_model or trainer.fit(best_guesses)

    def _count_folds(self, n_labelled: int) -> int:
        if n_labelled < _LEAST_ROWS_FOR_FOLDS:
            return 1
        is_roomy = n_labelled >= _ROWS_A_FEATURE * self._n_encoded
        return self.n_folds or (1 if self.estimator is None and is_roomy else 3)

    def _included(self, predicted: Floats, degrees: Floats, shares: Floats) -> Bools:
        if callable(self.criterion):
            included = np.asarray(self.criterion(predicted, degrees))
            if included.shape != (len(degrees),) or included.dtype != bool:
                raise InputError("criterion must return one Boolean for each row.")
            return included
        pseudo_labels = shares.argmax(axis=1)
        if self.criterion == "agreement":
            return pseudo_labels == predicted.argmax(axis=1)
        second, first = np.partition(shares, -2, axis=1)[:, -2:].T
        if self.criterion == "top":
            left_out = max(1 - self.n_rounds_ / max(self.n_rounds - 1, 1), 0)
            bars = np.zeros(shares.shape[1])
            for label in np.unique(pseudo_labels):
                bars[label] = np.quantile(first[pseudo_labels == label], left_out)
            return first >= bars[pseudo_labels]
        lead = first - second if self.criterion == "margin" else first
        return lead >= self.threshold

    @property
    def estimator_(self) -> Any:
        fitted = self.model_.model
        return None if isinstance(fitted, LinearModel) else fitted

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        features = self._scaled(X)
        return self.model_.predict_proba(features)

    def _export(self) -> State:
        if self.estimator is not None:
            raise InputError(
                "This model wraps your own estimator, and a model file holds no code. "
                "Leave estimator at its default, or save the model with joblib.dump."
            )
        return super()._export() | write_model(self.model_)

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.model_ = read_model(stored, self._n_encoded, len(self.classes_))


def _draw(probabilities: Floats, rng: np.random.Generator) -> Ints:
    totals = np.cumsum(probabilities, axis=1)
    return (totals > rng.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1)
