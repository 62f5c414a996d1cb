from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from alphacut import (
    FuzzyKNeighborsClassifier,
    FuzzyLabels,
    InputError,
    RoughSetSelector,
)
from alphacut.preprocessing._rough_set_blocks import reduct_possibility

SEARCHES = ["backward", "exhaustive", "genetic"]


def kept(X, y, **settings):
    selector = RoughSetSelector(population_size=30, random_state=0, **settings)
    return selector.fit(X, y).get_support(indices=True).tolist()


def with_candidates(truth, rng):
    n_classes = truth.max() + 1
    extra = rng.random((len(truth), n_classes)) < 0.3
    return FuzzyLabels(extra | np.eye(n_classes, dtype=bool)[truth])


@parametrize_with_checks([RoughSetSelector(n_restarts=1, random_state=0)])
def test_scikit_learn_checks(estimator, check, seeded_numpy):
    with seeded_numpy():
        check(estimator)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(4))
def test_finds_a_smallest_superset_reduct(search, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(16, 6))
    y = with_candidates(X[:, :4].sum(axis=1) % 3, rng)
    reducts = [
        list(columns)
        for size in range(1, 7)
        for columns in combinations(range(6), size)
        if reduct_possibility(y, X[:, columns]) == 1
    ]
    found = kept(X, y, search=search)
    assert found in reducts
    assert len(found) == len(reducts[0])


@pytest.mark.parametrize("search", SEARCHES)
def test_drops_noise_from_continuous_features(search):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 6))
    y = with_candidates(2 * (X[:, 1] > 0) + (X[:, 4] > 0), rng)
    assert kept(X, y, search=search) == [1, 4]


@pytest.mark.parametrize("neighborhood", ["equal", "nearest", "radius"])
@pytest.mark.parametrize("criterion", ["labels", "vote"])
def test_a_copy_of_a_column_is_not_needed(neighborhood, criterion):
    X = np.random.default_rng(0).integers(2, size=(60, 2))[:, [0, 1, 1]]
    found = kept(X, X[:, 0] ^ X[:, 1], neighborhood=neighborhood, criterion=criterion)
    assert found in ([0, 1], [0, 2])


@pytest.mark.parametrize("search", SEARCHES)
def test_a_lower_level_buys_a_smaller_subset(search):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    y = [[1, 0], [0.9, 1], [0, 1], [0, 1]]
    selector = RoughSetSelector(search, random_state=0).fit(X, y)
    assert {a: c.tolist() for a, c in selector.reducts_.items()} == {
        1: [0, 1],
        0.9: [0],
    }
    assert selector.alpha_ == 1
    assert kept(X, y, search=search, mode="lambda") == [0]
    assert kept(X, y, search=search, mode="lambda", trade_off=0.1) == [0, 1]
    assert len(kept(X, y, search=search, epsilon=0.25)) == 1


def test_a_cut_that_allows_every_class_selects_nothing():
    X = np.random.default_rng(0).integers(2, size=(60, 4))
    y = FuzzyLabels.from_labels(X[:, 0] ^ X[:, 3], noise=0.9)
    assert kept(X, y, mode="lambda") == [0, 3]


def test_a_mixed_frame_keeps_whole_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "constant": 1,
            "noise": rng.integers(3, size=80),
            "colour": rng.choice(["red", "green", "blue", None], 80),
        }
    )
    y = X["colour"].fillna("none")
    model = make_pipeline(
        RoughSetSelector(random_state=0), FuzzyKNeighborsClassifier()
    ).fit(X, y)
    pd.testing.assert_frame_equal(model[0].transform(X), X[["colour"]])
    assert model.score(X, y) == 1


def test_bad_input():
    X, y = np.random.default_rng(0).random((50, 40)), np.arange(50) % 2
    with pytest.raises(InputError, match=r"exhaustive.*40.*backward"):
        RoughSetSelector("exhaustive", random_state=0).fit(X, y)
    with pytest.raises(InputError, match="n_neighbors is 50"):
        RoughSetSelector(n_neighbors=50, random_state=0).fit(X, y)
    with pytest.raises(InputError, match="labelled"):
        RoughSetSelector(random_state=0).fit(X, FuzzyLabels(np.ones((50, 2))))


def test_sparse_features_too_large_to_make_dense_are_refused():
    X = sparse.eye_array(100_000, format="csr")
    with pytest.raises(InputError, match="cells of sparse features"):
        RoughSetSelector(random_state=0).fit(X, np.arange(100_000) % 2)
