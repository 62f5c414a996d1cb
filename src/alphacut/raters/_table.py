"""What can be said about each rater."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from alphacut._errors import InputError
from alphacut._typing import Floats, Ints
from alphacut.labels import Ratings
from alphacut.metrics._bootstrap import critical_value, group_codes, wilson_interval
from alphacut.raters._answers import check_ratings, class_shares, split_answers, summing
from alphacut.raters._dawid_skene import DawidSkene

# A rater needs this many items or groups that someone else also judged.
FEWEST_CHECKED = 10
# An interval wider than this says nothing.
WIDEST_INTERVAL = 0.7
# A confusion is usual if it is expected to have happened this often.
FEWEST_CONFUSED = 3
MOST_CONFUSIONS = 3
# Raters' errors are coupled within blocks of this many, the busiest first.
BLOCK = 400
# Even where the answers say nothing, an accuracy's log-odds vary no more than this.
LOG_ODDS_VARIANCE = 4.0


class Confusion(NamedTuple):
    """An answer that a rater gives for this share of the items of a true class."""

    true: object
    answer: object
    share: float

    def __str__(self) -> str:
        return f"says {self.answer} for {self.share:.0%} of {self.true}"


class _Answers:
    """The answers that name anything, beside the items' class probabilities."""

    def __init__(self, ratings: Ratings, proba: Floats) -> None:
        self.distinct, certainty = split_answers(ratings)
        said = certainty[ratings.answer] > 0
        self.item, self.rater = ratings.item[said], ratings.rater[said]
        self.answer, self.weight = ratings.answer[said], ratings.weight[said]
        self.proba, self.n_raters = proba, len(ratings.raters)
        self.named = self.distinct[self.answer].tocoo()
        self.named_proba = proba[self.item[self.named.row], self.named.col]
        self.right = np.bincount(
            self.named.row, self.named.data * self.named_proba, len(self.item)
        )
        self.votes = self.total(1.0)
        self.accuracy = self.mean(self.right)

    def total(self, values: Floats | float) -> Floats:
        return np.bincount(self.rater, self.weight * values, self.n_raters)

    def mean(self, values: Floats) -> Floats:
        return self.total(values) / np.where(self.votes > 0, self.votes, np.nan)

    def by_rater(self, values: Floats, column: Ints) -> sparse.csr_array:
        """Add up weighted values of the answers in a raters x columns matrix."""
        shape = self.n_raters, column.max(initial=0) + 1
        return sparse.csr_array((self.weight * values, (self.rater, column)), shape)


def _accuracy_variance(answers: _Answers, group: Ints, is_estimated: Floats) -> Floats:
    """Return the variance of each accuracy, given that the true classes are unknown.

    Overrating one rater shifts the recovered labels their way, which moves every
    estimate again. A sandwich variance follows that feedback to its end: the bread is
    the information that is left once the labels' own uncertainty is subtracted.
    """
    named, n_classes = answers.named, answers.proba.shape[1]
    accuracy = np.nan_to_num(answers.accuracy)
    spread = np.maximum(accuracy * (1 - accuracy), 1e-12)
    residuals = answers.right - accuracy[answers.rater]
    by_group = answers.by_rater(residuals, group[answers.item])
    by_item = answers.by_rater(answers.right, answers.item)
    cell, _ = pd.factorize(answers.item[named.row] * np.int64(n_classes) + named.col)
    values = answers.weight[named.row] * named.data * np.sqrt(answers.named_proba)
    by_cell = sparse.csr_array(
        (values, (answers.rater[named.row], cell)),
        (answers.n_raters, cell.max(initial=0) + 1),
    )

    variance = np.empty(answers.n_raters)
    busiest = np.argsort(-answers.votes, kind="stable")
    for block in np.split(busiest, range(BLOCK, len(busiest), BLOCK)):
        meat, cells, items = (
            (rows[block] @ rows[block].T).toarray()
            for rows in (by_group, by_cell, by_item)
        )
        complete = answers.votes[block] * spread[block] + 1 / LOG_ODDS_VARIANCE
        scale = is_estimated[block] / np.sqrt(complete)
        missing, directions = np.linalg.eigh((cells - items) * np.outer(scale, scale))
        # Sampling noise can put the missing share of the information above all of it.
        least = 1 / (LOG_ODDS_VARIANCE * (complete @ directions**2))
        feedback = (directions / np.maximum(1 - missing, least)) @ directions.T
        feedback *= np.sqrt(complete[:, None] / complete)
        variance[block] = np.einsum("rs,rs->r", feedback @ meat, feedback)
    return variance / np.maximum(answers.votes, 1) ** 2


