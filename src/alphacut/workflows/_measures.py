"""What a table's predictions are measured by, each beside the best constant."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from alphacut import metrics
from alphacut._typing import Array
from alphacut.io import Table
from alphacut.kinds import kind_of
from alphacut.model_selection import estimate_mean
from alphacut.report import Score

_MEANINGS = {
    "mean possibility": "How possible the given labels hold the prediction to be. "
    "Vague labels flatter it, so it is not accuracy.",
    "accuracy": "The share of predictions that equal the given label.",
}


class Measure(NamedTuple):
    """A metric, and the labels that it is measured against."""

    scorer: metrics.Scorer
    target: Any

    def score(self, predicted: Array, rows: Any, groups: Any) -> Score | None:
        """Score the predictions of some rows, unless none of them has a target."""
        target = self.target[rows]
        if not target.is_labelled.any():
            return None
        values = self.scorer.row_values(target, predicted)
        scored = ~np.isnan(values)
        estimate = estimate_mean(
            values[None],
            scored.astype(np.float64),
            None if groups is None else groups[rows],
            is_share=self.scorer.is_share,
        )
        return Score(
            self.scorer.name,
            estimate.value,
            low=max(estimate.low, -1 if self.scorer.higher_is_better else 0),
            high=min(estimate.high, 1)
            if self.scorer.higher_is_better
            else estimate.high,
            constant=self._replace(target=target).best_constant(),
            n_rows=int(scored.sum()),
            higher_is_better=self.scorer.higher_is_better,
            note=_MEANINGS.get(self.scorer.name, ""),
        )

    def best_constant(self) -> float:
        """Return the score of giving every row the same, best, answer."""
        answers = kind_of(self.target).constants(self.target, self.scorer)
        scores = [
            np.nanmean(
                self.scorer.row_values(self.target, np.array([a] * len(self.target)))
            )
            for a in answers
        ]
        return float(max(scores) if self.scorer.higher_is_better else min(scores))


def measures_of(table: Table) -> list[Measure]:
    """Return the table's measures, the most telling first."""
    kind, truth = kind_of(table.labels), table.truth
    targets = {"": kind.target(table.labels)}
    if truth is not None and truth.is_labelled.any():
        targets = {" against the truth": truth, **targets}
    measures = [
        [
            Measure(replace(scorer, name=scorer.name + against), target)
            for scorer in kind.scorers(target)
        ]
        for against, target in targets.items()
    ]
    # The lesser metrics are given once, against the best target.
    return [first for first, *_ in measures] + measures[0][1:]
