import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from alphacut import InputError, Intervals
from alphacut.labels import as_fuzzy

SETS = [[1, 0, 0], [1, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("y", "degrees"),
    [
        (["b", "a", None], [[0, 1], [1, 0], [1, 1]]),
        (pd.Series([7, 3], index=[1, 0]), [[0, 1], [1, 0]]),
        (pd.Series([7, None, 3], dtype="Int64"), [[0, 1], [1, 1], [1, 0]]),
        (["GO:0000001", "12:30", "None"], [[0, 1, 0], [1, 0, 0], [0, 0, 1]]),
        (["spam", "not spam"], [[0, 1], [1, 0]]),
        ([["a"], ["a", "b"], ["c"]], SETS),
        (pd.Series([[0], [0, 1], [2]], index=[9, 1, 5]), SETS),
        (np.array(SETS, dtype=bool), SETS),
        (sparse.csr_array(np.array(SETS, dtype=float)), SETS),
        (pd.DataFrame({"a": [1, 0], "b": [0.5, 1]}), [[1, 0.5], [0, 1]]),
        ([[0.5, 0.3, 0.2], [1.0, 0.0, 0.0]], [[1, 0.8, 0.6], [1, 0, 0]]),
        (np.float32([[0.5, 0.3, 0.2]]), [[1, 0.8, 0.6]]),
    ],
)
def test_accepted_forms(y, degrees):
    assert_allclose(as_fuzzy(y).degrees, degrees, atol=1e-6)


@pytest.mark.parametrize(
    ("y", "remedy"),
    [
        (["cat", "cat|dog"], "Row 1.*FuzzyLabels.parse.*from_labels"),
        (["cat", "dog", "!cat"], "FuzzyLabels.parse"),
        (["cat", "dog", "?"], "FuzzyLabels.parse"),
        (["cat:0.8", "dog"], "FuzzyLabels.parse"),
        (["cat", "dog", "cat or dog"], "FuzzyLabels.parse"),
        (np.array(SETS), "from_sets.*from_counts.*Ratings"),
        (SETS, "from_sets.*from_counts.*Ratings"),
        (pd.DataFrame({"a": ["cat"], "b": ["dog"]}), "Ratings"),
        ([0.6, 0.6, 0.9, 0.9], "from_probabilities"),
        ([[0.5, 0.5], [0.7, 0.3], [1.0, 1.0]], "Row 2.*sum to 2"),
        ([None, None], "No row is labelled"),
        (Intervals([1], [2]), "regressor"),
    ],
)
def test_refusals_name_the_remedy(y, remedy):
    with pytest.raises(InputError, match=remedy):
        as_fuzzy(y)


def test_known_classes_keep_a_one_class_fold_labelled():
    labels = as_fuzzy(["cat", None], classes=["dog", "cat"])
    assert labels.to_text() == ["cat", "?"]


@pytest.mark.parametrize(
    "cell",
    ["1|2", "!1", "1?", "1:0.5", "1/2", "1..2", "1 - 2", "1 to 2", ">=1", "not 1"],
)
def test_every_form_of_the_notation_is_noticed_in_a_bare_column(cell):
    with pytest.raises(InputError, match=r"Row 3: .* looks like the label notation"):
        as_fuzzy(["1", "2", "3", cell])
