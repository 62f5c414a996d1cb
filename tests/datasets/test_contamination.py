import numpy as np
import pytest
from scipy.spatial.distance import cdist

from alphacut import FuzzyLabels
from alphacut._errors import InputError
from alphacut.datasets import (
    neighbor_contamination,
    random_candidates,
    random_contamination,
)

Y = np.arange(3000) % 4
IS_TRUE = np.eye(4, dtype=bool)[Y]


@pytest.mark.parametrize("epsilon", [0, 0.25, 0.9])
def test_wrong_classes_get_binomial_degrees(epsilon):
    degrees = random_contamination(Y, epsilon, random_state=0).degrees
    assert (degrees[IS_TRUE] == 1).all()
    wrong = degrees[~IS_TRUE]
    assert wrong.mean() == pytest.approx(epsilon, abs=0.002)
    assert wrong.var() == pytest.approx(epsilon * (1 - epsilon) / 100, rel=0.06)


def test_candidates_hold_the_truth_and_others_by_chance():
    degrees = random_candidates(Y, 0.3, random_state=0).degrees
    assert set(degrees.flat) == {0, 1}
    assert degrees[IS_TRUE].all()
    assert degrees[~IS_TRUE].mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("k", [1, 3, 7])
def test_neighbours_vote_as_by_brute_force(k):
    X = np.random.default_rng(k).normal(size=(80, 3))
    votes = IS_TRUE[:80][cdist(X, X).argsort(axis=1)[:, :k]].sum(axis=1)
    np.testing.assert_allclose(
        neighbor_contamination(X, Y[:80], k).degrees, votes / votes.max(1)[:, None]
    )


def test_a_row_votes_for_itself_among_identical_rows():
    degrees = neighbor_contamination(np.zeros((40, 1)), Y[:40], 2).degrees
    assert degrees[IS_TRUE[:40]].all()


def test_classes_and_their_order_are_kept():
    truth = FuzzyLabels.from_labels(["low"], ["low", "high"], ordered=True)
    labels = random_candidates(truth, random_state=0)
    assert labels.ordered
    assert labels.classes.tolist() == ["low", "high"]
    assert (
        random_contamination(["b"], classes=["b", "a"], random_state=0).degrees[0, 0]
        == 1
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random_contamination(Y, 1.5), "epsilon is 1.5"),
        (lambda: random_contamination(Y, n_trials=0), "n_trials is 0"),
        (lambda: random_candidates(Y, float("nan")), "p is nan"),
        (lambda: random_candidates(["a", None, "b"]), "Row 1.*not known"),
        (lambda: neighbor_contamination([[0], [1]], [0, 1], 3), "from 1 to 2"),
        (lambda: neighbor_contamination([[0]], [0, 1], 1), "X has 1 rows"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
