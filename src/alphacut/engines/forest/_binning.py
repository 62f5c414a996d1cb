"""Features to bin numbers, once for any number of trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._errors import InputError
from alphacut._limits import check_size
from alphacut._typing import Array, Bools, Floats
from alphacut.engines.forest._compiled import at, count_threads, in_order, stage

MAX_BINS = 4096
MISSING = -1

_MAX_CELLS = 4_000_000_000
_BLOCK_CELLS = 2**18
# Up to here a column stays in the cache. Beyond, a row's bins must lie together.
_MAX_ROWS_BY_COLUMN = 30_000


@dataclass(frozen=True)
class Bins:
    """Where each feature is cut.

    Feature j has the ascending edges ``edges[starts[j]:starts[j + 1]]``, and a value's
    bin is the number of edges below it.
    """

    edges: Floats
    starts: Array

    @classmethod
    def fit(cls, X: Any, n_jobs: int | None = None) -> "Bins":
        """Give each distinct value a bin, or merge close ones if there are too many."""
        X = X.tocsc() if sparse.issparse(X) else np.asarray(X)
        width = max(1, min(_BLOCK_CELLS // 4 // max(X.shape[0], 1), X.shape[1]))

        def cut(first: int) -> tuple[Floats, Array]:
            columns = np.array(dense(X[:, first : first + width]).T, float, order="C")
            columns.sort()
            edges = np.empty(len(columns) * min(X.shape[0], MAX_BINS))
            counts = np.empty(len(columns), np.int64)
            return edges[: _find_edges(columns, edges, counts)].copy(), counts

        firsts = range(0, X.shape[1], width)
        parts = in_order(cut, firsts, count_threads(n_jobs, len(firsts)))
        edges, counts = map(np.concatenate, zip(*parts, strict=True))
        return cls(edges, np.concatenate([[0], counts.cumsum()]))

    def transform(self, X: Any, n_jobs: int | None = None) -> "BinnedFeatures":
        """Replace each value by its bin."""
        X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        n_rows, n_features = X.shape
        if n_features != len(self.starts) - 1:
            raise InputError(
                f"X has {n_features} features; the bins have {len(self.starts) - 1}."
            )
        codes = empty_codes(n_rows, n_features)
        cells, row_step, feature_step = flatten(codes)
        height = max(64, _BLOCK_CELLS // 4 // n_features)

        def encode(first: int) -> None:
            block = np.require(dense(X[first : first + height]), float, ["C", "W"])
            _find_bins(
                block,
                self.edges,
                self.starts,
                cells[first * row_step :],
                row_step,
                feature_step,
                np.empty(len(block), np.int64),
            )

        firsts = range(0, n_rows, height)
        list(in_order(encode, firsts, count_threads(n_jobs, len(firsts))))
        return BinnedFeatures(self, codes)


class BinnedFeatures:
    """A table of bin numbers, with `MISSING` for NaN, and the bins behind them."""

    def __init__(self, bins: Bins, codes: Array) -> None:
        self.bins = bins
        self.codes = codes
        self.has_missing: Bools = codes.min(axis=0, initial=0) == MISSING

    def __len__(self) -> int:
        return len(self.codes)


def bin_features(X: Any, n_jobs: int | None = None) -> BinnedFeatures:
    """Bin a dense or sparse matrix of numbers, in which NaN is a missing value."""
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise InputError(f"X has shape {np.shape(X)}; pass rows by features.")
    _check_cells(*np.shape(X))
    return Bins.fit(X, n_jobs).transform(X, n_jobs)


def empty_codes(n_rows: int, n_features: int) -> Array:
    """Allocate a table of bin numbers in the order that trees read fastest."""
    _check_cells(n_rows, n_features)
    by_column = n_rows <= _MAX_ROWS_BY_COLUMN
    return np.empty((n_rows, n_features), np.int16, "F" if by_column else "C")


def flatten(codes: Array) -> tuple[Array, int, int]:
    """Return the cells, and how far apart neighbouring rows and features lie."""
    if codes.flags.c_contiguous:
        return codes.ravel("C"), codes.shape[1], 1
    return codes.ravel("F"), 1, codes.shape[0]


def dense(block: Any) -> Array:
    """Return a block of a dense or sparse matrix as an array."""
    return block.toarray() if sparse.issparse(block) else block


def _check_cells(n_rows: int, n_features: int) -> None:
    instead = "alphacut.dask.fit, or GRMLinearClassifier on sparse features"
    check_size("The forest", n_rows * n_features, _MAX_CELLS, "cells", instead)


@stage
def _find_edges(columns: Floats, edges: Floats, counts: Array) -> int:
    """Cut each sorted row of `columns` in its gaps, and return the number of edges.

    Too many gaps are divided into runs, of which each keeps its widest. The runs are
    shortest at both ends, so that tails and outliers keep bins of their own.
    """
    n_edges = 0
    for feature in range(len(columns)):
        values = columns[feature]
        n_gaps = 0
        for row in range(1, len(values)):
            value = values[at(row)]
            is_new = value > values[at(n_gaps)]
            values[at(n_gaps + 1)] = value
            n_gaps += is_new
        n_runs = min(n_gaps, MAX_BINS - 1)
        counts[feature] = n_runs
        gap = 0
        for run in range(1, n_runs + 1):
            share = run / n_runs
            end = run + int((n_gaps - n_runs) * share * share * (3 - 2 * share))
            below, above = values[at(gap)], values[at(gap + 1)]
            for other in range(gap + 1, min(end, n_gaps)):
                if values[at(other + 1)] - values[at(other)] > above - below:
                    below, above = values[at(other)], values[at(other + 1)]
            gap = min(end, n_gaps - 1)
            middle = below / 2 + above / 2
            # Between neighbouring floats the middle may round up.
            edges[n_edges] = middle if middle < above else below
            n_edges += 1
    return n_edges


@stage
def _find_bins(
    block: Floats,
    edges: Floats,
    starts: Array,
    cells: Array,
    row_step: int,
    feature_step: int,
    places: Array,
) -> None:
    """Bisect for all rows in step, which needs no branch and overlaps the loads."""
    for feature in range(block.shape[1]):
        first = starts[feature]
        for row in range(len(block)):
            places[row] = first
        n_bins = starts[feature + 1] - first + 1
        while n_bins > 1:
            half = n_bins // 2
            for row in range(len(block)):
                edge = edges[at(places[row] + half - 1)]
                places[row] += half * (edge < block[row, feature])
            n_bins -= half
        for row in range(len(block)):
            code = MISSING if np.isnan(block[row, feature]) else places[row] - first
            cells[at(row * row_step + feature * feature_step)] = code
