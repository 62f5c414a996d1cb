"""Columns whose cells are lists of numbers, such as an embedding made elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import RowError
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.columns._cells import NA_WORDS, as_number, as_text, matches, without
from alphacut.columns._hints import Hints

_NUMBER = r"(?i:[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf))"
# As JSON, Python and NumPy write them; NumPy leaves out the middle of a long one.
_LIST = rf"^[\[(]\s*{_NUMBER}([,\s]+({_NUMBER}|\.\.\.))+[,\s]*[\])]$"
_SAMPLE = 100


@dataclass(frozen=True)
class Vectors:
    """Each cell's own numbers, and NaN for a blank one."""

    column: str
    width: int

    def encode(self, cells: Any, hints: Hints) -> Floats:
        """Return rows × `width`."""
        return read_vectors(self.column, cells, self.width)

    def to_state(self) -> State:
        """Give what a model file holds."""
        return {"block": "vectors", "width": self.width}

    @classmethod
    def from_state(cls, stored: Stored, column: str, kind: str) -> "Vectors":
        """Rebuild from a model file."""
        return cls(column, stored.integer("width", 1, 2**20))


def holds_vectors(column: Any) -> bool:
    """Tell embeddings from lists that name a category, or some ids."""
    if isinstance(column, np.ndarray) or column.dtype.kind not in "OUT":
        return False
    some = column.iloc[:: len(column) // _SAMPLE + 1].dropna()
    some = some if len(some) > 2 else column.dropna().iloc[:_SAMPLE]
    written = [np.asarray(c).tolist() if _is_list(c) else c for c in some]
    cells = without(as_text(pd.Series(written, dtype=object)), NA_WORDS).drop_null()
    if not len(cells) or matches(cells, _LIST).mean() < 0.9:
        return False
    lengths = pc.list_value_length(_split(cells)).to_numpy()
    is_varied = 2 * pc.count_distinct(cells).as_py() > len(cells)
    are_measured = matches(cells, r"\.\d*[1-9]").mean() > 0.5
    are_alike = np.bincount(lengths).max() >= 0.9 * len(cells)
    return bool((are_measured or are_alike) and (is_varied or np.median(lengths) > 8))


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def _split(cells: Any) -> Any:
    bare = pc.ascii_trim(pc.replace_substring(cells, ",", " "), "[]() \n\r\t")
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))


def read_vectors(name: str, column: Any, width: int | None = None) -> Floats:
    """Return rows × numbers, in single precision. A ragged row is an error."""
    if column.dtype == object and any(map(_is_list, column)):
        rows = [np.ravel(cell) if _is_list(cell) else () for cell in column]
        lengths = np.array(list(map(len, rows)))
        parts = pa.array(np.concatenate(rows).ravel(), from_pandas=True)
    else:
        lists = _split(without(as_text(column), NA_WORDS))
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        parts = lists.flatten()
    try:
        numbers = parts.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        words = enumerate(parts.to_pylist())
        place, word = next((at, w) for at, w in words if np.isnan(as_number(w or "0")))
        raise RowError(
            np.searchsorted(lengths.cumsum(), place, "right"),
            f"{word[:40]!r} is no number. Write the whole vector, as json.dumps does "
            "for a list, or leave the cell blank.",
            name,
        ) from None
    is_filled = lengths > 0
    width = width or int(np.bincount(lengths[is_filled], minlength=1).argmax()) or 1
    for row in np.flatnonzero(is_filled & (lengths != width))[:1]:
        raise RowError(
            row,
            f"the vector has {lengths[row]:,} numbers, and the others have {width:,}. "
            "Make all with one encoder, or leave the column out with --drop.",
            name,
        )
    vectors = np.full((len(lengths), width), np.nan, np.float32)
    with np.errstate(over="ignore"):
        vectors[is_filled] = numbers.reshape(-1, width)
    for row in np.flatnonzero(np.isinf(vectors).any(axis=1))[:1]:
        raise RowError(row, "the vector has a number past 3e38. Rescale it.", name)
    return vectors
