"""A whole table in memory, each column as numbers or as text."""

import copy
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import RowError, listed
from alphacut._progress import progress
from alphacut._typing import Floats, Ints
from alphacut.io._options import ReadOptions
from alphacut.io._source import Batch, PlainNumbers, Source, column_of, is_text
from alphacut.preprocessing._cells import (
    NA_WORDS,
    NO_NUMBER_WORDS,
    STRINGS,
    Coded,
    Text,
    as_number,
    as_text,
    coded,
    matches,
    without,
)
from alphacut.preprocessing._columns import ColumnReader, Spelling
from alphacut.preprocessing._hints import Hints
from alphacut.preprocessing._numbers import (
    plain_numbers,
)
from alphacut.preprocessing._screening import is_padded, may_name_id
from alphacut.preprocessing._typed import blank_codes, native_values

_ROWS_SAMPLED = 500
_PANDAS_TYPES = {
    pa.bool_(): pd.BooleanDtype(),
    **{t: pd.ArrowDtype(t) for t in STRINGS},
}


@dataclass
class Sheet:
    """Columns by name, with each row's line in the file.

    Those parsed as bare numbers are NumPy arrays, and the others Arrow arrays.
    """

    source: Source
    columns: dict[str, Any]
    lines: Ints
    hints: Hints
    # Lower-case words that the columns of numbers use for a missing value.
    blank_words: set[str]
    _texts: dict[str, Text] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, name: str) -> Text:
        """Give a column as tidy text."""
        if name not in self._texts:
            self._texts[name] = as_text(self.columns[name])
        return self._texts[name]

    def coded(self, name: str) -> Coded:
        """Give a column as its distinct cells and their rows."""
        return coded(self.columns[name])

    def holds_text(self, name: str) -> bool:
        """Tell whether a column was left as text."""
        column = self.columns[name]
        return not isinstance(column, np.ndarray) and is_text(column)

    def series(self, name: str) -> Any:
        """Give a column as pandas or NumPy holds it."""
        column = self.columns[name]
        return column if isinstance(column, np.ndarray) else as_series(column)

    def numbers(self, name: str) -> Floats:
        """Give a column as numbers, however they are written."""
        native, missing = native_values(self.series(name)), self.hints.missing_in(name)
        if native is not None:
            return blank_codes(native[0], missing)
        reader = ColumnReader({name: self.coded(name)}, self.hints, features=False)
        spelling = reader.spelling(name)
        with self.locating():
            if spelling.kind != "number":
                # A box that nobody ticked holds one word throughout.
                is_ticked = matches(self.text(name), "(?i)^(true|false|yes|no)$").any()
                spelling = Spelling("boolean" if is_ticked else "number")
            return blank_codes(reader.read(name, spelling)[0], missing)

    def take(self, rows: Ints) -> "Sheet":
        """Select rows of the Arrow columns; position -1 gives a row of blanks."""
        picked = pa.array(rows, mask=rows < 0)
        columns = {
            name: cells.take(picked)
            for name, cells in self.columns.items()
            if not isinstance(cells, np.ndarray)
        }
        return replace(self, columns=columns, lines=self.lines[rows])

    def with_columns(self, columns: Mapping[str, Sequence[Any]]) -> "Sheet":
        """Add or replace columns, given as Python values."""
        made = {name: column_of(values) for name, values in columns.items()}
        source = copy.copy(self.source)
        source.columns = list(self.columns | made)
        return replace(self, source=source, columns=self.columns | made)

    def error(self, row: int, problem: str, column: object = None) -> Exception:
        """Make an error that names a row's line."""
        return self.source.error(self.lines[row], problem, column)

    @contextmanager
    def locating(self, column: str | None = None) -> Iterator[None]:
        """Restate the block's row errors with their line."""
        try:
            yield
        except RowError as error:
            problem = re.sub(r'(?:pass )?decimal="(.)"', r"--decimal \1", error.problem)
            raise self.error(error.row, problem, column or error.column) from None


def as_series(column: Any) -> Any:
    """Give an Arrow column, or a table, to pandas with its text left as it is."""
    return column.to_pandas(date_as_object=False, types_mapper=_PANDAS_TYPES.get)


def hints_of(options: ReadOptions, source: Source) -> Hints:
    """Give the options that bear on the typing of columns."""
    return Hints(
        missing=list(options.missing),
        not_missing=list(options.not_missing),
        decimal=options.decimal,
        dates=options.dates,
        delimiter=source.delimiter,
    )


def _usual_decimal(batch: Batch, names: Collection[str], hints: Hints) -> str | None:
    """Give the decimal mark that a table's first rows prove; "both" if they differ."""
    if hints.decimal:
        return hints.decimal
    sample = _sample(batch, names)
    bare = _passing(sample, lambda cells, _: plain_numbers(cells) is not None)
    texts = {name: coded(sample[name]) for name in sample.keys() - set(bare)}
    if bare:
        texts[bare[0]] = coded(pa.concat_arrays([sample[name] for name in bare]))
    marks = ColumnReader(texts, hints).table_marks
    return "both" if len(marks) > 1 else next(iter(marks), None)


def _sample(batch: Batch, names: Iterable[str]) -> dict[str, Text]:
    """Give the first rows of those named columns that are text."""
    table = batch.table.select(list(names)).slice(0, _ROWS_SAMPLED).combine_chunks()
    columns = zip(table.column_names, table.columns, strict=True)
    return {name: cells.chunk(0) for name, cells in columns if is_text(cells)}


