import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from alphacut import Ratings
from alphacut._errors import InputError, RowError
from alphacut.model_selection import FuzzyKFold, out_of_fold_predict

X, Y = load_iris(return_X_y=True)
ROWS = np.arange(150)[:, None]


class GroupSpy(BaseEstimator):
    """Predicts whether a row's group, its number over 3, was among those in `fit`."""

    def fit(self, X, y, groups):
        assert isinstance(y, Ratings)
        np.testing.assert_array_equal(groups, X[:, 0] // 3)
        self.groups_ = groups
        return self

    def predict(self, X):
        return np.isin(X[:, 0] // 3, self.groups_)


class RefusesRow77(BaseEstimator):
    def fit(self, X, y):
        self.predict(X)

    def predict(self, X):
        if 77 in X:
            raise RowError(np.argmax(X == 77), "is odd.")
        return X


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, sparse.coo_array, list])
def test_predictions_equal_scikit_learns(wrap, method):
    options = {"cv": FuzzyKFold(3), "method": method}
    weights = np.linspace(0.1, 5, 150)
    np.testing.assert_allclose(
        out_of_fold_predict(
            MultinomialNB(), wrap(X), Y, sample_weight=weights, **options
        ),
        cross_val_predict(
            MultinomialNB(), X, Y, params={"sample_weight": weights}, **options
        ),
    )


@pytest.mark.parametrize(
    "model", [GroupSpy(), make_pipeline(FunctionTransformer(), GroupSpy())]
)
def test_fit_gets_its_groups_and_labels_and_never_the_test_groups(model):
    seen = out_of_fold_predict(model, ROWS, Ratings(Y[:, None]), groups=ROWS[:, 0] // 3)
    assert not seen.any()


def test_a_class_that_a_fold_never_saw_has_probability_zero():
    y = np.array(["a", *["b"] * 70, *["c"] * 79])
    cv = FuzzyKFold(n_repeats=2)
    proba = out_of_fold_predict(MultinomialNB(), X, y, cv=cv, method="predict_proba")
    assert proba[0, 0] == 0
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_an_error_gives_the_row_of_the_whole_table():
    with pytest.raises(RowError, match="Row 77"):
        out_of_fold_predict(RefusesRow77(), ROWS, Y)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": ShuffleSplit(random_state=0)}, "every row once"),
        ({"cv": KFold(), "groups": np.arange(150) % 7}, "group on both sides"),
        ({"cv": FuzzyKFold(n_repeats=2)}, "several times"),
        ({"method": "proba"}, "predict_proba"),
        ({"groups": [1, 2]}, "groups has 2"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        out_of_fold_predict(MultinomialNB(), X, Y, **options)
