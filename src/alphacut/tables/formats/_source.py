"""What every format gives: column names, and batches of rows with their lines."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import time, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import InputError, counted
from alphacut._limits import MAX_CELL_LENGTH
from alphacut._typing import Ints
from alphacut.columns import STRINGS, BareColumns, as_text, cell_text, matches
from alphacut.tables.formats import _qualtrics

_TOTAL = r"(?i)^((grand |sub)?totals?|sum|summe|gesamt|average|mean)(:| *\(.*\))?$"


class Batch(NamedTuple):
    """Rows as an Arrow table, and where in the file each starts."""

    table: Any
    lines: Ints

    def take(self, rows: Any) -> "Batch":
        """Select rows by position or mask."""
        rows = np.arange(len(self.lines))[rows]
        return Batch(self.table.take(rows), self.lines[rows])


class Source(ABC):
    """An open table."""

    unit = "row"
    n_sheets = 1
    delimiter = ""
    # Where the paths in its cells start; "" is the working folder.
    folder = ""

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: list[str] = []
        self.notes: list[str] = []
        # Options that the format itself settles, such as its label column.
        self.implied: dict[str, Any] = {}
        # Columns known to hold an annotation tool's answers.
        self.questions: list[str] = []
        # A guess, by which room is set aside.
        self.expected_rows = 0

    @abstractmethod
    def batches(self, bare: BareColumns | None = None) -> Iterator[Batch]:
        """Yield every row below the header, from the start.

        A text format may give the `bare` columns as numbers, as they become known.
        """

    def rows(
        self, keep_blank: bool = False, bare: BareColumns | None = None
    ) -> Iterator[Batch]:
        """Yield the rows that hold data: no spacers, repeated headers or totals."""
        previous, n_rows, n_skipped = None, 0, 0
        for batch in self._responses(bare):
            self._check_cell_lengths(batch)
            filler = filler_rows(batch.table, blank=not keep_blank)
            if len(filler):
                batch = batch.take(np.delete(np.arange(len(batch.lines)), filler))
            n_rows, n_skipped = n_rows + len(batch.lines), n_skipped + len(filler)
            if len(batch.lines):
                if previous is not None:
                    yield previous
                previous = batch
        if previous is None:
            raise InputError(f"{self.name} has no rows below its header.")
        if n_skipped:
            self.note(f"Skipped {counted(n_skipped, 'row')} with no data.")
        if n_rows > 2 and _ends_with_totals(previous.table):
            self.note(f"Skipped {self.unit} {previous.lines[-1]}, a row of totals.")
            previous = previous.take(slice(-1))
        if len(previous.lines):
            yield previous

    def _responses(self, bare: BareColumns | None) -> Iterator[Batch]:
        """Yield the batches without the rows that a survey tool adds."""
        n_trials = 0
        for index, batch in enumerate(self.batches(bare)):
            if index == 0 and (n_headers := _qualtrics.lower_headers(batch.table)):
                self.note(f"Read {self.name} as Qualtrics' export, below its headers.")
                batch = batch.take(slice(n_headers, None))
            is_trial = _qualtrics.is_trial(batch.table)
            n_trials += is_trial.sum()
            yield batch.take(~is_trial) if is_trial.any() else batch
        if n_trials:
            self.note(
                f"Left out {counted(n_trials, 'preview, test or spam response')}."
            )

    def note(self, text: str) -> None:
        """Keep a note for the user, once."""
        if text not in self.notes:
            self.notes.append(text)

    def error(self, line: int, problem: str, column: object = None) -> InputError:
        """Make an error that says where in the file it is."""
        where = "" if column is None else f", column {str(column)!r}"
        error = InputError(f"{self.name}, {self.unit} {line}{where}: {problem}")
        error.row, error.column = int(line), column
        return error

    def set_columns(self, header: Sequence[object]) -> None:
        """Tidy the header's names. Blank ones get the names that pandas gives them."""
        cells = as_text(pa.array(map(cell_text, header), pa.string())).to_pylist()
        self.columns = [name or f"Unnamed: {i}" for i, name in enumerate(cells)]
        seen = set()
        for name in self.columns:
            if name in seen:
                raise InputError(
                    f"{self.name} has two columns named {name!r}. Rename one, or use "
                    "--header none if it has no header."
                )
            seen.add(name)

    def _check_cell_lengths(self, batch: Batch) -> None:
        for name, column in zip(self.columns, batch.table.columns, strict=True):
            if is_text(column) and column.get_total_buffer_size() > MAX_CELL_LENGTH:
                too_long = pc.greater(pc.utf8_length(column), MAX_CELL_LENGTH)
                if (row := pc.index(too_long, True).as_py()) >= 0:
                    problem = f"the cell is longer than {MAX_CELL_LENGTH:,} characters."
                    raise self.error(batch.lines[row], problem, name)


