"""Finding what a column of text holds, and reading it as that."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._typing import Bools, Floats
from alphacut.preprocessing._cells import (
    NO_NUMBER_WORDS,
    Coded,
    Text,
    fold_header,
    is_filled,
    without,
)
from alphacut.preprocessing._dates import is_date, orders_shown, read_dates
from alphacut.preprocessing._hints import Hints
from alphacut.preprocessing._numbers import (
    is_number,
    marks_shown,
    plain_numbers,
    read_numbers,
    split_units,
)
from alphacut.preprocessing._screening import is_padded

KINDS = ("number", "boolean", "date", "category")
_TRUE, _FALSE = ("true", "yes"), ("false", "no")
# Enough cells to tell a column's kind or a table's conventions.
_SAMPLE = 2000
_AS_CATEGORIES = (
    " To train on the column as categories, use --categorical (in Python, the category "
    "dtype)."
)


@dataclass(frozen=True)
class Spelling:
    """A column's kind and how its cells are written; "" where nothing shows it."""

    kind: str = "number"
    decimal: str = ""
    unit: str = ""
    dates: str = ""


@dataclass
class ColumnReader:
    """Reads a table's text columns, where one column's cells can settle another's.

    A column's decimal mark or date order is the first known of: the user's, what its
    own cells prove, what the table's other columns prove, and the one seen in training.
    """

    texts: Mapping[str, Coded]
    hints: Hints
    trained: Collection[Spelling] = field(default_factory=list)
    # Whether a column could be kept as categories instead, which errors then say.
    features: bool = True

    def spelling(self, name: str) -> Spelling:
        """Find a column's kind from its cells."""
        column = self.texts[name]
        cells = without(column.sample(_SAMPLE), self._blanks).drop_null()
        if not len(cells):
            cells = column.without(self._blanks).sample(_SAMPLE)
        if plain_numbers(cells) is not None:
            return Spelling()
        if not len(without(cells, _TRUE + _FALSE).drop_null()):
            # A rare "maybe", or a "yes" among blanks, makes these categories.
            words = set(pc.utf8_lower(self._values(name)).drop_null().tolist())
            both = words & {*_TRUE} and words & {*_FALSE} and words <= {*_TRUE, *_FALSE}
            return Spelling("boolean" if both else "category")
        numbers, units = split_units(cells)
        numeric = is_number(numbers)
        if numeric.any():
            unit = pd.Series(units.filter(numeric).to_pylist()).mode()[0]
            in_unit = numeric & _is_in(units, [unit, ""])
            if _are_strays(cells, numeric, in_unit):
                return Spelling(unit=unit)
        if is_date(cells).mean() > 0.6:
            return Spelling("date")
        return Spelling("category")

    def read(self, name: str, spelling: Spelling) -> tuple[Floats, Spelling]:
        """Read a column as numbers, and tell how it was written."""
        codes = self.texts[name].codes
        try:
            values, spelling = self._read_distinct(name, spelling)
        except RowError as error:
            raise RowError(np.argmax(codes == error.row), error.problem, name) from None
        return np.append(values, np.nan)[codes], spelling

    def _read_distinct(self, name: str, spelling: Spelling) -> tuple[Floats, Spelling]:
        if spelling.kind == "number" and not self.hints.missing:
            values = self._read_plain(self.texts[name].distinct, spelling)
            if values is not None:
                return values, spelling
        cells = self._values(name)
        if spelling.kind == "date":
            order = self._convention("dates", orders_shown, cells, spelling)
            values = read_dates(cells, order, name)
            spelling = replace(spelling, dates=order or "")
        elif spelling.kind == "boolean":
            lowered = pc.utf8_lower(cells)
            true = _is_in(lowered, [*_TRUE, "1", "1.0", "y", "t"])
            false = _is_in(lowered, [*_FALSE, "0", "0.0", "n", "f"])
            values = np.where(true | false, true, np.nan)
        else:
            values, spelling = self._read_numbers(name, cells, spelling)
        for row in np.flatnonzero(np.isnan(values) & is_filled(cells))[:1]:
            problem = _stray_problem(self._values(name)[row].as_py(), spelling)
            raise RowError(row, problem + _AS_CATEGORIES * self.features, name)
        return values, spelling

    def _values(self, name: str) -> Text:
        return without(self.texts[name].distinct, self._blanks)

    @property
    def _blanks(self) -> list[str]:
        return [*NO_NUMBER_WORDS, *self.hints.missing]

    def _read_plain(self, cells: Text, spelling: Spelling) -> Floats | None:
        expected = {self.hints.decimal, self.hints.usual_decimal, spelling.decimal}
        if "," in expected or spelling.unit == "%" or self._has_commas:
            return None
        return plain_numbers(cells)

    def _read_numbers(
        self, name: str, cells: Text, spelling: Spelling
    ) -> tuple[Floats, Spelling]:
        if not _is_bare(cells) or spelling.unit == "%":
            cells, units = split_units(cells)
            allowed = _is_in(units, [spelling.unit])
            # Among percentages a bare 5 may be 5% or 500%.
            bare_allowed = _is_in(cells, ["0"]) | (spelling.unit != "%")
            allowed = allowed | (_is_in(units, [""]) & bare_allowed)
            cells = pc.if_else(allowed, cells, None)
        mark = self._convention("decimal", marks_shown, cells, spelling)
        values = read_numbers(cells, mark, name)
        scale = 100 if spelling.unit == "%" else 1
        return values / scale, replace(spelling, decimal=mark or "")

    def _convention(
        self,
        option: str,
        shown_by: Callable[[Iterable[Text]], set[str]],
        cells: Text,
        spelling: Spelling,
    ) -> str | None:
        if stated := getattr(self.hints, option):
            return stated
        own = shown_by([cells[:: len(cells) // _SAMPLE + 1]]) or shown_by([cells])
        if own:
            return own.pop() if len(own) == 1 else None
        others = self.table_marks if option == "decimal" else self._table_orders
        seen = {getattr(trained, option) for trained in self.trained}
        before = getattr(spelling, option) or None
        if len(others) == 1 and not (before and others <= seen):
            return next(iter(others))
        return before

    @cached_property
    def _samples(self) -> Text:
        samples = [column.sample(200) for column in self.texts.values()]
        return pa.concat_arrays(samples)

    @cached_property
    def _has_commas(self) -> bool:
        has_comma = pc.any(pc.match_substring(self._samples, ",")).as_py()
        return bool(has_comma) and "," in self.table_marks

    @cached_property
    def table_marks(self) -> set[str]:
        """The decimal marks that the table's columns of numbers prove."""
        numeric = [pa.array([], pa.large_string())]
        for column in self.texts.values():
            cells = without(column.sample(_SAMPLE), self._blanks).drop_null()
            if not _is_bare(cells):
                cells = split_units(cells)[0]
                # Codes such as "1,2" in a column of words prove nothing.
                cells = cells if is_number(cells).all() else cells[:0]
            numeric.append(cells)
        usual = {self.hints.usual_decimal} if self.hints.usual_decimal else set()
        return marks_shown([pa.concat_arrays(numeric)]) | usual

    @cached_property
    def _table_orders(self) -> set[str]:
        return orders_shown([self._samples.filter(is_date(self._samples))])


def _is_bare(cells: Text) -> bool:
    return any(plain_numbers(cells, mark) is not None for mark in ".,")


def _is_in(cells: Text, words: Iterable[str]) -> Bools:
    found = pc.is_in(cells, pa.array(words, cells.type))
    return found.to_numpy(zero_copy_only=False)


def _are_strays(cells: Text, numeric: Bools, in_unit: Bools) -> bool:
    """Tell numbers with stray words from categories such as 0, 1, 2, 3+."""
    n_words = int((~in_unit).sum())
    if n_words == 0:
        return True
    if is_padded(cells):
        return False
    share = n_words / len(cells)
    numbers = cells.filter(numeric)
    measured = pc.count_distinct(numbers).as_py() > 10 or marks_shown([numbers])
    many_words = pc.count_distinct(cells.filter(~numeric)).as_py() > 20
    if measured:
        return bool(numeric.mean() >= (0.9 if many_words else 0.4))
    return share <= 0.02 or (n_words == 1 and len(cells) > 2)


def _stray_problem(cell: str, spelling: Spelling) -> str:
    shown = cell if len(cell) <= 60 else cell[:57] + "..."
    unit = f" in {spelling.unit}" if spelling.unit else ""
    kind = {"number": f"a number{unit}", "boolean": "yes or no", "date": "a date"}
    return (
        f"{shown!r} is not {kind[spelling.kind]}, as this column's cells must be. "
        f"Correct it, or use --missing {shown!r} if it means no value."
    )


def find_columns(
    wanted: Iterable[str], present: Iterable[Any], where: str = "The table"
) -> list[int]:
    """Give the position of each wanted column, whatever its letter case and spacing."""
    names = [str(name) for name in present]
    wanted = list(wanted)
    exact = {name: index for index, name in enumerate(names)}
    if len(exact) < len(names):
        repeated = pd.Index(names)[pd.Index(names).duplicated()]
        for name in repeated.intersection(wanted):
            raise InputError(f"{where} has two columns named {name!r}. Rename one.")
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    loose: dict[str, list[int]] = {}
    for name in exact.keys() - set(wanted):
        loose.setdefault(fold_header(name), []).append(exact[name])
    positions = []
    for name in wanted:
        found = [exact[name]] if name in exact else loose.get(fold_header(name), [])
        if len(found) != 1:
            spare = [other for other in names if other not in wanted]
            hint = suggest(name, spare) or f" Its columns are {listed(names, 12)}."
            raise InputError(f"{where} has no column {name!r}.{hint}")
        positions.append(found[0])
    return positions
