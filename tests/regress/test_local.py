import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression

from alphacut import InputError, LocalRegressor
from alphacut.losses import interval_loss
from alphacut.preprocessing._imprecisiation import imprecisiate_values

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 2))
X = (X - X.mean(axis=0)) / X.std(axis=0)
y = np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + rng.normal(0, 0.3, 300)


def closeness(query, locality):
    return np.exp(-((locality / 2) ** 2) * np.sum((X - query) ** 2, axis=1))


def test_weights_give_weighted_least_squares():
    expected = [
        LinearRegression().fit(X, y, closeness(q, 3)).predict([q])[0] for q in X[:5]
    ]
    model = LocalRegressor("weights", 3).fit(X, y)
    assert model.predict(X[:5]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shape", ["interval", "triangle"])
def test_imprecisiation_minimises_the_optimistic_loss(shape):
    model = LocalRegressor(shape, 1.5).fit(X, y)
    for query in X[:4]:
        labels = imprecisiate_values(y, closeness(query, 1.5), shape=shape)

        def risk(line, labels=labels, query=query):
            return interval_loss(
                labels, (X - query) @ line[1:] + line[0], "squared"
            ).sum()

        best = minimize(risk, np.zeros(3)).x[0]
        assert model.predict([query])[0] == pytest.approx(best, abs=0.01)


def test_locality_is_high_for_a_curve_and_low_for_a_line():
    curve = LocalRegressor().fit(X[:200], y[:200])
    assert curve.score(X[200:], y[200:]) > 0.8
    noise = np.random.default_rng(1).normal(size=300)
    assert LocalRegressor().fit(X, X[:, 0] + noise).locality_ < curve.locality_


def test_a_query_far_from_every_row_is_finite():
    assert np.isfinite(
        LocalRegressor(locality=50).fit(X, y).predict([[1e6, -1e6]])
    ).all()


def test_a_wide_table_is_refused_before_the_work_starts():
    with pytest.raises(InputError, match="Use AutoRegressor"):
        LocalRegressor().fit(np.zeros((2, 1100)), [0, 1])