def _ends_with_totals(table: Any) -> bool:
    last = [as_text(column[-1:])[0].as_py() for column in table.columns[:3]]
    first = next((index for index, cell in enumerate(last) if cell), None)
    if first is None or not re.match(_TOTAL, last[first]):
        return False
    # "Total" or "average" may also be a category, in a row that is complete.
    cells = as_text(table.column(first))
    is_complete = not any(as_text(column[-1:]).null_count for column in table.columns)
    like_category = len(cells.unique()) < len(cells) or len(last) < 3
    return matches(cells, _TOTAL).sum() == 1 and not (is_complete and like_category)


def is_text(column: Any) -> bool:
    """Tell whether an Arrow column holds strings."""
    return column.type in STRINGS


def filler_rows(table: Any, blank: bool = True) -> Ints:
    """Find the rows that repeat the header or hold nothing but blanks and rules."""
    kinds = table.schema.types
    is_typed = [kind not in STRINGS for kind in kinds]
    may_be_blank = pa.array(np.full(len(table), blank))
    for index in np.flatnonzero(is_typed).tolist():
        may_be_blank = pc.and_(may_be_blank, table.column(index).is_null())
        if not pc.any(may_be_blank).as_py():
            return np.empty(0, np.int64)
    columns = zip(table.column_names, table.columns, strict=True)
    texts = {name: column for name, column in columns if is_text(column)}
    blanks = np.flatnonzero(may_be_blank)
    headers = np.arange(0 if any(is_typed) or len(texts) == 1 else len(table))
    filler = r"^\s*(-*|`{3}\w*)\s*$" if len(kinds) > 1 else r"^\s*$"
    for name, column in texts.items():
        if len(blanks):
            blanks = blanks[matches(column.take(blanks).fill_null(""), filler)]
        if not len(blanks) + len(headers):
            break
        if len(headers):
            same = pc.equal(column.take(headers), name).fill_null(False)
            headers = headers[same.to_numpy()]
    return np.union1d(blanks, headers)


def column_of(values: Sequence[Any]) -> Any:
    """Make an Arrow column of Python values: numbers if all are, else text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.array(values, pa.string())
    # A workbook gives a duration of less than a day as a time, if so formatted.
    if timedelta in kinds and kinds <= {timedelta, time}:
        lengths = [pd.Timedelta(str(v)) if isinstance(v, time) else v for v in values]
        return pa.array(lengths, pa.duration("us"))
    # Arrow refuses to round long whole numbers, which are ids.
    if kinds <= {float, int}:
        with suppress(pa.ArrowInvalid, OverflowError):
            return pa.array(values, pa.float64(), from_pandas=True)
    return pa.array(map(_value_text, values), pa.string())


def _value_text(value: Any) -> str | None:
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        members = value.tolist() if isinstance(value, np.ndarray) else value
        members = members if isinstance(members, dict) else list(members)
        return json.dumps(members, ensure_ascii=False, default=str)
    text = cell_text(value)
    # Among text with decimal commas, the number 1.234 would be read as thousands.
    if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text or ""):
        return f"{text}0"
    return text
