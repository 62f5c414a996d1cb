from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

from alphacut import InputError
from alphacut.losses import credal_loss, credal_projection

P = [[0.2, 0.3, 0.5]]


@pytest.mark.parametrize(
    ("degrees", "nearest", "loss"),
    [
        ([1, 0.1, 0.1], [0.9, 0.0375, 0.0625], 1.145726),
        ([1, 0.6, 0.1], [0.4, 0.5, 0.1], 0.371728),
        ([1, 0.6, 0.5], [0.4, 0.225, 0.375], 0.104650),
        ([1, 1, 0], [0.4, 0.6, 0], 0.693147),
        ([1, 0.9, 0.6], P[0], 0),
    ],
)
def test_known_values(degrees, nearest, loss):
    assert_allclose(credal_projection(P, [degrees]), [nearest], atol=1e-12)
    assert_allclose(credal_loss(P, [degrees]), loss, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_equals_a_solver_given_every_set_of_classes(seed):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet(np.ones(5))
    degrees = rng.permutation([1, *rng.choice([0.05, 0.2, 0.3, 0.7, 1], 4)])
    sets = np.array(list(product([0, 1], repeat=5)))[1:-1]
    best = optimize.minimize(
        lambda q: special.rel_entr(q, p).sum(),
        np.full(5, 0.2),
        method="SLSQP",
        bounds=[(1e-12, 1)] * 5,
        constraints=[
            optimize.LinearConstraint(sets, ub=(sets * degrees).max(axis=1)),
            optimize.LinearConstraint(np.ones(5), 1, 1),
        ],
        tol=1e-12,
    )
    assert_allclose(credal_loss([p], [degrees]), best.fun, atol=1e-6)


def test_the_logit_gradient_is_p_less_the_projection():
    rng = np.random.default_rng(0)
    logits, degrees = rng.normal(size=(40, 6)), rng.random((40, 6)) ** 3
    degrees /= degrees.max(axis=1, keepdims=True)

    def at(shift):
        return credal_loss(special.softmax(logits + shift, axis=1), degrees)

    p = special.softmax(logits, axis=1)
    expected = [(at(step) - at(-step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    assert_allclose((p - credal_projection(p, degrees)).T, expected, atol=1e-6)


def test_probabilities_of_zero():
    losses = credal_loss([[1, 0, 0]] * 3, [[1, 0.5, 0], [1, 1, 1], [0.5, 1, 0]])
    assert losses.tolist() == [0, 0, np.inf]


@pytest.mark.parametrize("p", [[[0.2, 0.2]], [[-1, 2]], [[np.nan, 1]]])
def test_scores_are_not_taken_for_probabilities(p):
    with pytest.raises(InputError, match="Row 0"):
        credal_loss(p, [[1, 0]])
