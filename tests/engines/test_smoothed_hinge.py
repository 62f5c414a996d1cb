import numpy as np
import pytest
from numpy.testing import assert_allclose

from alphacut.engines._smoothed_hinge import smoothed_hinge
from alphacut.losses import precise_losses


@pytest.mark.parametrize("width", [0.5, 0.02])
@pytest.mark.parametrize("n_classes", [2, 6])
def test_is_near_the_hinge_and_has_the_right_gradient(width, n_classes):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(200, n_classes)).round(1)
    weights = rng.dirichlet(np.ones(n_classes), 200)
    losses, gradient = smoothed_hinge(scores, width)
    excess = losses - precise_losses(scores, "hinge")
    assert -1e-12 <= excess.min() <= excess.max() <= width * np.log(n_classes)

    def at(shift):
        return (weights * smoothed_hinge(scores + shift, width)[0]).sum(axis=1)

    expected = [(at(step) - at(-step)) / 2e-5 for step in 1e-5 * np.eye(n_classes)]
    assert_allclose(gradient(weights).T, expected, atol=1e-4)
