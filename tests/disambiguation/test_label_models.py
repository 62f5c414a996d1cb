import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax

from alphacut import FuzzyLabels, InputError, Ratings
from alphacut.datasets import simulate_raters
from alphacut.disambiguation import doubt
from alphacut.disambiguation._loop import make_label_model
from alphacut.disambiguation._rounds import Rounds
from alphacut.disambiguation._stacking import Stacker


def model_of(given):
    given = given if isinstance(given, Ratings) else FuzzyLabels(given)
    return make_label_model(given, np.ones(len(given)), None)


def random_labels(kind, rng):
    if kind == "ratings":
        return simulate_raters(rng.integers(4, size=30), missing=0.2, random_state=0)
    degrees = rng.random((30, 4)) * (rng.random((30, 4)) < 0.8)
    degrees[np.arange(30), rng.integers(4, size=30)] = 1
    return degrees


def test_recovery_is_bayes_rule_for_flipped_labels():
    model = model_of(np.eye(3)[[0, 0, 0, 1, 2]])
    model.noise, predicted = 0.3, np.array([[0.2, 0.7, 0.1]])
    joint = predicted * [0.7 + 0.1, 0.1, 0.1]
    recovered = Rounds(model, np.arange(5), 1, None).recover(np.array([0]), predicted)
    assert_allclose(recovered, joint / joint.sum())


@pytest.mark.parametrize("kind", ["degrees", "ratings"])
def test_the_likelihood_sums_to_one_over_the_labels_seen(kind):
    model = model_of(random_labels(kind, np.random.default_rng(0)))
    mean = np.average(model.likelihood(slice(None)), axis=0, weights=model.weights)
    assert_allclose(mean, 1, atol=0.05)


@pytest.mark.parametrize("kind", ["degrees", "ratings"])
def test_the_readings_gradient(kind):
    rng = np.random.default_rng(0)
    model = model_of(random_labels(kind, rng))
    scores, trust = model._scores(np.arange(30)), rng.random(len(model._trust))
    given = rng.dirichlet(np.ones(4), 30).T, rng.random(30)
    numeric = approx_fprime(trust, lambda at: scores.loss(at, *given)[0])
    assert_allclose(scores.loss(trust, *given)[1], numeric, atol=1e-4)


def test_lopsided_predictions_do_not_move_the_shares():
    truth = np.eye(4)[np.random.default_rng(0).integers(4, size=2000)]
    model, rows = model_of(np.maximum(truth, truth[:, [1, 0, 3, 2]])), np.arange(2000)
    model.limit_noise(0)
    rounds, lopsided = (
        Rounds(model, rows, 1, None),
        np.tile([0.45, 0.05, 0.25, 0.25], (2000, 1)),
    )
    assert rounds.recover(rows, lopsided).mean(axis=0)[1] < 0.06
    rounds.reweight(lopsided)
    assert rounds.targets.mean(axis=0)[1] > 0.22


def test_flips_are_found_from_predictions_that_have_learned_them():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=2000)
    model = model_of(np.eye(4)[(y + (rng.random(2000) < 0.2)) % 4])
    predicted = 0.8 * np.eye(4)[y] + 0.2 * np.eye(4)[(y + 1) % 4]
    for _ in range(3):
        model.refit(np.arange(2000), predicted, 1.0)
    assert model.transition[np.arange(4), [1, 2, 3, 0]].min() > 0.4


def test_stacking_finds_the_member_and_the_noise_behind_the_labels():
    rng = np.random.default_rng(0)
    outputs = useful, _ = rng.normal(size=(2, 8000, 4))
    chances = 0.8 * softmax(4 * useful, axis=1) + 0.2 / 4
    model = model_of(rng.multinomial(1, chances).astype(float))
    stacker, noise = Stacker.even(2, model.shares).refit(
        outputs, model, np.arange(8000), 60
    )
    assert noise == pytest.approx(0.2, abs=0.03)
    assert np.abs(stacker.proba(outputs) - softmax(4 * useful, axis=1)).mean() < 0.01


def test_few_labels_do_not_pick_one_member_out_of_many_alike():
    rng = np.random.default_rng(0)
    spreads = []
    for _ in range(10):
        truth = np.eye(2)[rng.integers(2, size=40)]
        outputs = 0.25 + 0.5 * truth + rng.normal(0, 0.5, (5, 40, 2))
        model = model_of(truth)
        stacker, _ = Stacker.even(5, model.shares).refit(
            outputs, model, np.arange(40), 60
        )
        weights = stacker.weights.sum(axis=1)
        spreads.append(weights.std() / weights.mean())
    assert np.mean(spreads) < 0.3


def test_an_overturned_vote_is_doubted_even_if_one_rater_agreed():
    ratings = Ratings([["a", "a", "b"], ["a", "a", "a"], ["a", "b", None], [None] * 3])
    assert_allclose(doubt([[0.1, 0.9]] * 4, ratings), [0.9, 0.9, 0.1, 0.1])


def test_doubt_checks_its_shapes():
    with pytest.raises(InputError, match="shape"):
        doubt(np.ones((2, 3)) / 3, ["a", "b"])
