"""Qualtrics' survey exports: three rows of headers, and columns of its own."""

from typing import Any

import numpy as np

from alphacut._typing import Bools
from alphacut.columns import as_text, matches

_OWN = {
    *("StartDate", "EndDate", "Status", "IPAddress", "Progress", "Finished"),
    *("Duration (in seconds)", "RecordedDate", "ExternalReference", "UserLanguage"),
    *("RecipientLastName", "RecipientFirstName", "RecipientEmail"),
    *("LocationLatitude", "LocationLongitude", "DistributionChannel"),
}


def bookkeeping(columns: list[str]) -> list[str]:
    """Give the columns that say how a survey was taken, if this is one."""
    return [name for name in columns if name in _OWN] * ("ResponseId" in columns)


def lower_headers(table: Any) -> int:
    """Count a table's first rows that hold the questions' texts and import ids."""
    for row in reversed(range(min(len(table), 2))):
        cells = [str(column[row]) for column in table.columns[:12]]
        if "Response ID" in cells or any(c.startswith('{"ImportId":') for c in cells):
            return row + 1
    return 0


def is_trial(table: Any) -> Bools:
    """Tell which responses are previews, tests or spam."""
    found = np.zeros(len(table), bool)
    for name in {"Status", "DistributionChannel"} & {*bookkeeping(table.column_names)}:
        found |= matches(as_text(table[name]), r"(?i)^((survey )?(preview|test)|spam)$")
    return found
