import numpy as np
import pytest

from alphacut import Ratings
from alphacut._errors import InputError
from alphacut.datasets import make_confusions, make_grading_study, simulate_raters

Y = np.arange(8000) % 4


def observed_confusions(ratings):
    counts = np.zeros((len(ratings.raters), 4, 4))
    said = ratings.answers.argmax(axis=1)[ratings.answer]
    np.add.at(counts, (ratings.rater, Y[ratings.item], said), 1)
    return counts / counts.sum(axis=2, keepdims=True)


def test_answers_follow_the_matrices_in_the_raters_order():
    matrices = make_confusions(4, np.linspace(0, 1, 12), confusion=0.5, random_state=0)
    ratings = simulate_raters(Y, matrices, random_state=0)
    assert ratings.classes.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(observed_confusions(ratings), matrices, atol=0.04)


def test_raters_have_their_accuracy_and_skip_their_share():
    ratings = simulate_raters(Y, [0.9, 0.5], missing=[0.1, 0.6], random_state=0)
    assert len(ratings) == len(Y)
    accuracy = observed_confusions(ratings).trace(axis1=1, axis2=2) / 4
    np.testing.assert_allclose(accuracy, [0.9, 0.5], atol=0.02)
    np.testing.assert_allclose(np.bincount(ratings.rater) / 8000, [0.9, 0.4], atol=0.02)


def test_full_confusion_sends_every_error_to_one_class():
    matrices = make_confusions(5, [0.6] * 3, confusion=1, random_state=0)
    assert np.allclose(np.sort(matrices, axis=2), [0, 0, 0, 0.4, 0.6])


def test_graders_miss_nearly_and_lean_their_way():
    ratings = simulate_raters(
        Y, [0.7] * 3, bias=[0, 1, -1], ordered=True, random_state=0
    )
    even, high, low = observed_confusions(ratings)
    assert ratings.ordered
    assert (np.diff(even[0]) < 0).all()
    assert (high @ np.arange(4) > even @ np.arange(4)).all()
    assert (low @ np.arange(4) < even @ np.arange(4)).all()


def test_names_that_look_like_notation_stay_names():
    ratings = simulate_raters(["a|b", "not c", "c"], [1.0], random_state=0)
    assert ratings.classes[ratings.to_fuzzy().degrees.argmax(1)].tolist() == [
        "a|b",
        "not c",
        "c",
    ]


def test_the_grading_study_is_as_described():
    table = make_grading_study(2000)
    assert table.equals(make_grading_study(2000))
    answers = table.filter(like="rater_")
    right = answers.eq(table["truth"], axis=0).sum() / answers.notna().sum()
    assert (right.idxmax(), right.idxmin()) == ("rater_1", "rater_5")
    assert Ratings(answers).classes.tolist() == ["mild", "moderate", "severe"]
    assert table.groupby("truth")["size_mm"].mean().is_monotonic_increasing


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"accuracy": [90, 80]}, "between 0 and 1"),
        ({"accuracy": 0.8}, "one number a rater"),
        ({"missing": [0.1, 0.2]}, "each of the 3 raters"),
        ({"bias": 1}, "ordered=True"),
        ({"accuracy": np.ones((2, 4, 4))}, "sum to 1"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        simulate_raters(Y, **options, random_state=0)
