import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from alphacut import FuzzyLabels
from alphacut._errors import InputError
from alphacut.theory import balanced_benefit, rademacher_complexity

X, Y = np.arange(40.0)[:, None], np.arange(40) % 2


def test_the_two_constants_have_their_exact_complexity():
    estimate = rademacher_complexity(
        DummyClassifier(), X, Y, n_draws=300, random_state=0
    )
    exact = stats.binom(40, 0.5).expect(lambda heads: np.abs(heads - 20)) / 40
    assert estimate.mean == pytest.approx(exact, abs=3 * estimate.standard_error)
    assert estimate.standard_error < 0.004


def test_complexity_grows_with_depth_up_to_the_range_of_the_loss():
    y = FuzzyLabels.from_labels(Y, noise=0.4)
    stump, full = (
        rademacher_complexity(
            DecisionTreeClassifier(max_depth=d, random_state=0), X, y, random_state=0
        )
        for d in (1, None)
    )
    assert 0 < stump.mean < full.mean == pytest.approx(0.3)


def test_blank_labels_flatter_models_unevenly_only_if_they_are_systematic():
    models = [DummyClassifier().fit(X, np.full(40, answer)) for answer in (0, 1)]
    even = balanced_benefit(models, X, np.where(X[:, 0] < 10, np.nan, Y), Y)
    assert (even.eta1, even.eta2, even.holds) == (0.75, 0.75, True)
    positives = np.where((X[:, 0] < 20) & (Y == 1), np.nan, Y)
    assert balanced_benefit(models, X, positives, Y).ratios.tolist() == [0.5, 1]
    assert not balanced_benefit(models, X, np.where(X[:, 0] < 4, 1, Y), Y).holds


def test_faultless_models_have_no_ratio():
    with pytest.raises(InputError, match="makes an error"):
        balanced_benefit([DecisionTreeClassifier(random_state=0).fit(X, Y)], X, Y, Y)
