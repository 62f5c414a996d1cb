"""Splits on sparse and one-hot features, which come from tallies and not from bins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from alphacut.engines.forest import (
    ForestSettings,
    bin_features,
    grow_classifier,
    grow_regressor,
)
from alphacut.engines.forest._marks import find_marks

seeds = st.integers(0, 2**31)


def one_tree(**options):
    return ForestSettings(1, **{"max_features": None, "bootstrap": False, **options})


def marked(X):
    features = bin_features(X)
    assert len(find_marks(features, np.ones(len(features), bool), 20, 3).splits)
    return features


def rare_values(rng, n_rows, n_columns):
    """Mostly zeros, but for a column of mostly NaN and two that are always filled."""
    X = rng.choice([np.nan, -3, -2, -1, 1, 2, 3, 4], (n_rows, n_columns))
    X[:, 2:][rng.random((n_rows, n_columns - 2)) > 2 / n_columns] = 0
    X[:, 2] = np.where(X[:, 2] == 0, np.nan, X[:, 2])
    return X


@given(seeds)
def test_trees_on_binary_features_are_as_good_as_the_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    X = 1.0 * (rng.random((150, 40)) < 0.1)
    X[:, 0], X[:, 1] = rng.integers(6, size=150), 1 - X[:, 1]
    weights, y = rng.uniform(0.1, 3, 150), rng.integers(3, size=150)
    numbers, settings = rng.normal(size=150), one_tree(max_depth=3)
    for grow, oracle, given_labels, target in [
        (grow_classifier, DecisionTreeClassifier, y, np.eye(3)[y]),
        (grow_regressor, DecisionTreeRegressor, numbers, numbers),
    ]:
        ours = grow(marked(X), target, settings, sample_weight=weights)
        tree = oracle(max_depth=3).fit(X, given_labels, weights)
        expected = getattr(tree, "predict_proba", tree.predict)(X)
        losses = [
            np.sum(weights @ (p - target) ** 2) for p in (ours.predict(X), expected)
        ]
        assert_allclose(*losses, rtol=1e-5)


def test_importances_are_those_of_the_exhaustive_search():
    rng = np.random.default_rng(0)
    X = 1.0 * (rng.random((3000, 40)) < 0.1)
    X[:, 0] = rng.integers(6, size=3000)
    y = X[:, :4] @ [1, 30, 5, 3] + rng.normal(size=3000)
    ours = grow_regressor(marked(X), y, one_tree(max_depth=3), random_state=0)
    oracle = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y)
    assert_allclose(ours.importances, oracle.feature_importances_, atol=1e-5)


@given(seeds, st.booleans(), st.sampled_from([40, 600]))
def test_a_full_tree_gives_each_distinct_row_its_own_mean(seed, is_random, n_columns):
    rng = np.random.default_rng(seed)
    X = rare_values(rng, 120, n_columns)
    X[:, :2] = X[:, :2] > 0
    X, y = X[rng.integers(120, size=200)], rng.integers(3, size=200)
    _, same = np.unique(np.nan_to_num(X, nan=7), axis=0, return_inverse=True)
    means = np.array([np.eye(3)[y[same == kind]].mean(axis=0) for kind in same])
    settings = one_tree(max_features=20, random_thresholds=is_random)
    trees = grow_classifier(marked(X), np.eye(3)[y], settings, random_state=0)
    assert_allclose(trees.predict(sparse.csr_array(X)), means)
    trees = grow_regressor(marked(X), y, settings, random_state=0)
    assert_allclose(trees.predict(X), means @ [0, 1, 2], atol=1e-12)


@pytest.mark.parametrize("least", [2, 7])
def test_no_leaf_is_smaller_than_the_limit(least):
    rng = np.random.default_rng(0)
    X = rare_values(rng, 600, 40)
    trees = grow_regressor(
        marked(X), rng.random(600), one_tree(min_samples_leaf=least), random_state=0
    )
    assert np.unique(trees.predict(X), return_counts=True)[1].min() == least


def test_the_size_of_a_rare_value_is_learned():
    rng = np.random.default_rng(0)
    X = rng.uniform(50, 150, (4000, 60)) * (rng.random((4000, 60)) < 0.05)
    y = np.where(X[:, 7] > 0, X[:, 7] - 100, 0) + rng.normal(size=4000)
    trees = grow_regressor(marked(X), y, ForestSettings(10, 0.5), random_state=0)
    probe = np.zeros((3, 60))
    probe[:, 7] = [0, 60, 140]
    assert_allclose(trees.predict(probe), [0, -40, 40], atol=5)


def test_the_best_marks_feature_gets_its_exact_threshold():
    rng = np.random.default_rng(0)
    X = rng.integers(1, 9, (2000, 40)) * (rng.random((2000, 40)) < 0.05)
    y = 1.0 * (X[:, 7] > 2)
    assert_allclose(
        grow_regressor(marked(X), y, one_tree(max_depth=1), random_state=0).predict(X),
        y,
    )


def test_a_huge_target_does_not_blur_the_splits_below_it():
    X = 1.0 * (np.random.default_rng(0).random((400, 40)) < 0.05)
    X[:, 0] = np.arange(400) == 0
    y = X[:, 9] + 1e30 * X[:, 0]
    assert_allclose(
        grow_regressor(marked(X), y, one_tree(max_depth=2), random_state=0).predict(X),
        y,
    )


def test_neither_threads_nor_weightless_rows_change_the_forest():
    rng = np.random.default_rng(0)
    X, labels = rare_values(rng, 300, 100), rng.dirichlet([1, 1, 1], 300)
    features, settings = marked(X), ForestSettings(40, 20)
    expected = grow_classifier(features, labels, settings, random_state=0).predict(X)
    trees = grow_classifier(
        features.bins.transform(np.vstack([X, np.ones((400, 100))])),
        np.vstack([labels, np.zeros((400, 3))]),
        settings,
        random_state=0,
        n_jobs=3,
    )
    assert_array_equal(trees.predict(X), expected)


@pytest.mark.parametrize("out_of_bag", [False, True])
def test_mostly_empty_rows_reach_the_leaves_that_they_reach_one_by_one(out_of_bag):
    rng = np.random.default_rng(0)
    X = rare_values(rng, 700, 200)
    trees = grow_regressor(
        marked(X), rng.random(700), ForestSettings(5, 20), random_state=0
    )
    expected = np.hstack([trees.predict_each(row[None]) for row in X])
    if out_of_bag:
        expected[np.unpackbits(trees.in_bag, axis=1, count=700) == 1] = np.nan
    for table in (X, sparse.csr_array(X), sparse.coo_array(X.astype(np.float32))):
        assert_array_equal(trees.predict_each(table, out_of_bag=out_of_bag), expected)
