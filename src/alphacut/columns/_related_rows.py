"""Rows that no split may part: copies of one row, and rows that share an id."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from alphacut._frames import as_pandas
from alphacut._typing import Array, Bools, Floats, Ints
from alphacut.columns._cells import NO_NUMBER_WORDS, coded, fold
from alphacut.columns._screening import (
    REPEATED_ID,
    may_name_id,
    reason_by_name,
)

# With fewer groups, too little would be left to learn from beside a held-out one.
_FEWEST_GROUPS = 5
# Identical rows are copies if they are this many times what chance would give.
_BEYOND_CHANCE = 4
# More identical rows than both of these are a common case, which new rows repeat.
_MOST_COPIES, _LARGEST_SHARE = 10, 0.05
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Relations(NamedTuple):
    """Each row's group, or None if all rows stand alone, and what made the groups."""

    groups: Ints | None
    ids: list[str]
    # Those that would chain most rows into one group.
    unused_ids: list[str]
    n_copies: int


def related_rows(X: Any) -> Ints | None:
    """Group the rows that a model must not be both trained and scored on.

    These are rows that share a repeating id, such as `patient_id`, and copies of one
    row. Rows that are identical by chance, as a few discrete features make them, stay
    apart: new rows will repeat them too.

    Parameters
    ----------
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

    Returns
    -------
    groups : ndarray of shape (n_samples,) or None
        None if no rows are related.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 3))
    >>> related_rows(X[[0, 1, 2, 3, 4, 1, 0]]).tolist()
    [0, 1, 2, 3, 4, 1, 0]
    """
    X = as_pandas(X)
    if isinstance(X, list | tuple):
        X = pd.DataFrame(X)
    if not isinstance(X, pd.DataFrame):
        is_table = sparse.issparse(X) or (isinstance(X, np.ndarray) and X.ndim == 2)
        return find_relations(X, {}).groups if is_table else None
    named = {
        name: column
        for name, column in X.items()
        if isinstance(name, str) and may_name_id(name)
    }
    # An id that differs in every row would hide the copies.
    ids = [name for name in named if reason_by_name(name, coded(named[name]))]
    return find_relations(X.drop(columns=ids), repeating_ids(named)).groups


def repeating_ids(columns: Mapping[str, Any]) -> dict[str, Ints]:
    """Give each row's code, or -1, in those columns that hold an id that repeats."""
    found = {}
    for name, column in columns.items():
        cells = coded(column).without(NO_NUMBER_WORDS)
        if reason_by_name(name, cells) == REPEATED_ID:
            keys = pd.factorize(pd.Series(map(fold, cells.distinct.to_pylist())))[0]
            found[name] = np.append(keys, -1)[cells.codes]
    return found


def find_relations(features: Any, ids: Mapping[str, Ints]) -> Relations:
    """Join the rows by each id in turn, and by being copies, while groups remain."""
    groups = np.arange(features.shape[0])
    used: list[str] = []
    for name, codes in ids.items():
        if _can_be_split(joined := _joined(groups, codes)):
            groups, used = joined, [*used, name]
    copies = _copies(features)
    n_copies = int((copies >= 0).sum())
    if n_copies and _can_be_split(joined := _joined(groups, copies)):
        groups = joined
    else:
        n_copies = 0
    are_related = groups.max(initial=-1) + 1 < len(groups)
    unused = [name for name in ids if name not in used]
    return Relations(groups if are_related else None, used, unused, n_copies)


def _can_be_split(groups: Ints) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= _FEWEST_GROUPS and 2 * sizes.max() <= len(groups)


def _joined(groups: Ints, codes: Ints) -> Ints:
    """Merge the groups in which some rows share a code."""
    rows = np.flatnonzero(codes >= 0)
    if groups[-1] == len(groups) - 1:  # Every row stands alone.
        return pd.factorize(np.where(codes >= 0, codes, -1 - groups))[0]
    size = len(groups) + codes.max() + 1
    links = (groups[rows], len(groups) + codes[rows])
    graph = sparse.coo_array((np.ones(len(rows)), links), (size, size))
    return pd.factorize(connected_components(graph, directed=False)[1][groups])[0]


