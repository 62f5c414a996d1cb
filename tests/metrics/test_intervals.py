import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor

from alphacut import InputError, Intervals
from alphacut.metrics import _intervals as ours


@pytest.mark.parametrize(
    ("metric", "usual"),
    [
        (ours.mean_squared_distance, metrics.mean_squared_error),
        (ours.mean_absolute_distance, metrics.mean_absolute_error),
        (ours.interval_r2, metrics.r2_score),
    ],
)
def test_exact_values_give_the_usual_scores(metric, usual):
    y, prediction, weights = np.random.default_rng(0).random((3, 40))
    expected = usual(y, prediction, sample_weight=weights)
    assert metric(y, prediction, sample_weight=weights) == pytest.approx(expected)


def test_no_constant_on_a_grid_beats_the_best():
    lower, width, spread = np.random.default_rng(0).random((3, 40))
    y = Intervals(3 * lower, np.where(width > 0.8, np.inf, 3 * lower + width), spread)
    on_grid = [ours.mean_squared_distance(y, c) for c in np.linspace(0, 4, 200)]
    assert ours.mean_squared_distance(y, ours.best_constant_value(y)) <= min(on_grid)


def test_intervals_open_on_one_side_have_a_finite_constant():
    assert ours.best_constant_value(["1+", "4+"]) == 4
    with pytest.raises(InputError, match="Nothing to score"):
        ours.best_constant_value(["?"])


def test_scorers_negate_losses_and_skip_unlabelled_rows():
    X, y = np.zeros((3, 1)), Intervals.parse(["<1", "2..4", "?"])
    three = DummyRegressor().fit(X, [3, 3, 3])
    assert ours.squared_distance_scorer(three, X, y) == -2
    assert ours.absolute_distance_scorer(three, X, y) == -1
    assert ours.hit_rate_scorer(three, X, y) == 0.5
