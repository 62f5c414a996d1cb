import numpy as np
import pytest

from alphacut import InputError, Intervals
from alphacut._errors import RowError
from alphacut.losses._interval import interval_loss, loss_and_gradient

CASES = pytest.mark.parametrize(
    ("loss", "aggregate"),
    [
        (loss, a)
        for loss in ("absolute", "squared")
        for a in ("min", "mean", "max", 0.3)
    ],
)


def trapezoids(n=120):
    rng = np.random.default_rng(0)
    lower = rng.normal(size=n)
    width, below, above = rng.choice([0, 0, 0.5, 3], (3, n))
    return Intervals(lower, lower + width, below, above), rng.normal(0, 2, n)


@CASES
def test_closed_forms_match_a_grid_over_levels_and_values(loss, aggregate):
    y, prediction = trapezoids()
    grid = (np.arange(200) + 0.5) / 200
    total = np.zeros(len(y))
    for alpha in grid:
        lower, upper = y.alpha_cut(alpha)
        power = 1 if loss == "absolute" else 2
        least = np.abs(np.clip(prediction, lower, upper) - prediction) ** power
        most = (
            np.maximum(np.abs(lower - prediction), np.abs(upper - prediction)) ** power
        )
        inside = np.abs(lower + np.outer(grid, upper - lower) - prediction) ** power
        by_name = {"min": least, "mean": inside.mean(axis=0), "max": most}
        total += by_name.get(aggregate, 0.3 * least + 0.7 * most) / len(grid)
    assert interval_loss(y, prediction, loss, aggregate) == pytest.approx(
        total, abs=5e-4
    )


@CASES
def test_slopes_match_differences(loss, aggregate):
    y, prediction = trapezoids()
    up, down = (
        interval_loss(y, prediction + h, loss, aggregate) for h in (1e-6, -1e-6)
    )
    slope = loss_and_gradient(y, prediction, loss, aggregate)[1]
    assert slope == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_known_values_of_a_shoulder():
    y = Intervals([-np.inf] * 2, 0, spread=2)
    assert interval_loss(y, [1, 3]) == pytest.approx([0.25, 2])
    assert interval_loss(y, [1, 3], "squared") == pytest.approx([1 / 6, 13 / 3])


@pytest.mark.parametrize("aggregate", ["mean", "max", 0.5])
def test_only_optimism_is_finite_on_an_open_interval(aggregate):
    with pytest.raises(RowError, match="Row 1: '>=50' is open"):
        interval_loss(["1..2", "50+"], [0, 0], aggregate=aggregate)


def test_bad_arguments_are_refused():
    with pytest.raises(RowError, match="Row 1: the prediction is nan"):
        interval_loss([1, 2], [0, np.nan])
    with pytest.raises(InputError, match="one number for each"):
        interval_loss([1, 2], [[0], [1]])
    with pytest.raises(InputError, match="aggregate is 2"):
        interval_loss([1, 2], 0, aggregate=2)
