import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from alphacut import FuzzyLabels, FuzzySVC, InputError, load, save
from alphacut.engines.svm._trainer import Problem
from alphacut.engines.svm._weighted import Kernel
from alphacut.losses._margin import fuzzy_margin_loss


def two_clouds(n=200, flipped=0.0):
    rng = np.random.default_rng(0)
    truth = np.arange(n) % 2
    X = scale(rng.normal(size=(n, 2)) + np.outer(truth, [3, 1]))
    return X, truth ^ (rng.random(n) < flipped), truth


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid"])
def test_precise_labels_give_the_ordinary_svm(kernel, tmp_path):
    X, y, _ = two_clouds(flipped=0.1)
    # A steeper sigmoid is far from positive definite, and has several local optima.
    options = {"kernel": kernel, "gamma": 0.2 if kernel == "sigmoid" else "scale"}
    save(FuzzySVC(**options).fit(X, y), tmp_path / "model")
    expected = SVC(**options, random_state=0).fit(X, y).decision_function(X)
    assert load(tmp_path / "model").decision_function(X) == pytest.approx(
        expected, abs=0.03
    )


def test_owsvm_is_one_reweighted_fit():
    X, y, _ = two_clouds(flipped=0.2)
    weights = 1 / (1 + np.abs(SVC(random_state=0).fit(X, y).decision_function(X)))
    expected = SVC(random_state=0).fit(X, y, weights).decision_function(X)
    assert FuzzySVC("owsvm").fit(X, y).decision_function(X) == pytest.approx(
        expected, abs=0.01
    )


def test_rsvm_is_the_svm_of_the_rows_that_it_keeps():
    X, y, _ = two_clouds(flipped=0.2)
    decisions = (
        FuzzySVC("rsvm", gamma=0.5, truncation=-0.5).fit(X, y).decision_function(X)
    )
    kept = (2 * y - 1) * decisions >= -0.5
    assert 20 < np.sum(~kept) < 70
    expected = SVC(gamma=0.5, random_state=0).fit(X[kept], y[kept]).decision_function(X)
    assert decisions == pytest.approx(expected, abs=0.01)


def test_relabelling_never_raises_the_generalised_hinge():
    X, y, _ = two_clouds(flipped=0.3)
    signs, ones = 2.0 * y - 1, np.ones(200)
    problem = Problem(
        Kernel("rbf", 0.5), X, np.arange(200), signs, ones, ones, threading.Event()
    )
    problem.fit_weighted(ones, 1e-3)
    trust = 1 / (1 + np.abs(problem.decisions()))
    objectives = []
    for _ in range(5):
        decisions = problem.decisions()
        support, coefficients, intercept = problem.machine
        norm = coefficients @ (decisions[support] - intercept)
        objectives.append(norm / 2 + fuzzy_margin_loss(signs * decisions, trust).sum())
        problem.fit_guessed(trust, np.sign(decisions), 1.0, 1e-3)
    assert (np.diff(objectives) < 1e-2).all()
    assert objectives[-1] < objectives[0] - 0.5


@pytest.mark.parametrize("method", ["flsvm", "owsvm", "rsvm"])
def test_robust_methods_see_through_flipped_labels(method):
    X, y, truth = two_clouds(flipped=0.3)
    assert FuzzySVC(method, kernel="linear").fit(X, y).score(X, truth) > 0.9


def test_unlabelled_rows_move_the_boundary_into_the_gap():
    rng = np.random.default_rng(0)
    truth = np.arange(200) % 2
    X = np.column_stack([truth + rng.normal(0, 0.1, 200), rng.normal(size=200)])
    X[:2, 1] = -0.8, 0.8
    y = FuzzyLabels.from_labels([0, 1] + [None] * 198)
    assert FuzzySVC("rsvm", kernel="linear").fit(X, y).score(X, truth) < 0.97
    assert FuzzySVC(kernel="linear").fit(X, y).score(X, truth) == 1


def test_pairs_of_classes_are_enough_to_tell_three_apart():
    X, truth = load_wine(return_X_y=True)
    other = (truth + np.random.default_rng(0).integers(1, 3, len(truth))) % 3
    y = FuzzyLabels.from_sets(np.eye(3)[truth] + np.eye(3)[other])
    assert FuzzySVC().fit(X, y).score(X, truth) > 0.9


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("n_features", [8, 150])
def test_sparse_features_give_the_dense_model(kernel, n_features, tmp_path):
    rng = np.random.default_rng(0)
    X = sparse.random_array((120, n_features), density=0.3, format="csr", rng=rng)
    y = (X @ rng.normal(size=(n_features, 3))).argmax(axis=1)
    save(FuzzySVC(kernel=kernel).fit(X, y), tmp_path / "model")
    model = load(tmp_path / "model")
    expected = FuzzySVC(kernel=kernel).fit(X.toarray(), y).predict_proba(X)
    assert model.predict_proba(X) == pytest.approx(expected, abs=0.005)
    assert model.predict_proba(X.toarray()) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("method", ["s3vm", "flsvm", "owsvm", "rsvm"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_classes_without_rows_are_never_predicted(method, kernel, tmp_path):
    X, y, _ = two_clouds()
    labels = FuzzyLabels.from_labels([*y[:150], *[None] * 50], classes=[2, 0, 3, 1])
    save(FuzzySVC(method, kernel=kernel).fit(X, labels), tmp_path / "model")
    assert set(load(tmp_path / "model").predict(X)) == {0, 1}


def test_bad_settings_and_sizes_are_refused():
    with pytest.raises(InputError, match="C is 0"):
        FuzzySVC(C=0).fit([[0], [1]], [0, 1])
    with pytest.raises(InputError, match="overflows"):
        FuzzySVC(kernel="poly", degree=90).fit(*two_clouds()[:2])
    with pytest.raises(InputError, match="kernel='linear'"):
        FuzzySVC().fit(np.zeros((40_000, 1)), np.arange(40_000) % 2)


def test_the_solver_for_many_rows_gives_the_same_line():
    X, y, _ = two_clouds(4000, flipped=0.05)
    expected = SVC(kernel="linear", random_state=0).fit(X, y).decision_function(X)
    decisions = FuzzySVC(kernel="linear").fit(X, y).decision_function(X)
    assert decisions == pytest.approx(expected, abs=0.1)
