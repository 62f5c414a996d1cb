import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax

from alphacut import FuzzyLabels, InputError, Ratings
from alphacut.disambiguation import doubt
from alphacut.disambiguation._blend import Blend
from alphacut.disambiguation._degrees import DegreeEvidence, _reading_loss


def evidence_of(degrees):
    return DegreeEvidence(FuzzyLabels(degrees), np.ones(len(degrees)))


def test_posterior_is_bayes_rule_for_flipped_labels():
    evidence = evidence_of(np.eye(3)[[0, 0, 0, 1, 2]])
    predicted = np.array([[0.2, 0.7, 0.1]])
    joint = predicted * [0.7 + 0.1, 0.1, 0.1]
    posterior = evidence.posterior(np.array([0]), predicted, 0.3)
    assert_allclose(posterior, joint / joint.sum())


def test_the_readings_gradient():
    rng = np.random.default_rng(0)
    degrees = rng.random((30, 4)) * (rng.random((30, 4)) < 0.8)
    degrees[np.arange(30), rng.integers(4, size=30)] = 1
    terms = evidence_of(degrees)._terms(np.arange(30), rng.dirichlet(np.ones(4), 30))
    trust = np.array([0.8, 1.5])
    numeric = approx_fprime(trust, lambda at: _reading_loss(at, *terms, 0.1)[0])
    assert_allclose(_reading_loss(trust, *terms, 0.1)[1], numeric, atol=1e-4)


def test_only_classes_that_keep_company_are_restrained():
    rng = np.random.default_rng(0)
    truth = np.eye(4)[rng.integers(4, size=2000)]
    independent = evidence_of(np.maximum(truth, rng.random((2000, 4)) < 0.3))
    assert not independent._grip.any()

    paired, rows = (
        evidence_of(np.maximum(truth, truth[:, [1, 0, 3, 2]])),
        np.arange(2000),
    )
    lopsided = np.tile([0.45, 0.05, 0.25, 0.25], (2000, 1))
    paired.heat = 1
    assert paired.posterior(rows, lopsided, 0).mean(axis=0)[1] < 0.06
    paired.restrain(rows, lopsided, 0)
    assert paired.posterior(rows, lopsided, 0).mean(axis=0)[1] > 0.19
    assert paired.independence < independent.independence


def test_the_blend_finds_the_member_and_the_noise_behind_the_labels():
    rng = np.random.default_rng(0)
    useful, useless = rng.normal(size=(2, 8000, 4))
    chances = 0.8 * softmax(4 * useful, axis=1) + 0.2 / 4
    evidence = evidence_of(rng.multinomial(1, chances).astype(float))
    outputs = [useful, useless]
    blend = Blend.even(2, evidence).refit(outputs, evidence, np.arange(8000), 60)
    assert blend.noise == pytest.approx(0.2, abs=0.03)
    assert np.abs(blend.proba(outputs) - softmax(4 * useful, axis=1)).mean() < 0.01


def test_siding_with_an_outvoted_rater_is_no_cause_for_doubt():
    ratings = Ratings([["a", "a", "b"], ["a", "a", "a"], [None, None, None]])
    assert_allclose(doubt([[0.1, 0.9]] * 3, ratings), [0.1, 0.9, 0.1])


def test_doubt_checks_its_shapes():
    with pytest.raises(InputError, match="shape"):
        doubt(np.ones((2, 3)) / 3, ["a", "b"])
