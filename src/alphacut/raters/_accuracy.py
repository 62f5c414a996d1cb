"""Each rater's accuracy, and its variance given that the true classes are unknown.

Overrating one rater shifts the recovered labels their way, which moves every estimate
again. A sandwich variance follows that feedback to its end. Its bread is the
information that is left once the labels' own uncertainty is subtracted (Louis, 1982),
and its meat sums the scores within groups.
"""

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from alphacut._typing import Array, Bools, Floats, Ints
from alphacut.labels import Ratings
from alphacut.raters._answers import split_answers, summing

# The commonest classes get an accuracy of their own for each rater; the rest share one.
SEPARATE_CLASSES = 3
# Raters are coupled within blocks of this many, the busiest first.
BLOCK = 50
# How far log-odds may vary where the answers say nothing: by rater, and by class.
SKILL_VARIANCE, CLASS_VARIANCE = 2.0, 0.5


class Judged:
    """The answers that name anything, beside the items' class probabilities."""

    def __init__(self, ratings: Ratings, proba: Floats) -> None:
        self.distinct, certainty = split_answers(ratings)
        said = certainty[ratings.answer] > 0
        self.item, self.rater = ratings.item[said], ratings.rater[said]
        self.answer, self.weight = ratings.answer[said], ratings.weight[said]
        self.proba, self.n_raters = proba, len(ratings.raters)
        named = self.distinct[self.answer].tocoo()
        chances = named.data * proba[self.item[named.row], named.col]
        self.right = np.bincount(named.row, chances, len(self.item))
        self.votes = np.bincount(self.rater, self.weight, self.n_raters)
        self.accuracy = self.mean(self.right)

    def mean(self, values: Array) -> Floats:
        """Average a value of the answers for each rater."""
        totals = np.bincount(self.rater, self.weight * values, self.n_raters)
        return totals / np.where(self.votes > 0, self.votes, np.nan)


def _gram(values: Floats, rows: Ints, columns: Ints, size: int) -> Floats:
    """Return M @ M.T for the sparse matrix M that sums these entries."""
    rows, columns = (np.broadcast_to(a, values.shape).ravel() for a in (rows, columns))
    columns, distinct = pd.factorize(columns)
    matrix = sparse.csr_array((values.ravel(), (rows, columns)), (size, len(distinct)))
    return (matrix @ matrix.T).toarray()


def _sandwich(complete: Floats, missing: Floats, meat: Floats, prior: Floats) -> Floats:
    lost, directions = linalg.eigh(missing, np.diag(complete) + prior)
    # Sampling noise can make it seem that more is missing than the answers gave.
    least = np.einsum("pd,pd->d", directions, prior @ directions)
    bread = (directions / np.maximum(1 - lost, least)) @ directions.T
    return bread @ (meat + prior) @ bread


def _block_variance(
    answers: Judged,
    chosen: Ints,
    rater: Ints,
    stratum: Ints,
    chance: Floats,
    group: Ints,
) -> Floats:
    """Treat the chosen answers, by raters numbered from 0, as a study of their own.

    Each rater has a log-odds of being right on each stratum of classes. The logs of the
    strata's shares come last, as if of one more rater who answers every item.
    """
    n_raters, width = rater.max() + 1, chance.shape[1]
    size, strata = (n_raters + 1) * width, np.arange(width)
    item, weight = answers.item[chosen].astype(np.int64), answers.weight[chosen]
    named = answers.distinct[answers.answer[chosen]].tocoo()
    said, true = named.coords
    degree, belief = weight[said] * named.data, answers.proba[item[said], true]
    named_parameter = rater[said] * width + stratum[true]

    right = np.zeros((len(chosen), width))
    np.add.at(right, (said, stratum[true]), degree * belief)
    present, by_rater = weight[:, None] * chance[item], summing(rater, n_raters)
    sizes, hits = by_rater @ present, by_rater @ right
    votes = sizes.sum(axis=1, keepdims=True)
    overall = hits.sum(axis=1, keepdims=True) / votes
    accuracy = (hits + overall) / (sizes + 1)

    items = pd.unique(item)
    shares = chance[items].mean(axis=0)
    scores = np.vstack([right - accuracy[rater] * present, chance[items]])
    parameter = (
        np.append(rater, np.full(len(items), n_raters))[:, None] * width + strata
    )
    row = np.append(item, items)[:, None]
    root, cell = np.sqrt(chance[row[:, 0]]) + 1e-150, row * width + strata
    # The scores' covariance over an item's classes: between strata, and within them.
    missing = _gram(scores / root, parameter, cell, size) - _gram(
        scores, parameter, row, size
    )
    named_cell = item[said] * len(stratum) + true
    missing += _gram(degree * np.sqrt(belief), named_parameter, named_cell, size)
    own = slice(len(chosen))
    missing -= _gram(right / root[own], parameter[own], cell[own], size)
    scores[len(chosen) :] -= shares
    meat = _gram(scores, parameter, group[row], size)

    spread = sizes * accuracy * (1 - accuracy)
    habits = np.linalg.inv(SKILL_VARIANCE + CLASS_VARIANCE * np.eye(width))
    prior = linalg.block_diag(np.kron(np.eye(n_raters), habits), np.eye(width))
    covariance = _sandwich(np.append(spread, len(items) * shares), missing, meat, prior)
    own_slopes = np.eye(n_raters).repeat(width, axis=1) * spread.ravel()
    slopes = np.hstack([own_slopes, sizes * (accuracy - overall)]) / votes
    return np.einsum("rp,rp->r", slopes @ covariance, slopes)


def accuracy_variance(answers: Judged, group: Ints, is_estimated: Bools) -> Floats:
    """Return the variance of each estimated accuracy, and NaN for the other raters."""
    width = min(answers.proba.shape[1], SEPARATE_CLASSES + 1)
    commonest = np.argsort(-answers.proba.sum(axis=0), kind="stable")
    stratum = np.minimum(np.argsort(commonest), width - 1)
    chance = answers.proba @ np.eye(width)[stratum]

    busiest = np.argsort(-answers.votes, kind="stable")
    busiest = busiest[(is_estimated & (answers.votes > 0))[busiest]]
    by_rater = summing(answers.rater, answers.n_raters)
    variance = np.full(answers.n_raters, np.nan)
    for start in range(0, len(busiest), BLOCK):
        block = busiest[start : start + BLOCK]
        rater, chosen = by_rater[block].tocoo().coords
        variance[block] = _block_variance(
            answers, chosen, rater, stratum, chance, group
        )
    return variance
