"""Instance-based label ranking by the optimistic superset loss."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from alphacut._errors import InputError, check_choice
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.engines import Aggregator, NeighborSearch, read_points, write_points
from alphacut.labels import Rankings
from alphacut.metrics import kendall_tau
from alphacut.preprocessing import Standardizer
from alphacut.rank._base import Ranker

_WEIGHTS = ("distance", "uniform")
_COUNTS = (5, 10, 20, 40, 80)
_PROBE_ROWS = 500


class KNeighborsRanker(Ranker):
    """Predict the ranking that is nearest to some completion of each neighbour's.

    This is Hüllermeier and Cheng's superset method. It seeks the least optimistic
    Kendall loss: exactly for up to five labels, and for more by completing the
    neighbours and counting Borda's votes in turn, then swapping adjacent labels. A
    neighbour counts by the share of the labels that it ranks.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        "auto" takes the one of 5, 10, 20, 40 and 80 that best predicts up to 500
        training rows from the others. Uninformative rows are never neighbours.
    weights : {"distance", "uniform"}, default="distance"
        Whether a neighbour's weight falls from the nearest to the farthest.
    n_jobs : int, optional
        Threads for the search. They do not change the result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_labels,)
    n_neighbors_ : int
        The number in use.

    Notes
    -----
    Features are standardised. The model holds its training rows.

    References
    ----------
    Hüllermeier, "Learning from Imprecise Data", on label ranking.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]], ["a>b", "b>c", "c>b", "b>a"]
    >>> KNeighborsRanker(2).fit(X, y).predict_rankings([[0], [9]]).to_text()
    ['a>b>c', 'c>b>a']
    """

    _holds_rows = True

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        weights: str = "distance",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the rows. `y` is `Rankings`, positions, or text such as ``a>c>b``.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : Rankings or array-like
            A matrix of positions, or text such as `a>c>b`.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_choice("weights", self.weights, _WEIGHTS)
        count = self.n_neighbors
        if count != "auto" and not (isinstance(count, Integral) and int(count) >= 1):
            raise InputError(f"n_neighbors is {count!r}; use 'auto', or 1 or more.")
        features, rankings, weights = self._fit_inputs(X, y, sample_weight)
        used = weights > 0
        features, rankings, weights = features[used], rankings[used], weights[used]
        self._standardizer = Standardizer().fit(features, sample_weight=weights)
        self._keep(self._standardizer.transform(features), rankings, weights)
        chosen = self._tune(rankings) if count == "auto" else int(count)
        self.n_neighbors_ = min(chosen, len(rankings))
        return self

    def _keep(self, points: Any, rankings: Rankings, weights: Floats) -> None:
        self._search = NeighborSearch(points, n_jobs=self.n_jobs)
        self._aggregator = Aggregator(rankings.positions)
        self._row_weights = weights
        self._shares = weights * np.mean(~np.isnan(rankings.positions), axis=1)

    def _tune(self, rankings: Rankings) -> int:
        counts = [count for count in _COUNTS if count < len(rankings)]
        if len(counts) < 2:
            return _COUNTS[0]
        rows = np.random.default_rng(0).permutation(len(rankings))[:_PROBE_ROWS]
        distances, members = self._search.nearest_others(rows, counts[-1])
        weights = self._row_weights[rows] * rankings[rows].n_pairs
        taus: list[float] = []
        for count in counts:
            predicted = self._aggregate(distances[:, :count], members[:, :count])
            taus.append(kendall_tau(rankings[rows], predicted, sample_weight=weights))
            if np.argmax(taus) < len(taus) - 2:
                break
        return counts[np.argmax(taus)]

    def predict(self, X: Any) -> Ints:
        """Return rows × labels positions, in the order of `labels_`; 1 is best.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        features = self._features(X)
        queries = self._standardizer.transform(features)
        return self._aggregate(*self._search.nearest(queries, self.n_neighbors_))

    def _aggregate(self, distances: Floats, members: Ints) -> Ints:
        weights = self._shares[members]
        if self.weights == "distance":
            # The farthest keeps a little weight, for the labels that only it ranks.
            span = (distances[:, -1:] - distances[:, :1]) * (1 + 1 / members.shape[1])
            weights *= 1 - (distances - distances[:, :1]) / np.where(span > 0, span, 1)
        return self._aggregator(members, weights)

    def _export(self) -> State:
        points = self._search.points
        return {
            "labels": self.labels_.tolist(),
            "standardizer": self._standardizer.to_state(),
            "points": write_points(points) if sparse.issparse(points) else points,
            "positions": self._aggregator.positions,
            "weights": self._row_weights,
            "n_neighbors": self.n_neighbors_,
        }

    def _restore(self, stored: Stored) -> None:
        self._restore_labels(stored)
        width = self._n_encoded
        self._standardizer = Standardizer.from_state(stored.part("standardizer"), width)
        weights = stored.array("weights", np.float64, (None,), low=0, high=1e100)
        self.n_neighbors_ = stored.integer("n_neighbors", 1, len(weights))
        shape = (len(weights), width)
        if self._standardizer.centred_:
            points = stored.array("points", np.float64, shape, low=-1e100, high=1e100)
        else:
            points = read_points(stored.part("points"), shape)
        shape = (len(weights), len(self.labels_))
        positions = stored.array("positions", np.float64, shape, finite=False)
        self._keep(points, Rankings(positions), weights)
