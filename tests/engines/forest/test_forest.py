import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from alphacut import InputError
from alphacut._state import Stored
from alphacut.engines.forest import (
    Forest,
    ForestSettings,
    bin_features,
    grow_classifier,
)


@pytest.fixture(scope="module")
def grown():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((2101, 4)) < 0.2, np.nan, rng.normal(size=(2101, 4)))
    labels = rng.dirichlet([0.3] * 3, len(X))
    settings = ForestSettings(3, max_depth=9)
    return X, grow_classifier(bin_features(X), labels, settings, random_state=0)


def load(state):
    return Forest.from_state(Stored(state), n_features=4, n_classes=3)


def walk(state, tree, row):
    """Follow the stored arrays, as their documentation describes them."""
    first, first_value = state["starts"][tree]
    node = 0
    while node >= 0:
        left, right, test = state["links"][first + node]
        value = row[test // 2]
        is_left = (
            test % 2 if np.isnan(value) else value <= state["thresholds"][first + node]
        )
        node = left if is_left else right
    if ~node < 3:
        return np.eye(3)[~node]
    shares, place = np.zeros(3), first_value + ~node - 3
    while True:
        shares[state["outputs"][place] // 2] = state["values"][place]
        if state["outputs"][place] % 2 == 0:
            return shares
        place += 1


def test_predictions_agree_with_a_plain_walk(grown):
    X, forest = grown
    state = forest.to_state()
    each = np.array([[walk(state, tree, row) for row in X] for tree in range(3)])
    assert_allclose(forest.predict(X), each.mean(axis=0))
    assert_allclose(forest.predict(sparse.csr_array(X)), each.mean(axis=0))

    chosen = forest.predict_each(X)
    assert_array_equal(
        np.take_along_axis(each, chosen[..., None], 2)[..., 0], each.max(2)
    )
    assert_allclose(forest.predict(X, vote=True), np.eye(3)[chosen].mean(axis=0))

    left_out = np.unpackbits(~forest.in_bag, axis=1, count=len(X))
    with np.errstate(invalid="ignore"):
        expected = (each * left_out[..., None]).sum(0) / left_out.sum(0)[:, None]
    assert np.isnan(expected).any()
    assert_allclose(forest.predict(X, out_of_bag=True), expected)
    assert_array_equal(
        forest.predict_each(X, out_of_bag=True), np.where(left_out, chosen, -1)
    )


def test_the_wrong_rows_are_refused(grown):
    X, forest = grown
    with pytest.raises(InputError, match="needs 4 features"):
        forest.predict(X[:, :3])
    for model, rows in [(forest, X[:100]), (load(forest.to_state()), X)]:
        with pytest.raises(InputError, match="as it was grown"):
            model.predict(rows, out_of_bag=True)


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("links", (5, 0), 5, "backwards"),
        ("links", (5, 1), 0, "backwards"),
        ("links", (-1, 1), 10**6, "out of its tree"),
        ("links", (0, 0), -(2**31), "out of its tree"),
        ("links", (3, 2), 8, "unknown feature"),
        ("links", (3, 2), -1, "unknown feature"),
        ("outputs", 0, 6, "out of range"),
        ("outputs", -1, 1, "without an end"),
        ("values", 0, 0, "do not sum to 1"),
        ("thresholds", 0, np.nan, "out of range"),
        ("starts", (1, 0), 0, "do not fill"),
        ("starts", (-1, 1), 10**9, "do not fill"),
    ],
)
def test_damaged_arrays_are_refused(grown, name, place, value, message):
    state = copy.deepcopy(grown[1].to_state())
    state[name][place] = value
    with pytest.raises(InputError, match=message):
        load(state)


@given(
    st.sampled_from(["links", "outputs", "starts"]),
    st.integers(0),
    st.integers(-900, 900),
)
def test_whatever_loads_can_be_walked(grown, name, place, value):
    X, forest = grown
    state = copy.deepcopy(forest.to_state())
    state[name].flat[place % state[name].size] = value
    try:
        loaded = load(state)
    except InputError:
        return
    reached = [[walk(state, tree, row).sum() for tree in range(3)] for row in X[:20]]
    assert np.min(reached) > 0
    assert np.isfinite(loaded.predict(X)).all()
