"""A laboratory's < or >, kept in a column beside the number."""

import re

import numpy as np

from alphacut._errors import InputError, listed
from alphacut.columns import fold_header, is_filled, matches
from alphacut.labels import Intervals
from alphacut.tables._roles import find_column
from alphacut.tables._sheet import Sheet

QUALIFIER = "the labels' < and >"
# ND and U are how laboratories write "not detected", and J "estimated".
_BELOW = r"(?i)^(<=?|≤|=<|lt|u|uj|n\.?d\.?|bdl|<\s?(lo[dq]|m?dl|rl))$"
_ABOVE = r"(?i)^(>=?|≥|=>|gt)$"
_EXACT = r"(?i)^(=|==|~|eq|j|na|n/a|-)$"
_NAME = re.compile(r"(?i)qual(ifier)?\b|censor|non.?detect|remark.?c")


def find_qualifier(
    sheet: Sheet, value: str, spare: list[str], stated: str | None
) -> str | None:
    """Give the column, among the `spare` ones, that qualifies the `value` column."""
    if stated:
        return find_column(stated, sheet.source)
    found = [name for name in spare if _is_qualifier(sheet, name)]
    owners = {name: _owners(name, sheet.source.columns) for name in found}
    ours = [name for name in found if value in (owners[name] or [value])]
    ours = [name for name in ours if owners[name]] or ours
    if not ours or owners[ours[0]]:
        is_clear = len(ours) < 2
    else:
        place = sheet.source.columns.index
        is_clear = len(ours) == 1 and abs(place(ours[0]) - place(value)) == 1
    if not is_clear:
        raise InputError(
            f"{listed(ours)} may hold the < and > of {value!r}. Name its column with "
            "--qualifier, or make the others features with --keep."
        )
    return ours[0] if ours else None


def _is_qualifier(sheet: Sheet, name: str) -> bool:
    if _NAME.search(name):
        return bool(len(sheet.coded(name).distinct))
    if not sheet.holds_text(name):
        return False
    cells = sheet.coded(name).distinct
    signs = matches(cells, r"^([<>]=?|[≤≥])$")
    return bool(signs.any() and matches(cells, r"^\D{1,4}$").all())


def _owners(name: str, columns: list[str]) -> list[str]:
    """Give the column that a qualifier is named after, as in result_flag, if any."""
    key = fold_header(name)
    stems = [
        other
        for other in columns
        if other != name
        and len(stem := fold_header(other)) > 1
        and (key.startswith(stem) or key.endswith(stem))
    ]
    return sorted(stems, key=len)[-1:]


def qualified(values: Intervals, sheet: Sheet, column: str | None) -> Intervals:
    """Open the end of each number that its qualifier marks as a limit."""
    if column is None:
        return values
    cells = sheet.text(column)
    below, above = matches(cells, _BELOW), matches(cells, _ABOVE)
    unknown = is_filled(cells) & ~(below | above | matches(cells, _EXACT))
    for row in np.flatnonzero(unknown)[:1]:
        raise sheet.error(
            row,
            f"{cells[row].as_py()!r} does not say on which side of the number the true "
            "value lies. Write <, > or nothing. If this column qualifies no label, "
            "leave it out with --drop, or make it a feature with --keep.",
            column,
        )
    for row in np.flatnonzero((below | above) & ~values.is_labelled)[:1]:
        problem = f"{cells[row].as_py()!r} has no number; give the limit beside it."
        raise sheet.error(row, problem, column)
    return Intervals(
        np.where(below, -np.inf, values.lower),
        np.where(above, np.inf, values.upper),
        values.spread,
        values.upper_spread,
    )
