import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    QuantileRegressor,
    Ridge,
)
from sklearn.svm import SVR

from alphacut import GRMRegressor, Intervals
from alphacut._errors import RowError
from alphacut.losses import interval_loss

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 3))
y = X @ [2, -1, 0.5] + 4 + rng.standard_t(2, 150)


def assert_same_line(ours, theirs, tolerance):
    assert ours.coef_ == pytest.approx(np.ravel(theirs.coef_), abs=tolerance)
    assert ours.intercept_ == pytest.approx(
        np.ravel(theirs.intercept_)[0], abs=tolerance
    )


def test_intervals_give_support_vector_regression(seeded_numpy):
    ours = GRMRegressor("absolute", alpha=0).fit(X, Intervals(y - 0.7, y + 0.7))
    with seeded_numpy():  # SVR takes no seed, and draws one.
        theirs = SVR(kernel="linear", C=300, epsilon=0.7).fit(X, y)
    assert_same_line(ours, theirs, 5e-3)


def test_triangles_give_hubers_regression():
    huber = HuberRegressor(alpha=0, tol=1e-9).fit(X, y)
    triangles = Intervals(y, y, spread=huber.epsilon * huber.scale_)
    assert_same_line(GRMRegressor("absolute", alpha=0).fit(X, triangles), huber, 1e-3)


def test_exact_values_give_least_squares_and_the_median():
    weights = np.arange(150) % 3
    ours = GRMRegressor(alpha=0).fit(X, y, weights)
    assert_same_line(ours, LinearRegression().fit(X, y, weights), 1e-5)
    ours = GRMRegressor("absolute", alpha=0).fit(X, y)
    assert_same_line(ours, QuantileRegressor(alpha=0).fit(X, y), 5e-3)


@pytest.mark.parametrize("loss", ["absolute", "squared"])
@pytest.mark.parametrize("aggregate", ["min", "mean", "max", 0.4])
def test_no_nearby_line_has_less_risk(loss, aggregate):
    rng = np.random.default_rng(1)
    labels = Intervals(y - rng.random(150), y + 3 * rng.random(150), rng.random(150))
    fitted = GRMRegressor(loss, aggregate, alpha=0).fit(X, labels).predict(X)
    moves = [X @ step[:3] + step[3] for step in rng.normal(0, 0.05, (30, 4))]
    risks = [
        interval_loss(labels, fitted + m, loss, aggregate).mean() for m in [0, *moves]
    ]
    assert np.argmin(risks) == 0


def test_a_tie_inside_wide_intervals_goes_to_their_middles():
    truth = X @ [2, -1, 0.5]
    model = GRMRegressor().fit(X, Intervals(truth - 20, truth + 20))
    assert model.coef_ == pytest.approx([2, -1, 0.5], abs=0.01)


def test_pessimism_names_the_open_row():
    with pytest.raises(RowError, match="Row 2: '>=5' is open"):
        GRMRegressor(aggregate="max").fit(X[:3], ["?", "1..2", "5+"])


def test_rare_words_do_not_drown_the_common_ones():
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(10, 3010)
    counts = rng.poisson(7 * chances, (900, 3000)).astype(float)
    values = counts @ rng.normal(size=3000) + rng.normal(0, 2, 900)
    words = sparse.csr_array(counts)
    ours = (
        GRMRegressor().fit(words[:600], values[:600]).score(words[600:], values[600:])
    )
    oracle = Ridge(4).fit(counts[:600], values[:600]).score(counts[600:], values[600:])
    assert ours > oracle - 0.05 > 0.3
