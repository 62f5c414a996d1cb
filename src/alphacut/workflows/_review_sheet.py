"""An audit as a table: what was given, what was recovered, and room to settle it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from alphacut.io import Table
from alphacut.kinds import Recovery, kind_of


def review_sheet(table: Table, recovery: Recovery, answers_first: bool) -> pd.DataFrame:
    """Return a row for each of the table's, in its order.

    `rank` is 1 for the row most worth relabelling. People read the answers before the
    verdict, and programs want the verdict in fixed columns; `answers_first` chooses.
    """
    labels, kind = table.labels, kind_of(table.labels)
    verdict: dict[str, Any] = {
        "recovered": kind.written(recovery.recovered, labels),
        "confidence": recovery.confidence.round(6),
        "doubt": recovery.doubt.round(6),
        "rank": rankdata(-recovery.doubt, method="ordinal").astype(np.int64),
        **kind.marks(labels, recovery),
    }
    last = {"settled": verdict.pop("settled")} if "settled" in verdict else {}
    if recovery.contradicted is not None:
        verdict["contradicted"] = recovery.contradicted
    given = {} if table.ids is not None else {"row": np.arange(1, len(table) + 1)}
    given |= kind.given(labels)
    sheet = pd.DataFrame((given | verdict if answers_first else verdict | given) | last)
    if table.ids is not None:
        sheet.insert(0, table.ids.name, table.ids.array, allow_duplicates=True)
    return sheet