def _copies(features: Any) -> Ints:
    """Give the rows that are copies of each other a code, and all others -1."""
    n_rows = features.shape[0]
    rows, twins = _twins(features)
    sizes = np.bincount(twins)[twins]
    least_chance = (sizes - 1) / (_BEYOND_CHANCE * n_rows)
    unproven = np.flatnonzero(sizes <= max(_MOST_COPIES, _LARGEST_SHARE * n_rows))
    copies, chance = np.full(n_rows, -1), np.ones(len(rows))
    # Each column makes a row less likely, so the first few mostly decide.
    for column_chance in _chances(features, rows, sizes) if len(unproven) else ():
        chance *= column_chance
        is_proven = chance[unproven] < least_chance[unproven]
        proven, unproven = unproven[is_proven], unproven[~is_proven]
        copies[rows[proven]] = twins[proven]
        if not len(unproven):
            break
    return copies


def _twins(features: Any) -> tuple[Ints, Ints]:
    """Give the rows that equal another, and a code that equal rows share."""
    n_rows = features.shape[0]
    rows, keys = np.arange(n_rows), np.zeros(n_rows, np.uint64)
    for index, column in enumerate(_columns(features), 1):
        keys ^= _bits(column if len(rows) == n_rows else column.take(rows))
        keys *= _ODD
        keys.byteswap(inplace=True)
        # Most tables have no twins left after a few columns.
        if index in (4, 64):
            found = _repeats(keys)
            rows, keys = rows[found], keys[found]
            if not len(rows):
                break
    found = _repeats(keys) & (features.shape[1] > 0)
    return rows[found], pd.factorize(keys[found])[0]


def _repeats(keys: Array) -> Bools:
    codes = pd.factorize(keys)[0]
    return np.bincount(codes)[codes] > 1


def _chances(features: Any, rows: Ints, sizes: Ints) -> Iterator[Floats]:
    """Yield the chance of drawing each of the rows' cells, column by column."""
    n_rows = features.shape[0]
    # That a measurement occurs in its own copies does not make it likely.
    if sparse.issparse(features):
        cells = sparse.coo_array(features)
        codes = _codes(cells.col + 1j * np.nan_to_num(cells.data))
        n_copies = np.bincount(rows, sizes, n_rows)[cells.row]
        counts = np.bincount(codes)[codes] - n_copies * (cells.data % 1 > 0)
        # All columns come at once, and zeros are so likely that they count for nothing.
        logs = np.log(counts.clip(1e-9) / n_rows) * (cells.data != 0)
        yield np.exp(np.bincount(cells.row, logs, n_rows))[rows]
        return
    for column in _columns(features):
        codes = _codes(column)
        if column.dtype.kind == "f":
            is_measured = (column.take(rows[:1000]) % 1 > 0).any()
        else:
            # Nor does a text, an image or a vector occur twice by chance.
            is_measured = column.dtype.kind in "OU" and 2 * codes.max() >= n_rows
        yield (np.bincount(codes)[codes[rows]] - sizes * is_measured) / n_rows


def _columns(features: Any) -> Iterator[Any]:
    if sparse.issparse(features):
        # Equal rows, and no others, have the same sum under random weights.
        weights = np.random.default_rng(0).random(features.shape[1])
        yield sparse.csr_array(features).sorted_indices() @ weights
    elif isinstance(features, pd.DataFrame):
        yield from (column for _, column in features.items())
    else:
        yield from np.asarray(features).T


def _codes(column: Any) -> Ints:
    if column.dtype == object:  # Its cells may be lists, which have no hash.
        column = pd.Series(column).map(_hashable)
    return pd.factorize(column, use_na_sentinel=False)[0]


def _hashable(cell: Any) -> Any:
    return cell.tobytes() if isinstance(cell, np.ndarray) else str(cell)


def _bits(column: Any) -> Array:
    """Give equal cells, and no others, the same 64 bits."""
    is_number = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    # Adding 0 turns -0 into 0.
    return np.add(
        np.asarray(column if is_number else _codes(column)), 0.0, dtype=float
    ).view(np.uint64)
