import numpy as np
import pytest

from alphacut import FuzzyLabels
from alphacut._errors import RowError
from alphacut.losses import fuzzy_loss
from alphacut.losses._margin import fuzzy_margin_loss, hat_loss


@pytest.mark.parametrize(
    ("name", "precise"),
    [
        ("hinge", lambda m: np.maximum(1 - m, 0)),
        ("squared_hinge", lambda m: np.maximum(1 - m, 0) ** 2),
        ("logistic", lambda m: np.log(1 + np.exp(-m))),
        ("exponential", lambda m: np.exp(-m)),
    ],
)
def test_margin_losses_are_the_optimistic_loss_of_a_fuzzy_label(name, precise):
    rng = np.random.default_rng(0)
    margin, weight = rng.normal(0, 2, 100), rng.random(100)
    y = FuzzyLabels(np.column_stack([np.ones(100), 1 - weight]))
    expected = fuzzy_loss(precise(np.column_stack([margin, -margin])), y)
    assert fuzzy_margin_loss(margin, weight, name) == pytest.approx(expected)


def test_the_hat_takes_the_better_of_both_labels():
    f = np.linspace(-2, 2, 41)
    assert hat_loss(f) == pytest.approx(np.minimum(1 - f, 1 + f).clip(0))


def test_a_weight_above_one_is_refused():
    with pytest.raises(RowError, match=r"Row 1: the weight is 2\.0"):
        fuzzy_margin_loss([0, 0], [1, 2])
