"""Features to bin numbers, once for any number of trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from alphacut._errors import InputError
from alphacut._limits import check_size
from alphacut._threads import count_threads, divide, in_order
from alphacut._typing import Array, Bools, Floats
from alphacut.engines._pooling import most_cuts
from alphacut.engines.forest._compiled import at, stage

MAX_BINS = 2**15 - 1
MISSING = -1

_MAX_CELLS = 4_000_000_000
_BLOCK_CELLS = 2**16
_SPARSE_BLOCK_CELLS = 2**22
_THREAD_CELLS = 10_000
_BLOCK_FEATURES = 32
# The fewer the features, the more a fine cut matters and the less it costs.
_SHARED_BINS = 2**18
_LEAST_BINS = 4096
_WIDE = 512
CACHED_CELLS = 2**20


@dataclass(frozen=True)
class Bins:
    """Where each feature is cut.

    Feature j has the ascending edges ``edges[starts[j]:starts[j + 1]]``, and a value's
    bin is the number of edges below it.
    """

    edges: Floats
    starts: Array

    @classmethod
    def fit(cls, X: Any, n_jobs: int | None = None, *, pooled: bool = False) -> "Bins":
        """Give each distinct value a bin, or merge close ones if there are too many.

        `pooled` bins are so few that their edges do not list a column's values.
        """
        X = by_column(X) if sparse.issparse(X) else np.asarray(X)
        n_rows, n_features = _checked_shape(X)

        n_bins = min(max(_SHARED_BINS // n_features, _LEAST_BINS), MAX_BINS)
        if pooled:
            n_bins = min(n_bins, most_cuts(n_rows))

        def cut(block: slice) -> tuple[Floats, Array]:
            columns = _values_of(X[:, block])
            columns.sort()
            edges = np.empty(len(columns) * min(columns.shape[1], n_bins))
            counts = np.empty(len(columns), np.int64)
            return edges[: _find_edges(columns, n_bins, edges, counts)].copy(), counts

        n_threads = count_threads(n_jobs, n_rows * n_features // _THREAD_CELLS)
        n_cells = _SPARSE_BLOCK_CELLS if sparse.issparse(X) else _BLOCK_CELLS
        blocks = divide(n_features, n_cells // n_rows, n_threads)
        parts = in_order(cut, blocks, n_threads)
        edges, counts = map(np.concatenate, zip(*parts, strict=True))
        return cls(edges, np.concatenate([[0], counts.cumsum()]))

    def transform(self, X: Any, n_jobs: int | None = None) -> "BinnedFeatures":
        """Replace each value by its bin."""
        X = by_column(X) if sparse.issparse(X) else np.asarray(X)
        n_rows, n_features = _checked_shape(X)
        if n_features != len(self.starts) - 1:
            raise InputError(
                f"X has {n_features} features; the bins have {len(self.starts) - 1}."
            )
        codes = np.empty((n_rows, n_features), np.int16, _order(X.shape))
        if sparse.issparse(X):
            codes[:] = self._look_up(np.zeros(n_features), np.arange(n_features + 1))
            columns = np.arange(n_features).repeat(np.diff(X.indptr))
            codes[X.indices, columns] = self._look_up(X.data, X.indptr.astype(np.int64))
            return BinnedFeatures(self, codes)

        def encode(rows: slice) -> None:
            for first in range(0, n_features, _BLOCK_FEATURES):
                block = rows, slice(first, first + _BLOCK_FEATURES)
                values = _values_of(X[block])
                ends = np.arange(0, values.size + 1, values.shape[1])
                found = self._look_up(values.ravel(), ends, first)
                codes[block] = found.reshape(values.shape).T

        n_threads = count_threads(n_jobs, n_rows * n_features // _THREAD_CELLS)
        height = _BLOCK_CELLS // min(n_features, _BLOCK_FEATURES)
        list(in_order(encode, divide(n_rows, height, n_threads), n_threads))
        return BinnedFeatures(self, codes)

    def _look_up(self, values: Floats, ends: Array, first: int = 0) -> Array:
        """Return the bins of values that lie feature by feature, from the `first`."""
        found = np.empty(len(values), np.int64)
        _find_bins(values, ends, self.edges, self.starts[first:], found)
        return found


class BinnedFeatures:
    """A table of bin numbers, with `MISSING` for NaN, and the bins behind them."""

    def __init__(self, bins: Bins, codes: Array) -> None:
        self.bins = bins
        self.codes = np.asarray(codes, np.int16, _order(codes.shape))
        self.has_missing: Bools = codes.min(axis=0, initial=0) == MISSING

    @cached_property
    def bits(self) -> Array:
        """Words by rows, with a bit a feature, if many have two bins and no NaN.

        One more row follows, with the bits of the other features set.
        """
        n_rows, n_features = self.codes.shape
        is_binary = (np.diff(self.bins.starts) <= 1) & ~self.has_missing
        if n_features > _WIDE or 4 * is_binary.sum() < n_features:
            return np.empty((0, n_rows + 1), np.int64)
        flags = np.zeros((n_rows + 1, -(-n_features // 64) * 64), bool)
        np.greater(self.codes, 0, out=flags[:-1, :n_features])
        flags[-1, :n_features] = ~is_binary
        words = np.packbits(flags, axis=1, bitorder="little").view("<i8")
        return np.array(words.T, np.int64, order="C")

    def __len__(self) -> int:
        return len(self.codes)


def bin_features(X: Any, n_jobs: int | None = None) -> BinnedFeatures:
    """Bin a dense or sparse matrix of numbers, in which NaN is a missing value."""
    return Bins.fit(X, n_jobs).transform(X, n_jobs)


def _order(shape: tuple[int, ...]) -> Literal["C", "F"]:
    """Keep rows together only if they come from memory, in few cache lines each."""
    return "C" if shape[1] <= _WIDE and shape[0] * shape[1] > CACHED_CELLS else "F"


def by_column(X: Any) -> Any:
    """Copy to CSC, with each column's rows in order and none twice."""
    X = sparse.csc_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    return X


