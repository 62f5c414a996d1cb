import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from alphacut.engines._discriminant import Discriminant


@pytest.mark.parametrize(
    ("n_features", "shrinkage"), [(7, 0), (7, 0.01), (7, 1), (2, 0.3), (90, 0.2)]
)
def test_solves_the_generalised_eigenproblem(n_features, shrinkage):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, n_features)) @ rng.normal(size=(n_features, n_features))
    W = rng.dirichlet(np.full(4, 0.3), 60)
    centred = X - X.mean(axis=0)
    between = centred.T @ (W / W.sum(axis=0)) @ W.T @ centred / 60
    within = centred.T @ centred / 60 - between
    sphere = np.trace(within) / n_features * np.eye(n_features)
    shrunk = (1 - shrinkage) * within + shrinkage * sphere
    n_wanted = min(n_features, 6)
    # The last class has no mass.
    V, values = Discriminant(X, np.ones(60), shrinkage).directions(
        np.c_[W, np.zeros(60)], n_wanted
    )
    expected = linalg.eigvalsh(between, shrunk)[::-1][:n_wanted]
    assert_allclose(values, expected, atol=1e-8)
    assert_allclose(between @ V, shrunk @ V * values, atol=1e-8)
    assert_allclose(V.T @ shrunk @ V, np.eye(n_wanted), atol=1e-8)
