import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from alphacut import FuzzyLabels, Ratings
from alphacut._errors import InputError
from alphacut.metrics import (
    accuracy_bounds,
    balanced_accuracy,
    best_constant,
    fuzzy_log_loss,
    grade_distance,
    mean_possibility,
    row_log_loss,
    row_possibility,
)

NAMES = np.array(["cat", "dog", "fox"])


def random_labels(rng, n_rows):
    degrees = rng.choice([0, 0, 0.4, 1], (n_rows, 3))
    degrees[np.arange(n_rows), rng.integers(3, size=n_rows)] = 1
    return FuzzyLabels(degrees, NAMES)


@pytest.mark.parametrize("seed", range(3))
def test_precise_labels_give_scikit_learns_metrics(seed):
    rng = np.random.default_rng(seed)
    y, predicted = rng.choice(NAMES, (2, 60))
    weights, proba = rng.random(60), rng.dirichlet(np.ones(3), 60)
    accuracy = reference.accuracy_score(y, predicted, sample_weight=weights)
    assert mean_possibility(y, predicted, weights) == pytest.approx(accuracy)
    assert accuracy_bounds(y, predicted, weights) == pytest.approx([accuracy] * 2)
    assert balanced_accuracy(y, predicted, weights) == pytest.approx(
        reference.balanced_accuracy_score(y, predicted, sample_weight=weights)
    )
    assert fuzzy_log_loss(y, proba, weights) == pytest.approx(
        reference.log_loss(y, proba, sample_weight=weights)
    )


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@pytest.mark.parametrize("seed", range(5))
def test_bounds_are_the_extremes_over_every_possible_truth(seed, alpha):
    rng = np.random.default_rng(seed)
    y, predicted = random_labels(rng, 6), rng.choice(NAMES, 6)
    rows = y.is_labelled
    options = [NAMES[(row > 0) & (row >= alpha)] for row in y.degrees[rows]]
    scores = [np.mean(predicted[rows] == t) for t in itertools.product(*options)]
    bounds = accuracy_bounds(y, predicted, alpha=alpha)
    assert bounds == pytest.approx((min(scores), max(scores)))


@pytest.mark.parametrize("seed", range(5))
def test_no_constant_beats_the_best_constant(seed):
    rng = np.random.default_rng(seed)
    y, weights = random_labels(rng, 20), rng.random(20)
    scores = {name: mean_possibility(y, [name] * 20, weights) for name in NAMES}
    best = best_constant(y, weights)
    assert best.score == pytest.approx(max(scores.values()))
    assert best.score == pytest.approx(scores[best.label])


def test_log_loss_is_right_on_every_row_of_a_long_column():
    rng = np.random.default_rng(0)
    y, proba = rng.integers(3, size=10_000), rng.dirichlet(np.ones(3), 10_000)
    expected = -np.log(proba[np.arange(10_000), y])
    np.testing.assert_allclose(row_log_loss(y, proba), expected)


def test_unlabelled_rows_earn_nothing():
    y = FuzzyLabels.parse(["cat", "?", "dog", "?"])
    np.testing.assert_array_equal(
        row_possibility(y, ["dog"] * 4), [0, np.nan, 1, np.nan]
    )
    assert mean_possibility(y, ["dog"] * 4) == 0.5


@pytest.mark.parametrize("name", ["cat", 0, 1, 7, True, False])
def test_a_column_of_one_class_is_labelled(name):
    assert mean_possibility([name, name, None], [name] * 3) == 1
    assert balanced_accuracy([name, None], [name] * 2) == 1
    assert best_constant([name, name]) == (name, 1)


def test_a_class_that_the_labels_lack_is_wrong():
    assert mean_possibility(["cat", "cat"], ["cat", "fox"]) == 0.5
    assert mean_possibility([{"cat", "dog"}, {"cat"}], ["fox", "cat"]) == 0.5
    assert mean_possibility(FuzzyLabels.parse(["cat", "dog"]), ["cat", "fox"]) == 0.5
    assert accuracy_bounds(FuzzyLabels.parse(["cat", "dog"]), ["fox"] * 2) == (0, 0)


def test_ratings_are_scored_by_their_votes():
    assert mean_possibility(Ratings([["cat", "cat", "dog"]]), ["dog"]) == 0.5


def test_log_loss_matches_columns_by_name():
    y = FuzzyLabels([[1, 0.6, 0.2]], NAMES)
    frame = pd.DataFrame([[0.5, 0.3, 0.2]], columns=NAMES[::-1])
    assert fuzzy_log_loss(y, frame) == pytest.approx(1.264, abs=1e-3)
    assert fuzzy_log_loss(["cat"], frame) == pytest.approx(-np.log(0.2))
    unseen = fuzzy_log_loss(["owl"], frame.to_numpy(), classes=frame.columns)
    assert unseen == pytest.approx(-np.log(np.finfo(float).eps))


def test_grade_distance_follows_the_order_and_not_the_alphabet():
    order = ["low", "mid", "high"]
    cells = ["low", "low..mid", "low:1|high:0.5", "?"]
    y = FuzzyLabels.parse(cells, order, ordered=True)
    assert grade_distance(y, ["high"] * 4) == pytest.approx((2 + 1 + 1) / 3)
    assert grade_distance(y, ["high"] * 4, aggregate="max") == 2
    assert grade_distance(["low", None, "low"], ["high"] * 3, order=order) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: balanced_accuracy([{"a", "b"}, {"b", "c"}], ["a", "b"]), "precise"),
        (lambda: mean_possibility(FuzzyLabels([[1, 1]]), [0]), "Nothing to score"),
        (lambda: mean_possibility(["a", "b"], ["a"]), "1 predictions for 2"),
        (lambda: mean_possibility(["a", "b"], ["a", None]), "Row 1.*missing"),
        (lambda: mean_possibility(["0", "1"], [0, 1]), "text on one side"),
        (lambda: mean_possibility([0, 1], [0, 1], [1, -1]), "Row 1.*weight is -1"),
        (lambda: mean_possibility([0, 1], np.eye(2)), "one column"),
        (lambda: fuzzy_log_loss([0, 1], [[1, 0], [2, 3]]), "Row 1.*probabilities"),
        (lambda: fuzzy_log_loss([0, 1], np.eye(3)[:2]), "Pass `classes`"),
        (lambda: grade_distance(["a", "b"], ["a", "b"]), "needs their order"),
        (lambda: grade_distance(["a", "c"], ["a"] * 2, order=["a", "b"]), "Row 1.*'c'"),
        (lambda: grade_distance(["a"] * 2, ["a", "c"], order=["a", "b"]), "Row 1.*'c'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
