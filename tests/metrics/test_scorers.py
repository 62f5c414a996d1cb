import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from alphacut import FuzzyKNeighborsClassifier, FuzzyLabels
from alphacut._errors import InputError
from alphacut.datasets import random_candidates
from alphacut.metrics import accuracy_bounds, get_scorer, grade_distance
from alphacut.model_selection import FuzzyKFold

X, Y = (part[:130] for part in load_iris(return_X_y=True))
SETS = random_candidates(FuzzyLabels.from_labels(Y, ordered=True), 0.4, random_state=0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("mean_possibility", "accuracy"),
        ("accuracy", "accuracy"),
        ("balanced_accuracy", "balanced_accuracy"),
        ("fuzzy_log_loss", "neg_log_loss"),
    ],
)
def test_precise_labels_give_scikit_learns_scores(ours, theirs):
    scorer = pickle.loads(pickle.dumps(get_scorer(ours)))
    np.testing.assert_allclose(
        cross_val_score(GaussianNB(), X, Y, scoring=scorer),
        cross_val_score(GaussianNB(), X, Y, scoring=theirs),
    )


def test_scorers_equal_their_functions_on_imprecise_labels():
    model = GaussianNB().fit(X[:, :1], Y)
    predicted = model.predict(X[:, :1])
    lowest, highest = accuracy_bounds(SETS, predicted)
    for name, expected in {
        "lowest_accuracy": lowest,
        "highest_accuracy": highest,
        "grade_distance": -grade_distance(SETS, predicted),
    }.items():
        assert get_scorer(name)(model, X[:, :1], SETS) == pytest.approx(expected)


def test_a_search_over_a_pipeline_needs_no_true_labels():
    search = GridSearchCV(
        make_pipeline(FuzzyKNeighborsClassifier()),
        {"fuzzykneighborsclassifier__n_neighbors": [70, 9]},
        scoring=get_scorer("fuzzy_log_loss"),
        cv=FuzzyKFold(),
        error_score="raise",
    )
    assert search.fit(X, SETS, groups=np.arange(130) // 2).best_index_ == 1


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'fuzzy_log_loss'"):
        get_scorer("neg_fuzzy_log_loss")
