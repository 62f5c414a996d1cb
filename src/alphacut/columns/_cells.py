"""Cells as text: tidying, words for a missing value, and variant spellings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._typing import Bools, Ints

# An Arrow array of strings, in which a blank cell is null.
Text = Any

NA_WORDS = frozenset(
    ["na", "n/a", "n.a.", "n.a", "nan", "null", "#n/a", "<na>", "\\n", "nat"]
)
# Among numbers these say "no value" too, while among words they may be one.
NO_NUMBER_WORDS = NA_WORDS | {"none", "nil", "missing", "?", ".", "-", "--", "–", "—"}

STRINGS = (pa.string(), pa.large_string())
_INVISIBLE = r"\x1b\[[0-9;]*m|[\x00-\x08\x{ad}\x{200b}\x{2060}\x{feff}]"


def cell_text(value: object) -> str | None:
    """Write one value as a file would hold it."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        if value != value:
            return None
        if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
    return str(value)


class Coded(NamedTuple):
    """A column as its distinct cells, and each row's position among them or -1.

    Most text repeats, so work on the distinct cells alone costs next to nothing.
    """

    distinct: Text
    codes: Ints

    @property
    def n_filled(self) -> int:
        """How many rows are not blank."""
        return int(np.count_nonzero(self.codes >= 0))

    def sample(self, size: int) -> Text:
        """Give the cells of up to `size` filled rows, evenly spaced."""
        codes = self.codes
        if len(codes) > size:
            codes = codes if codes.min() >= 0 else codes[codes >= 0]
            places = np.linspace(0, len(codes) - 1, min(size, len(codes)))
            codes = codes[places.astype(np.int64)]
        return self.distinct.take(codes[codes >= 0])

    def respelled(self, cells: Text) -> "Coded":
        """Replace the distinct cells with others, which may repeat or be blank."""
        if cells.equals(self.distinct) and not cells.null_count:
            return self
        distinct, recode = _encoded(cells)
        return Coded(distinct, np.append(recode, np.int32(-1))[self.codes])

    def without(self, words: Iterable[str]) -> "Coded":
        """Blank the rows that hold one of `words`, in any letter case."""
        return self.respelled(without(self.distinct, words))


def coded(column: Any) -> Coded:
    """Turn a pandas, NumPy or Arrow column of any type into coded, tidy text."""
    raw = _encoded(_as_arrow(column))
    if raw.distinct.type in STRINGS:
        raw = Coded(raw.distinct.cast(pa.large_string()), raw.codes)
    return raw.respelled(as_text(raw.distinct))


def _encoded(column: Any) -> Coded:
    # Without rows, chunks would encode to no chunk at all, and so to no dictionary.
    encoded = (column if len(column) else pa.array([], column.type)).dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return Coded(encoded.dictionary, encoded.indices.fill_null(-1).to_numpy())


def _as_arrow(column: Any) -> Any:
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
        names = _as_arrow(column.cat.categories.to_numpy(object))
        return names.take(pa.array(column.array.codes, mask=column.array.isna()))
    if isinstance(column, pd.Series | np.ndarray):
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            return _written(column.tolist())
        column = pa.array(column, from_pandas=True)
    if isinstance(column.type, pa.BaseExtensionType):
        return _written(column.to_pylist())
    is_coded = pa.types.is_dictionary(column.type)
    return column.cast(column.type.value_type) if is_coded else column


def _written(values: list[Any]) -> Text:
    return pa.array(map(cell_text, values), pa.large_string())


def as_text(column: Any) -> Text:
    """Turn a pandas, NumPy or Arrow column of any type into tidy text."""
    column = _as_arrow(column)
    if column.type == pa.float64():
        # Whole numbers, as a workbook's ids are, need no Python.
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    if column.type not in STRINGS and not pa.types.is_integer(column.type):
        column = _written(column.to_pylist())
    cells = column.cast(pa.large_string())
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if not _is_tidy(cells):
        cells = pc.replace_substring_regex(cells, _INVISIBLE, "")
        cells = _compose_accents(pc.utf8_trim_whitespace(cells))
        # The apostrophe with which a CSV file keeps text from being a formula.
        cells = pc.replace_substring_regex(cells, r"^'([=+@-])", r"\1")
    return _blanked(cells, pc.equal(pc.binary_length(cells), 0))


def _is_tidy(cells: Text) -> bool:
    edges = (
        pc.starts_with(cells, " "),
        pc.starts_with(cells, "'"),
        pc.ends_with(cells, " "),
    )
    return pc.all(pc.ascii_is_printable(cells)).as_py() and not any(
        pc.any(edge).as_py() for edge in edges
    )


def _blanked(cells: Text, blank: Any) -> Text:
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def _compose_accents(cells: Text) -> Text:
    if not matches(cells, r"[\p{M}\x{1160}-\x{11ff}]").any():
        return cells
    composed = (
        cell and unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()
    )
    return pa.array(composed, cells.type)


def matches(cells: Text, pattern: str) -> Bools:
    """Tell which cells hold a regular expression; blanks do not."""
    found = pc.match_substring_regex(cells, pattern).fill_null(False)
    return found.to_numpy(zero_copy_only=False)


def is_filled(cells: Text) -> Bools:
    """Tell which cells are not blank."""
    return cells.is_valid().to_numpy(zero_copy_only=False)


def without(cells: Text, words: Iterable[str]) -> Text:
    """Blank the cells that are one of `words`, in any letter case."""
    lowered = pa.array([word.lower() for word in words], cells.type)
    if not len(lowered):
        return cells
    return _blanked(cells, pc.is_in(pc.utf8_lower(cells), lowered))


def fold(name: str) -> str:
    """Give the key that a name shares with its variant spellings."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r"(?<=\w)\.$", "", whole_number(plain))


def as_number(word: str) -> float:
    """Give the number that a word such as -999 or 9,9 stands for, or NaN."""
    try:
        return float(word.replace(",", "."))
    except ValueError:
        return np.nan


def whole_number(name: str) -> str:
    """Drop the ".0" that programs add to whole numbers in a column with blanks."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", name)


def fold_header(name: object) -> str:
    """Give the key under which `Blood Pressure` finds `blood_pressure`."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    # Mechanical Turk hands a column back as Input.name.
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)|^input\.", "", text)


def variant_spellings(counts: Mapping[str, int]) -> list[list[str]]:
    """Group the spellings of each name that has several, commonest first."""
    groups = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name)):
        groups[fold(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def is_slip(name: str, usual: str, counts: Mapping[str, int]) -> bool:
    """Tell whether a spelling is a slip for the usual one, and no name of its own."""
    if whole_number(name).split() == whole_number(usual).split():
        return True
    count, most = counts[name], counts[usual]
    return count * 8 <= most or (count <= 2 and count * 2 <= most)
