"""Hashing the n-grams of text. Saved models depend on every constant here."""

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints

# The first half is for words and pairs of them, and the second for characters.
N_BUCKETS = 2**21
SPACE, LETTER, SYMBOL = 0, 1, 2
# A character may end a word, a pair, and runs of each length with and without a space.
MOST_A_CHARACTER = 8
_SHORTEST, _LONGEST = 3, 5
_HALF = N_BUCKETS // 2
_START = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel(inline="always")
def _mixed(state: np.uint64, value: int) -> np.uint64:
    return (state ^ np.uint64(value)) * _PRIME


@kernel(inline="always")
def _bucket(state: np.uint64) -> np.int64:
    return np.int64((state * _ODD) >> np.uint64(44))


@kernel
def _buckets(points: Ints, roles: Ints, out: Ints) -> int:
    """List one text's buckets. A token is a run of letters, or one symbol."""
    count, end, previous = 0, 0, _START
    while end < len(points):
        start, end = end, end + 1
        role = roles[points[start]]
        if role == SPACE:
            continue
        while role == LETTER and end < len(points) and roles[points[end]] == LETTER:
            end += 1
        word = _START
        for at in range(start, end):
            word = _mixed(word, points[at])
        out[count], out[count + 1] = _bucket(word), _bucket(previous * _ODD + word)
        count, previous = count + 2, word
        # Runs of characters within the word, with a space at each end of it.
        for first in range(start - 1, end - 1 if role == LETTER else 0):
            run = _START
            for at in range(first, min(first + _LONGEST, end + 1)):
                run = _mixed(run, points[at] if start <= at < end else 32)
                if at - first + 1 >= _SHORTEST:
                    out[count] = _HALF + _bucket(run)
                    count += 1
    return count


@kernel
def weigh_ngrams(
    points: Ints,
    ends: Ints,
    roles: Ints,
    column_of: Ints,
    idf: Floats,
    n_words: int,
    sizes: Ints,
    indices: Ints,
    data: Floats,
) -> int:
    """Fill in each text's TF-IDF, with words and characters of equal total weight."""
    buckets = np.empty(MOST_A_CHARACTER * np.diff(ends).max() + 1, np.int32)
    place, filled = np.full(len(idf), -1, np.int32), 0
    squares = np.zeros(2)
    for row in range(len(sizes)):
        first = filled
        for at in range(_buckets(points[ends[row] : ends[row + 1]], roles, buckets)):
            column = column_of[buckets[at]]
            if column >= 0 and place[column] >= first:
                data[place[column]] += 1
            elif column >= 0:
                place[column], indices[filled], data[filled] = filled, column, 1
                filled += 1
        sizes[row], squares[:] = filled - first, 0
        for at in range(first, filled):
            repeats = np.log(data[at]) if data[at] > 1 else 0
            data[at] = (1 + repeats) * idf[indices[at]]
            squares[int(indices[at] >= n_words)] += data[at] ** 2
        squares[:] = 1 / np.sqrt(2 * squares)
        for at in range(first, filled):
            data[at] *= squares[int(indices[at] >= n_words)]
    return filled
