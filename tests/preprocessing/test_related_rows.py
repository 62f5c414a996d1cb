import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import alphacut
from alphacut.model_selection import FuzzyKFold, out_of_fold_predict
from alphacut.preprocessing import related_rows

PATIENT = np.random.default_rng(0).permutation(np.arange(300) % 100)


def same_groups(found, expected):
    assert_array_equal(pd.factorize(found)[0], pd.factorize(expected)[0])


def visits(noise=0.01):
    """Each patient's class is a coin toss, which only their own rows give away."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(100, 4))[PATIENT] + rng.normal(0, noise, (300, 4))
    return pd.DataFrame(X).add_prefix("x"), rng.choice(["a", "b"], 100)[PATIENT]


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, sparse.csr_array, list])
@pytest.mark.parametrize("n_columns", [1, 5])
def test_copies_are_found(wrap, n_columns):
    X = np.random.default_rng(0).normal(size=(100, n_columns))
    X[0, 0] = np.nan if n_columns > 1 else 0.5
    assert related_rows(wrap(X)) is None
    same_groups(related_rows(wrap(X[PATIENT])), PATIENT)


def test_copies_with_ids_of_their_own_and_copies_of_categories():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice([*"abcde"], (100, 8))[PATIENT]).add_prefix("x")
    same_groups(related_rows(frame.assign(id=np.arange(300))), PATIENT)


@pytest.mark.parametrize(("n_levels", "n_columns"), [(2, 3), (3, 4), (60, 1)])
def test_rows_that_are_identical_by_chance_stay_apart(n_levels, n_columns):
    X = np.random.default_rng(0).integers(n_levels, size=(1000, n_columns))
    assert related_rows(X) is None
    assert related_rows(np.eye(n_levels)[X[:, 0]]) is None


@pytest.mark.parametrize("name", ["patient_id", "Subject", "PID", "order id"])
@pytest.mark.parametrize("spell", [int, "P{:03}".format])
def test_a_repeating_id_groups_its_rows(name, spell):
    frame = visits()[0].assign(**{name: list(map(spell, PATIENT))})
    same_groups(related_rows(frame), PATIENT)
    for train, test in FuzzyKFold().split(frame):
        assert not set(PATIENT[train]) & set(PATIENT[test])


def test_few_patients_are_groups_and_few_stores_a_category():
    frame = visits()[0]
    same_groups(related_rows(frame.assign(patient_id=PATIENT % 12)), PATIENT % 12)
    assert related_rows(frame.assign(store_id=PATIENT % 12)) is None


def test_an_id_that_would_chain_all_rows_is_passed_over():
    frame = visits()[0].assign(user_id=PATIENT, film_id=np.arange(300) % 41)
    same_groups(related_rows(frame), PATIENT)
    table = alphacut.read_table(frame.assign(y=visits()[1]), label="y")
    same_groups(table.groups, PATIENT)
    assert "share a 'user_id' stay" in table.notes[0]
    assert "'film_id' cannot" in table.notes[1]


@pytest.mark.parametrize("by_id", [False, True])
def test_neither_auto_nor_its_score_sees_a_rows_relatives(by_id):
    X, y = visits(0.01 * by_id)
    X = X.assign(patient_id=PATIENT) if by_id else X
    model = alphacut.AutoClassifier(random_state=0)

    def inner_accuracy(**groups):
        proba = model.fit(X, y, **groups).feature_proba_
        return np.mean(model.classes_[proba.argmax(axis=1)] == y)

    assert inner_accuracy(groups=np.arange(300)) > 0.85
    assert inner_accuracy() < 0.68
    nearest = alphacut.FuzzyKNeighborsClassifier(1)
    assert np.mean(out_of_fold_predict(nearest, X, y) == y) < 0.65
