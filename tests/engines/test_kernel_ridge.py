import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from alphacut._errors import InputError
from alphacut._state import Stored
from alphacut.engines.kernel_ridge import Geometry, KernelRidge, make_basis
from alphacut.engines.kernel_ridge._similarity import Similarity

GEOMETRIES = [Geometry.gaussian, Geometry.laplace]


def problem(n_rows=60, n_features=6):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n_rows, n_features))
    targets = np.c_[np.sin(features[:, 0]), features[:, 1] + 2]
    targets += 0.1 * rng.normal(size=targets.shape)
    return features, targets, rng.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize(
    ("make", "metric"),
    [(Geometry.gaussian, "sqeuclidean"), (Geometry.laplace, "cityblock")],
)
def test_exact_model_solves_the_normal_equations(make, metric):
    features, targets, weights = problem()
    geometry = make(features)
    points = geometry.points(features)
    gram = np.exp(-cdist(points, points, metric)) + 1000  # The intercept's prior.
    expected = gram @ np.linalg.solve(gram + np.diag(0.1 / weights), targets)
    model = make_basis(features, geometry).smoother(0.1, weights).fit(targets)
    np.testing.assert_allclose(model.predict(features), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("kind", "metric"), [("gaussian", "sqeuclidean"), ("laplace", "cityblock")]
)
@pytest.mark.parametrize("n_features", [1, 4, 11])
@pytest.mark.parametrize("filled", [0.1, 1])
def test_similarity_is_the_exponential_of_the_distance(
    kind, metric, n_features, filled
):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(70, n_features)) * (rng.random((70, n_features)) < filled)
    # Some points lie below every centre, and some very far from all.
    points, centres = points[:40] * np.geomspace(0.1, 50, 40)[:, None], abs(points[40:])
    np.testing.assert_allclose(
        Similarity(kind, centres)(points),
        np.exp(-cdist(points, centres, metric)),
        rtol=0,
        atol=1e-13,
    )


@pytest.mark.parametrize("make", GEOMETRIES)
@pytest.mark.parametrize("rank", [60, 12])
@pytest.mark.parametrize("sizes", [[1] * 60, [1, 1, 3, 3, 7, 20, 25]])
def test_held_out_equals_refitting_without_the_group(make, rank, sizes):
    features, targets, weights = problem()
    groups = np.random.default_rng(1).permutation(np.repeat(range(len(sizes)), sizes))
    basis = make_basis(features, make(features), rank)
    held_out = basis.smoother(0.1, weights, groups).held_out(targets)
    for group in range(7):
        rows = groups == group
        refit = basis.smoother(0.1, weights * ~rows).fit(targets)
        np.testing.assert_allclose(
            held_out[rows], refit.predict(features[rows]), atol=2e-4
        )


@pytest.mark.parametrize("make", GEOMETRIES)
def test_nothing_jumps_between_exact_and_low_rank(make):
    features, targets, _ = problem(300)
    features = features.astype(np.float32)
    exact, low_rank = (
        make_basis(features, make(features), rank).smoother(0.1).held_out(targets)
        for rank in (300, 299)
    )
    assert np.abs(exact - low_rank).mean() < 0.003


@pytest.mark.parametrize("rank", [60, 12])
def test_identical_rows_give_the_mean_of_the_others(rank):
    _, targets, _ = problem()
    features = np.zeros((60, 2), np.float32)
    smoother = make_basis(features, Geometry.gaussian(features), rank).smoother(0.1)
    others = (targets.sum(axis=0) - targets) / 59
    np.testing.assert_allclose(smoother.held_out(targets), others, atol=1e-3)


def test_laplace_points_are_ranks_with_ties_in_the_middle():
    features = np.c_[np.arange(1300.0) ** 3, np.arange(1300) // 400]
    geometry = Geometry.laplace(features)
    np.testing.assert_allclose(
        geometry.points(features) / geometry.scale,
        (rankdata(features, axis=0) - 1) / 1299,
        atol=1 / 64,
    )


@pytest.mark.parametrize("keep_rows", [True, False])
def test_sampled_gradients_match_finite_differences(keep_rows):
    features, targets, _ = problem()
    projection = np.random.default_rng(1).normal(size=(6, 3))
    geometry = Geometry("gaussian", np.array([0.1, 0.2, 0.3]), projection=projection)
    basis = make_basis(features, geometry, 200, keep_rows=keep_rows)
    model = basis.smoother(0.1).fit(targets[:, :1])
    steps = [model.predict(features + 1e-6 * unit) for unit in np.eye(6)]
    expected = (np.hstack(steps) - model.predict(features)) / 1e-6
    slopes = geometry.pull_back(model.sampled_gradients(features).T).T
    np.testing.assert_allclose(
        slopes.T @ slopes / len(slopes), expected.T @ expected / 60, atol=1e-4
    )


def test_state_round_trips_and_is_checked():
    features, targets, _ = problem()
    model = make_basis(features, Geometry.laplace(features)).smoother(1).fit(targets)
    state = model.to_state()
    restored = KernelRidge.from_state(Stored(state), 6, 2)
    np.testing.assert_array_equal(restored.predict(features), model.predict(features))
    with pytest.raises(InputError, match="landmarks"):
        KernelRidge.from_state(Stored({**state, "landmarks": np.ones((60, 5))}), 6, 2)


def test_ties_stay_ties_across_precisions():
    features = np.repeat([[0.1], [0.7]], 20, axis=0)
    geometry = Geometry.laplace(features.astype(np.float32))
    np.testing.assert_array_equal(
        geometry.points(features), geometry.points(features.astype(np.float32))
    )
