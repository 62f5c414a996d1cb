"""What the classifiers that let neighbours vote share."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.neighbors import VALID_METRICS_SPARSE

from alphacut._errors import InputError, check_choice
from alphacut._parameters import check_count
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.classify._scaled import ScaledClassifier
from alphacut.engines import (
    NeighborSearch,
    read_points,
    sum_over,
    write_points,
)
from alphacut.labels import FuzzyLabels

# Those that need no parameters and take real features.
METRICS = ["euclidean", "manhattan", "chebyshev", "cosine", "canberra", "hamming"]
_TIE_BREAK = 1e-9


class VotingClassifier(ScaledClassifier):
    """A classifier that stores points, each with a vote for every class."""

    _holds_rows = True
    _failed_checks: ClassVar[dict[str, str]] = dict.fromkeys(
        [
            "check_sample_weight_equivalence_on_dense_data",
            "check_sample_weight_equivalence_on_sparse_data",
        ],
        "A repeated row fills several neighbours' places; a weighted one fills one.",
    )

    n_neighbors: int
    n_jobs: int | None
    votes_: Floats

    def _check_neighbors(self, n_rows: int) -> None:
        check_count("n_neighbors", self.n_neighbors)
        if self.n_neighbors > n_rows:
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, but only {n_rows:,} rows are "
                f"labelled and have weight (n_samples = {n_rows}). Lower n_neighbors."
            )

    def _index(self, points: Any, votes: Floats) -> None:
        metric = getattr(self, "metric", "euclidean")
        check_choice("metric", metric, METRICS)
        if sparse.issparse(points) and metric not in VALID_METRICS_SPARSE["brute"]:
            points = points.toarray()
        self.search_ = NeighborSearch(points, metric, self.n_jobs)
        self.votes_ = votes

    def _vote(self, queries: Floats) -> Floats:
        positions = self.search_.nearest(queries, self.n_neighbors)[1]
        return shares(sum_over(self.votes_, positions))

    def _export(self) -> State:
        return super()._export() | {
            "points": write_points(self.search_.points),
            "votes": self.votes_,
        }

    def _restore_votes(self, stored: Stored, n_columns: int) -> None:
        votes = stored.array("votes", np.float64, (None, len(self.classes_)), low=0)
        stored.require(votes.any(axis=1).all(), "has a row with no vote")
        self._check_neighbors(len(votes))
        shape = (len(votes), n_columns)
        self._index(read_points(stored.part("points"), shape), votes)


def possibility_votes(labels: FuzzyLabels, weights: Floats) -> Floats:
    """Return the degrees (Eq. 31). Of tied classes, the one with surer votes wins."""
    votes = labels.degrees
    if np.count_nonzero(votes) > len(votes):
        votes = votes + _TIE_BREAK * labels.to_probabilities()
    return votes * weights[:, None]


def shares(votes: Floats) -> Floats:
    """Scale each row to sum to 1."""
    return votes / (votes @ np.ones(votes.shape[1]))[:, None]


def spread_rows(n_rows: int, most: int) -> Ints:
    """Return up to `most` scattered rows, the same ones every time."""
    return np.random.default_rng(0).choice(n_rows, min(most, n_rows), replace=False)
