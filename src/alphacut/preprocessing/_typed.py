"""Giving each column of a table its type, and leaving out what is no feature."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from alphacut._errors import RowError, listed
from alphacut._typing import Floats
from alphacut.preprocessing import _screening as screening
from alphacut.preprocessing._categories import read_categories
from alphacut.preprocessing._cells import Text, as_text, without
from alphacut.preprocessing._columns import ColumnReader, Spelling
from alphacut.preprocessing._dates import as_days
from alphacut.preprocessing._hints import Hints


@dataclass
class Typed:
    """Features as floats (dates in days since 1970) or as `pandas.Categorical`."""

    values: dict[str, Any] = field(default_factory=dict)
    spellings: dict[str, Spelling] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def id(self) -> str | None:
        """The column that best identifies the rows."""
        ids = [name for name, why in self.left_out.items() if why == screening.ID]
        ids.sort(key=lambda name: not screening.may_name_id(name))
        ids.sort(key=lambda name: not screening.names_id(name))
        return ids[0] if ids else None


def native_values(column: pd.Series) -> tuple[Floats, str] | None:
    """Give the numbers and kind of a column that is not text, or None."""
    if isinstance(column, np.ndarray):
        return column, "number"
    if column.dtype == object:
        column = column.infer_objects()
    code = column.dtype.kind
    if code in "mM":
        return as_days(column), "date" if code == "M" else "number"
    if code in "biuf":
        as_it_is = isinstance(column.dtype, np.dtype)
        values = (
            column.to_numpy() if as_it_is else column.to_numpy(float, na_value=np.nan)
        )
        return values, "boolean" if code == "b" else "number"
    return None


def check_finite(values: Floats, names: list[str]) -> None:
    """Refuse an infinite value in a rows x columns matrix."""
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()):
            return
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise RowError(
            row,
            f"{values[row, column]} is infinite, which a feature cannot be. Give a "
            "number, or leave it blank (--missing inf).",
            names[column],
        )


def blank_codes(values: Floats, missing: list[str]) -> Floats:
    """Blank the numbers that are declared to mean no value, such as -999."""
    if not missing:
        return values
    codes = pd.to_numeric(pd.Series(missing), errors="coerce").to_numpy(np.float64)
    return np.where(np.isin(values, codes), np.nan, values)


def type_columns(columns: Mapping[str, pd.Series], hints: Hints) -> Typed:
    """Type every column by its whole content."""
    typed = Typed()
    native = {name: native_values(column) for name, column in columns.items()}
    texts = {
        name: as_text(column)
        for name, column in columns.items()
        if not _is_categorical(column)
        and (native[name] is None or name in hints.categorical)
    }
    reader = ColumnReader(texts, hints)
    keep = {*hints.keep, *hints.categorical}
    for name, column in columns.items():
        found = native[name]
        screen = name not in keep and not _is_categorical(column)
        if screen and (reason := _reason(name, column, found, texts.get(name), hints)):
            typed.left_out[name] = reason
        elif _is_categorical(column):
            typed.values[name] = column.array
            typed.spellings[name] = Spelling("category")
        elif name in texts:
            _add_text(typed, name, reader, screen)
        elif found is not None:
            typed.values[name] = blank_codes(found[0], hints.missing)
            known = hints.spellings.get(name, {})
            typed.spellings[name] = Spelling(**{"kind": found[1], **known})
    for name, values in list(typed.values.items()):
        optional = name not in keep and len(typed.values) > 1
        is_number = typed.spellings[name].kind == "number"
        if optional and is_number and screening.is_counter(name, values):
            del typed.values[name], typed.spellings[name]
            typed.left_out[name] = screening.COUNTER
    return typed


def _is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _reason(
    name: str,
    column: pd.Series,
    native: tuple[Floats, str] | None,
    cells: Text | None,
    hints: Hints,
) -> str | None:
    if native is not None:
        values, kind = native
        if np.isnan(values[0]) and np.isnan(values).all():
            return screening.EMPTY
        if kind != "number" or not screening.may_name_id(name):
            return None
        cells = as_text(column)
    cells = without(cells, hints.missing)
    if cells.null_count == len(cells):
        return screening.EMPTY
    return screening.reason_by_name(name, cells)


def _add_text(typed: Typed, name: str, reader: ColumnReader, screen: bool) -> None:
    cells, hints = reader.texts[name], reader.hints
    forced = name in hints.categorical
    spelling = Spelling("category") if forced else reader.spelling(name)
    is_category = spelling.kind == "category"
    if screen and (is_category or screening.is_padded(cells)):
        reason = screening.reason_by_text(cells)
        if reason == screening.ID or (reason and is_category):
            typed.left_out[name] = reason
            return
    if is_category:
        values, slips = read_categories(cells, hints)
        if slips:
            typed.notes.append(
                f"In column {name!r}, read {listed(slips)} as {listed(slips.values())}."
            )
    else:
        values, spelling = reader.read(name, spelling)
        values = blank_codes(values, hints.missing)
    if screen and pd.isna(values).all():
        typed.left_out[name] = screening.EMPTY
    else:
        typed.values[name], typed.spellings[name] = values, spelling
