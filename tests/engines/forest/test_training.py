import signal
import threading

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_digits
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from alphacut import InputError, _threads
from alphacut.engines.forest import (
    Forest,
    ForestSettings,
    bin_features,
    grow_classifier,
    grow_regressor,
)

seeds = st.integers(0, 2**31)


def one_tree(**options):
    return ForestSettings(1, **{"max_features": None, "bootstrap": False, **options})


def classify(X, y, settings=None, **options):
    labels = np.eye(np.max(y) + 1)[np.asarray(y, int)]
    settings = settings or ForestSettings(20)
    return grow_classifier(bin_features(X), labels, settings, random_state=0, **options)


@given(seeds)
def test_a_stump_is_as_good_as_the_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.integers(7, size=(60, 6)).astype(float), rng.uniform(0.1, 3, 60)
    X[:, :3][rng.random((60, 3)) < 0.2] = np.nan
    y, numbers = rng.integers(4, size=60), rng.normal(size=60)
    for ours, oracle, target in [
        (
            classify(X, y, one_tree(max_depth=1), sample_weight=weights).predict(X),
            DecisionTreeClassifier(max_depth=1).fit(X, y, weights).predict_proba(X),
            np.eye(4)[y],
        ),
        (
            grow_regressor(
                bin_features(X), numbers, one_tree(max_depth=1), sample_weight=weights
            ).predict(X),
            DecisionTreeRegressor(max_depth=1).fit(X, numbers, weights).predict(X),
            numbers,
        ),
    ]:
        losses = [np.sum(weights @ (fit - target) ** 2) for fit in (ours, oracle)]
        # With missing values, older scikit-learn misses the best split at times.
        assert losses[0] <= losses[1] * (1 + 1e-5)


@given(seeds, st.booleans())
@example(20, True)
def test_a_full_tree_gives_each_distinct_row_its_own_mean(seed, random_thresholds):
    rng = np.random.default_rng(seed)
    values = rng.choice(
        [np.nan, -1e300, 0, 1e-300, 1, np.nextafter(1, 2), 1e9], (40, 5)
    )
    rows = rng.integers(40, size=100)
    X, y = values[rows], rng.integers(3, size=100)
    _, same = np.unique(np.nan_to_num(X, nan=7), axis=0, return_inverse=True)
    means = np.array([np.eye(3)[y[same == kind]].mean(axis=0) for kind in same])
    settings = one_tree(max_features=1, random_thresholds=random_thresholds)
    assert_allclose(classify(X, y, settings).predict(X), means)
    trees = grow_regressor(bin_features(X), y, settings)
    assert_allclose(trees.predict(X), means @ [0, 1, 2], atol=1e-12)


@given(seeds)
def test_a_full_tree_finds_the_one_binary_feature_that_varies(seed):
    rng = np.random.default_rng(seed)
    X = np.abs(np.eye(140) - rng.integers(2, size=140))
    X[:, :3] *= rng.choice([np.nan, 2, 3], (140, 3)) ** np.eye(140, 3)
    y = rng.integers(3, size=140)
    trees = classify(X, y, one_tree(max_features=1))
    assert_array_equal(trees.predict(X), np.eye(3)[y])


def test_a_wide_sparse_table_is_learned_in_full():
    rng = np.random.default_rng(0)
    X, y = np.zeros((300, 700)), rng.integers(3, size=300)
    np.fill_diagonal(X, rng.choice([1, np.nan], 300))
    trees = classify(X, y, one_tree(max_features="sqrt"))
    assert_array_equal(trees.predict(X), np.eye(3)[y])


def test_a_large_table_which_lies_row_by_row_gives_the_same_trees():
    rng = np.random.default_rng(0)
    X = rng.poisson([0.03] * 60 + [3] * 4, (300, 64))
    small, labels = bin_features(X), rng.dirichlet([1, 1], 300)
    large = small.bins.transform(np.resize(X, (17_000, 64)))
    assert small.codes.flags.f_contiguous
    assert large.codes.flags.c_contiguous
    padded = np.pad(labels, [(0, 16_700), (0, 0)])
    for settings in (ForestSettings(3, 4), ForestSettings(3, 40)):
        expected = grow_classifier(small, labels, settings, random_state=0)
        trees = grow_classifier(large, padded, settings, random_state=0)
        assert_array_equal(trees.predict(X), expected.predict(X))


def test_a_threshold_among_thousands_of_values_is_found_exactly():
    x = np.random.default_rng(0).permutation(2000)[:, None] * 1.0
    stump = classify(x, x[:, 0] > 1234, one_tree(max_depth=1))
    assert stump.predict([[1234.4], [1234.6]]).tolist() == [[1, 0], [0, 1]]


def test_a_threshold_lies_in_the_middle_of_its_own_nodes_gap():
    X = np.column_stack([np.r_[[0] * 4, [1] * 101], np.r_[0, 0, 100, 100, :101]])
    trees = classify(X, [0, 0, 1, 1] + [2] * 101, one_tree())
    assert trees.predict([[0, 45], [0, 55]]).argmax(axis=1).tolist() == [0, 1]


def test_a_value_never_missing_in_training_follows_the_majority():
    X = np.arange(10.0)[:, None]
    for y, expected in [(X[:, 0] > 2, 1), (X[:, 0] > 6, 0)]:
        assert classify(X, y, one_tree()).predict([[np.nan]]).argmax() == expected


