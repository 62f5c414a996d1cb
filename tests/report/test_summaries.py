import numpy as np
import pytest
from numpy.testing import assert_allclose

from alphacut import FuzzyLabels, InputError, Intervals, Rankings, Ratings
from alphacut.report import Findings, diagnose, imprecision, label_confusion, recovery
from alphacut.report._doubtful import doubtful_rows
from alphacut.report._summaries import preferences

ROWS = [
    ["a", "a", "?"],
    ["a", None, None],
    ["a", "b", "b"],
    ["a", "b", None],
    [None] * 3,
]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (
            Ratings([*ROWS, ["a", "b", None]]).settle([5], ["a"]),
            [
                "Settled",
                "All raters agree",
                "One rater only",
                "Raters differ, one class leads",
                "Raters are tied",
            ],
        ),
        (
            FuzzyLabels.parse(["a", "a:1|b:0.3", "a|c", "?"]),
            [
                "One class",
                "Several classes, one preferred",
                "Several classes, none preferred",
            ],
        ),
        (
            Intervals.parse(["5", "1..2", "3+", "<4", "?"]),
            [
                "Exact value",
                "Between two bounds",
                "Lower bound only",
                "Upper bound only",
            ],
        ),
        (
            Rankings.parse(["a>b>c", "a>b", "?"]),
            ["Complete ranking", "Partial ranking"],
        ),
    ],
)
def test_each_row_is_counted_under_one_kind(labels, expected):
    assert imprecision(labels).to_dict() == dict.fromkeys([*expected, "No label"], 1)


def test_confusion_counts_each_labelled_row_once():
    recovered = np.eye(2)[[0, 0, 1, 1, 0]]
    assert_allclose(
        label_confusion(Ratings(ROWS[1:]), recovered[1:]), [[1, 0], [5 / 6, 7 / 6]]
    )


def test_preferences_count_only_rows_that_order_the_pair():
    shares = preferences(Rankings.parse(["a>b"] * 6 + ["b>a"] * 2 + ["a=b>c"]))
    assert shares.loc["a", "b"] == 0.75
    assert np.isnan(shares.loc["a", "c"])


def test_without_truth_only_unanimous_and_settled_rows_are_the_reference():
    ratings = Ratings(ROWS, np.full((5, 3), 0.6)).settle([3], ["b"])
    found = diagnose(Findings(ratings, held_out=[[0.7, 0.3]] * 5))
    assert found.reference.tolist() == ["a", None, None, "b", None]
    assert (found.n_rows, found.share, found.flatters) == (2, 0.4, True)


def test_truth_is_used_where_it_is_given_and_the_row_was_held_out():
    labels = FuzzyLabels.parse(["low..mid"] * 12, ["low", "mid", "top"], ordered=True)
    proba = np.tile([0.5, 0.3, 0.2], (12, 1))
    proba[0] = np.nan
    truth = ["top"] * 6 + ["mid"] * 5 + [None]
    found = diagnose(Findings(labels, truth=truth, held_out=proba))
    assert (found.against, found.flatters, found.n_rows) == (
        "the true labels",
        False,
        10,
    )
    assert found.table.index.tolist() == ["low", "mid", "top"]
    moved = diagnose(
        Findings(labels, truth=truth, held_out=proba, predicted=["top"] * 12)
    )
    assert moved.table.loc["top", "sensitivity"] == 1


def test_settled_rows_earn_the_recovered_labels_no_credit():
    ratings = Ratings([["a", "b"]] * 20).settle(range(10), ["b"] * 10)
    recovered = np.eye(2)[[1] * 10 + [0] * 10]
    found = recovery(Findings(ratings, truth=["b"] * 20, recovered=recovered))
    assert found["Recovered labels"].value == 0


def test_doubtful_rows_come_by_doubt_without_settled_or_unlabelled_ones():
    ratings = Ratings(ROWS).settle([1], ["a"])
    first = np.array([0.9, 0.6, 0.3, 0.5, 0.5])
    findings = Findings(ratings, ids=list("vwxyz"), recovered=np.c_[first, 1 - first])
    table = doubtful_rows(findings, 10)
    assert table["id"].tolist() == ["y", "x", "v"]
    assert table["tie"].tolist() == [True, False, False]
    assert table["given"][0] == [("0:", "a"), ("1:", "b")]


def test_material_of_another_length_is_refused():
    with pytest.raises(InputError, match=r"held_out has shape \(4, 2\)"):
        Findings(Ratings(ROWS), held_out=np.ones((4, 2)))
