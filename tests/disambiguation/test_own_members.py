import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import alphacut
from alphacut import AutoClassifier, InputError
from alphacut.datasets import random_candidates, simulate_raters
from alphacut.disambiguation import _loop

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=400)
X = 3 * np.eye(3)[Y] + RNG.normal(size=(400, 3))
WORDS = np.array([["purr", "mew"], ["bark", "fetch"], ["den", "brush"]])
TEXTS = [f"the {WORDS[k, RNG.integers(2)]} no{row}" for row, k in enumerate(Y)]
SETS = random_candidates(Y[:300], 0.5, random_state=0)


def fit(estimators, X=X[:300], y=SETS, **options):
    return AutoClassifier(estimators=estimators, random_state=0).fit(X, y, **options)


@pytest.mark.parametrize(
    "estimators",
    [
        [LogisticRegression()],
        [KNeighborsClassifier(15)],
        [ExtraTreesClassifier(20), "default"],
    ],
)
def test_own_members_learn_from_sets(estimators):
    model = fit(estimators)
    assert model.score(X[300:], Y[300:]) > 0.92
    assert np.mean(model.label_proba_.argmax(axis=1) == Y[:300]) > 0.95
    assert not hasattr(estimators[0], "classes_")
    proba = model.predict_proba(X)
    assert_array_equal(clone(model).fit(X[:300], SETS).predict_proba(X), proba)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), proba)


def test_a_pipeline_gets_texts_as_they_were_given():
    ratings = simulate_raters(Y[:300], [0.6] * 3, random_state=0)
    model = fit(
        [make_pipeline(TfidfVectorizer(), LogisticRegression())], TEXTS[:300], ratings
    )
    assert model.score(TEXTS[300:], Y[300:]) == 1
    assert np.mean(model.label_proba_.argmax(axis=1) == Y[:300]) > 0.97


def test_a_pipeline_reads_a_column_that_the_default_members_leave_out():
    frame = pd.DataFrame({"noise": RNG.normal(size=400), "note": TEXTS})
    words = make_column_transformer((TfidfVectorizer(), "note"))
    model = fit(["default", make_pipeline(words, LogisticRegression())], frame[:300])
    assert model.score(frame[300:], Y[300:]) > 0.97


def test_a_member_that_memorises_is_held_out_by_group():
    patient = np.arange(300) // 5
    twins, y = X[patient] * 0 + RNG.normal(size=(60, 3))[patient], Y[patient]
    model = fit([KNeighborsClassifier(1)], twins, y, groups=patient)
    assert np.mean(model.feature_proba_.argmax(axis=1) == y) < 0.6


def test_own_members_learn_from_rows_past_the_core(monkeypatch):
    monkeypatch.setattr(_loop, "_CORE_ROWS", 100)
    model = fit([make_pipeline(KNeighborsClassifier())], y=Y[:300])
    assert model.ensemble_.models[0].copies[0].model[-1].n_samples_fit_ == 300
    assert_allclose(model.label_proba_.sum(axis=1), 1)


def test_a_class_that_a_fold_lacks_keeps_its_column():
    model = fit([LogisticRegression()], X[:60], np.r_[-1, Y[1:60]])
    assert model.classes_.tolist() == [-1, 0, 1, 2]
    assert model.score(X[300:], Y[300:]) > 0.9


@pytest.mark.parametrize(
    ("estimators", "message"),
    [
        ([LinearSVC()], r"estimators\[0\], a LinearSVC, has no predict_proba"),
        (["default", LinearRegression()], r"estimators\[1\] .* classifier"),
        ([LogisticRegression], "classifier"),
        (["defualt"], "'defualt'"),
        (LogisticRegression(), "give a list"),
        ([], "give a list"),
    ],
)
def test_bad_estimators_are_refused(estimators, message):
    with pytest.raises(InputError, match=message):
        fit(estimators)


def test_weights_are_not_dropped_silently():
    with pytest.raises(InputError, match="takes no sample_weight"):
        fit([KNeighborsClassifier()], sample_weight=1 + Y[:300])


def test_a_model_file_refuses_own_members(tmp_path):
    with pytest.raises(InputError, match=r"joblib\.dump"):
        alphacut.save(fit([LogisticRegression()]), tmp_path / "model")
    assert not list(tmp_path.iterdir())
