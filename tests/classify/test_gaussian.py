import numpy as np
import pytest
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.naive_bayes import GaussianNB

from alphacut import FuzzyLabels, GaussianClassifier, load, save

rng = np.random.default_rng(0)
truth = rng.choice(3, 3000, p=[0.5, 0.3, 0.2])
MEANS = np.array([[0, 0], [4, 0], [0, 5]])
X = MEANS[truth] + np.einsum(
    "ni,nij->nj",
    rng.normal(size=(3000, 2)),
    (np.eye(2) + rng.normal(0, 0.3, (3, 2, 2)))[truth],
)


@pytest.mark.parametrize(
    ("covariance", "usual"),
    [
        ("full", QuadraticDiscriminantAnalysis()),
        ("tied", LinearDiscriminantAnalysis()),
        ("diag", GaussianNB()),
    ],
)
def test_precise_labels_give_discriminant_analysis(covariance, usual, tmp_path):
    save(GaussianClassifier(covariance).fit(X, truth), tmp_path / "model")
    expected = usual.fit(X, truth).predict_proba(X)
    assert load(tmp_path / "model").predict_proba(X) == pytest.approx(
        expected, abs=0.05
    )


@pytest.mark.parametrize("assignment", ["soft", "hard"])
def test_classes_are_identified_while_labels_are_recovered(assignment):
    rng = np.random.default_rng(1)
    candidates = np.eye(3, dtype=bool)[truth] | (rng.random((3000, 3)) < 0.85)
    model = GaussianClassifier(assignment=assignment).fit(
        X, FuzzyLabels.from_sets(candidates)
    )
    assert model.means_ == pytest.approx(MEANS, abs=0.15)
    assert model.priors_ == pytest.approx([0.5, 0.3, 0.2], abs=0.03)
    assert not model.label_proba_[~candidates].any()
    assert np.mean(model.label_proba_.argmax(axis=1) == truth) > 0.95


def test_few_rows_with_constant_and_repeated_columns():
    wide = np.column_stack([np.tile(1e9 * X[:12], 10), np.ones(12)])
    assert GaussianClassifier().fit(wide, truth[:12]).score(wide, truth[:12]) == 1
