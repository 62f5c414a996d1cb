import os

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

from alphacut import FuzzyLabels, Intervals
from alphacut._errors import InputError
from alphacut.datasets import random_candidates
from alphacut.metrics import Scorer
from alphacut.model_selection import FuzzyKFold, compare

X, Y = (part[:130] for part in load_iris(return_X_y=True))
METHODS = {"constant": DummyClassifier(), "bayes": GaussianNB()}


class Constant(BaseEstimator):
    def __init__(self, answer=0):
        self.answer = answer

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


def test_scores_equal_scikit_learns_on_the_same_folds():
    options = {"X": X, "y": Y, "cv": FuzzyKFold()}
    predicted = cross_val_predict(GaussianNB(), **options)
    proba = cross_val_predict(GaussianNB(), method="predict_proba", **options)
    for scoring, expected in {
        "mean_possibility": np.mean(predicted == Y),
        "balanced_accuracy": balanced_accuracy_score(Y, predicted),
        "fuzzy_log_loss": log_loss(Y, proba),
    }.items():
        table = compare(METHODS, scoring=scoring, **options).table
        assert list(table.index) == ["bayes", "constant"]
        assert table["near_best"].tolist() == [True, False]
        best = table.iloc[0]
        assert best["low"] < best["score"] == pytest.approx(expected)
        assert best["high"] > expected
        assert best["fit_seconds"] > 0


def test_a_failure_keeps_the_other_results():
    methods = {"broken": GaussianNB(priors=[1]), "nan": Constant(np.nan), **METHODS}
    result = compare(methods, X, Y)
    assert list(result.table.index) == ["bayes", "constant", "broken", "nan"]
    assert "priors" in result.table.loc["broken", "error"]
    assert "NaN" in result.table.loc["nan", "error"]
    assert set(result.errors) == {"broken", "nan"}
    assert result.table["score"].notna().tolist() == [True, True, False, False]
    assert compare({"broken": methods["broken"]}, X, Y).n_scored == 0


def test_truth_may_be_partly_blank_and_is_never_learned():
    truth = np.where(np.arange(130) % 2, (Y + 1) % 3, np.nan)
    result = compare(METHODS, X, Y, truth=truth, scoring="accuracy")
    assert result.n_scored == 65
    assert result.table.loc["bayes", "score"] < 0.1


def test_contamination_sees_training_rows_only_and_once_a_split():
    seen = []

    def shift(features, labels):
        seen.append(len(features))
        return (labels + 1) % 3

    result = compare(METHODS, X, Y, contaminate=shift)
    assert seen == [104] * 5
    assert result.table.loc["bayes", "score"] < 0.1


def test_repeats_and_copied_rows_do_not_narrow_the_interval():
    def interval(*data, **options):
        table = compare({"zero": Constant()}, *data, **options).table
        return table[["low", "high"]].to_numpy()

    once = interval(X, Y)
    np.testing.assert_allclose(interval(X, Y, cv=FuzzyKFold(n_repeats=3)), once)
    copies = np.repeat(np.arange(130), 4)
    np.testing.assert_allclose(interval(X[copies], Y[copies], groups=copies), once)


def test_no_errors_is_not_certainty():
    best = compare(METHODS, X[:100], Y[:100]).table.iloc[0]
    assert 0.9 < best["low"] < best["score"] == best["high"] == 1


def test_tied_methods_are_all_near_the_best():
    assert compare({"a": Constant(), "b": Constant()}, X, Y).table["near_best"].all()


def test_any_label_kind_takes_a_scorer():
    y = Intervals(Y - 0.5, Y + 0.5)
    gap = Scorer("gap", lambda y, p: abs(y.lower - p), higher_is_better=False)
    result = compare({"far": Constant(9), "near": Constant(0)}, X, y, scoring=gap)
    assert result.table["score"].to_dict() == pytest.approx(
        {"near": np.abs(Y - 0.5).mean(), "far": 9.5 - Y.mean()}
    )
    with pytest.raises(InputError, match="Pass a Scorer"):
        compare({"mean": DummyRegressor()}, X, y)


def test_truth_takes_the_labels_order_of_grades():
    order = np.array(["low", "mid", "high"])
    y = FuzzyLabels.from_labels(order[Y], order, ordered=True)
    result = compare(
        {"low": Constant("low")}, X, y, truth=order[Y], scoring="grade_distance"
    )
    assert result.table.loc["low", "score"] == pytest.approx(Y.mean())


def test_jobs_do_not_change_the_result():
    with joblib.parallel_config(backend="threading"):
        one, two = (compare(METHODS, X, Y, n_jobs=n).table for n in (1, 2))
    pd.testing.assert_frame_equal(one.iloc[:, :4], two.iloc[:, :4])


def test_labels_that_cannot_be_scored_are_refused_before_any_fit():
    y = random_candidates(Y, 0.5, random_state=0)
    vague = ~y.is_precise
    with pytest.raises(InputError, match="no label here is precise"):
        compare(METHODS, X[vague], y[vague], scoring="balanced_accuracy")
    with pytest.raises(InputError, match="text on one side"):
        compare(METHODS, X, Y, truth=Y.astype(str))


def test_a_method_that_kills_its_process_fails_alone():
    class Fatal(DummyClassifier):
        def fit(self, X, y):
            os._exit(1)

    def shuffled(seed):
        rng = np.random.default_rng(seed)
        return lambda _, y: np.where(rng.random(len(y)) < 0.4, rng.permutation(y), y)

    methods = {"bayes": GaussianNB(), "fatal": Fatal()}
    table = compare(methods, X, Y, n_jobs=2, contaminate=shuffled(0)).table
    alone = compare(METHODS, X, Y, contaminate=shuffled(0)).table
    assert "process died" in table.loc["fatal", "error"]
    assert table.loc["bayes", "score"] == alone.loc["bayes", "score"]


def test_equal_methods_are_seldom_called_worse():
    class Guess(Constant):
        def predict(self, X):
            return X[:, self.answer]

    rng, methods = np.random.default_rng(0), {k: Guess(k) for k in range(12)}
    tables = [
        compare(methods, rng.integers(2, size=(200, 12)), [0, 1] * 100, cv=5).table
        for _ in range(30)
    ]
    assert sum(not table["near_best"].all() for table in tables) <= 3