def _passing(sample: dict[str, Text], test: Callable[[Text, int], bool]) -> list[str]:
    """Give the columns that pass a test of cells, which is told how many it has.

    Halving a wide table until the parts pass takes a few calls, not one a column.
    """
    names = list(sample)
    same_type = len({cells.type for cells in sample.values()}) == 1
    if same_type and test(pa.concat_arrays(list(sample.values())), len(names)):
        return names
    halves = (names[: len(names) // 2], names[len(names) // 2 :]) * (len(names) > 1)
    return [n for half in halves for n in _passing({k: sample[k] for k in half}, test)]


def load_sheet(
    source: Source,
    options: ReadOptions,
    as_is: Collection[str] | None = None,
    keep_blank: bool = False,
) -> Sheet:
    """Read a source whole. Columns in `as_is`, by default all, keep their text."""
    others = [] if as_is is None else [n for n in source.columns if n not in as_is]
    hints, plain = _survey(source, others, hints_of(options, source))
    while not (loaded := _load(source, plain, hints, keep_blank)):
        pass
    written = {"decimal": plain.mark} if hints.usual_decimal else {}
    hints = replace(hints, spellings=dict.fromkeys(plain.columns, written))
    blank_words = {word.strip().lower() for word in plain.blanks}
    if unusual := sorted(blank_words - {"", *NA_WORDS}):
        source.note(f"Read {listed(unusual)} among numbers as missing.")
    return Sheet(source, *loaded, hints, blank_words)


def _survey(
    source: Source, names: list[str], hints: Hints
) -> tuple[Hints, PlainNumbers]:
    """Learn the decimal mark from the first rows, and the columns of bare numbers."""
    plain = PlainNumbers()
    first = next(source.batches(plain), None) if names else None
    if first is None or (mark := _usual_decimal(first, names, hints)) == "both":
        return hints, plain
    plain.mark = mark or ""
    sample = _sample(first, itertools.filterfalse(may_name_id, names))
    bare = _passing(sample, lambda cells, n: _is_plain(cells, n, plain, hints))
    plain.columns = set(bare)
    return replace(hints, usual_decimal=mark), plain


def _is_plain(cells: Text, n_columns: int, plain: PlainNumbers, hints: Hints) -> bool:
    values = _parse(cells, n_columns, plain, hints)
    if values is None:
        return False
    has_fractions = n_columns == 1 and bool(np.nansum(np.modf(values)[0]))
    return has_fractions or not is_padded(pc.utf8_trim_whitespace(cells))


def _parse(
    cells: Text, n_columns: int, plain: PlainNumbers, hints: Hints
) -> Floats | None:
    """Read columns of bare numbers, and remember the words that stand for none."""
    values = plain_numbers(cells, plain.mark)
    if values is None:
        trimmed = pc.utf8_trim_whitespace(cells)
        # A code such as 0 may mean no value in some columns only.
        words = [word for word in hints.missing if np.isnan(as_number(word))]
        filled = without(trimmed, ["", *NO_NUMBER_WORDS, *words])
        values = plain_numbers(filled, plain.mark)
    if values is not None:
        blank = np.isnan(values).reshape(n_columns, -1)
        among_numbers = blank & ~blank.all(axis=1, keepdims=True)
        plain.blanks.update(
            cells.filter(among_numbers.ravel()).drop_null().unique().tolist()
        )
    return values


def _load(
    source: Source, plain: PlainNumbers, hints: Hints, keep_blank: bool
) -> tuple[dict[str, Any], Ints] | None:
    """Read all rows, or strike the columns that prove not plain and give None."""
    index = {
        n: i for i, n in enumerate(n for n in source.columns if n in plain.columns)
    }
    chunks: dict[str, list[Any]] = {n: [] for n in source.columns if n not in index}
    # Room that stays unused is never touched, and so costs nothing.
    numbers = np.empty((len(index), source.expected_rows * 5 // 4))
    lines, end = [], 0
    with progress("Reading rows", None) as advance:
        for batch in source.rows(plain, keep_blank):
            start, end = end, end + len(batch.lines)
            if end > numbers.shape[1]:
                numbers, old = np.empty((len(index), 2 * end)), numbers
                numbers[:, :start] = old[:, :start]
            for name, parts in chunks.items():
                parts.extend(batch.table[name].chunks)
            _fill(numbers[:, start:end], batch.table.select(list(index)), plain, hints)
            if len(plain.columns) < len(index) and not start:
                break
            lines.append(batch.lines)
            advance(len(batch.lines))
    if len(plain.columns) < len(index):
        return None
    columns = {
        name: numbers[index[name], :end] if name in index else _joined(chunks[name])
        for name in source.columns
    }
    return columns, np.concatenate(lines)


def _fill(out: Floats, table: Any, plain: PlainNumbers, hints: Hints) -> None:
    """Write a batch's plain columns as rows of `out`, and strike those that fail."""
    if set(table.schema.types) == {pa.float64()}:
        for part in table.to_batches():
            values = part.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            out[:, : len(part)], out = values.T, out[:, len(part) :]
        return
    for row, name, cells in zip(out, table.column_names, table.columns, strict=True):
        cells = cells.combine_chunks()
        if not is_text(cells):
            row[:] = cells.to_numpy(zero_copy_only=False)
        elif (values := _parse(cells, 1, plain, hints)) is not None:
            row[:] = values
        else:
            plain.columns.discard(name)


def _joined(parts: list[Any]) -> Any:
    same_type = len({part.type for part in parts}) == 1
    return pa.chunked_array(parts if same_type else list(map(as_text, parts)))
