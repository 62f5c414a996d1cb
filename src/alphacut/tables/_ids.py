"""Joining rows by id."""

from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from alphacut._errors import counted, listed
from alphacut._typing import Ints
from alphacut.columns import Text, fold, is_filled, matches, without
from alphacut.tables._sheet import Sheet

_POINT_ZERO = r"^(-?\d+)[.,]0$"


def id_keys(cells: Text) -> Text:
    """Give ids as they are compared: exactly, except that 1.0 is 1."""
    if not matches(cells, _POINT_ZERO).any():
        return cells
    return pc.replace_substring_regex(cells, _POINT_ZERO, r"\1")


def group_keys(cells: Text, missing: Iterable[str]) -> Text:
    """Give groups as they are compared: as ids, in any letter case."""
    return pc.utf8_lower(id_keys(without(cells, missing)))


def positions_in(keys: Text, among: Text) -> Ints:
    """Give each key's first position among others, or -1."""
    return pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy()


def first_rows(items: Text) -> Ints:
    """Give, for each row, the first row of the same item."""
    keys = id_keys(items).fill_null("")
    return positions_in(keys, keys)


def varies(cells: Text, first: Ints) -> bool:
    """Tell whether some item has two values that differ in more than spelling."""
    cells = cells.fill_null("")
    firsts = cells.take(first)
    differ = pc.not_equal(cells, firsts)
    pairs = zip(cells.filter(differ), firsts.filter(differ), strict=True)
    return any(fold(one.as_py()) != fold(other.as_py()) for one, other in pairs)


def filled_ids(sheet: Sheet, column: str) -> Text:
    """Give a column's keys, refusing a blank."""
    keys = id_keys(sheet.text(column))
    for row in np.flatnonzero(~is_filled(keys))[:1]:
        raise sheet.error(row, "the id is blank; fill it in or delete the row.", column)
    return keys


def distinct_ids(sheet: Sheet, column: str) -> Text:
    """Give a column's keys, refusing a blank or a repeat."""
    keys = filled_ids(sheet, column)
    first = positions_in(keys, keys)
    for row in np.flatnonzero(first != np.arange(len(keys)))[:1]:
        raise sheet.error(
            row,
            f"the id {keys[row].as_py()!r} is a duplicate of the one on "
            f"{sheet.source.unit} {sheet.lines[first[row]]}. Give each row its own id; "
            "rows of one patient belong under --group.",
            column,
        )
    return keys


def join(sheet: Sheet, column: str, ids: Text, table: str) -> Ints:
    """Give each row's position among a table's ids, or -1, and report the unmatched."""
    keys = filled_ids(sheet, column)
    positions = positions_in(keys, ids)
    unmatched = np.flatnonzero(positions < 0)
    rated = np.zeros(len(ids), bool)
    rated[positions[positions >= 0]] = True
    if len(unmatched):
        strangers, unrated = keys.take(unmatched), ids.filter(~rated)
        alike = positions_in(_loosely(strangers), _loosely(unrated))
        for index in np.flatnonzero(alike >= 0)[:1]:
            raise sheet.error(
                unmatched[index],
                f"the id {strangers[index].as_py()!r} is not in {table}, which has "
                f"{unrated[alike[index]].as_py()!r}. Write the ids alike in both.",
                column,
            )
        if not rated.any():
            raise sheet.error(
                0,
                f"neither {keys[0].as_py()!r} nor any other id is in {table}, whose "
                f"ids are like {ids[0].as_py()!r}. Name the shared column with --id.",
                column,
            )
        names = strangers.unique().to_pylist()
        sheet.source.note(
            f"Left out the labels of {counted(len(names), 'unmatched id')}, in "
            f"{sheet.source.name} but not in {table}: {listed(names)}."
        )
    if not rated.all():
        names = ids.filter(~rated).to_pylist()
        sheet.source.note(
            f"Kept {counted(len(names), 'row')} of {table} unlabelled, with no match "
            f"in {sheet.source.name}: {listed(names)}."
        )
    return positions


def _loosely(keys: Text) -> Text:
    return pc.utf8_ltrim(pc.utf8_lower(keys), "0")
