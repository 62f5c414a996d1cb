"""What all partitions must agree on: classes, column encoding and bins.

Each partition gives a few rows that stand for it: a random sample, each column's
extremes, and examples of every category and label. The rules that read a whole column
then run once, on those rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from alphacut._errors import InputError, RowError, listed
from alphacut._typing import Array, Floats
from alphacut._weights import check_weights
from alphacut.columns import COUNTER, is_counter
from alphacut.dask._shards import learn_reading
from alphacut.engines.forest import Bins
from alphacut.labels import FuzzyLabels, as_fuzzy
from alphacut.tables import literal_value

_SAMPLE_ROWS = 50_000
_MOST_EXAMPLES = 5_000
# A shorter run of consecutive numbers is not told from chance.
_COUNTER_ROWS = 30


@dataclass
class Layout:
    """The frame's columns, their roles, and how to read its labels."""

    columns: list
    label: Any
    weight: Any
    group: Any
    notation: dict[str, Any]

    @property
    def features(self) -> list:
        """The columns that have no other use."""
        used = self.label, self.weight, self.group
        return [name for name in self.columns if name not in used]

    def read_labels(self, table: pd.DataFrame, **known: Any) -> FuzzyLabels:
        """Parse the label column."""
        cells = table[self.label]
        if cells.dtype.kind == "f" and not self.notation:
            as_fuzzy(cells, known.get("classes", ()))  # Refuses fractions.
        if is_string_dtype(cells.dtype) and not self.notation.get("literal"):
            cells = _with_sets(cells)
        return FuzzyLabels.parse(cells, **self.notation | known)

    def read_weights(self, table: pd.DataFrame) -> Floats:
        """Return each row's weight. A partition's may all be zero."""
        if self.weight is None:
            return np.ones(len(table))
        weights = table[self.weight].to_numpy(float, na_value=np.nan)
        return check_weights(weights, len(table)) if weights.any() else weights


@dataclass
class Digest:
    """A partition's size, some rows by their positions, and its row counters."""

    n_rows: int
    examples: pd.DataFrame
    counters: set | None


@contextmanager
def locating(places: int | pd.MultiIndex) -> Iterator[None]:
    """Restate a row's error with its partition, given that or each row's place."""
    try:
        yield
    except RowError as error:
        part, row = (
            (places, error.row) if isinstance(places, int) else places[error.row]
        )
        column = "" if error.column is None else f", column {str(error.column)!r}"
        raise InputError(
            f"Partition {part}, row {row}{column}: {error.problem}"
        ) from None


def digest(
    partition: pd.DataFrame, index: int, n_partitions: int, layout: Layout, seed: int
) -> Digest:
    """Choose the rows that stand for a partition."""
    if not len(partition):
        return Digest(0, partition, None)
    if odd := set(partition.columns) ^ set(layout.columns):
        raise InputError(
            f"Partition {index} and the frame differ in the columns "
            f"{listed(sorted(odd, key=str))}. Give every partition the same columns."
        )
    table = partition[layout.columns].reset_index(drop=True)
    rng = np.random.default_rng([seed, index])
    rows = [rng.permutation(len(table))[: _SAMPLE_ROWS // n_partitions + 10]]
    counters = set()
    for name in layout.features:
        if not is_numeric_dtype(table[name]):
            rows.append(_examples(table[name]))
            continue
        values = table[name].to_numpy(float, na_value=np.nan)
        if not np.isnan(values).all():
            rows.append(np.array([np.nanargmin(values), np.nanargmax(values)]))
        if is_counter(str(name), values):
            counters.add(name)
    with locating(index):
        n_rows = np.count_nonzero(layout.read_weights(table))
        rows.append(_examples(table[layout.label]))
        if len(rows[-1]) == _MOST_EXAMPLES:
            rows.append(layout.read_labels(table).degrees.argmax(axis=0))
    examples = table.iloc[np.unique(np.concatenate(rows))]
    return Digest(
        int(n_rows), examples, counters if len(table) >= _COUNTER_ROWS else None
    )


def agree(
    digests: list[Digest], layout: Layout, estimator: Any
) -> tuple[Any, Bins, list[int]]:
    """Return an estimator that knows the columns and classes, bins and row counts."""
    parts = {index: d.examples for index, d in enumerate(digests) if len(d.examples)}
    if not parts:
        raise InputError("The table has no rows.")
    table = pd.concat(parts)
    for name, dtype in next(iter(parts.values())).dtypes.items():
        # Partitions with different categories join as plain text.
        if isinstance(dtype, pd.CategoricalDtype):
            table[name] = table[name].astype("category")
    found = [d.counters for d in digests if d.counters is not None]
    counters = set.intersection(*found) if found else set()
    features = table[[name for name in layout.features if name not in counters]]
    with locating(table.index):
        reader, bins = learn_reading(estimator, features, layout.read_labels(table))
    assert reader.encoder_ is not None
    reader.encoder_.left_out_ |= dict.fromkeys(sorted(map(str, counters)), COUNTER)
    return reader, bins, [d.n_rows for d in digests]


def _with_sets(cells: pd.Series) -> pd.Series:
    """Take back the lists and sets that Dask has turned into text."""
    texts = cells.astype(str)
    found = texts[texts.str.match(r"[\[{(].*[\]})]$", na=False)].unique()
    sets = {
        text: frozenset(value)
        for text in found
        if isinstance(value := literal_value(text), list | tuple | set)
    }
    return texts.map(sets).fillna(cells.astype(object)) if sets else cells


def _examples(column: pd.Series) -> Array:
    """Return two rows for each value, since a value seen once may be dropped."""
    codes = pd.Series(pd.factorize(column.astype(str))[0])
    return np.flatnonzero(codes.groupby(codes).cumcount() < 2)[:_MOST_EXAMPLES]
