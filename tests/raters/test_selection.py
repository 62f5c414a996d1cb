"""The default rater model leaves the vote only as far as the answers support."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from alphacut import AutoClassifier, DawidSkene, InputError, Ratings
from alphacut.datasets import simulate_imprecision, simulate_raters
from alphacut.raters import rater_table


def draw_truth(n_items, shares):
    return np.random.default_rng(1).choice(len(shares), n_items, p=shares)


def simulate(kind, y, X=None):
    X = np.zeros((len(y), 1)) if X is None else X
    return simulate_imprecision(X, y, kind, random_state=0)


def accuracy(scores, y):
    leads = scores >= scores.max(axis=1, keepdims=True) - 1e-9
    return np.mean(leads[np.arange(len(y)), y] / leads.sum(axis=1))


def excess_confidence(proba, y):
    return proba.max(axis=1).mean() - accuracy(proba, y)


@pytest.mark.parametrize(
    ("kind", "model"),
    [("one answer", "vote"), ("one expert", "one-coin"), ("biased raters", "full")],
)
def test_the_simplest_model_that_fits_is_chosen_and_is_calibrated(kind, model):
    y = draw_truth(3000, [0.6, 0.25, 0.15])
    fitted = DawidSkene().fit(simulate(kind, y))
    assert (fitted.model_, fitted.shares_errors_) == (model, False)
    assert abs(excess_confidence(fitted.label_proba_, y)) < 0.08
    if kind != "one answer":
        assert_allclose(fitted.label_proba_.mean(axis=0), [0.6, 0.25, 0.15], atol=0.025)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.4, 0.3, 0.2, 0.1]])
def test_rules_do_as_well_as_the_vote(shares):
    y = draw_truth(2000, shares)
    ratings = simulate("rules", y)
    fitted, rated = DawidSkene().fit(ratings), ratings.is_labelled
    assert fitted.rater_model_.is_rule.all()
    vote = accuracy(ratings.to_fuzzy().degrees[rated], y[rated])
    assert accuracy(fitted.label_proba_[rated], y[rated]) > vote - 0.015
    assert excess_confidence(fitted.label_proba_[rated], y[rated]) < 0.05
    assert_array_equal(fitted.rater_confusion(1)[:, 1], 1)


def test_a_rule_beside_people_is_heard_and_errs_on_a_share_of_a_class():
    y, rng = draw_truth(1500, [0.5, 0.5]), np.random.default_rng(0)
    people = np.where(rng.random((1500, 3)) < 0.7, y[:, None], 1 - y[:, None])
    rule = np.where(rng.random(1500) < np.where(y, 0.6, 0.05), 1, None)
    ratings = Ratings(np.c_[people, rule])
    fitted = DawidSkene().fit(ratings)
    assert fitted.rater_model_.is_rule.tolist() == [False] * 3 + [True]
    alone = DawidSkene().fit(Ratings(people)).label_proba_
    assert accuracy(fitted.label_proba_, y) > accuracy(alone, y) + 0.02
    assert rater_table(ratings)["confusions"][3][0].share < 0.2


def test_a_few_like_answers_do_not_make_a_rule():
    y = draw_truth(300, [0.7, 0.3])
    crowd = simulate_raters(y, [0.8] * 300, missing=0.99, random_state=0)
    assert not DawidSkene().fit(crowd).rater_model_.is_rule.any()


def test_items_that_are_hard_for_everyone_make_it_less_sure():
    y, rng = draw_truth(2000, [0.5, 0.5]), np.random.default_rng(0)
    look = 2.0 * y - 1 + rng.normal(0, 0.7, 2000)
    ratings = Ratings(1 * (look[:, None] + rng.normal(0, 1, (2000, 9)) > 0))
    fitted, naive = DawidSkene().fit(ratings), DawidSkene("full").fit(ratings)
    assert fitted.shares_errors_
    excess = excess_confidence(fitted.label_proba_, y)
    assert excess < 0.05 < excess_confidence(naive.label_proba_, y) - 0.02


def test_models_as_raters_do_as_well_as_the_vote():
    X, y = load_digits(return_X_y=True)
    ratings = simulate("machine raters", y, X)
    fitted = DawidSkene().fit(ratings)
    assert (fitted.model_, fitted.shares_errors_) == ("vote", True)
    assert accuracy(fitted.label_proba_, y) > accuracy(ratings.to_fuzzy().degrees, y)


def awkward(name):
    y, rng = draw_truth(200, [0.6, 0.4]), np.random.default_rng(0)
    first, second = np.where(rng.random((2, 200)) < 0.9, y, 1 - y)
    rule = np.where((y == 1) & (rng.random(200) < 0.5), 1, None)
    table = {
        "one rule": rule[:, None],
        "two raters": np.c_[first, second],
        "a class that one rater names": np.c_[first, second, np.r_[[2] * 9, y[9:]]],
    }[name]
    return y, Ratings(table, classes=range(2 + (table == 2).any()))


@pytest.mark.parametrize(
    "name", ["one rule", "two raters", "a class that one rater names"]
)
def test_awkward_raters_give_a_sensible_model(name):
    y, ratings = awkward(name)
    X = 4 * y[:, None] + np.random.default_rng(0).normal(size=(200, 2))
    rated = ratings.is_labelled
    for model in (
        DawidSkene().fit(ratings),
        AutoClassifier(random_state=0).fit(X, ratings),
    ):
        assert_allclose(model.label_proba_.sum(axis=1), 1)
        assert accuracy(model.label_proba_[rated], y[rated]) > 0.88


def test_a_stated_prior_is_the_prior_of_bayes_rule():
    ratings = Ratings([["cat"], [None]], classes=["cat", "dog"])
    prior = {"dog": 0.9, "cat": 0.1}
    fitted = DawidSkene(known_accuracy={0: 0.8}, class_prior=prior).fit(ratings)
    assert_allclose(fitted.label_proba_, [[8 / 26, 18 / 26], [0.1, 0.9]])


def test_a_stated_prior_holds_the_classes_of_biased_raters():
    y, rng = draw_truth(2000, [0.5, 0.5]), np.random.default_rng(0)
    look = 2.0 * y - 1 + rng.normal(0, 0.7, 2000)
    ratings = Ratings(1 * (look[:, None] + rng.normal(0, 1, (2000, 7)) > 0.9))
    free, held = (DawidSkene(class_prior=p).fit(ratings) for p in (None, "uniform"))
    assert free.label_proba_[:, 1].mean() < 0.42
    assert held.label_proba_[:, 1].mean() == pytest.approx(0.5, abs=0.015)
    assert accuracy(held.label_proba_, y) > accuracy(free.label_proba_, y) + 0.02


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"cat": 0.5, "dgo": 0.5}, "'dgo' is not one of .* Did you mean 'dog'"),
        ({"cat": 0.7, "dog": 0.7}, "sums to 1.4"),
        ({"cat": 1.0}, "leaves out 'dog'"),
        ({"cat": 70, "dog": 30}, "gives 'cat' a share of 70"),
        ({"cat": "most", "dog": 0.1}, "'most'"),
        ("even", "use 'uniform'"),
        ([0.5, 0.5], "by its name"),
    ],
)
def test_a_bad_prior_is_refused(prior, message):
    ratings = Ratings([["cat", "dog"], ["dog", "dog"]])
    with pytest.raises(InputError, match=message):
        DawidSkene(class_prior=prior).fit(ratings)
    with pytest.raises(InputError, match=message):
        AutoClassifier(class_prior=prior, random_state=0).fit([[0], [1]], ratings)
