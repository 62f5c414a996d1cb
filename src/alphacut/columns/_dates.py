"""Dates and times of day as people write them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from alphacut._errors import RowError
from alphacut._typing import Bools, Floats
from alphacut.columns._cells import Text, matches

DATE_ORDERS = ("day-first", "month-first")

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TWELVE_HOUR = r"[T ]((?:0?\d|1[0-2]):[\d:.]+) ?"
_TIME = rf"(?:(?:T|,? ){_CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = rf"^[12]\d{{3}}[-/.]\d\d?[-/.]\d\d?{_TIME}$|^(?:19|20)\d\d-[01]\d$"
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.]([12]\d{{3}}|\d\d)({_TIME})$"
_FIRST_TWO = r"^0?(?P<first>\d+)\D0?(?P<second>\d+)\D"
_DURATION = (
    r"^(?:(?P<days>\d+) days?,? )?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
)
_VERSION = r"^(?:\d\.\d\d?|\d\d\.\d)\.\d\d$"
_NAMED = (
    rf"^(?:[A-Za-z]{{3,9}},? )?(?:{_DAY}[ -]?{_MONTH}|{_MONTH} {_DAY}),?[ -]?"
    rf"(?:\d\d){{1,2}}{_TIME}$|^{_MONTH}[ -]\d{{4}}$"
)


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
    return {o for cells in columns for o in proofs if matches(cells, proofs[o]).any()}


def needs_order(cells: Text) -> Bools:
    """Tell which dates depend on the order, as 01/02/2024 does and 01/01/2024 not."""
    first, second = pc.extract_regex(cells, _FIRST_TWO).flatten()
    differ = pc.not_equal(first, second).fill_null(False)
    return differ.to_numpy(zero_copy_only=False) & matches(cells, _YEAR_LAST)


def is_duration(cells: Text) -> Bools:
    """Tell which cells are durations, and no times of day: 26:30 or 1 day, 2:30:00."""
    return matches(cells, _DURATION) & ~matches(cells, r"^([01]?\d|2[0-3]):")


def read_durations(cells: Text) -> Floats:
    """Read cells such as 2:30 and 26:30:00 as days, with NaN for any others."""
    days, hours, minutes, seconds = (
        pd.to_numeric(part.to_pandas().replace("", "0")).to_numpy(np.float64)
        for part in pc.extract_regex(cells, _DURATION).flatten()
    )
    return days + (hours * 3600 + minutes * 60 + seconds) / 86_400


def as_days(dates: pd.Series) -> Floats:
    """Count days since 1970, or a duration's days; a date with no zone is in UTC."""
    if dates.dtype.kind == "m":
        return (dates / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)
    index = pd.DatetimeIndex(dates)
    times = (index.tz_convert(None) if index.tz else index).to_numpy("datetime64[us]")
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def read_dates(cells: Text, order: str | None, column: object) -> Floats:
    """Read cells as days since 1970, with NaN for those that are no dates."""
    cells = pc.if_else(is_date(cells), cells, "")
    texts = pc.replace_substring_regex(cells, f"^({_CLOCK})$", r"1970-01-01 \1")
    if order is None:
        for row in np.flatnonzero(needs_order(cells))[:1]:
            raise RowError(
                row,
                f"{cells[row].as_py()!r} may have the day or the month first, and "
                "the other dates do not settle it. Say which with --dates "
                "day-first or --dates month-first.",
                column,
            )
    month_day = r"\2-\1" if order == "day-first" else r"\1-\2"
    texts = pc.replace_substring_regex(texts, _YEAR_LAST, rf"\3-{month_day}\4")
    texts = pc.replace_substring_regex(texts, r"^(69|[789]\d)-(\d)", r"19\1-\2")
    texts = pc.replace_substring_regex(texts, r"^(\d\d-\d)", r"20\1")
    # Left to the flexible parser, each time with AM or PM would take 70 microseconds.
    is_pm = matches(texts, f"{_TWELVE_HOUR}[Pp][Mm]")
    is_twelve = matches(texts, r"[T ]12:[\d:.]+ ?[AaPp][Mm]")
    texts = pc.replace_substring_regex(
        texts, f",?{_TWELVE_HOUR}[AaPp][Mm]", r" \1"
    ).to_pandas()
    days = as_days(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce"))
    if (rest := np.isnan(days)).any():
        # The flexible parser is slow, and would swap a month above 12 with the day.
        rest &= ~texts.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)").to_numpy(bool)
        flexible = pd.to_datetime(
            texts[rest], format="mixed", utc=True, errors="coerce"
        )
        days[rest] = as_days(flexible)
    return days + 0.5 * is_pm - 0.5 * is_twelve
