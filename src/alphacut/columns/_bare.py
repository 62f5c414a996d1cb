"""Columns of nothing but numbers and blanks, which need no look at each cell."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._threads import in_order
from alphacut.columns._cells import NO_NUMBER_WORDS, as_number, without
from alphacut.columns._hints import Hints
from alphacut.columns._numbers import marks_shown, plain_numbers
from alphacut.columns._screening import is_padded

# Short columns are read together, so that the work done once a call does not count.
_CELLS_AT_ONCE = 2**18
_SAMPLE = 500


@dataclass
class BareColumns:
    """Columns by the decimal mark that each proves, or "", and their blank cells."""

    marks: dict[str, str] = field(default_factory=dict)
    blanks: set[str] = field(default_factory=lambda: {""})

    @property
    def proven(self) -> set[str]:
        """The marks that some column proves."""
        return set(self.marks.values()) - {""}


def read_bare(columns: dict[str, Any], names: list[str], hints: Hints) -> BareColumns:
    """Read those named Arrow columns of text that need no other to settle them.

    Their numbers take their place in `columns`, so that the text's memory is reused.
    """
    found = BareColumns()
    # A code such as 0 is blanked later, and perhaps in some columns only.
    words = [
        "",
        *NO_NUMBER_WORDS,
        *(w for w in hints.missing if np.isnan(as_number(w))),
    ]

    def read(some: list[str]) -> None:
        waiting = [some]
        while waiting:
            some, half = waiting.pop(), 0
            if not _read_together(columns, some, words, hints, found):
                half = len(some) // 2
            waiting += [some[:half], some[half:]] * bool(half)

    step = max(
        _CELLS_AT_ONCE // max((len(columns[n]) for n in names[:1]), default=1), 1
    )
    tasks = [names[start : start + step] for start in range(0, len(names), step)]
    list(in_order(read, tasks, pa.cpu_count() if len(tasks) > 1 else 1))
    return found


def _read_together(
    columns: dict[str, Any],
    names: list[str],
    words: list[str],
    hints: Hints,
    found: BareColumns,
) -> bool:
    if len({columns[name].type for name in names}) > 1:
        return False
    cells = pa.concat_arrays([c for name in names for c in columns[name].chunks])
    n_rows = len(cells) // len(names)
    first_rows = np.arange(min(_SAMPLE // len(names) + 2, n_rows))
    sample = cells.take((first_rows + n_rows * np.arange(len(names))[:, None]).ravel())
    tidy = without(pc.utf8_trim_whitespace(sample), words)
    marks = marks_shown([tidy])
    mark = min(marks, default=hints.decimal or hints.usual_decimal or "")
    if marks - {hints.decimal or mark} or plain_numbers(tidy, mark) is None:
        return False
    # The first rows mostly show how all blanks are spelled, which saves tidying.
    blanks = sample.filter(tidy.is_null()).drop_null().unique()
    filled = pc.if_else(pc.is_in(cells, blanks), None, cells) if len(blanks) else cells
    values = plain_numbers(filled, mark)
    if values is None:
        values = plain_numbers(without(pc.utf8_trim_whitespace(cells), words), mark)
    if values is None:
        return False
    values = values.reshape(-1, n_rows)
    is_whole = ~(np.abs(np.modf(values[:, :_SAMPLE])[0]) > 0).any(axis=1)
    codes = np.flatnonzero(is_whole)[:, None] * n_rows + np.arange(min(n_rows, _SAMPLE))
    if is_padded(pc.utf8_trim_whitespace(cells.take(codes.ravel()))):
        return False
    if (is_blank := np.isnan(values)).any():
        among_numbers = is_blank & ~is_blank.all(axis=1, keepdims=True)
        spelled = cells.filter(among_numbers.ravel()).drop_null().unique().tolist()
        found.blanks.update(spelled)
    columns.update(zip(names, values, strict=True))
    found.marks.update(dict.fromkeys(names, mark))
    return True
