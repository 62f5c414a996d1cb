"""Columns of categories, and their indicator features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from alphacut._typing import Floats
from alphacut.preprocessing._cells import (
    NA_WORDS,
    Coded,
    as_text,
    cell_text,
    fold,
    is_slip,
    matches,
    variant_spellings,
    without,
)
from alphacut.preprocessing._hints import Hints

# Rarer categories share one feature, so that a postcode does not add thousands.
_MOST_INDICATORS = 64


def read_categories(
    cells: Coded, hints: Hints
) -> tuple[pd.Categorical, dict[str, str]]:
    """Read text as categories; also give each slip and the spelling it joined."""
    words = set(NA_WORDS | {"?"}) - {word.lower() for word in hints.not_missing}
    distinct, codes = cells
    others = without(distinct, ["na"]).drop_null()
    if len(others) and matches(others, "^[A-Z]{2,4}$").all():
        # Beside EU or DE, NA is a place.
        words.discard("na")
    names = without(distinct, [*words, *hints.missing]).to_pylist()
    counts = dict(zip(names, np.bincount(codes + 1)[1:].tolist(), strict=True))
    counts.pop(None, None)
    slips = {
        name: usual
        for usual, *others in variant_spellings(counts)
        for name in others
        if is_slip(name, usual, counts)
    }
    levels = pd.Index(sorted(counts.keys() - slips.keys()))
    recode = np.append(
        levels.get_indexer([slips.get(name, name) for name in names]), -1
    )
    return pd.Categorical.from_codes(recode.astype(np.int32)[codes], levels), slips


def _loose(name: str) -> str:
    # Other programs turn 007 into 7 on the way to a frame.
    return re.sub(r"^0+(?=\d+$)", "", fold(name))


@dataclass(frozen=True)
class Levels:
    """A column's categories. The first `indicators` get a 0/1 feature each.

    Any others share a feature that holds their position, which trees can split.
    """

    names: Sequence[str]
    indicators: int

    @classmethod
    def of(cls, values: pd.Categorical) -> "Levels":
        """Choose the features for a column."""
        names = [cell_text(level) or "" for level in values.categories]
        if values.ordered:
            return cls(names, 0)
        counts = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(names) + 1)
        blanks, counts = counts[0], counts[1:]
        seen = sorted(np.flatnonzero(counts), key=lambda level: fold(names[level]))
        if len(seen) > _MOST_INDICATORS:
            # A value seen once teaches nothing, and may identify its row.
            repeated = [level for level in seen if counts[level] > 1]
            seen = sorted(repeated or seen, key=lambda level: -counts[level])
        two_sided = len(seen) == 2 and not blanks
        indicators = 0 if two_sided else min(len(seen), _MOST_INDICATORS)
        return cls([names[level] for level in seen], indicators)

    def feature_names(self, column: str) -> list[str]:
        """Name the features."""
        names = [f"{column}={name}" for name in self.names[: self.indicators]]
        return names + [column] * (self.indicators < len(self.names))

    def encode(self, column: pd.Series, out: Floats) -> None:
        """Fill `out`, which holds zeros, with a column's features."""
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(cell_text)
        codes, distinct = column.array.factorize()
        known = self._positions
        names = map(cell_text, np.asarray(distinct, object))
        positions = np.array([*(known.get(name or "", -1) for name in names), -1])
        # Tidying costs more than all the rest, and most names need none.
        if len(strangers := np.flatnonzero(positions[:-1] < 0)):
            tidied = as_text(pd.Series(distinct.take(strangers))).to_pylist()
            positions[strangers] = [
                known.get(name, known.get(_loose(name), -1)) if name else -1
                for name in tidied
            ]
        levels = positions[codes]
        rows = np.flatnonzero((levels >= 0) & (levels < self.indicators))
        out[rows, levels[rows]] = 1
        if self.indicators < len(self.names):
            out[:, -1] = np.where(levels < 0, np.nan, levels)

    @cached_property
    def _positions(self) -> dict[str, int]:
        exact = {name: level for level, name in enumerate(self.names)}
        return {_loose(name): level for name, level in exact.items()} | exact
