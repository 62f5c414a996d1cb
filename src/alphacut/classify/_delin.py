"""Discriminant analysis and neighbours' votes, in turn (DELIN)."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from alphacut._errors import InputError
from alphacut._limits import check_size
from alphacut._parameters import check_count, check_share
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.classify._voting import VotingClassifier, shares, spread_rows
from alphacut.engines import Discriminant, NeighborSearch, sum_over, threads_for
from alphacut.labels import FuzzyLabels, to_probabilities
from alphacut.losses import candidate_columns

_MAX_ROWS = 300_000
_MAX_RANK = 3000
_TUNING_ROWS, _TUNING_RANK = 5000, 800
_HELD_OUT = 150
_SETTLED = 0.02
_VOTES_A_ROUND = 3


class DELINClassifier(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, VotingClassifier
):
    """Nearest neighbours in a projection learned from the imprecise labels.

    Two steps alternate (Wu and Zhang, 2019): linear discriminant analysis on each row's
    weights over its candidates, and new weights from the votes of its neighbours in
    that projection. `transform` gives the projection. Unlabelled rows are left out. The
    model, and its file, hold the projected training rows.

    Parameters
    ----------
    n_components : int, optional
        By default the dimension whose held-out predictions are the most possible under
        the training labels. Past the classes' own `n_classes - 1` directions come the
        principal axes of what is left, which keep structure that is not linear.
    n_neighbors : int, default=5
    shrinkage : float or "auto", default="auto"
        How far the within-class scatter moves towards a sphere, from 0 to 1. "auto"
        grows with the number of features for each row, from 0.01.
    n_rounds : int, default=5
        Most projections; the loop ends sooner once the weights settle.
    standardize, class_weight, n_jobs
        As in `FuzzyKNeighborsClassifier`.

    Attributes
    ----------
    n_components_ : int
    components_ : ndarray of shape (n_components, n_features)
        Directions in the scaled features.
    eigenvalues_ : ndarray of shape (n_components,)
        Between-class over within-class scatter, along each.
    n_rounds_ : int

    References
    ----------
    Wu and Zhang (2019), "Disambiguation enabled linear discriminant analysis for
    partial label dimensionality reduction", KDD.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = DELINClassifier(n_components=2, shrinkage=0).fit(X, y)
    >>> model.eigenvalues_.round(3).tolist()
    [9.082, 4.128]
    >>> model.transform(X).shape
    (178, 2)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 5,
        shrinkage: float | str = "auto",
        n_rounds: int = 5,
        standardize: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds
        self.standardize = standardize
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the projection, and each row's weights over its candidates.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        features, labels, weights = self._fit_scaled(
            X, y, sample_weight, keep_unlabelled=False
        )
        self._check(*features.shape)
        with threads_for(features.size * features.shape[1]):
            self._alternate(features, labels, weights)
        return self

    def _alternate(
        self, features: Floats, labels: FuzzyLabels, weights: Floats
    ) -> None:
        memberships = labels.to_probabilities()
        self.n_components_ = self.n_components or self._tuned(
            features, labels.degrees, memberships, weights
        )
        analysis = self._analysis(features, weights)
        self.mean_ = analysis.mean
        with progress("Projecting and voting", self.n_rounds) as advance:
            for index in range(self.n_rounds):
                self.n_rounds_ = index + 1
                directions, self.eigenvalues_ = analysis.directions(
                    memberships, self.n_components_
                )
                self.components_ = np.ascontiguousarray(directions.T)
                points = self._project(features)
                change = self._reweight(memberships, points, labels, weights)
                advance()
                if change < _SETTLED:
                    break
        self._index(points, memberships * weights[:, None])

    def _check(self, n_rows: int, n_features: int) -> None:
        self._check_neighbors(n_rows)
        check_count("n_rounds", self.n_rounds)
        if self.shrinkage != "auto":
            check_share("shrinkage", self.shrinkage)
        if self.n_components is not None:
            check_count("n_components", self.n_components)
            if self.n_components > n_features:
                raise InputError(
                    f"n_components is {self.n_components}, but X has only "
                    f"{n_features:,} feature(s). Lower it, or leave it to be tuned."
                )
        instead = "GRMLinearClassifier (--method grm-linear) or AutoClassifier"
        check_size("DELIN", n_rows, _MAX_ROWS, "labelled rows", instead)
        unit = "features when there are as many rows"
        check_size("DELIN", min(n_rows, n_features), _MAX_RANK, unit, instead)

    def _analysis(self, features: Floats, weights: Floats) -> Discriminant:
        n_rows, n_features = features.shape
        automatic = max(0.01, n_features / (n_features + n_rows))
        shrinkage = automatic if self.shrinkage == "auto" else float(self.shrinkage)
        return Discriminant(features, weights, shrinkage)

    def _reweight(
        self, memberships: Floats, points: Floats, labels: FuzzyLabels, weights: Floats
    ) -> float:
        """Update the memberships in place; return the mean probability that moved."""
        vague = np.flatnonzero(~labels.is_precise)
        k = min(self.n_neighbors, len(points) - 1)
        if not vague.size or not k:
            return 0.0
        search = NeighborSearch(points, n_jobs=self.n_jobs)
        positions = search.nearest_others(vague, k)[1]
        n_classes, columns = (
            memberships.shape[1],
            candidate_columns(labels.degrees[vague]),
        )
        cells = columns + n_classes * vague[:, None]
        degrees, before = labels.degrees.take(cells), memberships.take(cells)
        unsupported = 1e-12 * weights.mean() * to_probabilities(degrees)
        # Votes cost little beside the search, so each search serves several.
        for _ in range(_VOTES_A_ROUND):
            votes = np.zeros(cells.shape)
            for rank, voters in enumerate(positions.T[:, :, None]):
                opinions = memberships.take(columns + n_classes * voters)
                votes += (k - rank) * weights[voters] * opinions
            after = shares(votes * degrees + unsupported)
            memberships.put(cells, after)
        return np.abs(after - before).sum() / 2 / len(points)

    def _tuned(
        self, features: Floats, degrees: Floats, memberships: Floats, weights: Floats
    ) -> int:
        """Choose the dimension on rows that had no part in the projection."""
        n_rows, n_features = features.shape
        own = min(degrees.shape[1] - 1, n_features)
        # An analysis costs the cube of the fewer of rows and features.
        is_wide = n_features > _TUNING_RANK
        rows = spread_rows(n_rows, _TUNING_RANK if is_wide else _TUNING_ROWS)
        features, degrees = features[rows], degrees[rows]
        memberships, weights = memberships[rows], weights[rows]
        size = min(len(rows) // 3, _HELD_OUT)
        if len(rows) - size < self.n_neighbors or not size:
            return own
        most = min(n_features, len(rows) - size, max(32, 2 * own))
        dimensions = np.unique(np.minimum([-(-own // 2), own, 2 * own + 2, most], most))
        scores = np.zeros(len(dimensions))
        for start in range(0, 3 * size, size):
            held = np.arange(start, start + size)
            kept = np.delete(np.arange(len(rows)), held)
            analysis = self._analysis(features[kept], weights[kept])
            projected = features @ analysis.directions(memberships[kept], most)[0]
            points, queries = projected[kept], projected[held]
            votes = memberships[kept] * weights[kept, None]
            for index, dimension in enumerate(dimensions):
                search = NeighborSearch(points[:, :dimension])
                positions = search.nearest(queries[:, :dimension], self.n_neighbors)[1]
                predicted = sum_over(votes, positions).argmax(axis=1)
                scores[index] += weights[held] @ degrees[held, predicted]
        return int(dimensions[scores.argmax()])

    def _project(self, features: Floats) -> Floats:
        return (features - self.mean_) @ self.components_.T

    def transform(self, X: Any) -> Floats:
        """Return the rows in the learned projection.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._project(self._scaled(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the votes, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._vote(self._project(self._scaled(X)))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _export(self) -> State:
        return super()._export() | {"mean": self.mean_, "components": self.components_}

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.mean_ = stored.array("mean", np.float64, (self._n_encoded,))
        self.components_ = stored.array(
            "components", np.float64, (None, self._n_encoded)
        )
        self.n_components_ = len(self.components_)
        self._restore_votes(stored, self.n_components_)
