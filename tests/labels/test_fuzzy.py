import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from alphacut import FuzzyLabels, InputError

PETS = ["cat", "dog", "fox"]


def random_degrees(seed, n_rows=40, n_classes=5):
    rng = np.random.default_rng(seed)
    degrees = rng.integers(0, 11, (n_rows, n_classes)) / 10
    degrees[np.arange(n_rows), rng.integers(n_classes, size=n_rows)] = 1
    return degrees


def test_equation_33_on_a_known_label():
    probabilities = FuzzyLabels([[1, 0.6, 0.2]]).to_probabilities()
    assert_allclose(probabilities, [[2 / 3, 4 / 15, 1 / 15]])


@pytest.mark.parametrize("seed", range(3))
def test_equation_33_averages_the_uniform_distributions_on_cuts(seed):
    labels = FuzzyLabels(random_degrees(seed))
    cuts = [labels.alpha_cut(alpha) for alpha in np.arange(0.05, 1, 0.1)]
    expected = np.mean([cut / cut.sum(axis=1, keepdims=True) for cut in cuts], axis=0)
    assert_allclose(labels.to_probabilities(), expected)


def test_probabilities_come_back_undistorted():
    p = np.random.default_rng(0).dirichlet(np.ones(6), 50)
    labels = FuzzyLabels.from_probabilities(p)
    assert_allclose(labels.degrees, np.minimum(p[:, :, None], p[:, None]).sum(axis=2))
    assert_allclose(labels.to_probabilities(), p)


def test_one_column_of_probabilities_is_the_second_class():
    labels = FuzzyLabels.from_probabilities([0.6, 0.9, np.nan], ["no", "yes"])
    assert_allclose(labels.to_probabilities()[:, 1], [0.6, 0.9, 0.5])
    assert labels.is_labelled.tolist() == [True, True, False]


def test_plain_and_strong_cuts_and_the_possibility_of_a_set():
    labels = FuzzyLabels([[1, 0.5, 0], [0.2, 0.1, 1]], PETS)
    assert labels.alpha_cut(0.5).tolist() == [[1, 1, 0], [0, 0, 1]]
    assert labels.alpha_cut(0.5, strong=True).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert labels.possibility({"dog", "fox"}).tolist() == [0.5, 1]
    assert labels.possibility("cat").tolist() == [1, 0.2]
    assert labels.possibility([]).tolist() == [0, 0]
    with pytest.raises(InputError, match="Did you mean 'cat'"):
        labels.possibility(["cta"])


def test_names_are_literal_and_blanks_are_unlabelled():
    labels = FuzzyLabels.from_labels(["a|b", None, "c", np.nan, pd.NA], noise=0.1)
    assert labels.classes.tolist() == ["a|b", "c"]
    assert labels.degrees.tolist() == [[1, 0.1], [1, 1], [0.1, 1], [1, 1], [1, 1]]


def test_a_blank_leaves_whole_numbers_whole():
    assert FuzzyLabels.from_labels([0, 1, None]).to_text() == ["0", "1", "?"]


def test_minus_one_is_a_class_unless_declared_missing():
    assert FuzzyLabels.from_labels([-1, 0, 1]).classes.tolist() == [-1, 0, 1]
    labels = FuzzyLabels.from_labels([-1, 0, 1], missing=-1)
    assert labels.degrees.tolist() == [[1, 1], [1, 0], [0, 1]]


def test_grades_take_a_categorical_order_and_never_the_alphabet():
    grades = pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)
    labels = FuzzyLabels.from_labels(pd.Series(grades), ordered=True)
    assert labels.classes.tolist() == ["low", "mid", "high"]
    with pytest.raises(InputError, match="lowest first"):
        FuzzyLabels.from_labels(["low", "high"], ordered=True)


MASK = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    "sets",
    [
        [["cat"], ["dog", "cat"], ["fox"]],
        pd.Series([{"cat"}, {"cat", "dog"}, "fox"], index=[2, 0, 1]),
        MASK,
        sparse.csr_array(MASK),
        pd.DataFrame(MASK.astype(bool), columns=PETS)[["fox", "cat", "dog"]],
    ],
)
def test_sets_in_every_form(sets):
    assert_array_equal(FuzzyLabels.from_sets(sets, PETS).degrees, MASK)


