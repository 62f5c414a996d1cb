"""Blocks of equal rows, and how well a label can be constant on each."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from alphacut._errors import InputError
from alphacut._typing import Floats, Ints
from alphacut.labels import as_fuzzy


class Blocks:
    """Rows grouped by their values in some columns; `codes` gives each row's block."""

    def __init__(self, columns: Iterable[Ints], n_rows: int) -> None:
        keys: Ints = np.zeros(n_rows, np.int64)
        n_keys = 1
        for column in columns:
            n_values = int(column.max()) + 1
            if n_keys * n_values > 2**62:
                keys, n_keys = encode(keys), n_rows
            keys, n_keys = keys * n_values + column, n_keys * n_values
        self.codes = encode(keys)
        starts = np.arange(n_rows + 1)
        self._members = sparse.csc_array((np.ones(n_rows), self.codes, starts))

    def sums(self, values: Any) -> Floats:
        """Return blocks × columns sums of rows × columns values."""
        return self._members @ values


def encode(values: Any) -> Ints:
    """Number the distinct values from 0; missing is one of them."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def blocks_of(X: Any, n_rows: int) -> Blocks:
    """Partition a table's rows. Without a table they are one block."""
    if X is None:
        return Blocks([], n_rows)
    table = pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
    if len(table) != n_rows:
        raise InputError(
            f"X has {len(table):,} rows but y has {n_rows:,}; give one label a row."
        )
    return Blocks((encode(column) for _, column in table.items()), n_rows)


def reduct_possibility(y: Any, X: Any) -> float:
    """Return how possible it is that the class is a function of these features.

    This is the highest α at which the α-cuts of equal rows always share a class. A
    superset reduct is a minimal set of features for which it is above 0.

    Parameters
    ----------
    y : FuzzyLabels or array-like
    X : array-like of shape (n_samples, n_features)
        Discrete features.

    Returns
    -------
    float

    Examples
    --------
    >>> y = [[1, 0], [1, 1], [0.4, 1], [1, 1]]
    >>> reduct_possibility(y, [0, 0, 1, 1]), reduct_possibility(y, [0, 1, 0, 1])
    (1.0, 0.4)
    """
    degrees = as_fuzzy(y).degrees
    shared = pd.DataFrame(degrees).groupby(blocks_of(X, len(degrees)).codes).min()
    return float(shared.to_numpy().max(axis=1).min())
