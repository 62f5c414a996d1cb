"""Several methods, cross-validated on one table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from alphacut._errors import InputError, check_choice
from alphacut.io._table import Table
from alphacut.model_selection import FuzzyKFold, compare
from alphacut.report._findings import Findings
from alphacut.workflows._baseline import TopLabelForest, baseline_name
from alphacut.workflows._measures import measures_of
from alphacut.workflows._methods import METHODS, kind_of, make_learner
from alphacut.workflows._train import findings_of, require_features

# These serve special cases, or rarely win, so they run only when asked for.
_ON_REQUEST = {"radius", "svm", "local"}


def compare_methods(
    table: Table,
    methods: Sequence[str] = (),
    *,
    n_folds: int = 5,
    n_repeats: int = 1,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Findings:
    """Rank methods by the table's first measure. The scores are the winner's."""
    require_features(table)
    labels, measure = table.labels, measures_of(table)[0]
    baselines = [baseline_name(labels)] if kind_of(labels) == "classes" else []
    known = [*METHODS[kind_of(labels)], *baselines]
    learners: dict[str, Any] = {}
    for name in methods or [name for name in known if name not in _ON_REQUEST]:
        check_choice("The method", name, known)
        learners[name] = (
            TopLabelForest(random_state=seed)
            if name in baselines
            else make_learner(name, labels, seed=seed)
        )
    comparison = compare(
        learners,
        table.features,
        labels,
        scoring=measure.scorer,
        truth=measure.target,
        groups=table.groups,
        cv=FuzzyKFold(n_folds, n_repeats=n_repeats, random_state=seed),
        n_jobs=n_jobs,
    )
    best, line = next(comparison.table.iterrows())
    if line["error"]:
        with table.locating():
            if isinstance(comparison.errors[best], InputError):
                raise comparison.errors[best]
        raise InputError(f"Every method failed. {best}: {line['error']}")
    score = measure.score(
        comparison.predictions[best], np.arange(len(table)), table.groups
    )
    assert score is not None
    score = replace(
        score,
        name=f"cross-validated {score.name} of {best}",
        value=line["score"],
        low=line["low"],
        high=line["high"],
        note="The best of several methods tends to look a little better than it is.",
    )
    return replace(
        findings_of(table, "Comparison of methods"),
        comparison=comparison,
        scores=[score],
    )
