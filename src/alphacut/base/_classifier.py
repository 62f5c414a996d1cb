"""What every classifier shares: labels in, names out, and the score."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from alphacut._errors import InputError, listed
from alphacut._typing import Array, Floats
from alphacut._weights import check_weights
from alphacut.base._learner import Learner, check_lengths
from alphacut.base._weights import class_weights
from alphacut.labels import FuzzyLabels, as_fuzzy, class_positions
from alphacut.metrics import mean_possibility


class FuzzyClassifier(ClassifierMixin, Learner):
    """A classifier that learns from fuzzy labels or ratings.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels' classes, sorted as scikit-learn's metrics expect. The columns of
        `predict_proba`, and of every fitted attribute, are in this order.
    class_order_ : ndarray of shape (n_classes,)
        The same classes in the labels' own order, such as grades from the lowest.
    unseen_classes_ : ndarray
        Classes that no labelled training row allowed.
    threshold_ : tuple or None
        The positive class and the probability that `set_threshold` gave it.
    """

    classes_: Array
    class_order_: Array
    unseen_classes_: Array
    threshold_: tuple[Any, float] | None

    def _fit_inputs(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> tuple[Any, FuzzyLabels, Floats]:
        """Return features, labels over `classes_`, and weights with `class_weight`."""
        features = self._fit_features(X)
        given = as_fuzzy(y)
        labels = given._sorted()
        check_lengths(features, labels)
        weights = check_weights(sample_weight, len(labels))
        if len(labels.classes) < 2:
            raise InputError(
                f"y has only one class, {listed(labels.classes)}; a classifier needs "
                "two or more."
            )
        counted = labels.is_labelled & (weights > 0)
        if not counted.any():
            raise InputError(
                "No row is labelled: every class is equally possible in all of them. "
                "Label some rows."
            )
        if (class_weight := getattr(self, "class_weight", None)) is not None:
            per_class = class_weights(class_weight, labels, weights)
            weights *= labels.to_probabilities() @ per_class
        self.classes_, self.class_order_ = labels.classes.copy(), given.classes.copy()
        self._is_graded = given.ordered
        self.unseen_classes_ = labels.classes[counted @ labels.degrees == 0]
        self.threshold_ = None
        return features, labels, weights

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, in the order of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        """Return each row's likeliest class, by name.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self.decide(self.predict_proba(X))

    def decide(self, proba: Floats) -> Array:
        """Return the names that `predict` gives for these probabilities.

        Parameters
        ----------
        proba : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        if self.threshold_ is None:
            return self.classes_[proba.argmax(axis=1)]
        name, threshold = self.threshold_
        positive = class_positions([name], self.classes_)[0]
        return self.classes_[
            np.where(proba[:, positive] >= threshold, positive, 1 - positive)
        ]

    def set_threshold(self, positive: Any, threshold: float) -> "FuzzyClassifier":
        """Predict `positive`, one of two classes, from this probability upward.

        The threshold is saved with the model, and lasts until the next `fit`.

        Parameters
        ----------
        positive : class name
        threshold : float
            A probability.

        Returns
        -------
        self
        """
        if len(self.classes_) != 2 or positive not in self.classes_.tolist():
            raise InputError(
                f"A threshold needs two classes, with {positive!r} among them; "
                f"the classes are {listed(self.classes_)}."
            )
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold is {threshold}; use a probability in [0, 1].")
        self.threshold_ = (positive, float(threshold))
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean possibility of the predictions, over labelled rows.

        On precise labels this is accuracy. Vague labels flatter it, so compare it with
        the best constant's.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        labels = as_fuzzy(y, self.classes_)
        check_lengths(predicted, labels)
        self._warn_of_unseen_classes(labels)
        return mean_possibility(labels, predicted, sample_weight)

    def _warn_of_unseen_classes(self, labels: FuzzyLabels) -> None:
        learned = set(self.classes_.tolist()) - set(self.unseen_classes_.tolist())
        is_learned = np.array([name in learned for name in labels.classes.tolist()])
        beyond = labels.degrees[:, is_learned].max(axis=1, initial=0) < 1
        if beyond.any():
            unseen = labels.classes[(labels.degrees[beyond] == 1).any(axis=0)]
            warnings.warn(
                f"{beyond.sum():,} of {len(labels):,} rows belong to classes that "
                f"training never saw ({listed(unseen)}), so the score is too low. "
                "A plain cv=5 neither shuffles nor stratifies fuzzy labels; use the "
                "splitter alphacut.model_selection.FuzzyKFold.",
                stacklevel=3,
            )
