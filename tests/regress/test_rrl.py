import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

from alphacut import Intervals, RRLRegressor


def test_exact_values_give_a_random_forests_accuracy():
    X, y = make_friedman1(800, noise=1, random_state=0)
    usual = RandomForestRegressor(40, random_state=0).fit(X[:400], y[:400])
    ours = RRLRegressor(random_state=0).fit(X[:400], y[:400])
    assert ours.score(X[400:], y[400:]) > usual.score(X[400:], y[400:]) - 0.02


def test_draws_average_the_middles_of_the_cuts():
    X, y = np.zeros((200, 1)), Intervals(np.zeros(200), 2, spread=0, upper_spread=8)
    assert RRLRegressor(random_state=0).fit(X, y).predict([[0]]) == pytest.approx(
        3, abs=0.1
    )


def test_open_ends_are_drawn_from_the_fitted_tail():
    values = np.random.default_rng(0).normal(10, 2, 1500)
    y = Intervals(values.clip(max=10), np.where(values > 10, np.inf, values))
    X = np.zeros((1500, 1))
    assert RRLRegressor(30, random_state=0).fit(X, y).predict([[0]]) == pytest.approx(
        10, abs=0.15
    )
