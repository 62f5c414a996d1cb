"""Rank tests of several methods over several data sets."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from alphacut._errors import InputError, listed
from alphacut._typing import Floats

_MOST_ENUMERATED = 13


@dataclass(frozen=True)
class MethodRanks:
    """What `rank_methods` returns.

    Attributes
    ----------
    mean_ranks : Series
        Each method's mean rank; 1 is best, and ties share their ranks.
    friedman_p : float
        The p-value of the hypothesis that all methods rank alike.
    wilcoxon_p : DataFrame
        Methods × methods: signed-rank tests, with Holm's correction over all pairs.
    nemenyi_p : DataFrame
        Methods × methods: Nemenyi's tests of the mean ranks.
    """

    mean_ranks: pd.Series
    friedman_p: float
    wilcoxon_p: pd.DataFrame
    nemenyi_p: pd.DataFrame


def rank_methods(scores: Any, *, higher_is_better: bool = True) -> MethodRanks:
    """Rank methods over data sets, and test their differences.

    The tests take the rows as independent. Folds of one data set are not, as they
    share training rows: for those, read the intervals of `compare`.

    Parameters
    ----------
    scores : DataFrame of shape (n_data_sets, n_methods)
        At least two of each. Methods that tie everywhere get p-values of 1.
    higher_is_better : bool, default=True
        False for times and losses.

    Returns
    -------
    MethodRanks

    Examples
    --------
    >>> scores = {"a": [0.9, 0.8, 0.7], "b": [0.6, 0.7, 0.7], "c": [0.5, 0.4, 0.3]}
    >>> rank_methods(scores).mean_ranks.round(2).to_dict()
    {'a': 1.17, 'b': 1.83, 'c': 3.0}
    """
    table = checked_scores(scores)
    if table.shape[1] < 2:
        raise InputError(
            "Ranking needs at least two methods, one a column; scores has "
            f"{table.shape[1]}."
        )
    values = table.to_numpy()
    mean_ranks = table.rank(axis=1, ascending=not higher_is_better).mean()
    return MethodRanks(
        mean_ranks,
        _friedman(values),
        _by_pair(_wilcoxon_holm(values), table.columns),
        _by_pair(_nemenyi(mean_ranks.to_numpy(), len(table)), table.columns),
    )


def checked_scores(scores: Any) -> pd.DataFrame:
    """Return a data sets × methods frame of finite numbers."""
    table = pd.DataFrame(scores)
    if len(table) < 2:
        raise InputError(
            f"Scores on at least two data sets are needed, one a row; got {len(table)}."
        )
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InputError(f"Each method needs its own name; {listed(repeated)} repeats.")
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    invalid = np.argwhere(~np.isfinite(numbers.to_numpy()))
    if invalid.size:
        row, column = invalid[0]
        raise InputError(
            f"Method {str(table.columns[column])!r} has the score "
            f"{table.iat[row, column]} on data set {str(table.index[row])!r}. Every "
            "score must be a finite number: drop that data set or that method."
        )
    return numbers


def _friedman(values: Floats) -> float:
    if (values == values[:, :1]).all():
        return 1.0
    if values.shape[1] > 2:
        return float(stats.friedmanchisquare(*values.T).pvalue)
    # With two methods, Friedman's statistic is the chi-square of wins and losses.
    first, second = values.T
    return float(stats.chisquare([sum(first > second), sum(first < second)]).pvalue)


def _wilcoxon(differences: Floats) -> float:
    untied = differences[differences != 0]
    if untied.size and len(differences) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    # SciPy tries the same sign patterns, but hundreds of times slower given ties.
    ranks = stats.rankdata(np.abs(untied))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    return float(np.mean(np.abs(sums) >= abs(np.sign(untied) @ ranks)))


def _wilcoxon_holm(values: Floats) -> Floats:
    p_values = [_wilcoxon(a - b) for a, b in combinations(values.T, 2)]
    order = np.argsort(p_values)
    raised = np.take(p_values, order) * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(raised).clip(max=1)[order.argsort()]


def _nemenyi(mean_ranks: Floats, n_sets: int) -> Floats:
    k = len(mean_ranks)
    gaps = np.abs([first - second for first, second in combinations(mean_ranks, 2)])
    return stats.studentized_range.sf(
        gaps / np.sqrt(k * (k + 1) / 12 / n_sets), k, np.inf
    )


def _by_pair(p_values: Floats, methods: pd.Index) -> pd.DataFrame:
    matrix = np.ones((len(methods), len(methods)))
    pairs = np.triu_indices_from(matrix, 1)
    matrix[pairs] = matrix.T[pairs] = p_values
    return pd.DataFrame(matrix, index=methods, columns=methods)