def _usual_confusions(
    answers: _Answers, classes: list[object]
) -> list[list[Confusion]]:
    shares = class_shares(answers.distinct)[answers.answer].tocoo()
    key = answers.rater[shares.row] * np.int64(len(classes)) + shares.col
    pair, pairs = pd.factorize(key)
    rater, named = np.divmod(pairs, len(classes))
    counts = answers.proba.T @ sparse.csr_array(
        (answers.weight[shares.row] * shares.data, (answers.item[shares.row], pair)),
        (len(answers.proba), len(pairs)),
    )
    totals = summing(rater, answers.n_raters) @ counts.T
    counts[named, np.arange(len(pairs))] = 0
    true, pair = np.nonzero(counts >= FEWEST_CONFUSED)
    commonest = np.argsort(-counts[true, pair], kind="stable")
    usual: list[list[Confusion]] = [[] for _ in range(answers.n_raters)]
    for k, p in zip(true[commonest], pair[commonest], strict=True):
        if len(usual[rater[p]]) < MOST_CONFUSIONS:
            share = float(counts[k, p] / totals[rater[p], k])
            usual[rater[p]].append(Confusion(classes[k], classes[named[p]], share))
    return usual


def rater_table(
    ratings: Ratings,
    label_proba: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Estimate each rater's accuracy and usual confusions.

    Parameters
    ----------
    ratings : Ratings
    label_proba : array-like of shape (n_items, n_classes), optional
        The recovered labels: `label_proba_` of `AutoClassifier`, or of `DawidSkene`,
        which is the default.
    groups : array-like of shape (n_items,), optional
        Items of one group, such as a patient, count as one unit in the intervals.
    level : float, default=0.95

    Returns
    -------
    DataFrame
        A row per rater. `answers` is their number. `accuracy` is the expected share
        that are right (a set is right if it holds the true class), between `low` and
        `high`; the interval includes the uncertainty of the recovered labels.
        `known` marks an accuracy that was given. `confusions` lists up to three
        (true, answer, share). Ordered ratings add `lean`, the mean number of grades
        by which the answers lie above the recovered label. Estimates are NaN for a
        rater with fewer than ten items or groups that are settled or have a second
        rater, and where the answers cannot tell who is right.

    Examples
    --------
    >>> from alphacut import Ratings
    >>> rows = [["a", "a", "a"], ["b", "b", "b"], ["b", "b", "b"], ["a", "a", "b"]]
    >>> table = rater_table(Ratings(rows * 25))
    >>> table["accuracy"].round(2).tolist()
    [1.0, 1.0, 0.75]
    >>> print(table["confusions"][2][0])
    says b for 50% of a
    """
    check_ratings(ratings)
    if label_proba is None:
        label_proba = DawidSkene().fit(ratings).label_proba_
    proba = np.asarray(label_proba, dtype=float)
    if proba.shape != ratings.shape:
        raise InputError(
            f"label_proba has shape {proba.shape}; the ratings have {ratings.shape}."
        )
    group, answers = group_codes(groups, len(ratings)), _Answers(ratings, proba)
    is_known = ~np.isnan(ratings.known_accuracy)

    opinions = np.bincount(answers.item, answers.weight, len(ratings))
    is_checked = ((opinions > 1 + 1e-9) | (ratings.settled >= 0))[answers.item]
    n_checked = (answers.by_rater(is_checked, group[answers.item]) > 0).sum(axis=1)
    variance = _accuracy_variance(answers, group, ~is_known * 1.0)
    spread = answers.accuracy * (1 - answers.accuracy)
    rows = np.clip(spread / np.maximum(variance, 1e-20), 1e-3, answers.votes + 1e-3)
    low, high = wilson_interval(
        answers.accuracy, rows, critical_value(level, n_checked)
    )
    is_estimable = (n_checked >= FEWEST_CHECKED) & (high - low <= WIDEST_INTERVAL)

    table = pd.DataFrame(
        {"accuracy": answers.accuracy, "low": low, "high": high},
        pd.Index(ratings.raters, name="rater"),
    )
    if ratings.ordered:
        grades = np.arange(proba.shape[1])
        said = (class_shares(answers.distinct) @ grades)[answers.answer]
        table["lean"] = answers.mean(said - (proba @ grades)[answers.item])
    table.loc[~is_estimable] = np.nan
    table.loc[is_known, ["low", "high"]] = np.nan
    table.loc[is_known, "accuracy"] = ratings.known_accuracy[is_known]
    table.insert(0, "answers", np.bincount(ratings.rater, minlength=len(table)))
    table["known"] = is_known
    usual = _usual_confusions(answers, ratings.classes.tolist())
    table["confusions"] = [
        c * ok for c, ok in zip(usual, is_estimable.tolist(), strict=True)
    ]
    return table
