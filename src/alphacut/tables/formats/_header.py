"""Finding the header below titles, export details and names of column groups."""

import fnmatch
import math
import re
import statistics
from collections.abc import Collection, Sequence

from alphacut._errors import InputError, listed
from alphacut.columns import (
    NO_NUMBER_WORDS,
    as_number,
    cell_text,
    fold_header,
)

ROWS_SEARCHED = 100
_NUMBER = re.compile(r"\s*-?[\d.,]+\s*")


def is_wanted(cell: object, wanted: Collection[str]) -> bool:
    """Tell whether a cell is one of the column names or globs, all folded."""
    name = fold_header(cell)
    globs = (glob for glob in wanted if "*" in glob or "?" in glob)
    return name in wanted or any(fnmatch.fnmatchcase(name, glob) for glob in globs)


def find_header(rows: Sequence[Sequence[object]], wanted: Collection[str]) -> int:
    """Return the position of the header among a table's first rows, not all blank.

    It names a wanted column, and is fuller than all above it. Failing that, it is the
    first row that is about as full as those below.
    """
    filled = [[cell for cell in row if str(cell).strip()] for row in rows]
    counts = list(map(len, filled))
    # The odd overlong row is an error of its own, reported with its line.
    width = statistics.median_high(filter(None, counts))
    for index, cells in enumerate(filled):
        above = max(counts[:index], default=0)
        if (
            len(cells) > max(above, width / 2)
            and any(is_wanted(cell, wanted) for cell in cells)
            and not (above and any(_NUMBER.fullmatch(str(cell)) for cell in cells))
        ):
            return index
    # A saved index has no name.
    unnamed = [
        int(count > 1 and row[0] == "") for count, row in zip(counts, rows, strict=True)
    ]
    return next(
        i for i, count in enumerate(counts) if count + unnamed[i] >= 0.8 * width
    )


def locate_header(
    rows: Sequence[Sequence[object]],
    wanted: Collection[str],
    stated: str | None,
    where: str,
    lines: Sequence[int],
) -> tuple[int, list[object]]:
    """Give the position of the first row of data, and the columns' names."""
    word = str(stated).lower()
    if word == "none" and stated is not None:
        index = find_header(rows, ())
        return index, [f"column_{n + 1}" for n in range(len(rows[index]))]
    if stated is not None:
        if not word.isdigit() or int(word) not in lines:
            raise InputError(
                f"--header is {stated!r}; give none, or a line of {where} from 1 to "
                f"{lines[-1]}."
            )
        index = list(lines).index(int(word))
        return index + 1, list(rows[index])
    index = find_header(rows, wanted)
    if _looks_like_data(rows[index], rows[index + 1 :], wanted):
        raise InputError(
            f"{where} seems to have no header: line {lines[index]} holds "
            f"{listed(rows[index], 4)}, like the lines below. Use --header none, which "
            f"names the columns column_1 and so on, or else --header {lines[index]}."
        )
    return index + 1, list(rows[index])


def _looks_like_data(
    header: Sequence[object], rows: Sequence[Sequence[object]], wanted: Collection[str]
) -> bool:
    names = [cell_text(cell) or "" for cell in header]
    body = [[cell_text(c) or "" for c in row] for row in rows if len(row) == len(names)]
    counted = [name for name in names if name.isdigit()]
    # pandas numbers the columns that have no names.
    if len(counted) > 1 and counted == list(map(str, range(len(counted)))):
        return False
    if sum(is_wanted(name, wanted) for name in names) > 1:
        return False
    lead = 0
    others = (row for row in body if row != names or len(names) == 1)
    for name, column in zip(names, zip(*others, strict=True), strict=False):
        cells = [cell for cell in column if cell.strip()]
        numbers = [n for n in map(as_number, cells) if math.isfinite(n)]
        if not name or not cells or name.lower() in NO_NUMBER_WORDS:
            continue
        if 2 * len(numbers) > len(cells):
            if math.isnan(number := as_number(name)):
                return False
            low, high = min(numbers), max(numbers)
            lead += 1 if 2 * low - high - 1 <= number <= 2 * high - low + 1 else -1
        elif name in cells:
            lead += 1
        elif is_wanted(name, wanted):
            return False
        elif 2 * len(set(cells)) <= len(cells):
            lead -= 1
    return lead > 0