def _values_of(block: Any) -> Floats:
    """Copy each column to a row. A sparse block loses its order and most zeros."""
    if not sparse.issparse(block):
        return np.array(block.T, float, order="C")
    counts = np.diff(block.indptr)
    height = min(counts.max() + 1, block.shape[0])
    values = np.zeros((len(counts), height))
    values[np.arange(height) < counts[:, None]] = block.data
    return values


def _checked_shape(X: Any) -> tuple[int, int]:
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X has shape {X.shape}; pass rows by features.")
    instead = "alphacut.dask.fit, or GRMLinearClassifier on sparse features"
    check_size("The forest", X.shape[0] * X.shape[1], _MAX_CELLS, "cells", instead)
    return X.shape


@stage
def _find_edges(columns: Floats, n_bins: int, edges: Floats, counts: Array) -> int:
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
        n_runs = min(n_gaps, n_bins - 1)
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
    cells: Floats, ends: Array, edges: Floats, starts: Array, found: Array
) -> None:
    """Bisect for all rows in step, which needs no branch and overlaps the loads."""
    for feature in range(len(ends) - 1):
        first, end = ends[feature], ends[feature + 1]
        values, bins, own = cells[first:end], found[first:end], edges[starts[feature] :]
        for row in range(len(values)):
            bins[row] = 0
        n_bins = starts[feature + 1] - starts[feature] + 1
        while n_bins > 1:
            half = n_bins // 2
            for row in range(len(values)):
                bins[row] += half * (own[at(bins[row] + half - 1)] < values[row])
            n_bins -= half
        for row in range(len(values)):
            bins[row] = MISSING if np.isnan(values[row]) else bins[row]