def test_counts_are_votes_over_the_largest():
    labels = FuzzyLabels.from_counts([[4, 2, 0], [0, 0, 0]])
    assert labels.degrees.tolist() == [[1, 0.5, 0], [1, 1, 1]]


def test_diagnostic_tests_by_likelihood_and_by_the_papers_sum():
    results = pd.DataFrame({"swab": [1, 1, None], "scan": ["neg", "Positive", None]})
    rates = {"scan": 0.7, "swab": 0.9}, [0.95, 0.8]
    assert_allclose(
        FuzzyLabels.from_tests(results, *rates).degrees,
        [[0.05 * 0.8 / (0.9 * 0.3), 1], [0.05 * 0.2 / (0.9 * 0.7), 1], [1, 1]],
    )
    assert_allclose(
        FuzzyLabels.from_tests(results, *rates, rule="paper").degrees,
        [[0.8 / 0.9, 1], [0, 1], [1, 1]],
    )


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (
            lambda: FuzzyLabels([[1, 0], [1, 1.5]], ["a", "b"]),
            "Row 1, column 'b'.* 1.5",
        ),
        (lambda: FuzzyLabels([[1, np.nan]]), "Row 0.*nan"),
        (lambda: FuzzyLabels([[1, 0], [0, 0]]), "Row 1: no class is possible"),
        (lambda: FuzzyLabels([[0.7, 0.3]]), "from_probabilities"),
        (lambda: FuzzyLabels([[1, 0]], PETS), "2 columns but 3 classes"),
        (lambda: FuzzyLabels([[1, 0]], ["a", "a"]), "'a' twice"),
        (lambda: FuzzyLabels([1, 0]), "shape"),
        (lambda: FuzzyLabels.from_sets([["a"], []]), "Row 1.*no possible class"),
        (lambda: FuzzyLabels.from_sets(np.array([[0, 2]])), "0/1 mask"),
        (lambda: FuzzyLabels.from_sets([{"a": 1, "b": 0.2}]), "mapping"),
        (lambda: FuzzyLabels.from_labels(["cat", "dgo"], PETS), "Row 1.*'dog'"),
        (lambda: FuzzyLabels.from_labels(np.arange(20_000)), "20,000 classes"),
        (lambda: FuzzyLabels.from_counts([[1, -1]]), "votes"),
        (lambda: FuzzyLabels.from_probabilities([[0.5, 0.2]]), "sum to 0.7"),
        (lambda: FuzzyLabels.from_tests([[1, 0]], 1, 1), "rule out both"),
        (lambda: FuzzyLabels.from_tests([["maybe"]], 0.9, 0.9), "'maybe'"),
        (lambda: FuzzyLabels.from_tests([[1]], 90, 0.9), "sensitivity"),
    ],
)
def test_bad_labels_name_their_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_labels_are_immutable_and_leave_the_input_alone():
    degrees = random_degrees(0)
    labels = pickle.loads(pickle.dumps(FuzzyLabels(degrees)))
    degrees[:] = 0
    assert_array_equal(np.asarray(labels), random_degrees(0))
    with pytest.raises(ValueError, match="read-only"):
        labels.degrees[0, 0] = 0.5
    with pytest.raises(AttributeError):
        labels.classes = PETS


@pytest.mark.parametrize(
    "key", [1, -2, slice(1, 2), [1], np.array([False, True, False])]
)
def test_a_slice_keeps_every_class(key):
    labels = FuzzyLabels.from_labels(PETS)[key]
    assert labels.classes.tolist() == PETS
    assert labels.degrees.tolist() == [[0, 1, 0]]


def test_settled_rows_become_precise_and_stay_marked_in_a_slice():
    labels = FuzzyLabels.parse(["cat|dog", "fox", "?"]).settle([0, 2], ["fox", None])
    assert labels.to_text() == ["fox", "fox", "?"]
    assert labels[[2, 0]].settled.tolist() == [-1, 2]
