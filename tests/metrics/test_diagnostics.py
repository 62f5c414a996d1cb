import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from alphacut import InputError
from alphacut.metrics import calibration, diagnostics, threshold_for_sensitivity


def predictions(n_rows, n_classes=3, seed=0):
    """Return classes that are drawn from their probabilities, which have ties."""
    rng = np.random.default_rng(seed)
    proba = softmax(rng.normal(0, 1.5, (n_rows, n_classes)).round(), axis=1)
    return (rng.random((n_rows, 1)) > proba.cumsum(axis=1)).sum(axis=1), proba


def test_the_figures_match_scikit_learn():
    truth, proba = predictions(300)
    table = diagnostics(truth, proba)
    for k in range(3):
        case, flagged = truth == k, proba.argmax(axis=1) == k
        expected = {
            "cases": case.sum(),
            "sensitivity": recall_score(case, flagged),
            "specificity": recall_score(~case, ~flagged),
            "ppv": precision_score(case, flagged),
            "npv": precision_score(~case, ~flagged),
            "auc": roc_auc_score(case, proba[:, k]),
        }
        assert_allclose(table.loc[k, list(expected)], list(expected.values()))


def test_the_auc_interval_matches_a_plain_bootstrap():
    truth, proba = predictions(400, 2)
    rows = np.random.default_rng(0).integers(400, size=(400, 400))
    ranks, cases = stats.rankdata(proba[rows, 1], axis=1), truth[rows].sum(axis=1)
    wins = (ranks * truth[rows]).sum(axis=1) - cases * (cases + 1) / 2
    expected = np.quantile(wins / (cases * (400 - cases)), [0.025, 0.975])
    assert_allclose(
        diagnostics(truth, proba).loc[1, ["auc_low", "auc_high"]], expected, atol=0.01
    )


def test_a_nearly_perfect_auc_on_few_cases_keeps_a_wide_interval():
    score = np.linspace(0, 1, 1000)
    truth = np.isin(np.arange(1000), [989, *range(991, 1000)]).astype(int)
    row = diagnostics(truth, np.c_[1 - score, score]).loc[1]
    assert row["auc_low"] < 0.96 < 0.999 < row["auc"]


def test_blank_truths_and_missing_predictions_are_left_out():
    truth, proba = predictions(200)
    names = np.array(["a", "b", "c"], dtype=object)[truth]
    names[:30], proba[30:50] = None, np.nan
    figures = ["cases", "sensitivity", "specificity", "ppv", "npv", "auc"]
    found = diagnostics(names, proba, ["a", "b", "c"])[figures]
    assert_allclose(found, diagnostics(truth[50:], proba[50:])[figures])


def test_a_class_with_no_true_example_is_unknown():
    truth, proba = predictions(200)
    row = diagnostics(truth[truth < 2], proba[truth < 2]).loc[2]
    assert row["cases"] == 0
    assert row[["sensitivity", "ppv", "npv", "auc"]].isna().all()
    assert 0 < row["specificity"] < 1


def test_calibrated_probabilities_lie_on_the_diagonal():
    table = calibration(*predictions(100_000))
    assert table["rows"].sum() == 100_000
    assert_allclose(table["observed"], table["stated"], atol=0.02)


def test_the_threshold_keeps_its_promise_on_new_cases():
    scores = np.random.default_rng(0).random((500, 29))
    thresholds = [threshold_for_sensitivity([1] * 29, row, 0.9) for row in scores]
    assert 1 - np.mean(thresholds) == pytest.approx(0.9, abs=0.01)


def test_the_threshold_weighs_probable_cases():
    score = np.linspace(0, 1, 10_001)
    # The cases' scores have density 2s, so a quarter of them lie below one half.
    assert threshold_for_sensitivity(score, score, 0.75) == pytest.approx(
        0.5, abs=0.001
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: diagnostics(["cat", "dgo"], np.eye(2), ["cat", "dog"]),
            "Row 1.*'dog'",
        ),
        (lambda: diagnostics([0, 1, 1], np.eye(2)), "2 rows and truth 3"),
        (lambda: diagnostics([0, 1], [0.2, 0.8]), "rows by classes"),
        (
            lambda: threshold_for_sensitivity([1] * 9, [0.5] * 9, 0.95),
            "at least 19 cases",
        ),
        (lambda: threshold_for_sensitivity([1], [0.5], 95), "between 0 and 1"),
        (lambda: threshold_for_sensitivity([1, 2], [0.5, 0.5], 0.5), "Row 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
