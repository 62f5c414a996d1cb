"""Generalised radius neighbours."""

from typing import Any, Self

import numpy as np

from alphacut._parameters import check_positive
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.classify._voting import (
    VotingClassifier,
    possibility_votes,
    shares,
    spread_rows,
)

_TUNING_ROWS = 200
_BALL_SIZES = (1, 2, 4, 8, 16)
_FARTHEST_VOTER = 24


class FuzzyRadiusNeighborsClassifier(VotingClassifier):
    """The rows within a radius vote with their degrees: the paper's GRN.

    Unlabelled rows are not counted. The model, and its file, hold the training rows'
    features.

    Parameters
    ----------
    radius : float, optional
        In scaled features. By default it is tuned: among the radii at which the median
        ball holds 1, 2, 4, 8 or 16 rows, the one whose leave-one-out predictions are
        the most possible under the training labels.
    n_neighbors : int, default=5
        How many of the nearest rows vote when the ball is empty.
    metric, standardize, class_weight, n_jobs
        As in `FuzzyKNeighborsClassifier`.

    Attributes
    ----------
    radius_ : float

    References
    ----------
    Campagner, "Learning from Fuzzy Labels", Section 3.3.

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> X = [[0.0], [0.1], [0.2], [2.0], [2.1], [2.2]]
    >>> y = FuzzyLabels.parse(["cat", "cat|fox", "cat|dog", "fox", "fox|dog", "fox"])
    >>> FuzzyRadiusNeighborsClassifier().fit(X, y).predict([[0.1], [9.0]]).tolist()
    ['cat', 'fox']
    """

    _keeps_sparse = True

    def __init__(
        self,
        radius: float | None = None,
        *,
        n_neighbors: int = 5,
        metric: str = "euclidean",
        standardize: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.standardize = standardize
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Store the labelled rows, and choose the radius.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        if self.radius is not None:
            check_positive("radius", self.radius, or_zero=True)
        points, labels, weights = self._fit_scaled(
            X, y, sample_weight, keep_unlabelled=False
        )
        self._check_neighbors(len(labels))
        self._index(points, possibility_votes(labels, weights))
        self.radius_ = self._tuned() if self.radius is None else float(self.radius)
        return self

    def _tuned(self) -> float:
        n_rows = len(self.votes_)
        if n_rows == 1:
            return 0.0
        rows = spread_rows(n_rows, _TUNING_ROWS)
        reach = min(max(_FARTHEST_VOTER, self.n_neighbors), n_rows - 1)
        distances, positions = self.search_.nearest_others(rows, reach)
        ranks = np.minimum(_BALL_SIZES, reach) - 1
        # The margin keeps rounding from splitting rows at one distance, as on a grid.
        radii = np.median(distances[:, ranks], axis=0) * (1 + 1e-9)
        inside = distances[:, None, :] <= radii[:, None]
        inside[..., : self.n_neighbors] |= ~inside[..., :1]
        predicted = (inside.astype(float) @ self.votes_[positions]).argmax(axis=2)
        scores = np.take_along_axis(self.votes_[rows], predicted, axis=1).sum(axis=0)
        return float(radii[scores.argmax()])

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the votes, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        queries = self._scaled(X)
        return shares(
            self.search_.ball_sums(queries, self.radius_, self.votes_, self.n_neighbors)
        )

    def _export(self) -> State:
        return super()._export() | {"radius": self.radius_}

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self._restore_votes(stored, self._n_encoded)
        self.radius_ = stored.number("radius", low=0)
