import numpy as np
import pytest

from alphacut import InputError
from alphacut.disambiguation import SetCalibration


def calibration(candidates=(False, True, False)):
    """Nine rows that give their true class, the second, 0.05, 0.10, ... 0.45."""
    true = np.arange(1, 10) / 20
    predicted = np.c_[0.99 - true, true, np.full(9, 0.01)]
    recovered = np.tile([0.0, 1, 0], (9, 1))
    return SetCalibration.fit(
        predicted, recovered, np.tile(candidates, (9, 1)), np.ones(9)
    )


@pytest.mark.parametrize("strict", [False, True])
def test_precise_labels_give_the_conformal_quantile(strict):
    # ceil(10 × 0.75) = 8 rows are covered, down to a probability of 0.10.
    proba = np.array([[0.801, 0.1, 0.099]])
    assert calibration().sets(proba, 0.75, strict).tolist() == [[True, True, False]]
    assert calibration().sets(proba, 0.7, strict).tolist() == [[True, False, False]]
    assert calibration().sets(proba, 0.95, strict).all()


def test_strict_sets_cover_the_least_likely_candidate():
    measured, proba = calibration((False, True, True)), np.array([[0.7, 0.28, 0.02]])
    assert measured.sets(proba, 0.75, strict=True).all()
    assert not measured.sets(proba, 0.75, strict=False).all()


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan"), "0.9"])
def test_coverage_is_a_share(coverage):
    with pytest.raises(InputError, match="coverage"):
        calibration().sets(np.eye(3), coverage, False)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9, 0.99])
def test_pooling_keeps_no_value_a_row_and_only_adds_to_the_sets(strict, coverage):
    rng = np.random.default_rng(0)
    predicted = rng.dirichlet(np.ones(4), 200)
    truth = rng.multinomial(1, predicted) * 1.0
    given = predicted, truth, truth > 0, np.ones(200)
    whole, pooled = SetCalibration.fit(*given), SetCalibration.fit(*given, pooled=True)
    assert len(pooled.lowest) == len(pooled.quantiles) < 70
    exact, wider = (each.sets(predicted, coverage, strict) for each in (whole, pooled))
    assert (wider >= exact).all()
    assert np.mean(wider[truth > 0]) < np.mean(exact[truth > 0]) + 0.02
