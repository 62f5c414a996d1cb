import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from alphacut import DawidSkene, FuzzyLabels, InputError, Ratings, recover_labels
from alphacut.datasets import random_candidates, simulate_raters

PETS = np.array(["cat", "dog", "fox"])
RNG = np.random.default_rng(0)
Y = RNG.choice(3, 1500, p=[0.5, 0.3, 0.2])
X = 1.8 * np.eye(3)[Y] + RNG.normal(size=(1500, 3))
POSTERIOR = softmax(1.8 * X + np.log([0.5, 0.3, 0.2]), axis=1)
RATINGS = simulate_raters(PETS[Y], [0.8, 0.65, 0.5], random_state=0)


def accuracy(proba):
    return np.mean(proba.argmax(axis=1) == Y)


@pytest.mark.parametrize("power", [0.4, 1, 2.5])
def test_probabilities_of_any_sharpness_give_nearly_the_exact_posterior(power):
    said = RATINGS.answers[RATINGS.answer].reshape(-1, 3, 3)
    right = np.array([0.8, 0.65, 0.5])[:, None]
    exact = POSTERIOR * np.where(said, right, (1 - right) / 2).prod(axis=1)
    exact /= exact.sum(axis=1, keepdims=True)
    found = recover_labels(RATINGS, softmax(power * np.log(POSTERIOR), axis=1))
    assert np.abs(found.label_proba - exact).mean() < 0.06
    assert accuracy(found.label_proba) > accuracy(exact) - 0.02
    assert np.mean(found.labels == PETS[Y]) == accuracy(found.label_proba)


def test_useless_probabilities_leave_what_the_raters_say():
    useless = np.random.default_rng(1).dirichlet(np.ones(3), 1500)
    alone = DawidSkene().fit(RATINGS).label_proba_
    assert (
        accuracy(recover_labels(RATINGS, useless).label_proba) > accuracy(alone) - 0.01
    )


def test_sets_blanks_and_settled_rows():
    degrees = random_candidates(Y, 0.5, random_state=0).degrees.copy()
    degrees[:100] = 1
    wrong = (Y[100] + 1) % 3
    found = recover_labels(FuzzyLabels(degrees).settle([100], [wrong]), POSTERIOR)
    assert accuracy(found.label_proba) > accuracy(POSTERIOR) + 0.04
    assert_allclose(found.label_proba[:100], found.feature_proba[:100])
    assert (found.label_proba[100, wrong], found.doubt[100]) == (1, 0)


@pytest.mark.parametrize("form", ["{}", "p_{}", "P({})", "{}_prob"])
def test_a_frames_columns_are_matched_by_name(form):
    frame = pd.DataFrame(POSTERIOR, columns=[form.format(pet.title()) for pet in PETS])
    assert_allclose(
        recover_labels(RATINGS, frame.iloc[:, ::-1]).label_proba,
        recover_labels(RATINGS, pd.DataFrame(POSTERIOR)).label_proba,
    )


@pytest.mark.parametrize(
    ("proba", "message"),
    [
        (POSTERIOR[1:], r"shape \(1499, 3\).* 1,500 labels"),
        (POSTERIOR[:, 0], "a column for each of the 3 classes"),
        (POSTERIOR[:, [1, 2, 0]], "another order.* as 'dog', 'fox', 'cat'"),
        (pd.DataFrame(POSTERIOR, columns=["cat", "dog", "yak"]), "do not name"),
        (np.log(POSTERIOR), "Row 0, column 'cat'.*softmax"),
        (POSTERIOR / 2, "Row 0.*sum to 0.5"),
        (np.where(np.arange(1500)[:, None] == 7, np.nan, POSTERIOR), "Row 7.*nan"),
    ],
)
def test_bad_probabilities_name_the_cause(proba, message):
    with pytest.raises(InputError, match=message):
        recover_labels(RATINGS, proba)


def test_only_in_sample_probabilities_are_called_out():
    votes = RATINGS.to_fuzzy().degrees.argmax(axis=1)
    seen = RandomForestClassifier(30, random_state=0).fit(X, votes).predict_proba(X)
    for labels in (RATINGS, votes):
        with pytest.warns(UserWarning, match="in-sample"):
            recover_labels(labels, seen)
        with warnings.catch_warnings(action="error"):
            recover_labels(labels, POSTERIOR)


def test_vague_probabilities_do_not_merge_neighbouring_grades():
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=800)
    look = y + rng.normal(0, 0.35, 800)
    answers = (look[:, None] + rng.normal(0, 0.35, (800, 6))).round().clip(0, 4)
    seen = look + rng.normal(0, 0.9, 800)
    proba = softmax(-((seen[:, None] - np.arange(5)) ** 2) / 2, axis=1)
    ratings = Ratings(answers.astype(int))
    found, alone = recover_labels(ratings, proba), DawidSkene().fit(ratings)
    assert np.mean(found.labels == y) > np.mean(alone.labels_ == y) - 0.01
