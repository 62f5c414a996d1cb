"""Euclidean brute force: a float32 matrix product rules out, float64 decides."""

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints

# A tile of queries × points stays in the processor's second-level cache.
_QUERIES, _POINTS = 96, 1024
_RUN = 32


class Screen:
    """Points laid out so that one product bounds all their distances from below."""

    least_block = 16

    def __init__(self, points: Floats) -> None:
        self._points = np.require(points, np.float64, ["C", "W"])
        # Points in sorted order would each displace the nearest found so far.
        scrambled = np.arange(len(points), dtype=np.uint32) * np.uint32(2654435769)
        self._order = np.argsort(scrambled)
        self._centre = self._points[self._order[:256]].mean(axis=0)
        spread = max(self._points.max() - self._points.min(), 1e-150)
        self._scale = float(1 / spread)
        self._lifted = np.empty((len(points), points.shape[1] + 1), np.float32)
        _lift(self._points, self._order, self._centre, self._scale, self._lifted)

    def nearest(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        squares, positions, _ = self._run(queries, k, -1.0, np.empty((0, 0)))
        return np.sqrt(squares), positions

    def ball_sums(
        self, queries: Floats, radius: float, values: Floats, k: int
    ) -> Floats:
        return self._run(queries, k, float(radius) * float(radius), values)[2]

    def _run(
        self, queries: Floats, k: int, ball: float, values: Floats
    ) -> tuple[Floats, Ints, Floats]:
        squares = np.full((len(queries), k), np.inf)
        positions = np.zeros((len(queries), k), np.int64)
        sums = np.zeros((len(queries), values.shape[1]))
        _search(
            np.require(queries, np.float64, ["C", "W"]),
            self._points,
            self._order,
            self._centre,
            self._scale,
            self._lifted,
            ball,
            np.require(values, np.float64, ["C", "W"]),
            squares,
            positions,
            sums,
        )
        return squares, positions, sums


@kernel
def _lift(
    points: Floats, order: Ints, centre: Floats, scale: float, lifted: Floats
) -> None:
    """Append to each point its squared norm, less more than float32 can get wrong."""
    n_features = points.shape[1]
    discount = 1 - (n_features + 8) * 2.0**-22
    for row in range(len(order)):
        norm = 0.0
        for column in range(n_features):
            value = (points[order[row], column] - centre[column]) * scale
            lifted[row, column] = value
            norm += value * value
        lifted[row, n_features] = norm * discount


@kernel(fastmath={"reassoc", "contract"})
def _search(
    queries: Floats,
    points: Floats,
    order: Ints,
    centre: Floats,
    scale: float,
    lifted: Floats,
    ball: float,
    values: Floats,
    squares: Floats,
    positions: Ints,
    sums: Floats,
) -> None:
    """Find the k nearest, and sum the values within squared distance `ball`.

    The k nearest stand in for an empty ball, and are given up once it holds a point.
    """
    n_features, k = points.shape[1], squares.shape[1]
    reach, hits = np.full(len(queries), np.inf), np.empty(_POINTS + 1, np.uint32)
    for first in range(0, len(queries), _QUERIES):
        rows = np.arange(first, min(first + _QUERIES, len(queries)))
        probes = np.empty((len(rows), n_features + 1), np.float32)
        _lift(queries, rows, centre, scale, probes)
        norms = np.empty(len(rows))
        for probe in range(len(rows)):
            norms[probe] = probes[probe, n_features]
            for column in range(n_features):
                probes[probe, column] *= -2
            probes[probe, n_features] = 1
        for start in range(0, len(points), _POINTS):
            tile = np.dot(probes, lifted[start : start + _POINTS].T)
            for probe in range(len(rows)):
                row, bounds = first + probe, tile[probe]
                # The likely nearest go first, so that few are displaced later.
                low, high = np.float32(np.nan), np.float32(np.inf)
                if start == 0:
                    high = _about_kth(bounds, k, np.float32(-norms[probe]))
                while True:
                    limit = _limit(reach[row], scale, norms[probe])
                    for hit in range(_between(bounds, low, min(high, limit), hits)):
                        if bounds[hits[hit]] > limit:
                            continue
                        point = order[start + hits[hit]]
                        square = 0.0
                        for column in range(n_features):
                            gap = queries[row, column] - points[point, column]
                            square += gap * gap
                        if square <= ball:
                            for column in range(values.shape[1]):
                                sums[row, column] += values[point, column]
                            reach[row] = ball
                        elif square < reach[row]:
                            _insert(squares, positions, row, square, point)
                            reach[row] = squares[row, k - 1]
                        limit = _limit(reach[row], scale, norms[probe])
                    if limit <= high or high == np.inf:
                        break
                    low, high = high, np.float32(np.inf)
                if reach[row] == 0 and ball < 0:
                    reach[row] = -np.inf  # Further duplicates cannot be nearer.
    for row in range(len(queries)):
        if reach[row] > ball:
            for rank in range(k):
                for column in range(values.shape[1]):
                    sums[row, column] += values[positions[row, rank], column]


@kernel(inline="always")
def _limit(reach: float, scale: float, norm: float) -> np.float32:
    return np.float32(reach * scale * scale * (1 + 2.0**-22) - norm)


@kernel(fastmath={"reassoc", "nsz"})
def _about_kth(bounds: Floats, k: int, floor: np.float32) -> np.float32:
    """Return a level with about k of the bounds below it, by bisection."""
    total = np.float32(0)
    for place in range(len(bounds)):
        total += bounds[place]
    low, high = floor, total / np.float32(len(bounds))
    if not np.isfinite(high - low):
        return np.float32(np.inf)
    for _ in range(10):
        middle, count = np.float32(0.5) * (low + high), np.int32(0)
        for place in range(len(bounds)):
            count = np.int32(count + (bounds[place] <= middle))
        if count < k:
            low = middle
        else:
            high = middle
            if count <= k + 2 + k // 4:
                break
    return high


@kernel(inline="always")
def _between(bounds: Floats, low: float, high: float, hits: Ints) -> np.int64:
    """List the places whose bounds lie in (low, high], and count them.

    A bound that overflowed to NaN rules nothing out, and neither does such a limit.
    """
    n_hits = np.uint64(0)
    for run in range(0, len(bounds), _RUN):
        if run + _RUN <= len(bounds) and _all_above(bounds, run, high):
            continue
        for place in range(run, min(run + _RUN, len(bounds))):
            bound = bounds[np.uint64(place)]
            hits[n_hits] = place
            n_hits += np.uint64(not ((bound <= low) | (bound > high)))
    return np.int64(n_hits)


@kernel(inline="always")
def _all_above(bounds: Floats, start: int, limit: float) -> bool:
    # No early exit and an unsigned index, so that the loop is vectorised.
    above = True
    for offset in range(_RUN):
        above &= bounds[np.uint64(start + offset)] > limit
    return above


@kernel(inline="always")
def _insert(
    squares: Floats, positions: Ints, row: int, square: float, point: int
) -> None:
    rank = squares.shape[1] - 1
    while rank and squares[row, rank - 1] > square:
        squares[row, rank] = squares[row, rank - 1]
        positions[row, rank] = positions[row, rank - 1]
        rank -= 1
    squares[row, rank], positions[row, rank] = square, point
