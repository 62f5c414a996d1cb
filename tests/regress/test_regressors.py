"""What must hold for every regressor."""

import numpy as np
import pytest
from scipy import sparse

import alphacut
from alphacut import InputError, Intervals

NAMES = ["AutoRegressor", "GRMRegressor", "LocalRegressor", "RRLRegressor"]


@pytest.fixture(params=NAMES)
def model(request):
    model = getattr(alphacut, request.param)()
    return model.set_params(random_state=0) if hasattr(model, "random_state") else model


def line(n=150):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (n, 2))
    return X, 3 * X[:, 0] + rng.normal(0, 0.3, n)


def test_open_and_negative_intervals_give_finite_rising_predictions(model):
    X, y = (
        [[0], [1], [2], [3]],
        Intervals.parse(["(-inf, -4]", "[-3, -1]", "0", "[2, inf)"]),
    )
    predicted = model.fit(X, y).predict(X)
    assert np.isfinite(predicted).all()
    assert (np.diff(predicted) > 0).all()
    assert predicted[0] < 0


@pytest.mark.parametrize(
    ("cells", "side"), [(["?", "1+", "5+"], "above"), (["?", "<1", "<5"], "below")]
)
def test_intervals_that_are_all_open_on_one_side_are_refused(model, cells, side):
    with pytest.raises(InputError, match=f"open {side}, from row 1"):
        model.fit([[0], [1], [2]], cells)


def test_units_and_constant_columns_change_nothing(model):
    X, truth = line()
    y = Intervals(
        np.where(truth < -4, -np.inf, np.floor(truth)), np.ceil(truth).clip(-4)
    )
    wild = np.column_stack([1e12 + 1e9 * X, np.full(len(X), 3e8)])
    predicted = model.fit(wild, y.map(lambda end: 1e7 + 1e-3 * end)).predict(wild)
    assert np.std((predicted - 1e7) * 1e3 - truth) < 0.6


def test_unlabelled_and_weightless_rows_teach_nothing(model):
    X, truth = line()
    expected = model.fit(X[:100], truth[:100]).predict(X)
    truth[100:120], truth[120:] = np.nan, 1e6
    model.fit(X, truth, sample_weight=np.arange(150) < 120)
    assert model.predict(X) == pytest.approx(expected)


def test_triangles_are_learned_from(model):
    X, truth = line()
    predicted = model.fit(X, Intervals(truth, truth, 1, 1.5)).predict(X)
    assert np.sqrt(np.mean((predicted - truth) ** 2)) < 0.5


@pytest.mark.parametrize("cells", [["5"], ["5"] * 9, ["4..6"] * 9, ["<5", "5+"] * 4])
def test_labels_with_one_answer_give_it(model, cells):
    X = np.zeros((len(cells), 2))
    assert model.fit(X, cells).predict(X[:1]) == pytest.approx(5, abs=1)


@pytest.mark.parametrize("name", ["AutoRegressor", "GRMRegressor", "RRLRegressor"])
def test_a_sparse_table_of_many_columns_is_learned_and_saved(name, tmp_path):
    rng = np.random.default_rng(0)
    filled = 1.0 * (rng.random((500, 5)) < 0.3)
    truth = 10 + filled @ [4, -4, 3, -3, 2] + rng.normal(0, 0.3, 500)
    filled[::50, 4] = np.nan
    X = sparse.hstack([filled, sparse.eye_array(500, 4000) * (np.arange(4000) < 30)])
    X = sparse.csr_array(X)
    y = Intervals(np.floor(truth).clip(max=14), np.where(truth > 14, np.inf, truth))
    model = seeded(name).fit(X[:400], y[:400])
    predicted = model.predict(X[400:])
    assert np.sqrt(np.mean((predicted - truth[400:]) ** 2)) < 0.35 * truth.std()
    assert model.predict(X[400:].toarray()) == pytest.approx(predicted)
    alphacut.save(model, tmp_path / "model")
    assert alphacut.load(tmp_path / "model").predict(X[400:]) == pytest.approx(
        predicted
    )


@pytest.mark.parametrize("name", ["AutoRegressor", "GRMRegressor", "RRLRegressor"])
@pytest.mark.parametrize("X", [np.ones((4, 9)), sparse.csr_array((400, 4000))])
def test_wide_constant_features_give_the_mean(name, X):
    model = seeded(name).fit(X, np.resize([4.0, 6.0], X.shape[0]))
    assert model.predict(X[:1]) == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("name", ["AutoRegressor", "GRMRegressor", "RRLRegressor"])
@pytest.mark.parametrize(
    "cells", [["5"], ["4..6", "5"], ["<5", "5+", "5"], ["5"] * 9, ["4", "6"] * 20]
)
def test_a_few_sparse_rows_with_one_answer_give_it(name, cells):
    X = sparse.csr_matrix(sparse.eye_array(len(cells) + 1, 400))
    model = getattr(alphacut, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    model.fit(X[:-1], cells)
    assert model.predict(X[-1:]) == pytest.approx(5, abs=1)


@pytest.mark.filterwarnings("ignore:overflow encountered in exp")
@pytest.mark.parametrize("seed", [1, 92, 124, 139])
def test_a_nearly_empty_sparse_table_under_very_uneven_weights(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(7, 400))
    X = sparse.csr_array(X * (rng.choice([1, 3]) < X))
    middle = rng.normal(size=7) * rng.integers(2)
    y = Intervals(np.where(rng.random(7) < 0.3, -np.inf, middle - 1), middle + 1)
    model = alphacut.GRMRegressor().fit(X, y, rng.choice([1e-8, 1, 1e6], 7))
    assert np.isfinite(model.predict(X)).all()


def seeded(name):
    model = getattr(alphacut, name)()
    return model.set_params(**{k: 0 for k in model.get_params() if k == "random_state"})
