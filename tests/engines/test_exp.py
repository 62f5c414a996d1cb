import numpy as np
import pytest

from alphacut.engines._exp import exp, exp_single


@pytest.mark.parametrize(
    ("function", "floor", "error"), [(exp, -60, 1e-13), (exp_single, -30, 1e-5)]
)
def test_equals_numpys_down_to_the_floor(function, floor, error):
    values = np.r_[np.random.default_rng(0).uniform(-70, 80, 2000), 0, -1e30]
    expected = np.exp(np.maximum(values, floor))
    assert np.abs([function(x) for x in values] / expected - 1).max() < error
