import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import alphacut
from alphacut import FuzzyLabels, InputError, PseudoLabelClassifier

X, TRUTH = make_blobs(240, centers=6 * np.eye(4), random_state=0)
# Every row has its true class and exactly one other.
OTHER = (TRUTH + np.random.default_rng(0).integers(1, 4, 240)) % 4
PAIRS = FuzzyLabels(np.eye(4)[TRUTH] + np.eye(4)[OTHER])


@pytest.mark.parametrize(
    "criterion",
    ["confidence", "margin", "agreement", "top", lambda p, _: p.max(axis=1) > 0.4],
)
def test_learns_with_no_precise_row(criterion):
    model = PseudoLabelClassifier(criterion=criterion, random_state=0).fit(X, PAIRS)
    assert model.score(X, TRUTH) > 0.98


@pytest.mark.parametrize(
    "estimator",
    [
        ExtraTreesClassifier(8),
        RidgeClassifier(),
        OutputCodeClassifier(RidgeClassifier(), code_size=2),
    ],
)
def test_wraps_any_classifier_even_one_that_memorises(estimator):
    model = PseudoLabelClassifier(estimator, n_rounds=5, random_state=0)
    probabilities = model.fit(X, PAIRS).predict_proba(X)
    assert model.score(X, TRUTH) > 0.95
    assert type(model.estimator_) is type(estimator)
    assert_array_equal(model.fit(X, PAIRS).predict_proba(X), probabilities)


def test_precise_labels_give_logistic_regression():
    features, y = load_iris(return_X_y=True)
    ours = (
        PseudoLabelClassifier(random_state=0).fit(features, y).predict_proba(features)
    )
    theirs = (
        LogisticRegression(random_state=0)
        .fit(scale(features), y)
        .predict_proba(scale(features))
    )
    assert_allclose(ours, theirs, atol=0.01)


def test_one_class_among_the_pseudo_labels(tmp_path):
    y = FuzzyLabels.from_labels(["b", "b", None], classes=["a", "b"])
    alphacut.save(
        PseudoLabelClassifier(random_state=0).fit(X[:3], y), tmp_path / "model"
    )
    assert alphacut.load(tmp_path / "model").predict_proba(X[:1]).tolist() == [[0, 1]]


def test_bad_input(tmp_path):
    wrapped = PseudoLabelClassifier(KNeighborsClassifier(), random_state=0)
    with pytest.raises(InputError, match="takes no sample_weight"):
        wrapped.fit(X, PAIRS, sample_weight=1.0 + TRUTH)
    with pytest.raises(InputError, match=r"joblib\.dump"):
        alphacut.save(wrapped.fit(X, TRUTH), tmp_path / "model")
    with pytest.raises(InputError, match="classifier"):
        PseudoLabelClassifier(LinearRegression(), random_state=0).fit(X, PAIRS)
    with pytest.raises(InputError, match="one Boolean"):
        PseudoLabelClassifier(criterion=lambda p, _: p > 0.5, random_state=0).fit(
            X, PAIRS
        )
