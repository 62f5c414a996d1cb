"""The review sheet, read back with the user's settled labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from alphacut._errors import counted
from alphacut._typing import Ints
from alphacut.columns import as_text
from alphacut.io.writers import REVIEW_HEADER
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.tables import (
    ClassCells,
    ReadOptions,
    Sheet,
    filled_ids,
    find_column,
    first_rows,
    id_keys,
    load_sheet,
    named,
    positions_in,
)
from alphacut.tables.formats import open_source


def apply_settled(
    labels: Any, ids: pd.Series | None, table: Sheet, cells: ClassCells
) -> FuzzyLabels | Ratings:
    """Return the labels with the sheet's filled rows taken as certain."""
    plain = ReadOptions(encoding=cells.options.encoding)
    with open_source(cells.options.settled, plain, REVIEW_HEADER) as source:
        column = find_column("settled", source)
        by_row = ids is None or (
            named(source, ["row"]) == source.columns[0] != ids.name
        )
        id_column = find_column("row" if ids is None or by_row else ids.name, source)
        sheet = load_sheet(source, plain)
    cells = replace(cells, classes=labels.classes.tolist())
    with sheet.locating(column):
        names = cells.tidy(sheet.coded(column))
        said = FuzzyLabels.parse(names, **cells.notation)
    rows = np.flatnonzero(said.is_precise | (pd.notna(names) & (names != "?")))
    for row in rows[~said.is_precise[rows]][:1]:
        problem = f"{names[row]!r} is not one class; settle on one, or leave it blank."
        raise sheet.error(row, problem, column)
    sheet, chosen = sheet.take(rows), said.degrees[rows].argmax(axis=1)
    known = pa.array(np.arange(1, len(labels) + 1)) if by_row else ids
    positions = _positions(sheet, id_column, known)
    if by_row:
        _check_answers(sheet, table.take(positions), cells.classes)
    first = first_rows(sheet.text(id_column))
    for row in np.flatnonzero(chosen != chosen[first])[:1]:
        raise sheet.error(
            row,
            f"the same id is settled otherwise on {source.unit} "
            f"{sheet.lines[first[row]]}; keep one of them.",
            column,
        )
    cells.note(
        f"Took {counted(len(rows), 'settled row')} from {source.name} as certain."
    )
    return labels.settle(positions, labels.classes[chosen])


def _check_answers(sheet: Sheet, table: Sheet, classes: list[str]) -> None:
    """Without ids, only the answers can show that the table's rows have moved."""
    for name in sheet.columns.keys() & table.columns.keys() - {"row", *REVIEW_HEADER}:
        then, now = (
            positions_in(part.text(name), as_text(pa.array(classes)))
            for part in (sheet, table)
        )
        for row in np.flatnonzero((then != now) & (then >= 0) & (now >= 0))[:1]:
            raise sheet.error(
                row,
                f"this row of the table now says {classes[now[row]]!r}. Without an id "
                "column, the table's rows must stay as they were audited.",
                name,
            )


def _positions(sheet: Sheet, column: str, ids: Any) -> Ints:
    keys = filled_ids(sheet, column)
    positions = positions_in(keys, id_keys(as_text(ids)))
    for row in np.flatnonzero(positions < 0)[:1]:
        raise sheet.error(
            row,
            f"the id {keys[row].as_py()!r} is unknown to the table. Use the sheet that "
            "was made from this table, with its ids as they were.",
            column,
        )
    return positions
