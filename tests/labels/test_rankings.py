import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from alphacut import InputError, Rankings
from alphacut._errors import RowError
from alphacut.labels import as_rankings

nan = np.nan


def test_a_short_list_is_one_pair_unless_it_is_the_top():
    assert Rankings.parse(["a>b"], list("abcd")).n_pairs.tolist() == [1]
    top = Rankings.parse(["a>b", "?"], list("abcd"), top_k=True)
    assert top.n_pairs.tolist() == [5, 0]


def test_ways_of_numbering_ties_give_the_same_ranking():
    parsed = Rankings.parse(["a=b>c>d"] * 2)
    assert_array_equal(
        parsed.positions, Rankings([[1, 1, 2, 3], [1, 1, 3, 4]]).positions
    )


def test_rows_that_order_nothing_are_uninformative():
    y = Rankings.parse(["a", "a=b", "", "skipped", "b ≻ a", "c>a>b"], missing="Skipped")
    assert y.is_labelled.tolist() == [False] * 4 + [True] * 2
    assert y.is_precise.tolist() == [False] * 5 + [True]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("a>b>a", "ranks 'a' twice"),
        (["b", "b"], "ranks 'b' twice"),
        ("a>", "no label beside it"),
        ("a>=b", "no label beside it"),
        ("a<b", "one label .* or several"),
        ("c,a,b", "one label .* or several"),
        ("c>a, b", "one label .* or several"),
        *((cell, "one label .* or several") for cell in ("b→a", "c>a~b", "c>(a,b)")),
        ("A>b", "could be 'a'"),
        ({"a", "b"}, "no order"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row(cell, message):
    with pytest.raises(RowError, match=message) as caught:
        Rankings.parse(["a>b", "a>b", cell])
    assert caught.value.row == 2


def test_arrows_are_not_taken_for_labels_that_end_in_a_dash():
    with pytest.raises(RowError, match="Row 1: '->' could be an arrow"):
        Rankings.parse(["?", "a->b", "b->a"])
    assert Rankings.parse(["A->B", "B>A-"]).labels.tolist() == ["A-", "B"]


def test_an_unknown_label_gets_a_suggestion():
    with pytest.raises(RowError, match=r"Row 0: 'cta' .* mean 'cat'"):
        Rankings.parse(["dog>cta"], labels=["cat", "dog"])


def test_positions_count_from_one():
    with pytest.raises(RowError, match="Row 1, column 'b': the position is 0"):
        Rankings(pd.DataFrame({"a": [1, 1], "b": [2, 0]}))
    with pytest.raises(InputError, match="two labels or more"):
        as_rankings(np.arange(3))


@pytest.mark.parametrize("seed", range(5))
def test_text_round_trip_and_pair_counts(seed):
    rng = np.random.default_rng(seed)
    labels = ["a", "b c", ">10", 'say "x"', "?", " pad", "x=y", "1,5"]
    positions = rng.integers(1, 7, (200, 8)).astype(float)
    positions[rng.random(positions.shape) < seed / 5] = nan
    y = Rankings(positions, labels)
    assert_array_equal(Rankings.parse(y.to_text(), labels).positions, y.positions)
    before = positions[:, :, None] < positions[:, None, :]
    assert_array_equal(y.n_pairs, before.sum(axis=(1, 2)))


@pytest.mark.parametrize(
    "y",
    [
        [[2, 1, 3], [None, 2, 1]],
        ["b>a>c", "c>b"],
        [["b", "a", "c"], ["c", "b"]],
        pd.DataFrame({"c": [3, 1], "b": [1, 2], "a": [2, nan]}),
        Rankings.parse(["b>a>c", "c>b"], list("dcba")),
        Rankings([[2, 1, 3], [nan, 2, 1]]),
    ],
)
def test_what_people_hold_is_matched_to_the_labels(y):
    assert_array_equal(as_rankings(y, list("abc")).positions, [[2, 1, 3], [nan, 2, 1]])


def test_labels_sort_as_people_count():
    assert Rankings.parse(["L10>L2>L1"]).labels.tolist() == ["L1", "L2", "L10"]
