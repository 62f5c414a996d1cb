"""scikit-learn's neighbour queries, a block of rows at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._threads import count_threads, in_order
from alphacut._typing import Floats, Ints

_PAIRS_AT_ONCE = 2**27
_PAIRS_HELD = 2**21
_LEAST_BLOCK = 256


class NeighborSearch:
    """An index of points. No query holds more than a block of rows × points."""

    def __init__(
        self, points: Any, metric: str = "euclidean", n_jobs: int | None = None
    ) -> None:
        self.points = points
        self._n_jobs = n_jobs
        n_points, n_features = points.shape
        tree_pays = n_features <= 15 and n_points > 700 * 1.7**n_features
        algorithm = "auto" if tree_pays else "brute"
        self._index = NearestNeighbors(metric=metric, algorithm=algorithm).fit(points)

    def nearest(self, queries: Any, k: int) -> tuple[Floats, Ints]:
        """Return the distances and positions of the k nearest points, in order."""
        if not 1 <= k <= self.points.shape[0]:
            raise ValueError(
                f"There are no {k} nearest of {self.points.shape[0]} points."
            )
        blocks = self._by_blocks(
            lambda block: self._index.kneighbors(block, k), queries
        )
        distances, positions = zip(*blocks, strict=True)
        return np.concatenate(distances), np.concatenate(positions)

    def nearest_others(self, rows: Ints, k: int) -> tuple[Floats, Ints]:
        """Do as `nearest` for some of the points, leaving out each point itself."""
        distances, positions = self.nearest(self.points[rows], k + 1)
        others = positions != rows[:, None]
        # Among many duplicates, a point need not be found as its own neighbour.
        others[others.all(axis=1), -1] = False
        return distances[others].reshape(-1, k), positions[others].reshape(-1, k)

    def ball_sums(self, queries: Any, radius: float, values: Floats, k: int) -> Floats:
        """Sum the `values` of the points within the radius, or else the k nearest."""
        if len(values) != self.points.shape[0] or not 1 <= k <= len(values):
            raise ValueError("The values and k do not fit the points.")

        def sum_balls(block: Any) -> Floats:
            balls = self._index.radius_neighbors_graph(block, radius)
            sums, empty = balls @ values, np.diff(balls.indptr) == 0
            if empty.any():
                sums[empty] = sum_over(
                    values, self._index.kneighbors(block[empty], k)[1]
                )
            return sums

        # A ball may hold every point.
        most = max(_PAIRS_HELD // len(values), 16)
        return np.concatenate(self._by_blocks(sum_balls, queries, most))

    def _by_blocks(
        self, query: Callable[[Any], Any], queries: Any, most: int = 4096
    ) -> list[Any]:
        if queries.shape[1] != self.points.shape[1]:
            raise ValueError("The queries and the points have different features.")
        if sparse.issparse(self.points):
            queries = sparse.csr_array(queries)
        work = self.points.shape[0] * (1 + queries.shape[1] // 32)
        step = min(max(_PAIRS_AT_ONCE // work, _LEAST_BLOCK), most)

        def fetch(start: int) -> Any:
            block = queries[start : start + step]
            dense = sparse.issparse(block) and not sparse.issparse(self.points)
            return query(block.toarray() if dense else block)

        if queries.shape[0] <= step:
            return [fetch(0)]
        starts = range(0, queries.shape[0], step)
        with progress("Finding neighbours", len(starts)) as advance:

            def run(start: int) -> Any:
                found = fetch(start)
                advance()
                return found

            # joblib's threads outlive a Ctrl-C, and BLAS then hangs as Python exits.
            return list(in_order(run, starts, count_threads(self._n_jobs, len(starts))))


def sum_over(values: Floats, positions: Ints) -> Floats:
    """Sum the rows of `values` that each row of `positions` names."""
    total = np.zeros((len(positions), values.shape[1]))
    for column in positions.T:
        total += values.take(column, axis=0)
    return total


def write_points(points: Any) -> State:
    """Return dense or sparse points as the model file keeps them."""
    if not sparse.issparse(points):
        return {"dense": points}
    entries = points.tocoo()
    return {
        "rows": entries.row.astype(np.int64),
        "columns": entries.col.astype(np.int64),
        "values": entries.data,
    }


def read_points(stored: Stored, shape: tuple[int, int]) -> Any:
    """Take back what `write_points` gave."""
    if stored.has("dense"):
        return stored.array("dense", np.float64, shape)
    values = stored.array("values", np.float64, (None,))
    rows = stored.array("rows", np.int64, values.shape, low=0, high=shape[0] - 1)
    columns = stored.array("columns", np.int64, values.shape, low=0, high=shape[1] - 1)
    return sparse.csr_array(
        (values, (rows.astype(np.int32), columns.astype(np.int32))), shape
    )