def test_a_rare_class_survives_the_sampling_of_large_nodes():
    X = np.random.default_rng(0).normal(size=(50_000, 4))
    X[:, 3] = 0
    X[:5, 3] = 1
    stump = classify(X, X[:, 3] > 0, one_tree(max_depth=1))
    assert_array_equal(stump.predict(X)[:, 1], X[:, 3])


@pytest.mark.parametrize("least", [1, 7])
def test_limits_on_leaves_and_depth(least):
    X, y = load_diabetes(return_X_y=True)
    y = y + np.random.default_rng(0).random(len(y))
    features = bin_features(X)
    leaves = grow_regressor(
        features, y, one_tree(min_samples_leaf=least), random_state=0
    ).predict(X)
    assert np.unique(leaves, return_counts=True)[1].min() == least
    assert (
        len(
            np.unique(
                grow_regressor(
                    features, y, one_tree(max_depth=3), random_state=0
                ).predict(X)
            )
        )
        == 8
    )


def test_accuracy_and_importances_match_scikit_learn():
    X, y = load_digits(return_X_y=True)
    ours = classify(X, y, ForestSettings())
    oracle = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    accuracy = np.mean(ours.predict(X, out_of_bag=True).argmax(axis=1) == y)
    assert abs(accuracy - oracle.oob_score_) < 0.01
    assert np.corrcoef(ours.importances, oracle.feature_importances_)[0, 1] > 0.97

    X, y = load_diabetes(return_X_y=True)
    settings = ForestSettings(max_features=None)
    ours = grow_regressor(bin_features(X), y + 1e9, settings, random_state=0)
    oracle = RandomForestRegressor(oob_score=True, random_state=0).fit(X, y)
    assert (
        abs(r2_score(y + 1e9, ours.predict(X, out_of_bag=True)) - oracle.oob_score_)
        < 0.03
    )
    assert_allclose(ours.importances, oracle.feature_importances_, atol=0.04)


def test_a_thousand_classes_and_ten_thousand_features():
    y = np.arange(1000)
    assert_array_equal(
        classify(y[:, None], y, one_tree()).predict(y[:, None]), np.eye(1000)
    )
    X = np.zeros((20, 10_000))
    X[:10, 9999] = 1
    assert_array_equal(classify(X, X[:, 9999] > 0).predict(X)[:, 1], X[:, 9999])


def test_soft_labels_as_weights_are_kept_exactly():
    labels = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    X = np.arange(30.0)[:, None]
    trees = grow_classifier(
        bin_features(X), labels, one_tree(), draw_labels=False, random_state=0
    )
    assert_allclose(trees.predict(X), labels, atol=1e-6)


def test_weights_of_any_size_leave_the_light_rows_learnable():
    X, y = np.arange(40.0)[:, None], np.arange(40) // 10
    for heavy in (0, 39):
        weights = np.where(np.arange(40) == heavy, 1e19, 1e-50)
        trees = classify(X, y, one_tree(), sample_weight=weights)
        assert_array_equal(trees.predict(X).argmax(axis=1), y)
        assert trees.importances.tolist() == [1]


def test_each_tree_draws_its_own_targets():
    features = bin_features(np.zeros((5, 1)))
    options = {"settings": ForestSettings(400), "random_state": 0}
    trees = grow_regressor(features, lambda rng: np.full(5, rng.normal()), **options)
    each = trees.predict_each([[0.0]])
    assert abs(each.std() - 1) < 0.1
    assert_allclose(trees.predict([[0.0]]), each.mean())


def test_threads_and_machines_do_not_change_the_forest():
    X, y = load_digits(return_X_y=True)
    features, labels = bin_features(X), np.eye(10)[y] + 0.02

    def grow(**options):
        return grow_classifier(
            features, labels, ForestSettings(21), random_state=0, **options
        )

    expected = grow().predict(X, out_of_bag=True)
    parts = [grow(only=slice(8)), grow(only=slice(8, 21))]
    for trees in (grow(n_jobs=4), Forest.join(parts, same_rows=True)):
        assert_array_equal(trees.predict(X, out_of_bag=True, n_jobs=3), expected)


def test_ctrl_c_does_not_wait_for_a_long_task():
    release = threading.Event()
    finished = []

    def work(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        finished.append(release.wait(60))

    # The signal must find the helper thread started.
    list(_threads.in_order(abs, [0], 1, are_long=True))
    with pytest.raises(KeyboardInterrupt):
        list(_threads.in_order(work, [0, 1], 1, are_long=True))
    assert not finished
    release.set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probabilities": np.ones((3, 2))}, r"shape \(3, 2\)"),
        ({"probabilities": [[1, 0], [1, 0], [np.nan, 1], [0, 1]]}, "Row 2.*nan"),
        ({"probabilities": np.zeros((4, 2))}, "weight zero"),
        ({"sample_weight": [1, -1, 1, 1]}, "Row 1.*-1"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_bad_input_never_reaches_a_kernel(options, message):
    with pytest.raises(InputError, match=message):
        grow_classifier(
            bin_features(np.eye(4)),
            **{"probabilities": np.eye(4), **options},
            random_state=0,
        )


def test_bad_targets_never_reach_a_kernel():
    with pytest.raises(InputError, match=r"Row 1.*inf"):
        grow_regressor(bin_features(np.eye(2)), [0, np.inf], random_state=0)
    with pytest.raises(InputError, match="pass 2 numbers"):
        grow_regressor(bin_features(np.eye(2)), lambda rng: [0], random_state=0)
