"""What can be said about each rater."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from alphacut._errors import InputError
from alphacut._typing import Bools, Floats, Ints
from alphacut.labels import Ratings, in_label_order
from alphacut.metrics import critical_value, group_codes, wilson_interval
from alphacut.raters._accuracy import Judged, accuracy_variance
from alphacut.raters._answers import (
    AnswerIndex,
    check_ratings,
    class_shares,
    find_rules,
    summing,
)
from alphacut.raters._dawid_skene import DawidSkene

# A rater needs this many items or groups that someone else also judged.
FEWEST_CHECKED = 10
# An interval wider than this says nothing.
WIDEST_INTERVAL = 0.7
# A confusion is usual if it is expected to have happened this often.
FEWEST_CONFUSED = 3
MOST_CONFUSIONS = 3


class Confusion(NamedTuple):
    """An answer that a rater gives for this share of the items of a true class."""

    true: object
    answer: object
    share: float

    def __str__(self) -> str:
        return f"{self.true} as {self.answer} ({self.share:.0%})"


def _usual_confusions(
    answers: Judged, classes: list[object], is_rule: Bools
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
    # A rule is heard on every item, also when it abstains.
    totals[is_rule] = answers.proba.sum(axis=0)
    counts[named, np.arange(len(pairs))] = 0
    true, pair = np.nonzero(counts >= FEWEST_CONFUSED)
    commonest = np.argsort(-counts[true, pair], kind="stable")
    usual: list[list[Confusion]] = [[] for _ in range(answers.n_raters)]
    for k, p in zip(true[commonest], pair[commonest], strict=True):
        if len(usual[rater[p]]) < MOST_CONFUSIONS:
            share = float(counts[k, p] / totals[rater[p], k])
            usual[rater[p]].append(Confusion(classes[k], classes[named[p]], share))
    return usual


def _interval(answers: Judged, variance: Floats, n_units: Ints, level: float) -> Floats:
    """Join Wilson's interval for the answers with a symmetric one for the rest.

    The rest, which the unknown classes add, does not shrink as accuracy nears 1.
    """
    accuracy, reach = answers.accuracy, critical_value(level, n_units)
    spread = accuracy * (1 - accuracy)
    # A flawless record has no variance to go by, and counts its units.
    rows = np.fmax(spread / (variance + 1e-9), n_units).clip(1e-3, answers.votes + 1e-3)
    rest = np.maximum(variance - spread / rows, 0) * reach**2
    arms = np.sqrt((wilson_interval(accuracy, rows, reach) - accuracy) ** 2 + rest)
    return np.clip(accuracy + arms * [[-1], [1]], 0, 1)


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
        `high`; the interval includes the uncertainty of the recovered labels, and
        reaches as much further as independent raters' would move the estimate.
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
    a as b (50%)
    """
    check_ratings(ratings)
    alone = cache(lambda: DawidSkene().fit(ratings))
    given = alone().label_proba_ if label_proba is None else label_proba
    proba = np.require(in_label_order(given, ratings), np.float64, ["C", "W"])
    if proba.shape != ratings.shape:
        raise InputError(
            f"label_proba has shape {proba.shape}; the ratings have {ratings.shape}."
        )
    group, answers = group_codes(groups, len(ratings)), Judged(ratings, proba)
    is_known = ~np.isnan(ratings.known_accuracy)

    opinions = np.bincount(answers.item, answers.weight, len(ratings))
    is_checked = ((opinions > 1 + 1e-9) | (ratings.settled >= 0))[answers.item]
    checked = pd.unique(
        (group[answers.item] * answers.n_raters + answers.rater)[is_checked]
    )
    n_checked = np.bincount(checked % answers.n_raters, minlength=answers.n_raters)
    has_enough = n_checked >= FEWEST_CHECKED
    is_open = (proba < 1).all(axis=1, keepdims=True)
    others, modelled = answers, answers
    if has_enough.any() and is_open.any():
        others = Judged(ratings, np.where(is_open, alone().independent_proba_, proba))
        # The variance would take the discount for answers that say little.
        modelled = others if np.array_equal(proba, alone().label_proba_) else answers
    variance = accuracy_variance(modelled, group, has_enough & ~is_known)
    low, high = _interval(answers, variance, n_checked, level)
    # The variance takes the model behind the labels as right. How far independent
    # answers alone would move an estimate shows how far it may not be.
    moved = others.accuracy - answers.accuracy
    low, high = np.clip([low + moved.clip(max=0), high + moved.clip(min=0)], 0, 1)
    is_estimable = has_enough & (high - low <= WIDEST_INTERVAL)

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
    usual = _usual_confusions(
        answers, ratings.classes.tolist(), find_rules(AnswerIndex(ratings), len(table))
    )
    table["confusions"] = [
        c * ok for c, ok in zip(usual, is_estimable.tolist(), strict=True)
    ]
    return table
