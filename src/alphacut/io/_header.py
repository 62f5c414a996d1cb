"""Finding the header below titles, export details and names of column groups."""

import fnmatch
import re
import statistics
from collections.abc import Collection, Sequence

from alphacut.preprocessing._cells import fold_header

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
