import numpy as np
import pytest

from alphacut._errors import RowError
from alphacut.losses import interval_loss
from alphacut.preprocessing._imprecisiation import (
    imprecisiate_labels,
    imprecisiate_values,
)


@pytest.mark.parametrize("shape", ["interval", "triangle"])
def test_a_lighter_row_never_costs_more(shape):
    y, prediction = np.random.default_rng(0).normal(size=(2, 50))
    losses = [
        interval_loss(imprecisiate_values(y, weight, shape=shape), prediction)
        for weight in np.linspace(1, 0, 9)
    ]
    assert losses[0] == pytest.approx(np.abs(y - prediction))
    assert (np.diff(losses, axis=0) <= 0).all()
    assert not losses[-1].any()


def test_the_width_follows_the_units_of_the_targets():
    assert imprecisiate_values([0, 200], 0.5).to_text() == ["-100..100", "100..300"]
    triangles = imprecisiate_values(["1..2", "5+"], 0.25, shape="triangle", scale=1)
    assert triangles.to_text() == ["1..2~3", ">=5~3"]


def test_labels_keep_their_names_and_lose_certainty():
    y = imprecisiate_labels(["b", "a", "c"], [0.5, 0, 1])
    assert y.classes.tolist() == ["a", "b", "c"]
    assert y.degrees.tolist() == [[0.5, 1, 0.5], [1, 1, 1], [0, 0, 1]]


def test_weights_above_one_are_refused():
    with pytest.raises(RowError, match=r"Row 1: the weight is 3\.0"):
        imprecisiate_values([1, 2], [1, 3])
