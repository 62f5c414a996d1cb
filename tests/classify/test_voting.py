import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier

import alphacut
from alphacut import (
    DELINClassifier,
    FuzzyKNeighborsClassifier,
    FuzzyLabels,
    FuzzyRadiusNeighborsClassifier,
    InputError,
)

RNG = np.random.default_rng(0)
POINTS, QUERIES = RNG.normal(size=(80, 3)), RNG.normal(size=(30, 3))
DEGREES = RNG.random((80, 4))
DEGREES /= DEGREES.max(axis=1, keepdims=True)


def shares(votes):
    return votes / votes.sum(axis=1, keepdims=True)


def test_the_nearest_rows_vote_with_their_degrees():
    model = FuzzyKNeighborsClassifier(standardize=False).fit(POINTS, DEGREES)
    nearest = cdist(QUERIES, POINTS).argsort()[:, :5]
    assert_allclose(model.predict_proba(QUERIES), shares(DEGREES[nearest].sum(axis=1)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_precise_labels_give_scikit_learn_s_answers(metric):
    y = DEGREES.argmax(axis=1)
    ours = FuzzyKNeighborsClassifier(metric=metric, standardize=False).fit(POINTS, y)
    theirs = KNeighborsClassifier(metric=metric).fit(POINTS, y)
    assert_array_equal(ours.predict(QUERIES), theirs.predict(QUERIES))


def test_a_tie_goes_to_the_surer_vote_and_blanks_take_no_place():
    y = FuzzyLabels.parse(["?", "?", "a|b", "c"])
    model = FuzzyKNeighborsClassifier(2).fit([[0], [0], [1], [2]], y)
    assert model.predict([[0]]).tolist() == ["c"]


def test_the_ball_votes_or_else_the_nearest_rows():
    model = FuzzyRadiusNeighborsClassifier(1.5, standardize=False).fit(POINTS, DEGREES)
    inside = cdist(POINTS + 0.1, POINTS) <= 1.5
    assert_allclose(model.predict_proba(POINTS + 0.1), shares(inside @ DEGREES))
    nearest = FuzzyKNeighborsClassifier(standardize=False).fit(POINTS, DEGREES)
    assert_allclose(
        model.predict_proba(QUERIES + 9), nearest.predict_proba(QUERIES + 9)
    )


def test_noisy_labels_get_a_wider_radius_than_fine_detail():
    rng = np.random.default_rng(0)
    X = rng.random((600, 1))
    detailed = (X[:, 0] * 80).astype(int) % 2
    noisy = (X[:, 0] > 0.5) ^ (rng.random(600) < 0.25)
    model = FuzzyRadiusNeighborsClassifier()
    assert model.fit(X, noisy).radius_ > 3 * model.fit(X, detailed).radius_


@pytest.mark.parametrize(
    "learner",
    [FuzzyKNeighborsClassifier, FuzzyRadiusNeighborsClassifier, DELINClassifier],
)
def test_more_neighbours_than_rows(learner):
    with pytest.raises(InputError, match="n_neighbors is 81, but only 80"):
        learner(n_neighbors=81).fit(POINTS, DEGREES)
    assert np.isfinite(
        learner(n_neighbors=80).fit(POINTS, DEGREES).predict_proba(QUERIES)
    ).all()


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_sparse_rows_survive_the_model_file(metric, tmp_path):
    X = sparse.csr_array(np.maximum(POINTS, -0.5) + 0.5)
    model = FuzzyRadiusNeighborsClassifier(metric=metric).fit(X, DEGREES)
    alphacut.save(model, tmp_path / "model")
    loaded = alphacut.load(tmp_path / "model")
    assert_allclose(loaded.predict_proba(X.toarray()), model.predict_proba(X))


def test_delin_finds_the_classes_among_noise_columns():
    rng = np.random.default_rng(0)
    X, y = load_wine(return_X_y=True)
    X = np.c_[X, rng.normal(size=(178, 20))]
    labels = FuzzyLabels((rng.random((178, 3)) < 0.3) | np.eye(3, dtype=bool)[y])
    model = DELINClassifier().fit(X[::2], labels[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert model.transform(X).shape == (178, len(model.get_feature_names_out()))


def test_delin_keeps_more_dimensions_when_no_line_separates():
    X = np.random.default_rng(0).normal(size=(400, 3))
    assert DELINClassifier().fit(X, X[:, 0] * X[:, 1] > 0).n_components_ == 3


def test_delin_names_what_it_cannot_do():
    with pytest.raises(InputError, match=r"singular.*shrinkage"):
        DELINClassifier(1, shrinkage=0).fit(
            RNG.normal(size=(10, 30)), np.arange(10) % 2
        )
    with pytest.raises(InputError, match="n_components is 4"):
        DELINClassifier(4).fit(POINTS, DEGREES)
    with pytest.raises(InputError, match="grm-linear"):
        DELINClassifier().fit(np.zeros((300_001, 1)), np.arange(300_001) % 2)
