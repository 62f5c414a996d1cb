import numpy as np
import pytest
from scipy import optimize, sparse, stats

from alphacut import Intervals
from alphacut.engines._censored_linear import fit_censored
from alphacut.engines._censored_normal import draw, observe


@pytest.mark.parametrize("cell", ["1..3", "<-2", "9+", "?", "-1..0~1~3", "2~1", "<0~2"])
def test_the_posterior_matches_a_grid(cell):
    grid = np.linspace(-20, 20, 400_001)
    y = Intervals.parse([cell])
    mass = stats.norm.pdf(grid, 0.5, 1.5) * y.possibility(grid) * 1e-4
    mean = np.average(grid, weights=mass)
    expected = np.log(mass.sum()), mean, np.average((grid - mean) ** 2, weights=mass)
    assert np.ravel(observe(y, np.array([0.5]), 2.25)) == pytest.approx(
        expected, abs=1e-3
    )


def test_exact_and_very_distant_labels_stay_finite():
    y = Intervals.parse(["2", "1e6+", "<-1e9", "1e3..1000.001"])
    posterior = observe(y, np.zeros(4), 4.0)
    assert posterior.log_likelihood[0] == pytest.approx(stats.norm.logpdf(2, 0, 2))
    assert posterior.mean == pytest.approx([2, 1e6, -1e9, 1e3], rel=1e-3)
    assert (posterior.variance < 1e-4).all()


@pytest.mark.parametrize(("lower", "upper"), [(1, np.inf), (-np.inf, -30), (-1, 4)])
def test_draws_follow_the_truncated_normal(lower, upper):
    levels = (np.arange(2000) + 0.5) / 2000
    expected = stats.truncnorm.ppf(levels, lower / 2, upper / 2, scale=2)
    drawn = draw(np.array(lower), np.array(upper), np.zeros(2000), 2.0, levels)
    assert np.sort(drawn) == pytest.approx(expected)


def test_many_rows_give_the_maximum_likelihood_fit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    values = X @ [1, -0.5] + 0.3 + rng.normal(0, 0.5, 2000)
    y = Intervals(
        np.floor(values).clip(max=0), np.where(values > 0, np.inf, np.ceil(values))
    )

    def cost(p):
        normal = stats.norm(X @ p[:2] + p[2], np.exp(p[3]))
        return -np.log(normal.cdf(y.upper) - normal.cdf(y.lower) + 1e-300).mean()

    best = optimize.minimize(cost, np.zeros(4)).x
    fit = fit_censored(X, y, np.ones(2000))
    found = [*fit.slopes, fit.intercept, np.log(fit.noise) / 2]
    assert found == pytest.approx(best, abs=0.03)


def test_groups_of_one_are_held_out_like_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 8))
    y = Intervals(np.floor(X[:, 0]), np.ceil(X[:, 0]))
    alone = fit_censored(X, y, np.ones(40), np.arange(40)).held_out
    assert alone == pytest.approx(fit_censored(X, y, np.ones(40)).held_out, abs=1e-3)


def test_a_sparse_design_is_fitted_nearly_as_the_same_dense_one():
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (900, 500)) * (rng.random((900, 500)) < 0.04)
    values = X @ rng.normal(0, 0.15, 500) + rng.normal(0, 0.4, 900)
    y = Intervals(np.floor(values), np.where(values > 1, np.inf, np.ceil(values)))
    weights = rng.uniform(0.5, 1.5, 900)
    exact = fit_censored(X, y, weights)
    ours = fit_censored(sparse.csr_array(X), y, weights)
    gaps = X @ (ours.slopes - exact.slopes) + ours.intercept - exact.intercept
    assert np.sqrt(np.mean(gaps**2)) < 0.05 * values.std()
    assert ours.noise == pytest.approx(exact.noise, rel=0.1)
    errors = [np.std(fit.held_out - values) for fit in (ours, exact)]
    assert errors[1] < errors[0] < 1.1 * errors[1]


def test_a_group_of_sparse_rows_does_not_predict_itself():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 3)
    X = sparse.random_array((100, 400), density=0.05, format="csr", rng=rng)[groups]
    values = rng.normal(size=100)[groups]
    y, weights = Intervals(values, values), np.ones(300)
    assert np.corrcoef(fit_censored(X, y, weights).held_out, values)[0, 1] > 0.9
    assert np.corrcoef(fit_censored(X, y, weights, groups).held_out, values)[0, 1] < 0.3
