"""A whole table in memory, each column as numbers or as text."""

import copy
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from alphacut._errors import RowError, listed
from alphacut._progress import progress
from alphacut._typing import Floats, Ints
from alphacut.columns import (
    NA_WORDS,
    STRINGS,
    BareColumns,
    Coded,
    ColumnReader,
    Hints,
    Spelling,
    Text,
    as_text,
    blank_codes,
    coded,
    matches,
    may_name_id,
    native_values,
    read_bare,
)
from alphacut.tables._options import ReadOptions
from alphacut.tables.formats import Source, column_of, is_text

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

    def matrix(self, names: list[str], globs: tuple[str, ...]) -> pd.DataFrame:
        """Read columns of numbers, under their names without a glob's p_ or _votes."""
        start, star, end = globs[0].partition("*")
        # From cat and cow, the glob c* must not leave "at" and "ow".
        if len(globs) > 1 or not star or re.search(r"[?[]", globs[0]):
            start = end = ""
        start = start if re.search(r"[\W_]$", start) else ""
        end = end if re.match(r"[\W_][^*]*$", end) else ""
        short = [name[len(start) : len(name) - len(end)] or name for name in names]
        return pd.DataFrame(dict(zip(short, map(self.numbers, names), strict=True)))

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
            raise self.error(error.row, error.problem, column or error.column) from None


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
        encoders=list(options.encoder),
        folder=source.folder,
        cache=not options.no_cache,
    )


def bare_columns(
    columns: dict[str, Any], names: Iterable[str], hints: Hints
) -> BareColumns:
    """Turn those of the named columns that hold bare numbers as text into arrays."""
    return read_bare(columns, [name for name in names if is_text(columns[name])], hints)


def as_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Give Arrow and NumPy columns to pandas."""
    return as_series(pa.table(columns))


def load_sheet(
    source: Source,
    options: ReadOptions,
    as_is: Collection[str] | None = None,
    keep_blank: bool = False,
) -> Sheet:
    """Read a source whole. Columns in `as_is`, by default all, keep their text."""
    hints = hints_of(options, source)
    others = [] if as_is is None else [n for n in source.columns if n not in as_is]
    bare = BareColumns()
    for batch in itertools.islice(source.batches(), bool(others)):
        first = dict(zip(source.columns, batch.table.columns, strict=True))
        names = itertools.filterfalse(may_name_id, others)
        bare = bare_columns(first, names if len(batch.lines) else (), hints)
    while not (loaded := _load(source, bare, hints, keep_blank)):
        pass
    columns, lines = loaded
    first_rows = {
        name: coded(columns[name][:_ROWS_SAMPLED])
        for name in others
        if name not in bare.marks and is_text(columns[name])
    }
    marks = bare.proven | ColumnReader(first_rows, hints).table_marks
    usual = hints.decimal or (marks.pop() if len(marks) == 1 else None)
    spellings = {
        name: {"decimal": mark or usual or ""} for name, mark in bare.marks.items()
    }
    blank_words = {word.strip().lower() for word in bare.blanks}
    if unusual := sorted(blank_words - {"", *NA_WORDS}):
        source.note(f"Read {listed(unusual)} among numbers as missing.")
    hints = replace(hints, usual_decimal=usual, spellings=spellings)
    return Sheet(source, columns, lines, hints, blank_words)


def _load(
    source: Source, bare: BareColumns, hints: Hints, keep_blank: bool
) -> tuple[dict[str, Any], Ints] | None:
    """Read all rows, or strike the columns that cease to be bare and give None."""
    names = [name for name in source.columns if name in bare.marks]
    rest = [name for name in source.columns if name not in bare.marks]
    if len(bare.proven) == 1:
        hints = replace(hints, usual_decimal=bare.proven.pop())
    # Room that stays unused is never touched, and so costs nothing.
    numbers = np.empty((len(names), source.expected_rows * 5 // 4))
    others, lines, end, struck = [], [], 0, set()
    with progress("Reading rows", None) as advance:
        for batch in source.rows(keep_blank, bare):
            start, end = end, end + len(batch.lines)
            if end > numbers.shape[1]:
                numbers, old = np.empty((len(names), 2 * end)), numbers
                numbers[:, :start] = old[:, :start]
            struck |= _fill(
                numbers[:, start:end], batch.table.select(names), bare, hints
            )
            others.append(batch.table.select(rest))
            lines.append(batch.lines)
            advance(len(batch.lines))
    if struck:
        bare.marks = {n: mark for n, mark in bare.marks.items() if n not in struck}
        return None
    columns = dict(zip(names, numbers[:, :end], strict=True))
    columns |= {n: _joined([t[n] for t in others]) for n in rest}
    return {n: columns[n] for n in source.columns}, np.concatenate(lines)


def _fill(out: Floats, table: Any, bare: BareColumns, hints: Hints) -> set[str]:
    """Write a batch's bare columns as rows of `out`, and give those that are not."""
    if set(table.schema.types) <= {pa.float64()}:
        for part in table.to_batches() if table.num_columns else ():
            values = part.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            out[:, : len(part)], out = values.T, out[:, len(part) :]
        return set()
    columns = dict(zip(table.column_names, table.columns, strict=True))
    found = bare_columns(columns, columns, hints)
    bare.blanks = bare.blanks | found.blanks
    alike = {
        n
        for n, mark in found.marks.items()
        if mark in (bare.marks[n], hints.usual_decimal)
    }
    for row, name in enumerate(columns):
        out[row] = columns[name] if name in alike else np.nan
    return set(columns) - alike


def _joined(parts: list[Any]) -> Any:
    if len({part.type for part in parts}) > 1:
        return pa.chunked_array(map(as_text, parts))
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])
