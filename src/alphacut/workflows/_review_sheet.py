"""An audit as a table: what was given, what was recovered, and room to settle it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from alphacut._typing import Array, Bools, Floats
from alphacut.io._table import Table
from alphacut.labels import FuzzyLabels, Ratings, as_fuzzy
from alphacut.workflows._recovery import Recovery

# More raters share one column, since each would be nearly empty.
MOST_RATER_COLUMNS = 50
_OWN_COLUMNS = {
    *("row", "recovered", "confidence", "doubt", "rank"),
    *("tie", "contradicted", "settled"),
}


def review_sheet(table: Table, recovery: Recovery, answers_first: bool) -> pd.DataFrame:
    """Return a row for each of the table's, in its order.

    `rank` is 1 for the row most worth relabelling. People read the answers before the
    verdict, and programs want the verdict in fixed columns; `answers_first` chooses.
    """
    labels = table.labels
    verdict: dict[str, Any] = {
        "recovered": recovery.names(labels),
        "confidence": recovery.confidence.round(6),
        "doubt": recovery.doubt.round(6),
        "rank": rankdata(-recovery.doubt, method="ordinal").astype(np.int64),
    }
    last = {}
    if isinstance(labels, FuzzyLabels | Ratings):
        is_tied = _is_tied(as_fuzzy(labels).degrees) | _is_tied(recovery.recovered)
        verdict["tie"] = is_tied & labels.is_labelled
        last["settled"] = np.array([*labels.classes, None], object)[labels.settled]
    if recovery.contradicted is not None:
        verdict["contradicted"] = recovery.contradicted
    given: dict[str, Any] = (
        {} if table.ids is not None else {"row": np.arange(1, len(table) + 1)}
    )
    given |= (
        _answers(labels) if isinstance(labels, Ratings) else {"given": labels.to_text()}
    )
    sheet = pd.DataFrame((given | verdict if answers_first else verdict | given) | last)
    if table.ids is not None:
        sheet.insert(0, table.ids.name, table.ids.array, allow_duplicates=True)
    return sheet


def _is_tied(scores: Floats) -> Bools:
    return (scores >= scores.max(axis=1, keepdims=True) - 1e-9).sum(axis=1) > 1


def _answers(ratings: Ratings) -> dict[str, Array]:
    raters = ratings.raters.astype(str).astype(object)
    distinct = FuzzyLabels(ratings.answers, ratings.classes).to_text()
    said = np.array(distinct, dtype=object)[ratings.answer]
    if ratings.confidence is not None:
        unsure = ratings.confidence < 1
        said[unsure] += [f" ({sure:.0%})" for sure in ratings.confidence[unsure]]
    if len(raters) > MOST_RATER_COLUMNS:
        said = raters[ratings.rater] + ": " + said
        return {"answers": _joined(said, ratings.item, len(ratings))}
    cells = _joined(
        said, ratings.item * len(raters) + ratings.rater, len(ratings) * len(raters)
    )
    names = [
        f"rater {n}" if n.casefold() in _OWN_COLUMNS or n.isdigit() else n
        for n in raters
    ]
    return dict(zip(names, cells.reshape(len(ratings), -1).T, strict=True))


def _joined(texts: Array, cell: Array, n_cells: int) -> Array:
    """Join the texts that share a cell; `cell` is sorted."""
    is_first = np.diff(cell, prepend=-1) > 0
    texts[~is_first] = "; " + texts[~is_first]
    cells = np.full(n_cells, None)
    cells[cell[is_first]] = np.add.reduceat(texts, np.flatnonzero(is_first))
    return cells
