import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import alphacut
from alphacut import FuzzyLabels, InputError, RRLClassifier

members = pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier()])


def rrl(n_estimators=30, estimator=None, **options):
    return RRLClassifier(n_estimators, estimator, random_state=0, **options)


def vague_iris():
    X, y = load_iris(return_X_y=True)
    degrees = np.random.default_rng(0).uniform(0, 0.5, (150, 3))
    degrees[np.arange(150), y] = 1
    return X, FuzzyLabels(degrees), y


@members
def test_identical_rows_learn_equation_33(estimator):
    X, y = np.zeros((500, 1)), FuzzyLabels([[1, 0.6, 0.2]] * 500)
    soft = rrl(estimator=estimator).fit(X, y).predict_proba([[0]])
    assert_allclose(soft, [[2 / 3, 4 / 15, 1 / 15]], atol=0.015)
    hard = rrl(estimator=estimator, voting="hard").fit(X, y).predict_proba([[0]])
    assert hard.tolist() == [[1, 0, 0]]


@members
def test_weights_count_as_repeats_and_zero_drops_a_row(estimator):
    y = np.arange(400) % 2
    weighted = rrl(estimator=estimator).fit(np.zeros((400, 1)), y, 1 + 2 * y)
    assert_allclose(weighted.predict_proba([[0]]), [[0.25, 0.75]], atol=0.015)

    X, labels, _ = vague_iris()
    kept = np.arange(150) % 4 > 0
    assert_array_equal(
        rrl(estimator=estimator).fit(X, labels, kept).predict_proba(X),
        rrl(estimator=estimator).fit(X[kept], labels[kept]).predict_proba(X),
    )


def test_class_weights_move_the_predictions_and_are_saved(tmp_path):
    y = np.array(["a", "b"] * 200)
    model = rrl(class_weight={"b": 3}).fit(np.zeros((400, 1)), y)
    alphacut.save(model, tmp_path / "model")
    proba = alphacut.load(tmp_path / "model").predict_proba([[0]])
    assert_allclose(proba, [[0.25, 0.75]], atol=0.015)

    X, y = make_classification(4000, weights=[0.95], class_sep=0.7, random_state=0)
    plain, balanced = (
        balanced_accuracy_score(
            y[2000:], model.fit(X[:2000], y[:2000]).predict(X[2000:])
        )
        for model in (rrl(100), rrl(100, class_weight="balanced"))
    )
    assert balanced > plain + 0.1


@members
def test_out_of_bag_figures(estimator):
    X, labels, y = vague_iris()
    model = rrl(60, estimator, oob_score=True).fit(X, labels)
    predicted = model.oob_proba_.argmax(axis=1)
    assert np.mean(predicted == y) > 0.85
    assert_allclose(model.oob_score_, labels.degrees[np.arange(150), predicted].mean())
    assert abs(model.oob_sizes_.mean() - 150 / np.e) < 2

    one = rrl(1, estimator, oob_score=True).fit(X, labels)
    rows = np.flatnonzero(~np.isnan(one.oob_proba_[:, 0]))
    assert one.oob_sizes_.tolist() == [len(rows)]
    earned = labels.degrees[rows, one.predict_members(X)[0, rows]]
    assert_allclose(one.oob_errors_, [1 - earned.mean()])
    assert not hasattr(one.set_params(oob_score=False).fit(X, y), "oob_score_")


@members
def test_groups_keep_a_patients_rows_out_of_the_bag_together(estimator):
    rng = np.random.default_rng(0)
    patient = np.arange(100).repeat(5)
    X, y = rng.normal(size=(100, 4))[patient], rng.integers(2, size=100)[patient]
    model = rrl(estimator=estimator, oob_score=True)
    assert model.fit(X, y, groups=np.arange(500)).oob_score_ > 0.95
    assert model.fit(X, y).oob_score_ < 0.65
    assert model.fit(X, y, groups=[f"p{n}" for n in patient]).oob_score_ < 0.65


@pytest.mark.parametrize("estimator", [LogisticRegression(C=100), LinearSVC()])
def test_a_draw_may_lack_classes(estimator):
    X, y = [[-5.0], [0.0], [5.0]], ["a", "b", "c"]
    model = rrl(40, estimator).fit(X, y)
    assert {len(member.seen) for member in model.ensemble_.models} == {1, 2, 3}
    assert model.predict(X).tolist() == y
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_own_members_are_seeded_and_pickle():
    X, labels, _ = vague_iris()
    tree = DecisionTreeClassifier(max_features=1)
    first, second = (rrl(8, tree, n_jobs=n).fit(X, labels) for n in (1, 3))
    second = pickle.loads(pickle.dumps(second))
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_importances_are_by_column():
    rng = np.random.default_rng(0)
    fur = rng.choice(["red", "tan", "ash"], 200)
    X = pd.DataFrame({"id": range(200), "noise": rng.random(200), "fur": fur})
    importances = rrl(max_features=None).fit(X, fur).feature_importances_
    assert_allclose(importances, [0, 0, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_estimators": 0}, "n_estimators is 0"),
        ({"max_features": "auto"}, "'sqrt'"),
        ({"max_samples": 2}, r"\(0, 1\]"),
        ({"voting": "sotf"}, "Did you mean 'soft'"),
        ({"estimator": Ridge()}, "classifier"),
        ({"estimator": KNeighborsClassifier()}, "takes no sample_weight"),
    ],
)
def test_bad_parameters_name_their_remedy(options, message):
    with pytest.raises(InputError, match=message):
        rrl(**options).fit([[0], [1]], [0, 1], sample_weight=[1, 2])


def test_own_members_are_not_saved(tmp_path):
    model = rrl(2, DecisionTreeClassifier()).fit([[0], [1]], [0, 1])
    with pytest.raises(InputError, match=r"joblib\.dump"):
        alphacut.save(model, tmp_path / "model")
