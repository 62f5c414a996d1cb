"""Awkward data, for each of the paper's classifiers that scales its features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import make_blobs

import alphacut
from alphacut import FuzzyLabels, InputError

pytestmark = pytest.mark.filterwarnings("error")

X, TRUTH = make_blobs(90, centers=8 * np.eye(3), random_state=0)
SMALL = {"hidden_layer_sizes": 32, "n_epochs": 40, "random_state": 0}


@pytest.fixture(
    params=[
        alphacut.GRMLinearClassifier(),
        alphacut.GRMLinearClassifier("hinge"),
        alphacut.GRMMLPClassifier(**SMALL),
        alphacut.POPClassifier(**SMALL),
        alphacut.FuzzyKNeighborsClassifier(),
        alphacut.FuzzyRadiusNeighborsClassifier(),
        alphacut.DELINClassifier(),
        alphacut.PseudoLabelClassifier(random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize(
    "features",
    [
        np.c_[X, np.ones(90), np.full(90, np.nan)],
        np.c_[X, X, X.sum(axis=1)],
        np.tile(X, 50) + np.random.default_rng(0).normal(size=(90, 150)),
        X * [1e-30, 1, 1e30] + [0, 1e9, 0],
        np.eye(3)[TRUTH],
    ],
    ids=["constant", "singular", "wide", "scales", "points"],
)
def test_awkward_features(model, features):
    assert model.fit(features[:60], TRUTH[:60]).score(features[60:], TRUTH[60:]) > 0.9


def test_no_feature_varies(model):
    probabilities = model.fit(np.ones((90, 2)), TRUTH).predict_proba([[1, 5]])
    assert_allclose(probabilities.sum(), 1)


def test_a_class_that_is_never_certain(model):
    degrees = np.eye(3)[TRUTH]
    rows = np.flatnonzero(TRUTH == 2)
    degrees[rows, np.arange(len(rows)) % 2] = 1
    assert model.fit(X, FuzzyLabels(degrees)).score(X, TRUTH) > 0.9


def test_mostly_unlabelled(model):
    labels = FuzzyLabels.from_labels(
        np.where(np.arange(90) < 20, TRUTH, -1), missing=-1
    )
    assert model.fit(X, labels).score(X, TRUTH) > 0.9


def test_all_unlabelled(model):
    with pytest.raises(InputError, match="No row is labelled"):
        model.fit(X, FuzzyLabels(np.ones((90, 3))))


def test_a_row_of_weight_zero_is_as_if_absent(model):
    weights = np.arange(90) < 60
    expected = clone(model).fit(X[:60], TRUTH[:60]).predict_proba(X)
    wrong = np.where(weights, TRUTH, 0)
    assert_allclose(model.fit(X, wrong, weights).predict_proba(X), expected, atol=1e-4)


def test_far_outliers_get_probabilities(model):
    far = model.fit(X, TRUTH).predict_proba([[1e45, -1e45, 0], [1e50, 0, 0]])
    assert_allclose(far.sum(axis=1), 1)


def test_every_numeric_setting_is_checked(model):
    for name, value in model.get_params().items():
        if type(value) in (int, float) and name != "random_state":
            with pytest.raises(InputError, match=name):
                clone(model).set_params(**{name: -1}).fit(X, TRUTH)
