import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import (
    GridSearchCV,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_class_weight

from alphacut import DELINClassifier, FuzzyLabels, InputError, Ratings, RRLClassifier
from alphacut.base import class_weights
from alphacut.model_selection import FuzzyKFold

X, TRUTH = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])
SOFT = 0.1 + 0.7 * np.eye(3)[TRUTH]
LABELS = {
    "fuzzy": FuzzyLabels.from_probabilities(SOFT, NAMES),
    "ratings": Ratings(NAMES[np.column_stack([TRUTH, TRUTH, TRUTH[::-1]])]),
    "matrix": SOFT,
}


def forest():
    return RRLClassifier(15, random_state=0)


@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_labels_pass_through_scikit_learns_tools(y):
    pipeline = make_pipeline(StandardScaler(), forest())
    assert cross_val_score(pipeline, X, y, cv=FuzzyKFold(3)).mean() > 0.85
    grid = {"rrlclassifier__max_depth": [1, 4]}
    search = GridSearchCV(pipeline, grid, cv=FuzzyKFold(3)).fit(X, y)
    assert search.best_score_ > 0.85
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    assert type(y_train) is type(y)
    assert pipeline.fit(X_train, y_train).score(X_test, y_test) > 0.85


def test_score_is_accuracy_on_precise_labels_and_skips_unlabelled_rows():
    model = forest().fit(X[::2], NAMES[TRUTH[::2]])
    right = model.predict(X) == NAMES[TRUTH]
    assert model.score(X, NAMES[TRUTH]) == pytest.approx(right.mean())
    blanked = [name if row < 100 else None for row, name in enumerate(NAMES[TRUTH])]
    assert model.score(X, blanked) == pytest.approx(right[:100].mean())


def test_score_says_when_training_never_saw_a_class():
    y = FuzzyLabels.from_labels(NAMES[TRUTH])
    model = forest().fit(X[:100], y[:100])
    assert model.classes_.tolist() == NAMES.tolist()
    with pytest.warns(UserWarning, match="never saw.*virginica.*FuzzyKFold"):
        assert model.score(X[100:], y[100:]) == 0


def test_labels_that_cross_val_predict_recodes_are_refused():
    with pytest.raises(InputError, match="cross_val_predict"):
        cross_val_predict(forest(), X, LABELS["fuzzy"], method="predict_proba")


def test_balanced_weights_equal_scikit_learns_on_precise_labels():
    y = TRUTH[30:]
    weights = class_weights("balanced", FuzzyLabels.from_labels(y), np.ones(len(y)))
    assert_allclose(
        weights, compute_class_weight("balanced", classes=np.arange(3), y=y)
    )


def test_sparse_features_too_large_to_make_dense_are_refused():
    wide = sparse.csr_array((100_000, 100_000))
    with pytest.raises(InputError, match="RRLClassifier"):
        DELINClassifier().fit(wide, np.arange(100_000) % 2)


def test_a_threshold_decides_until_the_next_fit():
    y = NAMES[TRUTH[50:]]
    model = forest().fit(X[50:], y).set_threshold("versicolor", 0.05)
    is_flagged = model.predict_proba(X)[:, 0] >= 0.05
    assert ((model.predict(X) == "versicolor") == is_flagged).all()
    assert model.fit(X[50:], y).threshold_ is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, FuzzyLabels(np.ones((150, 3)))), "No row is labelled"),
        ((X, ["setosa"] * 150), "only one class"),
        ((X, TRUTH, -np.ones(150)), "Row 0: sample_weight is -1"),
        (
            (np.where(np.arange(600).reshape(-1, 4) == 30, np.inf, X), TRUTH),
            "Row 7, column '2'.*infinite",
        ),
    ],
)
def test_bad_training_data_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        forest().fit(*arguments)
