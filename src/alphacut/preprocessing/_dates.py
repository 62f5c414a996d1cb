"""Dates and times of day as people write them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from alphacut._errors import RowError
from alphacut._typing import Bools, Floats
from alphacut.preprocessing._cells import Text, coded, matches

DATE_ORDERS = ("day-first", "month-first")

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TIME = rf"(?:(?:T|,? ){_CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = rf"^[12]\d{{3}}[-/.]\d\d?[-/.]\d\d?{_TIME}$|^(?:19|20)\d\d-[01]\d$"
_YEAR_LAST = (
    r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.]"
    rf"(?P<year>[12]\d{{3}}|\d\d)(?P<time>{_TIME})$"
)
_VERSION = r"^(?:\d\.\d\d?|\d\d\.\d)\.\d\d$"
_NAMED = (
    rf"^(?:[A-Za-z]{{3,9}},? )?(?:{_DAY}[ -]?{_MONTH}|{_MONTH} {_DAY}),?[ -]?"
    rf"(?:\d\d){{1,2}}{_TIME}$|^{_MONTH}[ -]\d{{4}}$"
)
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")


def is_date(cells: Text) -> Bools:
    """Tell which cells have the shape of a date or a time of day."""
    shapes = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|^{_CLOCK}$"
    return matches(cells, shapes) & ~matches(cells, _VERSION)


def orders_shown(columns: Iterable[Text]) -> set[str]:
    """Give the orders that some date proves, as 31/01/2024 does."""
    proofs = {
        "day-first": r"^(?:(?:1[3-9]|[23]\d)[-/.]\d\d?[-/.]|\d\d?\.[01]?\d\.)\d\d",
        "month-first": r"^\d\d?[-/.](?:1[3-9]|[23]\d)[-/.]\d\d",
    }
    shown = set()
    for cells in columns:
        distinct = cells.unique()
        shown |= {order for order in proofs if matches(distinct, proofs[order]).any()}
    return shown


def as_days(dates: pd.Series) -> Floats:
    """Count days since 1970, or a duration's days; a date with no zone is in UTC."""
    if dates.dtype.kind != "m":
        dates = pd.to_datetime(dates, utc=True).dt.as_unit("us") - _EPOCH
    return (dates / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)


def read_dates(cells: Text, order: str | None, column: object) -> Floats:
    """Read cells as days since 1970, with NaN for those that are no dates."""
    distinct, codes = coded(cells)
    distinct = pc.if_else(is_date(distinct), distinct, "")
    first, _, second, year, time = (
        part.to_pandas() for part in pc.extract_regex(distinct, _YEAR_LAST).flatten()
    )
    year_last = first.notna()
    texts = pc.replace_substring_regex(distinct, f"^({_CLOCK})$", r"1970-01-01 \1")
    texts = texts.to_pandas()
    if year_last.any():
        if order is None:
            differ = year_last & (first.str.zfill(2) != second.str.zfill(2))
            for row in np.flatnonzero(np.append(differ, False)[codes])[:1]:
                raise RowError(
                    row,
                    f"{cells[row].as_py()!r} may have the day or the month first, and "
                    "the other dates do not settle it. Say which with --dates "
                    "day-first or --dates month-first.",
                    column,
                )
        day, month = (first, second) if order == "day-first" else (second, first)
        century = np.where(year.fillna("") < "69", "20", "19")
        year = year.where(year.str.len() == 4, century.astype(object) + year.fillna(""))
        texts = texts.where(~year_last, year + "-" + month + "-" + day + time)
    days = as_days(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce"))
    # The flexible parser is slow, and would swap a month above 12 with the day.
    rest = np.isnan(days) & ~texts.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)").to_numpy(
        bool
    )
    days = np.append(days, np.nan)
    days[:-1][rest] = as_days(
        pd.to_datetime(texts[rest], format="mixed", utc=True, errors="coerce")
    )
    return days[codes]
