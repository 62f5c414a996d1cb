"""Finding the header below titles, export details and names of column groups."""

import fnmatch
from collections.abc import Collection, Sequence

from alphacut.preprocessing._cells import fold_header

ROWS_SEARCHED = 100


def is_wanted(cell: object, wanted: Collection[str]) -> bool:
    """Tell whether a cell is one of the column names or globs, all folded."""
    name = fold_header(cell)
    globs = (glob for glob in wanted if "*" in glob or "?" in glob)
    return name in wanted or any(fnmatch.fnmatchcase(name, glob) for glob in globs)


def find_header(rows: Sequence[Sequence[object]], wanted: Collection[str]) -> int:
    """Return the position of the header among a table's first rows, not all blank.

    It is the first row that is about as full as any. One that names a wanted column
    need be only half as full, so that a header with gaps is not passed over.
    """
    filled = [[c for c in row if c is not None and str(c).strip()] for row in rows]
    widths = sorted(len(cells) for cells in filled if cells)
    # The odd overlong row is an error of its own, reported with its line.
    width = widths[len(widths) * 3 // 4]
    first_full = next(
        index for index, cells in enumerate(filled) if len(cells) >= width * 0.8
    )
    for index in (first_full, *range(first_full - 1, -1, -1)):
        cells = filled[index]
        if any(is_wanted(cell, wanted) for cell in cells) and 2 * len(cells) >= width:
            return index
    for index in range(first_full + 1, len(filled)):
        if any(fold_header(cell) in wanted for cell in filled[index]):
            if len(filled[index]) >= len(filled[first_full]):
                return index
    above = first_full - 1
    has_unnamed_index = (
        above >= 0
        and len(filled[above]) == len(filled[first_full]) - 1
        and len(rows[above]) == len(rows[first_full])
        and not rows[above][0]
    )
    return above if has_unnamed_index else first_full
