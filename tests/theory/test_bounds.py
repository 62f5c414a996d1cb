from math import e, exp, inf, log, sqrt
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer

from alphacut import RRLClassifier, theory
from alphacut._errors import InputError


@pytest.mark.parametrize(("ambiguity", "rows"), [(0, 5167.604), (0.5, 13673.652)])
def test_liu_and_dietterichs_sample_size(ambiguity, rows):
    bound = theory.liu_dietterich_sample_size(10, 3, 0.1, 0.05, ambiguity=ambiguity)
    assert float(bound) == pytest.approx(rows, abs=1e-3)
    assert bound.is_informative


def test_values_worked_by_hand():
    rate = log(2) / 2
    parameters = theory.LabelParameters(0.2, 0.7, 0.9, 1)
    rrl = {"theta": 0.5, "lipschitz": 2, "min_density": 4, "divergence": 1}
    for bound, expected in [
        (theory.erm_sample_size(2, 3, 0.5, 1 / e, constant=2), 8 * (log(9) + 1)),
        (theory.rademacher_bound(0.1, 100, 1 / e, constant=3), 0.5),
        (theory.knn_risk_bound(10**5, 4, 8, bayes_risk=0.1, lipschitz=1), 2.2),
        (
            theory.superset_sample_size(1, 2, 0.5, 1 / e, ambiguity=0, constant=1),
            (log(4 / rate) + 1) / rate,
        ),
        (
            theory.grm_sample_size(2, 2, 0.5, 1 / e, theta=0.5, constant=1),
            16 * (2 * log(128) + 1),
        ),
        (
            theory.gnn_risk_bound(parameters, 10**5, 4, 3, bayes_risk=0.1, lipschitz=1),
            1.42 * 0.3 + 0.48 + 1.38 * 0.8,
        ),
        (
            theory.rrl_risk_bound(100, 4, 2, 2, 0.5, **rrl),
            0.6 * sqrt(log(12))
            + sqrt((4 * log(64) + log(6)) / 50)
            + sqrt((1 + log(600)) / 198),
        ),
    ]:
        assert bound.value == pytest.approx(expected)


@pytest.mark.parametrize("rows", [10**5, 10**9])
def test_the_corollary_inverts_theorem_3_1(rows):
    options = {"delta": 0.05, "theta": 0.4, "constant": 2}
    excess = theory.grm_excess_risk_bound(rows, 10, 3, **options).value
    needed = theory.grm_sample_size(10, 3, excess / 2, **options).value
    assert needed == pytest.approx(rows)


def test_hopeless_bounds_say_so():
    rrl = {"lipschitz": 1, "min_density": 1, "divergence": 1}
    for bound in [
        theory.erm_sample_size(inf, 2, 0.1, 0.1, constant=1),
        theory.superset_sample_size(3, 2, 0.1, 0.1, ambiguity=1, constant=1),
        theory.liu_dietterich_sample_size(3, 2, 0.1, 0.1, ambiguity=1),
        theory.grm_excess_risk_bound(100, 3, 2, 0.1, theta=0, constant=1),
        theory.grm_excess_risk_bound(10, 3, 2, 0.1, theta=1, constant=1),
        theory.rrl_risk_bound(100, 10, 3, 2, 0.1, theta=0, **rrl),
    ]:
        assert not bound.is_informative
        assert "vacuous" in str(bound)


@pytest.mark.parametrize(
    ("name", "value"),
    [("epsilon", 0), ("delta", 5), ("theta", np.nan), ("constant", 0)],
)
def test_arguments_out_of_range_are_refused(name, value):
    options = {"epsilon": 0.1, "delta": 0.1, "theta": 1, "constant": 1, name: value}
    with pytest.raises(InputError, match=f"{name} is {value}"):
        theory.grm_sample_size(3, 2, **options)


def members(error, size=200):
    return SimpleNamespace(
        oob_errors_=np.linspace(0, error, 20), oob_sizes_=np.full(20, size)
    )


def test_eq_41_bounds_a_vote_of_independent_members():
    bounds = theory.rrl_vote_bounds(members(0.2), delta=2 * exp(-4))
    assert bounds.gamma_out_of_bag == pytest.approx(0.3)
    assert bounds.chernoff.value == pytest.approx((4 * 0.3 * 0.7) ** 10)
    assert bounds.chernoff.value > stats.binom.sf(9, 20, 0.3)
    accuracy = (1 - sqrt(1 - exp(-20 * 0.09 / 0.91))) / 2
    assert bounds.slud_out_of_bag.value == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("model", [members(0.45), members(0.1, size=0)])
def test_weak_members_fail_the_condition(model):
    assert "above 1/2" in theory.rrl_vote_bounds(model).chernoff.failed_condition


def test_theorem_3_6_reads_a_fitted_forest():
    X, y = load_breast_cancer(return_X_y=True)
    model = RRLClassifier(10, random_state=0).fit(X, y)
    with pytest.raises(InputError, match="oob_score=True"):
        theory.rrl_vote_bounds(model)
    model.set_params(oob_score=True).fit(X, y)
    bounds = theory.rrl_vote_bounds(model, X=X, y=y, dimension=2)
    worst = (model.predict_members(X) != y).mean(axis=1).max()
    margin = 2 * sqrt(4 * log(2 * 569) / 569)
    assert bounds.gamma_training == pytest.approx(worst + margin)
    assert model.oob_errors_.max() < bounds.gamma_out_of_bag < 0.5
