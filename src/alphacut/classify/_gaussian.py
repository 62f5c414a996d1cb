"""Gaussian classes, identified while the labels are disambiguated."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from alphacut._arrays import softmax
from alphacut._errors import check_choice
from alphacut._limits import MAX_MAGNITUDE, check_size
from alphacut._parameters import check_count
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.base import FuzzyClassifier
from alphacut.engines import Estimate, Gaussians, threads_for
from alphacut.labels import FuzzyLabels
from alphacut.preprocessing import Standardizer

_COVARIANCES = ("full", "tied", "diag")
_ASSIGNMENTS = ("soft", "hard")
_MOST_CELLS = 1e8
_MOST_AXES = 2000
_TOLERANCE = 2e-5


class GaussianClassifier(FuzzyClassifier):
    """Fit a Gaussian to each class, and each row to one of its possible classes.

    The two steps alternate, so the model sharpens the labels and the labels the model.
    On precise labels this is discriminant analysis with shrinkage.

    Parameters
    ----------
    covariance : {"full", "tied", "diag"}, default="full"
        A matrix for each class, one for all, or variances alone. A class with few rows
        is drawn toward the shared matrix, and that toward uncorrelated features.
    assignment : {"soft", "hard"}, default="soft"
        "soft" shares a row among its classes, which is the EM algorithm. "hard" gives
        it to the likeliest, which is the slides' optimistic choice.
    max_iter : int, default=100
        Most rounds, first with a shared covariance and again with the classes' own.
    class_weight : dict or "balanced", optional

    Attributes
    ----------
    label_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's recovered label.
    means_ : ndarray of shape (n_classes, n_features)
        In the units of the features.
    priors_ : ndarray of shape (n_classes,)
    n_iter_ : int

    References
    ----------
    Hüllermeier, "Learning from Imprecise Data", on data disambiguation.

    Examples
    --------
    >>> X = [[0], [1], [2], [8], [9], [10]]
    >>> y = [{"a"}, {"a", "b"}, {"a", "b"}, {"a", "b"}, {"a", "b"}, {"b"}]
    >>> model = GaussianClassifier().fit(X, y)
    >>> model.means_.round().tolist(), model.label_proba_.argmax(axis=1).tolist()
    ([[1.0], [9.0]], [0, 0, 0, 1, 1, 1])
    """

    def __init__(
        self,
        covariance: str = "full",
        *,
        assignment: str = "soft",
        max_iter: int = 100,
        class_weight: Any = None,
    ) -> None:
        self.covariance = covariance
        self.assignment = assignment
        self.max_iter = max_iter
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to class labels of any kind.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_choice("covariance", self.covariance, _COVARIANCES)
        check_choice("assignment", self.assignment, _ASSIGNMENTS)
        check_count("max_iter", self.max_iter)
        features, labels, weights = self._fit_inputs(X, y, sample_weight)
        n_axes = 1 if self.covariance == "diag" else min(features.shape)
        n_matrices = len(self.classes_) if self.covariance == "full" else 1
        name, instead = "GaussianClassifier", "covariance='diag', or AutoClassifier"
        unit = "features when there are as many rows"
        check_size(name, n_axes, _MOST_AXES, unit, instead)
        check_size(name, n_matrices * n_axes**2, _MOST_CELLS, "covariances", instead)
        self._standardizer = Standardizer().fit(features, sample_weight=weights)
        # The shrinkage counts rows, so weights that are mere shares are scaled up.
        weights /= min(1, weights[weights > 0].mean())
        with threads_for(features.size * n_axes):
            self._alternate(self._standardizer.transform(features), labels, weights)
        return self

    def _alternate(self, points: Floats, labels: FuzzyLabels, weights: Floats) -> None:
        # Only a row's candidates are visited, which may be few of many classes.
        masses = sparse.csr_array(labels.degrees.T)
        classes, rows = masses.tocoo().coords
        log_degrees = np.log(masses.data)
        # Unlabelled rows would start by pulling all the means together.
        shares = labels.to_probabilities()[rows, classes] * labels.is_labelled[rows]
        is_precise = labels.is_precise.all()
        # One shared covariance first: a class's own can swallow its distractors' rows.
        is_staged = self.covariance == "full" and not is_precise
        self.n_iter_ = 0
        with progress("Fitting Gaussians", None) as advance:
            for covariance in ["tied", "full"] if is_staged else [self.covariance]:
                previous = -np.inf
                for _ in range(self.max_iter):
                    masses.data = shares * weights[rows]
                    estimate = Estimate(points, masses, covariance)
                    self.n_iter_ += 1
                    advance()
                    if is_precise:
                        break
                    joint = estimate.log_joint() + log_degrees
                    shares, totals = self._assign(joint, rows, len(points))
                    likelihood = float(np.average(totals, weights=weights))
                    if abs(likelihood - previous) < _TOLERANCE * points.shape[1]:
                        break
                    previous = likelihood
        self._gaussians = estimate.model()
        self.label_proba_ = np.zeros(labels.degrees.shape)
        self.label_proba_[rows, classes] = shares

    def _assign(self, joint: Floats, rows: Ints, n_rows: int) -> tuple[Floats, Floats]:
        """Return each candidate's share of its row, and each row's log likelihood."""
        highest = np.full(n_rows, -np.inf)
        np.maximum.at(highest, rows, joint)
        shares = np.exp(joint - highest[rows])
        totals = np.bincount(rows, shares)
        if self.assignment == "soft":
            shares /= totals[rows]
        else:
            best = np.flatnonzero(joint == highest[rows])
            shares[:] = 0
            shares[best[np.unique(rows[best], return_index=True)[1]]] = 1
        return shares, highest + np.log(totals)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's posterior probability.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        features = self._features(X)
        points = self._standardizer.transform(features)
        if not sparse.issparse(points):
            # Farther out, the squared distances would overflow.
            points = points.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
        return softmax(self._gaussians.log_joint(points))[0]

    @property
    def priors_(self) -> Floats:
        """Each class's share of the rows."""
        return self._gaussians.priors

    @property
    def means_(self) -> Floats:
        """Each class's mean, in the units of the features."""
        factor = self._standardizer.factor_
        means = self._gaussians.means / np.where(factor > 0, factor, 1)
        return self._standardizer.mean_ + means

    @property
    def _holds_rows(self) -> bool:  # type: ignore[override]
        # The basis is made from the rows, and its first axis is one of them.
        return self._gaussians.subspace is not None

    def _export(self) -> State:
        standardizer = self._standardizer.to_state()
        return {"standardizer": standardizer} | self._gaussians.to_state()

    def _restore(self, stored: Stored) -> None:
        check_choice("covariance", self.covariance, _COVARIANCES)
        width = self._n_encoded
        self._standardizer = Standardizer.from_state(stored.part("standardizer"), width)
        self._gaussians = Gaussians.from_state(
            stored, width, len(self.classes_), self.covariance
        )
