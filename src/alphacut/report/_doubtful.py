"""The rows most worth a second look."""

from typing import Any

import numpy as np
import pandas as pd

from alphacut import disambiguation
from alphacut._typing import Array, Floats, Ints
from alphacut.kinds import kind_of
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.report._findings import Findings
from alphacut.report._items import shown_items

# With more answers than this on a row, they are tallied instead of listed by rater.
MOST_LISTED = 7
# Recovered probabilities closer than this are a tie.
TIE = 1e-9
LEAST_DOUBT = 0.01


def _given(labels: Any) -> list[list[tuple[str, str]]]:
    """Return each row's label as (who, what) pairs."""
    if not isinstance(labels, Ratings):
        return [[("", text)] for text in labels.to_text()]
    distinct, answer = np.unique(labels.answer, return_inverse=True)
    texts = FuzzyLabels(labels.answers[distinct], labels.classes).to_text()
    rows: list[list[tuple[str, str]]] = [[] for _ in range(len(labels))]
    for item, rater, said in zip(labels.item, labels.rater, answer, strict=True):
        rows[item].append((f"{labels.raters[rater]}:", texts[said]))
    for row in rows:
        if len(row) > MOST_LISTED:
            tally = pd.Series([text for _, text in row]).value_counts()
            row[:] = [(f"{count}×", text) for text, count in tally.items()]
    return rows


def _recovered_classes(proba: Floats, classes: Array) -> dict[str, Array]:
    order: Ints = np.argsort(-proba, axis=1, kind="stable")[:, :2]
    best = np.take_along_axis(proba, order, axis=1)
    return {
        "recovered": classes[order[:, 0]],
        "confidence": best[:, 0],
        "runner_up": classes[order[:, -1]],
        "runner_up_chance": best[:, -1],
        "tie": (best[:, 0] - best[:, -1] < TIE) & (len(classes) > 1),
    }


def doubtful_rows(findings: Findings, most: int) -> pd.DataFrame | None:
    """List the labelled rows with the most doubt, or None if nothing ranks them."""
    labels, recovered, doubt = findings.labels, findings.recovered, findings.doubt
    kind, has_classes = kind_of(labels), isinstance(labels, FuzzyLabels | Ratings)
    if has_classes and doubt is None and recovered is not None:
        doubt = disambiguation.doubt(recovered, labels)
    if doubt is None:
        return None
    rows = np.flatnonzero(kind.is_open(labels) & (doubt >= LEAST_DOUBT))
    rows = rows[np.argsort(-doubt[rows], kind="stable")[:most]]
    if not rows.size:
        return None
    ids = findings.ids
    table = pd.DataFrame({"id": rows + 1 if ids is None else ids[rows]})
    table["given"], table["doubt"] = _given(labels[rows]), doubt[rows]
    if findings.items is not None and any(shown := shown_items(findings.items, rows)):
        table["shown"] = shown
    if findings.contradicted is not None:
        table["contradicted"] = findings.contradicted[rows].astype(bool)
    if has_classes:
        if recovered is None:
            return table
        return table.assign(**_recovered_classes(recovered[rows], labels.classes))
    for name, values in {
        "recovered": recovered,
        "predicted": findings.held_out,
    }.items():
        if values is not None:
            written = kind.written(values[rows], labels)
            table[name] = [f"{v:,.5g}" if isinstance(v, float) else v for v in written]
    return table
