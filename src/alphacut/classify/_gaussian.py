"""Gaussian classes, identified while the labels are disambiguated."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import special

from alphacut._errors import InputError, check_choice
from alphacut._limits import check_size
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.base import FuzzyClassifier
from alphacut.engines.kernel_ridge._smoother import whitener
from alphacut.labels import FuzzyLabels
from alphacut.preprocessing import Standardizer

_COVARIANCES = ("full", "tied", "diag")
_ASSIGNMENTS = ("soft", "hard")
_MOST_CELLS = 1e8
_MOST_FEATURES = 2000
_TOLERANCE = 2e-5
# The priors' strengths, in imagined rows for each feature.
_TOWARD_DIAGONAL, _TOWARD_POOL = 0.5, 1.0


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

    Examples
    --------
    >>> X = [[0], [1], [2], [8], [9], [10]]
    >>> y = [{"a"}, {"a", "b"}, {"a", "b"}, {"a", "b"}, {"a", "b"}, {"b"}]
    >>> model = GaussianClassifier().fit(X, y)
    >>> model.means_.round().tolist(), model.label_proba_.argmax(axis=1).tolist()
    ([[1.0], [9.0]], [0, 0, 0, 1, 1, 1])
    """

    _standardizer: Standardizer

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
        """Fit to class labels of any kind."""
        check_choice("covariance", self.covariance, _COVARIANCES)
        check_choice("assignment", self.assignment, _ASSIGNMENTS)
        if not (isinstance(self.max_iter, Integral) and self.max_iter >= 1):
            raise InputError(f"max_iter is {self.max_iter!r}; use 1 or more.")
        features, labels, weights = self._fit_inputs(X, y, sample_weight)
        if self.covariance != "diag":
            cells = max(len(self.classes_), 10) * features.shape[1] ** 2
            instead = "covariance='diag', or AutoClassifier"
            check_size(
                "GaussianClassifier",
                features.shape[1],
                _MOST_FEATURES,
                "features",
                instead,
            )
            check_size("GaussianClassifier", cells, _MOST_CELLS, "covariances", instead)
        self._standardizer = Standardizer().fit(features, weights)
        # The shrinkage counts rows, so weights that are mere shares are scaled up.
        weights /= min(1, weights[weights > 0].mean())
        self._alternate(self._standardizer.transform(features), labels, weights)
        return self

    def _alternate(self, points: Floats, labels: FuzzyLabels, weights: Floats) -> None:
        with np.errstate(divide="ignore"):
            log_degrees = np.log(labels.degrees)
        # Unlabelled rows would start by pulling all the means together.
        shares = labels.to_probabilities() * labels.is_labelled[:, None]
        is_precise = labels.is_precise.all()
        # One shared covariance first: a class's own can swallow its distractors' rows.
        stages = (
            [True, False] if self.covariance == "full" else [self.covariance == "tied"]
        )
        self.n_iter_ = 0
        with progress("Fitting Gaussians", None) as advance:
            for is_tied in stages[-1:] if is_precise else stages:
                previous = -np.inf
                for _ in range(self.max_iter):
                    self._estimate(points, shares * weights[:, None], is_tied)
                    self.n_iter_ += 1
                    advance()
                    if is_precise:
                        break
                    joint = self._log_joint(points, labels.degrees > 0) + log_degrees
                    totals = special.logsumexp(joint, axis=1)
                    shares = np.exp(joint - totals[:, None])
                    if self.assignment == "hard":
                        shares = np.eye(shares.shape[1])[joint.argmax(axis=1)]
                    likelihood = np.average(totals, weights=weights)
                    if abs(likelihood - previous) < _TOLERANCE * points.shape[1]:
                        break
                    previous = likelihood
        self.label_proba_ = shares

    def _estimate(self, points: Floats, masses: Floats, is_tied: bool) -> None:
        n_features = points.shape[1]
        counts = masses.sum(axis=0)
        self.priors_ = np.maximum(counts / counts.sum(), 1e-300)
        self._means = masses.T @ points / np.maximum(counts, 1e-300)[:, None]
        is_diagonal = self.covariance == "diag"
        unit: Floats
        if is_diagonal:
            scatters = np.maximum(
                masses.T @ points**2 - counts[:, None] * self._means**2, 0
            )
            pooled, unit = scatters.sum(axis=0), np.ones(n_features)
        else:
            between = (counts * self._means.T) @ self._means
            pooled = (masses.sum(axis=1) * points.T) @ points - between
            unit = np.eye(n_features)
        imagined = 1 if is_diagonal else n_features
        variances = (
            np.maximum(pooled if is_diagonal else pooled.diagonal(), 0) / counts.sum()
        )
        pooled = pooled + imagined * _TOWARD_DIAGONAL * unit * (
            variances + 0.1 * variances.mean()
        )
        pooled = pooled / (counts.sum() + imagined * _TOWARD_DIAGONAL) + 1e-6 * unit
        if is_tied:
            self._factors = _whitener(pooled)[None]
            return
        prior = _TOWARD_POOL * imagined
        if is_diagonal:
            self._factors = (
                (scatters + prior * pooled) / (counts[:, None] + prior)
            ) ** -0.5
            return
        self._factors = np.empty((len(counts), n_features, n_features))
        for k, mass in enumerate(masses.T):
            rows = mass > 1e-9
            scaled = (points[rows] - self._means[k]) * np.sqrt(mass[rows])[:, None]
            self._factors[k] = _whitener(
                (scaled.T @ scaled + prior * pooled) / (counts[k] + prior)
            )

    def _log_joint(self, points: Floats, wanted: Any = None) -> Floats:
        """Return log prior × density, up to a constant; at least where `wanted`."""
        if self._factors.ndim == 3 and len(self._factors) == 1:
            whitened, means = points @ self._factors[0], self._means @ self._factors[0]
            squares = np.sum(whitened**2, axis=1)[:, None] + np.sum(means**2, axis=1)
            volume = np.log(self._factors[0].diagonal()).sum()
            return whitened @ means.T - squares / 2 + volume + np.log(self.priors_)
        joint = np.zeros((len(points), len(self._means)))
        for k, (mean, factor) in enumerate(
            zip(self._means, self._factors, strict=True)
        ):
            rows = slice(None) if wanted is None else wanted[:, k]
            if factor.ndim == 1:
                whitened, scales = (points[rows] - mean) * factor, factor
            else:
                whitened, scales = (points[rows] - mean) @ factor, factor.diagonal()
            joint[rows, k] = (
                np.log(scales).sum() - np.einsum("ij,ij->i", whitened, whitened) / 2
            )
        return joint + np.log(self.priors_)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's posterior probability."""
        features = self._features(X)
        joint = self._log_joint(self._standardizer.transform(features))
        return special.softmax(joint, axis=1)

    @property
    def means_(self) -> Floats:
        """Each class's mean, in the units of the features."""
        factor = self._standardizer.factor_
        return self._standardizer.mean_ + self._means / np.where(factor > 0, factor, 1)

    def _export(self) -> State:
        return {
            "standardizer": self._standardizer.to_state(),
            "priors": self.priors_,
            "means": self._means,
            "whiteners": self._factors,
        }

    def _restore(self, stored: Stored) -> None:
        check_choice("covariance", self.covariance, _COVARIANCES)
        count, width = len(self.classes_), self._n_encoded
        shapes = {
            "full": (count, width, width),
            "tied": (1, width, width),
            "diag": (count, width),
        }
        self._standardizer = Standardizer.from_state(stored.part("standardizer"), width)
        self.priors_ = stored.array("priors", np.float64, (count,), low=1e-300, high=1)
        self._means = stored.array("means", np.float64, (count, width))
        self._factors = factors = stored.array(
            "whiteners", np.float64, shapes[self.covariance]
        )
        scales = factors if factors.ndim == 2 else factors.diagonal(axis1=1, axis2=2)
        stored.require((scales > 0).all(), "has a covariance that is not positive")


def _whitener(covariance: Floats) -> Floats:
    """Return the upper triangle that gives points this covariance's metric."""
    return np.ascontiguousarray(whitener(covariance).T)
