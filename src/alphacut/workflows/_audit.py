"""Which labels were probably true, and how good the raters are."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from alphacut import report
from alphacut.io.writers import check_output, write_table
from alphacut.kinds import Recovery, kind_of
from alphacut.workflows import _train
from alphacut.workflows._methods import make_learner
from alphacut.workflows._result import Result, table_of
from alphacut.workflows._review_sheet import review_sheet


@dataclass(eq=False, repr=False)
class Audit(Result):
    """What `audit` found.

    Attributes
    ----------
    rows : DataFrame
        The review sheet: each row's `recovered` label, its `confidence`, the `doubt`
        in the given one and its `rank`, in the table's order.
    raters : DataFrame or None
        By rater: `accuracy` between `low` and `high`, and the usual `confusions`.
    model : estimator or None
        Auto, fitted to the table's features if it has any.
    """

    model: Any
    _recovery: Recovery
    _seed: int
    _n_jobs: int

    @cached_property
    def rows(self) -> pd.DataFrame:
        return review_sheet(self.source, self._recovery, answers_first=False)

    @property
    def raters(self) -> pd.DataFrame | None:
        return report.describe_raters(self.findings)

    def write(self, path: str | os.PathLike[str] | None = None) -> None:
        """Write the review sheet, but never over one that holds someone's work.

        Parameters
        ----------
        path : path, optional
            As in `write_table`. A workbook shows the answers before the verdict.
        """
        is_workbook = Path(path or "").suffix.lower() == ".xlsx"
        sheet = (
            review_sheet(self.source, self._recovery, True)
            if is_workbook
            else self.rows
        )
        check_output(path, self.source.sources, sheet.columns)
        write_table(sheet, path)

    def summary(self) -> list[str]:
        lines = [*report.rater_lines(self.findings), *report.score_lines(self.findings)]
        if (contradicted := self._recovery.contradicted) is not None:
            lines.append(
                f"Labels that the features contradict: {contradicted.sum():,}."
            )
        return lines

    def _reported(self) -> "report.Findings":
        if self.model is not None and not self.findings.scores:
            table, seed = self.source, self._seed
            scored = _train.with_scores(self.findings, self.model, table, seed)
            self.findings = _train.with_baseline(scored, table, seed, self._n_jobs)
        self.findings = _train.with_words(self.findings, self.model, self.source)
        return self.findings

    def _preview(self) -> pd.DataFrame:
        return self.rows.nsmallest(10, "rank")


def audit(
    source: Any = None,
    *,
    class_prior: Any = None,
    seed: int = 0,
    n_jobs: int = -1,
    **options: Any,
) -> Audit:
    """Recover each row's label, rank the rows to relabel, and rate the raters.

    It learns from the table's features, or from a model's probabilities if `proba`
    names their columns. With neither it goes by the labels alone.

    Parameters
    ----------
    source : path, file, frame or Table
        Whatever `read_table` takes, or its result.
    class_prior : "uniform" or mapping of class to share, optional
        How common the classes are, if you know.
    seed : int, default=0
        Fixes every random draw.
    n_jobs : int, default=-1
        Cores to use; all by default. They do not change the result.
    **options
        Those of `read_table`, one of which names the labels.

    Returns
    -------
    Audit
        With `rows`, `raters`, `write` and `to_html`.

    Examples
    --------
    >>> said = [["cat", "cat", "dog"], ["dog", "dog", "dog"], ["cat", "cat", "cat"]]
    >>> table = pd.DataFrame(said * 10, columns=["ana", "ben", "cy"])
    >>> found = audit(table, raters=["ana", "ben", "cy"])
    >>> found.rows["recovered"][:2].tolist(), found.raters["accuracy"].idxmin()
    (['cat', 'dog'], 'cy')
    """
    table, model = table_of(source, options), None
    kind = kind_of(table.labels)
    if table.proba is None and table.features.shape[1]:
        settings = {} if class_prior is None else {"class_prior": class_prior}
        learner = make_learner(
            "auto", table.labels, seed=seed, n_jobs=n_jobs, settings=settings
        )
        model = _train.train(learner, table)
        recovery = kind.recovery_of(model, table.labels)
    else:
        with table.locating():
            recovery = kind.recover(table.labels, table.proba, class_prior)
    assert recovery is not None
    shown = table if table.proba is None else replace(table, features=table.proba)
    findings = _train.findings_of(shown, "Label audit", recovery)
    findings = replace(findings, items=table.features)
    return Audit(table, findings, model, recovery, seed, n_jobs)
