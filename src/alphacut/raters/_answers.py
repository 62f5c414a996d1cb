"""Ratings, indexed so that a model's size follows the answers and not the raters."""

import numpy as np
import pandas as pd
from scipy import sparse

from alphacut._errors import InputError
from alphacut._typing import Bools, Floats, Ints
from alphacut.labels import Ratings
from alphacut.raters._kernels import unsigned

_ODDS_AGAINST_CHANCE = 100


def check_ratings(ratings: object) -> Ratings:
    """Refuse anything but `Ratings`, naming their constructors."""
    if not isinstance(ratings, Ratings):
        raise InputError(
            f"Expected Ratings, not {type(ratings).__name__}. Use Ratings(table) for a "
            "table of items by raters, or Ratings.from_long(item, rater, label)."
        )
    return ratings


def split_answers(ratings: Ratings) -> tuple[sparse.csr_array, Floats]:
    """Split each distinct answer into the classes that it names and its certainty.

    The lowest degree is what an answer leaves to every class, so ``cat:0.8`` names
    cat with certainty 0.8, and ``?`` names nothing.
    """
    has_choice = len(ratings.classes) > 1
    floor = ratings.answers.min(axis=1, keepdims=True, initial=has_choice)
    named = (ratings.answers - floor) / np.where(floor < 1, 1 - floor, 1)
    return sparse.csr_array(named), 1 - floor[:, 0]


def class_shares(named: sparse.csr_array) -> sparse.csr_array:
    """Divide each answer's one vote among the classes that it names."""
    sizes = np.maximum(named.sum(axis=1), 1)
    return sparse.csr_array(sparse.diags_array(1 / sizes) @ named)


def answer_weights(ratings: Ratings, certainty: Floats) -> Floats:
    """Weigh each answer by its confidence, relative to the usual one.

    The confusion matrices already say how often a usual answer is right, so taking
    confidence at face value would discount every answer twice.
    """
    confidence = certainty[ratings.answer]
    if ratings.confidence is not None:
        confidence = confidence * ratings.confidence
    weights = ratings.weight * confidence
    usual = weights @ confidence
    return weights * (weights.sum() / usual) if usual else weights


def raters_per_item(ratings: Ratings, weights: Floats) -> Ints:
    """Count the different raters whose answers on each item have any weight."""
    votes = np.bincount(ratings.item, ratings.weight * (weights > 0), len(ratings))
    return np.ceil(votes - 1e-9).astype(np.intp)


class AnswerIndex:
    """The answers, grouped into cells and pairs.

    A *cell* is a rater with one distinct answer, and a *pair* is a rater with one
    class that they ever name: a column of their confusion matrix. An *entry* joins a
    cell to one of its pairs. Where every answer is one class, the three coincide.
    """

    def __init__(self, ratings: Ratings) -> None:
        n_answers, n_classes = ratings.answers.shape
        self.named, certainty = split_answers(ratings)
        self.weights = answer_weights(ratings, certainty)
        self.item, self.rater = unsigned(ratings.item), unsigned(ratings.rater)
        sizes = np.bincount(ratings.item, minlength=len(ratings))
        self.starts = unsigned(np.append(0, sizes.cumsum()))

        key = ratings.rater.astype(np.int64) * n_answers + ratings.answer
        cell, cells = pd.factorize(key)
        self.cell = unsigned(cell)
        self.cell_rater, cell_answer = np.divmod(cells, max(n_answers, 1))

        entries = self.named[cell_answer].tocoo()
        self.entry_cell, self.entry_degree = entries.row, entries.data
        key = self.cell_rater[entries.row] * n_classes + entries.col
        self.entry_pair, pairs = pd.factorize(key)
        self.pair_rater, self.pair_class = np.divmod(pairs, n_classes)
        self.cell_pairs = sparse.csr_array(
            (entries.data, (entries.row, self.entry_pair)), (len(cells), len(pairs))
        )
        self.is_crisp = len(cells) == len(pairs) == entries.nnz and np.array_equal(
            entries.row, np.arange(len(cells))
        )
        self.lowest_degree = np.ones(len(cells))
        np.minimum.at(self.lowest_degree, entries.row, entries.data)


def find_rules(index: AnswerIndex, n_raters: int) -> Bools:
    """Tell which raters name one class or abstain, so that to answer is the evidence.

    Someone with few answers may name one class by chance. Such raters count as rules
    only where most of the answers that can tell come from rules.
    """
    counts = np.bincount(index.cell, minlength=len(index.cell_rater))
    by_pair = counts @ index.cell_pairs
    shares = np.bincount(index.pair_class, by_pair) / max(by_pair.sum(), 1)
    n_answers = np.bincount(index.pair_rater, by_pair, n_raters)
    n_rated = np.count_nonzero(np.diff(index.starts))
    names_one = np.bincount(index.pair_rater, minlength=n_raters) == 1
    may_be = names_one & (n_answers < n_rated)
    # The logarithm of one over the chance that they do so by accident.
    surprise = -np.bincount(
        index.pair_rater, (by_pair - 1) * np.log(shares[index.pair_class]), n_raters
    )
    is_clear = may_be & (surprise > np.log(_ODDS_AGAINST_CHANCE * n_raters))
    return may_be if n_answers @ is_clear > n_answers @ ~names_one else is_clear


def summing(group: Ints, n_groups: int) -> sparse.csr_array:
    """Return the matrix whose product adds up the rows of each group."""
    rows = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group)), (group, rows)), (n_groups, len(rows)))
