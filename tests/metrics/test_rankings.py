import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from alphacut.metrics._rankings import (
    best_constant_ranking,
    kendall_tau,
    row_kendall_tau,
)


def test_tau_is_scipys_on_the_labels_that_are_ranked():
    rng = np.random.default_rng(0)
    observed, predicted = rng.random((2, 30, 7)).argsort(axis=2) + 1.0
    observed[:, 2:][rng.random((30, 5)) < 0.4] = np.nan
    expected = [
        kendalltau(a, b, nan_policy="omit").statistic
        for a, b in zip(observed, predicted, strict=True)
    ]
    assert row_kendall_tau(observed, predicted) == pytest.approx(expected)


def test_an_observed_tie_is_no_pair_and_a_predicted_one_is_half_right():
    assert row_kendall_tau(
        [[1, 1, 2], [1, 2, 3]], [[2, 1, 3], [1, 1, 2]]
    ) == pytest.approx([1, 2 / 3])


def test_named_predictions_are_matched_by_name():
    assert kendall_tau(["a>b"], pd.DataFrame({"c": [1], "b": [3], "a": [2]})) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_constant_is_the_best_of_all_rankings_of_four(seed):
    rng = np.random.default_rng(seed)
    y = (rng.normal(size=(60, 4)) + rng.random(4)).argsort().argsort() + 1.0
    y[rng.random(y.shape) < 0.3] = np.nan
    best = max(kendall_tau(y, p) for p in itertools.permutations(range(1, 5)))
    assert kendall_tau(y, best_constant_ranking(y)) == pytest.approx(best)
