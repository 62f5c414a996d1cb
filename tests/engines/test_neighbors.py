import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from alphacut.engines._neighbors import NeighborSearch

RNG = np.random.default_rng(0)
CLOUDS = {
    "plain": RNG.normal(size=(1300, 20)),
    "tree": RNG.normal(size=(4500, 1)),
    "duplicates": RNG.integers(2, size=(1100, 3)).astype(float),
    "constant": np.full((200, 2), 7.0),
    "huge": 1e100 * RNG.normal(size=(200, 3)),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_nearest_is_exact(name):
    points, queries = CLOUDS[name][110:], CLOUDS[name][:110]
    distances, positions = NeighborSearch(points).nearest(queries, 7)
    expected = cdist(queries, points)
    assert_allclose(distances, np.sort(expected)[:, :7], rtol=1e-12)
    assert_allclose(np.take_along_axis(expected, positions, axis=1), distances)
    assert (np.diff(np.sort(positions)) > 0).all()


@pytest.mark.parametrize("name", CLOUDS)
def test_a_point_is_not_its_own_neighbour(name):
    points, rows = CLOUDS[name], np.arange(50)
    distances, positions = NeighborSearch(points).nearest_others(rows, 3)
    assert (positions != rows[:, None]).all()
    assert_allclose(distances, np.sort(cdist(points[rows], points))[:, 1:4])


@pytest.mark.parametrize("radius", [0, 0.6, 100])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_ball_sums(radius, form, metric):
    rng = np.random.default_rng(1)
    points, queries = rng.normal(size=(1100, 4)), rng.normal(size=(120, 4))
    values, distances = rng.random((1100, 3)), cdist(queries, points, metric)
    inside = distances <= radius
    empty = ~inside.any(axis=1)
    inside[empty] = (distances <= np.sort(distances)[:, 1:2])[empty]
    search = NeighborSearch(form(points), metric)
    assert_allclose(search.ball_sums(queries, radius, values, 2), inside @ values)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_balls_that_hold_everything_need_no_square_matrix(metric):
    points, values = RNG.normal(size=(5000, 2)), np.ones((5000, 1))
    search = NeighborSearch(points, metric)
    search.ball_sums(points[:1], 100, values, 1)
    tracemalloc.start()
    sums = search.ball_sums(points, 100, values, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sums == 5000).all()
    assert peak < 5000 * 5000 * 8 / 4


def test_threads_change_nothing():
    points, queries = CLOUDS["duplicates"], RNG.normal(size=(9000, 3))
    assert_array_equal(
        NeighborSearch(points, n_jobs=3).nearest(queries, 4)[1],
        NeighborSearch(points).nearest(queries, 4)[1],
    )
