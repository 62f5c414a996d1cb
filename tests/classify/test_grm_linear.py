import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

import alphacut
from alphacut import FuzzyLabels, GRMLinearClassifier, InputError
from alphacut.datasets import random_candidates
from alphacut.losses import fuzzy_loss, precise_losses


def scaled(load):
    X, y = load(return_X_y=True)
    return scale(X), y


def fuzzy_iris():
    X, y = scaled(load_iris)
    degrees = np.random.default_rng(0).choice([0, 0, 0.4, 1], (150, 3))
    degrees[np.arange(150), y] = 1
    return X, FuzzyLabels(degrees)


def objective(coef, intercept, X, y, loss, aggregate="min"):
    scores = X @ coef.T + intercept
    if loss == "hinge" and aggregate in ("min", "mean"):
        coef = np.c_[coef, intercept]
    if len(coef) == 1:
        scores = np.c_[-scores, scores] / 2
    return (
        fuzzy_loss(precise_losses(scores, loss), y, aggregate).sum()
        + (coef**2).sum() / 2
    )


def reached(model, *problem):
    return objective(model.coef_, model.intercept_, *problem)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_iris])
@pytest.mark.parametrize("C", [0.05, 1])
def test_log_loss_is_logistic_regression(load, C):
    X, y = scaled(load)
    ours = GRMLinearClassifier(C=C).fit(X, y)
    theirs = LogisticRegression(C=C, tol=1e-10, max_iter=1000).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=0.01)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=0.002)


@pytest.mark.parametrize(
    ("load", "svm"),
    [
        (
            load_breast_cancer,
            LinearSVC(random_state=0, loss="hinge", tol=1e-6, max_iter=10**5),
        ),
        (
            load_iris,
            LinearSVC(
                random_state=0, multi_class="crammer_singer", tol=1e-6, max_iter=10**5
            ),
        ),
    ],
)
def test_hinge_reaches_the_optimum_of_an_svm(load, svm):
    X, y = scaled(load)
    ours = GRMLinearClassifier("hinge").fit(X, y)
    assert_allclose(ours.coef_, svm.fit(X, y).coef_, atol=0.03)
    assert reached(ours, X, y, "hinge") < 1.001 * reached(svm, X, y, "hinge")
    confidence = ours.predict_proba(X).max(axis=1).mean()
    assert confidence == pytest.approx(ours.score(X, y), abs=0.05)


def test_hinge_reaches_the_optimum_among_many_classes():
    X, y = make_blobs(240, 8, centers=60, cluster_std=3, random_state=0)
    X = scale(X)
    ours = GRMLinearClassifier("hinge").fit(X, y)
    svm = LinearSVC(
        multi_class="crammer_singer", tol=1e-3, max_iter=10**5, random_state=0
    ).fit(X, y)
    assert reached(ours, X, y, "hinge") < 1.002 * reached(svm, X, y, "hinge")


def test_squared_loss_is_ridge_regression():
    X, y = scaled(load_wine)
    ours = GRMLinearClassifier("squared").fit(X, y)
    assert_allclose(ours.coef_, Ridge(alpha=0.5).fit(X, np.eye(3)[y]).coef_, atol=1e-3)


def test_the_average_loss_is_a_weighted_logistic_regression():
    X, y = fuzzy_iris()
    theirs = LogisticRegression(tol=1e-10).fit(
        np.repeat(X, 3, axis=0), np.tile(range(3), 150), y.to_probabilities().ravel()
    )
    ours = GRMLinearClassifier(aggregate="mean").fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=0.005)


@pytest.mark.parametrize("aggregate", ["min", "mean", "max", 0.7])
@pytest.mark.parametrize("loss", ["log", "hinge", "ordinal"])
def test_another_solver_gets_little_further(loss, aggregate):
    X, y = fuzzy_iris()
    ours = GRMLinearClassifier(loss, aggregate).fit(X, y)
    further = optimize.minimize(
        lambda flat: objective(flat[3:].reshape(3, 4), flat[:3], X, y, loss, aggregate),
        np.r_[ours.intercept_, ours.coef_.ravel()],
        method="SLSQP",
        options={"maxiter": 15},
    )
    assert reached(ours, X, y, loss, aggregate) < 1.01 * further.fun


@pytest.mark.parametrize("loss", ["log", "hinge"])
def test_sparse_features_give_the_same_model(loss):
    X, y = fuzzy_iris()
    X = np.maximum(X, 0)
    model = GRMLinearClassifier(loss, "mean", tol=1e-5, standardize=False)
    expected = model.fit(X, y).predict_proba(X)
    X = sparse.csr_array(X)
    assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=0.005)


def test_more_features_than_rows_give_logistic_regression():
    rng = np.random.default_rng(0)
    X, y = scale(rng.normal(size=(30, 80))), np.arange(30) % 3
    X[1] = X[4]
    ours = GRMLinearClassifier(standardize=False).fit(X, y)
    theirs = LogisticRegression(tol=1e-10).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=0.002)


@pytest.mark.parametrize("name", ["GRMLinearClassifier", "PseudoLabelClassifier"])
def test_a_wide_model_does_not_learn_wrong_candidates_by_heart(name):
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=900)
    X = rng.normal(size=(900, 150)) + rng.normal(0, 0.25, (4, 150))[truth]
    y = random_candidates(truth[:300], 0.4, random_state=0)
    model = getattr(alphacut, name)()
    if name == "PseudoLabelClassifier":
        model.set_params(random_state=0)
    supervised = LogisticRegression().fit(X[:300], truth[:300])
    best = supervised.score(X[300:], truth[300:])
    assert model.fit(X[:300], y).score(X[300:], truth[300:]) > best - 0.15


def test_common_classes_do_not_take_the_rows_of_rare_ones():
    rng = np.random.default_rng(3)
    priors = 1 / np.arange(1, 11) / np.sum(1 / np.arange(1, 11))
    truth = rng.choice(10, 1600, p=priors)
    X = rng.normal(size=(1600, 150)) + rng.normal(0, 0.3, (10, 150))[truth]
    rates = np.minimum(1.3 * priors * rng.exponential(size=(10, 10)), 0.7)
    sets = (rng.random((1600, 10)) < rates[truth]) | np.eye(10, dtype=bool)[truth]
    model = GRMLinearClassifier().fit(X[:600], FuzzyLabels.from_sets(sets[:600]))
    assert model.score(X[600:], truth[600:]) > 0.8


def test_ordered_labels_get_the_ordinal_loss():
    X, y = fuzzy_iris()
    graded = GRMLinearClassifier().fit(X, FuzzyLabels(y.degrees, ordered=True))
    assert_allclose(graded.coef_, GRMLinearClassifier("ordinal").fit(X, y).coef_)
    assert not np.allclose(graded.coef_, GRMLinearClassifier().fit(X, y).coef_)


@pytest.mark.parametrize("loss", ["log", "hinge"])
def test_stopping_early_is_reported(loss):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        GRMLinearClassifier(loss, max_iter=2).fit(*scaled(load_wine))


def test_too_many_coefficients_are_refused():
    X = sparse.eye_array(500, 50_000, format="csr")
    with pytest.raises(InputError, match="--method knn"):
        GRMLinearClassifier().fit(X, np.arange(500))
