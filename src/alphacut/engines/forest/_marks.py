"""Sparse and one-hot features as short lists, so that a split need not read them.

Such a feature is nearly always in its usual bin. A *mark* is a range of its other bins,
and stands for the split that parts the rows in that range from the rest. A feature has
up to five: all bins above the usual one, their far half, the same below, and missing.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from alphacut._threads import divide
from alphacut._typing import Array, Bools
from alphacut.engines.forest._binning import MISSING, BinnedFeatures

MARK = np.dtype([("slot", "i4"), ("threshold", "i2"), ("is_range", "?")], align=True)

# Keeping tallies costs a node about as much as reading this many features.
_OVERHEAD = 8
_SAMPLE_ROWS = 127
_BLOCK_CELLS = 2**22
_MOST_CLASSES = 64
_MOST_TALLIES = 2**25
# A commoner feature of many values deserves more thresholds than its marks offer.
_RARE = 0.1


class Marks(NamedTuple):
    """The marks, and row i's own at ``listed[starts[i]:starts[i + 1]]``.

    The first `n_plain` stand for the features that have none, and no row lists them.
    """

    splits: Array
    n_plain: int
    starts: Array
    listed: Array


NO_MARKS = Marks(np.empty(0, MARK), 0, np.empty(0, np.int64), np.empty(0, np.uint32))


def find_marks(
    features: BinnedFeatures, used: Bools, n_tried: int, n_classes: int
) -> Marks:
    """Mark the `used` rows, if that is quicker than reading `n_tried` bins of each."""
    codes, top = features.codes, np.diff(features.bins.starts)
    if n_tried <= _OVERHEAD or n_classes > _MOST_CLASSES:
        return NO_MARKS
    rows = np.flatnonzero(used)
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE_ROWS)).astype(int)
    sample = np.sort(codes[rows[spaced]], axis=0)
    usual = sample[len(sample) // 2]
    shares = np.mean(sample != usual, axis=0)
    is_marked = (shares <= _RARE) | (top <= 1)
    # A split retallies the rows that it parts off, which are fewer for a rare feature.
    per_row = shares[is_marked].sum()
    cost = _OVERHEAD + 2 * per_row * (per_row / max(is_marked.sum(), 1) + 0.02)
    if cost >= n_tried * is_marked.mean():
        return NO_MARKS

    rows, columns = _unusual_cells(codes, usual, is_marked)
    rows, columns = rows[used[rows]], columns[used[rows]]
    usual, zeros = usual.astype(int), np.zeros_like(top)
    lows = np.array([usual + 1, (usual + top + 3) // 2, zeros, zeros, zeros + MISSING])
    highs = np.array([top, top, usual - 1, usual // 2 - 1, zeros + MISSING])
    found = codes[rows, columns]
    of_kind = [
        np.flatnonzero((low[columns] <= found) & (found <= high[columns]))
        for low, high in zip(lows, highs, strict=True)
    ]
    listed = np.concatenate(
        [columns[cells] * len(lows) + kind for kind, cells in enumerate(of_kind)]
    )
    occurs = np.bincount(listed) > 0
    ids, listed = np.flatnonzero(occurs), (occurs.cumsum() - 1)[listed]
    if not 0 < len(ids) * max(n_classes, 2) <= _MOST_TALLIES:
        return NO_MARKS

    plain = np.flatnonzero(~is_marked)
    feature, kind = np.divmod(ids, len(lows))
    low, high = lows[kind, feature], highs[kind, feature]
    # Only a range from bin 0 lies left of its cut with the missing values on the right.
    is_flipped = (kind < 2) | (high == MISSING)
    splits = np.zeros(len(plain) + len(ids), MARK)
    splits["slot"] = np.append(2 * plain, 2 * feature + is_flipped)
    splits["threshold"][len(plain) :] = np.where(is_flipped, -low.clip(0), high)
    splits["is_range"][len(plain) :] = low < high
    by_row = sparse.csr_array(
        (np.ones(len(listed), bool), (rows[np.hstack(of_kind)], len(plain) + listed)),
        shape=(len(codes), len(splits)),
    )
    starts, listed = by_row.indptr.astype(np.int64), by_row.indices.astype(np.uint32)
    return Marks(splits, len(plain), starts, listed)


def _unusual_cells(codes: Array, usual: Array, is_marked: Bools) -> Array:
    """Return the rows and the columns, reading the table in the order of its memory."""
    by_row = codes.flags.c_contiguous
    lines = codes if by_row else codes.T
    usual, is_marked = (np.broadcast_to(a, codes.shape) for a in (usual, is_marked))
    if not by_row:
        usual, is_marked = usual.T, is_marked.T
    width = lines.shape[1]
    places = [
        np.flatnonzero((lines[block] != usual[block]) & is_marked[block])
        + block.start * width
        for block in divide(len(lines), _BLOCK_CELLS // width, 1)
    ]
    return np.array(np.divmod(np.concatenate(places), width))[:: 1 if by_row else -1]
