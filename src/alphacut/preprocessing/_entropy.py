"""How uncertain imprecise labels are, overall or within blocks of equal rows."""

from typing import Any

import numpy as np
from scipy import special

from alphacut._typing import Floats
from alphacut.labels import as_fuzzy
from alphacut.preprocessing._rough_set_blocks import Blocks, blocks_of

_MOST_LEVELS = 256


def optimistic_entropy(y: Any, X: Any = None) -> float:
    """Return the entropy, in bits, of a choice of candidates that keeps it low.

    Classes are ordered by how often they are a candidate, and each row takes its first
    (optimistic aggregated uncertainty). This bounds the least possible entropy from
    above. Fuzzy labels are integrated over their α-cuts; past 256 distinct degrees,
    these are rounded to multiples of 1/256.

    Parameters
    ----------
    y : FuzzyLabels or array-like
    X : array-like of shape (n_samples, n_features), optional
        Discrete features. The result is then the mean entropy within blocks of equal
        rows, weighted by their size: the lower, the more these features explain.

    Returns
    -------
    float

    Examples
    --------
    >>> round(optimistic_entropy([{1}, {1, 2}, {1, 2}, {2, 3}, {1, 3}]), 6)
    0.721928
    """
    degrees = as_fuzzy(y).degrees
    blocks = blocks_of(X, len(degrees))
    if len(np.unique(degrees)) > _MOST_LEVELS:
        degrees = np.round(degrees * _MOST_LEVELS) / _MOST_LEVELS
    levels = np.unique(degrees[degrees > 0])
    entropies = [_of_sets(degrees >= level, blocks) for level in levels]
    return float(np.diff(levels, prepend=0) @ entropies)


def pignistic_entropy(y: Any, X: Any = None) -> float:
    """Return the entropy of the mean of Eq. 33, over its largest possible value.

    That largest value is the logarithm of the number of classes with any mass, so the
    result lies in [0, 1].

    Parameters
    ----------
    y, X
        As in `optimistic_entropy`.

    Returns
    -------
    float

    Examples
    --------
    >>> round(pignistic_entropy([{1}, {1, 2}, {1, 2}, {2, 3}, {1, 3}]), 6)
    0.937231
    """
    probabilities = as_fuzzy(y).to_probabilities()
    blocks = blocks_of(X, len(probabilities))
    mass = blocks.sums(probabilities)
    largest = np.log2(np.maximum(np.count_nonzero(mass, axis=1), 2))
    return float(np.average(_bits(mass) / largest, weights=mass.sum(axis=1)))


def _of_sets(candidates: Any, blocks: Blocks) -> float:
    popularity = blocks.sums(candidates)
    chosen = (popularity.take(blocks.codes, axis=0) * candidates).argmax(axis=1)
    places = blocks.codes * popularity.shape[1] + chosen
    counts: Any = np.bincount(places, minlength=popularity.size).reshape(
        popularity.shape
    )
    return float(np.average(_bits(counts), weights=counts.sum(axis=1)))


def _bits(mass: Floats) -> Floats:
    return special.entr(mass / mass.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2)
