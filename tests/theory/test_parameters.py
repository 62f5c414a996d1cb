from dataclasses import astuple

import numpy as np
import pytest

from alphacut import FuzzyLabels
from alphacut._errors import InputError
from alphacut.theory import check_calibration, check_superset, label_parameters


def doctor(n_errors, eta):
    """Example 3.1 of the paper: 100 patients a class, so epsilon is n_errors / 100."""
    truth = np.repeat([-1, 1], 100)
    said = np.where(np.arange(200) % 100 < n_errors, -truth, truth)
    return FuzzyLabels.from_labels(said, noise=eta), truth


@pytest.mark.parametrize(("eta", "phi"), [(0.7, 1), (0, 0.2)])
def test_example_3_2(eta, phi):
    found = label_parameters(*doctor(20, eta))
    assert astuple(found) == pytest.approx((0.2, 0.8, 0.8, phi))
    assert found.theta == pytest.approx(np.log2(2 / (1 + phi)))


@pytest.mark.parametrize(
    ("n_errors", "eta", "weak", "strong"),
    [(0, 0, True, True), (20, 0.7, True, False), (20, 0, False, False)],
)
def test_the_superset_assumptions_of_example_3_1(n_errors, eta, weak, strong):
    y, truth = doctor(n_errors, eta)
    assert bool(check_superset(y, truth)) is weak
    assert bool(check_superset(y, truth, strong=True)) is strong


def test_extremes_are_over_true_classes_and_blanks_are_left_out():
    y = FuzzyLabels.parse(["c", "a", "a|c", "a", "a:1|b:0.5", "b"])
    truth = [None, "a", "a", "a", "b", "b"]
    assert astuple(label_parameters(y, truth)) == (0.5, 0.5, 1, 0.5)
    check = check_superset(y, truth, strong=True)
    assert (check.share, check.violations.tolist()) == (0.8, [4])


def test_calibration_is_refuted_only_where_degrees_are_too_low():
    assert check_calibration(*doctor(20, 0.2))
    assert check_calibration(*doctor(0, 0))
    assert not check_calibration(*doctor(1, 0))
    low = check_calibration(*doctor(40, 0.2))
    assert not low
    np.testing.assert_allclose(low.table[["degree", "frequency"]], [[0.2, 0.4]] * 2)
    assert check_calibration(FuzzyLabels(np.ones((2, 2))), [0, 1]).table.empty


def test_calibrated_labels_are_rarely_refuted():
    rng = np.random.default_rng(0)
    refuted = 0
    for _ in range(40):
        degree = rng.random(300)
        y = FuzzyLabels(np.c_[np.ones(300), degree])
        refuted += not check_calibration(y, (rng.random(300) < degree).astype(int))
    assert refuted <= 4


@pytest.mark.parametrize(
    ("truth", "message"),
    [(["cat"], "truth has 1"), (["cat", "dgo"], "Did you mean 'dog'")],
)
def test_bad_truth_names_its_cause(truth, message):
    with pytest.raises(InputError, match=message):
        label_parameters(["cat", "dog"], truth)
