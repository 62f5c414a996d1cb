import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from alphacut import FuzzyLabels, InputError, Ratings

PETS = ["cat", "dog", "fox"]


def random_table(seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((30, 6)) < 0.4, np.nan, rng.integers(0, 3, (30, 6)))


@pytest.mark.parametrize("seed", range(3))
def test_votes_equal_plain_counting(seed):
    table = random_table(seed)
    counts = (table[:, :, None] == np.arange(3)).sum(axis=1)
    ratings = Ratings(table)
    assert ratings.classes.tolist() == [0, 1, 2]
    assert_allclose(np.asarray(ratings), FuzzyLabels.from_counts(counts).degrees)


def test_long_and_wide_agree_in_any_row_order():
    table = random_table(0)
    item, rater = np.nonzero(~np.isnan(table))
    order = np.random.default_rng(0).permutation(len(item))
    item, rater = item[order], rater[order]
    long = Ratings.from_long(item, rater, table[item, rater], items=range(30))
    assert_array_equal(np.asarray(long), np.asarray(Ratings(table)))


def test_indexing_with_repeats_equals_indexing_the_table():
    table, rows = random_table(1), [5, 5, 29, 0, 12]
    taken = Ratings(table)[rows]
    assert taken.items.tolist() == rows
    assert_array_equal(np.asarray(taken), np.asarray(Ratings(table))[rows])


def test_every_kind_of_blank_is_no_answer():
    ratings = Ratings([["cat", np.nan, "", None, pd.NA], [None] * 5, ["dog"] * 5])
    assert ratings.classes.tolist() == ["cat", "dog"]
    assert np.bincount(ratings.item).tolist() == [1, 0, 5]
    assert ratings.to_fuzzy().to_text() == ["cat", "?", "dog"]


def test_a_rater_has_one_vote_however_many_rows_or_ticks():
    repeated = Ratings.from_long([0] * 4, list("aaab"), ["cat"] * 3 + ["dog"])
    assert np.asarray(repeated).tolist() == [[1, 1]]
    assert np.asarray(Ratings([["cat|dog", "fox"]])).tolist() == [[0.5, 0.5, 1]]


def test_confidence_leaves_the_rest_to_other_classes():
    beside = Ratings([["cat"]], confidence=[[0.8]], classes=PETS)
    inline = Ratings([["cat:0.8"]], classes=PETS)
    assert_allclose(np.asarray(beside), [[1, 0.2, 0.2]])
    assert_allclose(np.asarray(inline), [[1, 0.2, 0.2]])


def test_the_papers_weighted_sum_and_the_union():
    ratings = Ratings([["cat", "cat", "dog"]], [[0.2, 0.2, 0.8]], classes=PETS)
    assert_allclose(ratings.to_fuzzy(rule="paper").degrees, [[0.5, 1, 0]])
    assert ratings.to_fuzzy(rule="union").degrees.tolist() == [[1, 1, 0]]


def test_settled_items_override_their_votes():
    ratings = Ratings([["cat", "cat"], ["dog", "cat"]]).settle([0], ["dog"])
    assert ratings.to_fuzzy().to_text() == ["dog", "?"]
    assert len(ratings.item) == 4


def test_storage_grows_with_answers_not_with_items_times_raters():
    rng = np.random.default_rng(0)
    item, rater = np.arange(100_000), rng.integers(10_000, size=100_000)
    ratings = Ratings.from_long(item, rater, item % 3)
    arrays = [v for v in vars(ratings).values() if isinstance(v, np.ndarray)]
    assert sum(array.nbytes for array in arrays) < 50 * len(item)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (
            lambda: Ratings(pd.DataFrame({"a": PETS, "b": ["cat", None, "!dgo"]})),
            "Row 2, column 'b'.*Did you mean 'dog'",
        ),
        (lambda: Ratings([["cat", "dog"]], [[1, 80]]), "Row 0, column '1'.* 80"),
        (lambda: Ratings([["cat", "dog"]], [[1]]), "shape"),
        (lambda: Ratings.from_long([1, 2], ["a"], PETS), "lengths differ"),
        (
            lambda: Ratings.from_long([1, 9], [0, 0], [0, 1], items=[1]),
            "Row 1: item '9'",
        ),
        (lambda: Ratings.from_long([1], [0], [0], items=[1, 1]), "twice"),
        (lambda: Ratings.from_long([1, 2], ["a", None], [0, 1]), "Row 1: the rater"),
        (lambda: Ratings({"ann": PETS}).with_known_accuracy({"anna": 1}), "mean 'ann'"),
        (lambda: Ratings({"ann": PETS}).settle([0], ["cow"]), "'cow' is not one"),
    ],
)
def test_bad_ratings_name_their_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
