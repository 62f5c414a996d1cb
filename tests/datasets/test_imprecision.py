import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from alphacut import InputError
from alphacut.datasets import IMPRECISION_KINDS, simulate_imprecision
from alphacut.labels import as_fuzzy

RNG = np.random.default_rng(0)
Y = RNG.choice(6, 4000, p=[0.3, 0.2, 0.2, 0.1, 0.1, 0.1])
X = 2 * np.eye(6)[Y] + RNG.normal(size=(4000, 6))


def simulate(kind, y=Y):
    return simulate_imprecision(X, y, kind, random_state=0)


def table(kind):
    ratings = simulate(kind)
    answers = np.full((len(Y), len(ratings.raters)), -1)
    answers[ratings.item, ratings.rater] = ratings.answers.argmax(axis=1)[
        ratings.answer
    ]
    return answers


@pytest.mark.parametrize("kind", IMPRECISION_KINDS)
def test_labels_keep_the_names_follow_the_seed_and_favour_the_truth(kind):
    labels = simulate(kind, np.array(list("abcde|"))[Y])
    assert labels.classes.tolist() == list("abcde|")
    degrees = as_fuzzy(labels).degrees
    assert_array_equal(degrees, as_fuzzy(simulate(kind)).degrees)
    assert degrees[np.arange(len(Y)), Y].mean() > degrees.mean() + 0.03


@pytest.mark.parametrize(
    ("kind", "size"),
    [("random sets", 4), ("ruled out", 5), ("coarse", 2.8), ("few labelled", 5.7)],
)
def test_sets_hold_the_truth_and_have_the_stated_size(kind, size):
    degrees = simulate(kind).degrees
    assert degrees[np.arange(len(Y)), Y].all()
    assert degrees.sum(axis=1).mean() == pytest.approx(size, abs=0.06)


def test_skill_is_the_way_from_guessing_to_perfect():
    right = (table("weak raters") == Y[:, None]).mean(axis=0)
    assert_allclose(right, (1 + 5 * np.array([0.35, 0.4, 0.45])) / 6, atol=0.025)


def test_raters_answer_as_their_kind_says():
    assert ((table("sparse crowd") >= 0).sum(axis=1) == 2).all()
    assert all(len(set(rule)) == 2 and -1 in rule for rule in table("rules").T)
    copies = table("copycats")
    assert (
        np.mean(copies[:, 0] == copies[:, 1]) > 0.9 > 0.6 > np.mean(copies[:, 0] == Y)
    )


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="Did you mean 'copycats'"):
        simulate("copycat")
    with pytest.raises(InputError, match="4,000 rows and y has 3,999"):
        simulate("rules", Y[1:])
