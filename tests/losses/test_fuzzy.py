import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.special import softmax

from alphacut import FuzzyLabels, InputError
from alphacut.losses import fuzzy_loss, fuzzy_loss_gradient, precise_losses

AGGREGATES = ["min", "mean", "max", 0.3]
LOG_LOSSES = -np.log([[0.2, 0.3, 0.5]])


def over_cuts(losses, degrees, aggregate):
    named = {"min": np.min, "mean": np.mean, "max": np.max}
    combine = named.get(
        aggregate, lambda cut: aggregate * cut.min() + (1 - aggregate) * cut.max()
    )
    levels = np.unique(degrees[degrees > 0])
    heights = np.diff(levels, prepend=0)
    return heights @ [combine(losses[degrees >= level]) for level in levels]


def random_degrees(rng, n_rows, n_classes):
    degrees = rng.choice([0, 0.2, 0.5, 0.9, 1], (n_rows, n_classes))
    degrees[np.arange(n_rows), rng.integers(n_classes, size=n_rows)] = 1
    return degrees


@pytest.mark.parametrize("aggregate", AGGREGATES)
@given(data=st.data(), n_classes=st.integers(1, 9))
def test_equals_the_integral_over_cuts(aggregate, data, n_classes):
    losses = data.draw(arrays(float, n_classes, elements=st.floats(0, 100)))
    degrees = data.draw(arrays(float, n_classes, elements=st.floats(0, 1)))
    degrees[data.draw(st.integers(0, n_classes - 1))] = 1
    expected = over_cuts(losses, degrees, aggregate)
    assert_allclose(fuzzy_loss([losses], [degrees], aggregate), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [
        ([1, 0, 0], 1.609),
        ([1, 1, 0], 1.204),
        ([1, 0.6, 0.2], 1.264),
        ([1, 1, 1], 0.693),
    ],
)
def test_known_values(degrees, expected):
    assert_allclose(fuzzy_loss(LOG_LOSSES, FuzzyLabels([degrees])), expected, atol=5e-4)


def test_precise_losses_follow_their_definitions():
    scores = np.random.default_rng(0).normal(size=(20, 4))
    p = softmax(scores, axis=1)
    for k in range(4):
        rivals = np.delete(scores, k, axis=1).max(axis=1)
        sides = [p[:, : t + 1] if k <= t else p[:, t + 1 :] for t in range(3)]
        expected = {
            "log": -np.log(p[:, k]),
            "hinge": np.maximum(1 + rivals - scores[:, k], 0),
            "squared": ((scores - np.eye(4)[k]) ** 2).sum(axis=1),
            "zero_one": scores.argmax(axis=1) != k,
            "ordinal": np.mean([-np.log(side.sum(axis=1)) for side in sides], axis=0),
        }
        for loss, values in expected.items():
            assert_allclose(precise_losses(scores, loss)[:, k], values)


def test_the_optimistic_zero_one_loss_is_one_less_the_possibility():
    rng = np.random.default_rng(0)
    scores, degrees = rng.normal(size=(30, 5)), random_degrees(rng, 30, 5)
    expected = 1 - degrees[np.arange(30), scores.argmax(axis=1)]
    assert_allclose(fuzzy_loss(precise_losses(scores, "zero_one"), degrees), expected)


def test_the_ordinal_loss_grows_with_distance():
    losses = precise_losses([[0, 5, 0, 0, 0, 0]], "ordinal")[0]
    assert (np.diff(losses[1:]) > 0).all()


@pytest.mark.parametrize("aggregate", AGGREGATES)
@pytest.mark.parametrize("loss", ["log", "hinge", "squared", "zero_one", "ordinal"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_gradient_matches_differences(loss, aggregate, n_classes):
    rng = np.random.default_rng(1)
    scores, degrees = (
        rng.normal(size=(30, n_classes)),
        random_degrees(rng, 30, n_classes),
    )

    def at(shift):
        return fuzzy_loss(precise_losses(scores + shift, loss), degrees, aggregate)

    expected = [(at(step) - at(-step)) / 2e-6 for step in 1e-6 * np.eye(n_classes)]
    gradient = fuzzy_loss_gradient(scores, degrees, loss, aggregate)
    assert_allclose(gradient.T, expected, atol=1e-6)


@pytest.mark.parametrize("aggregate", AGGREGATES)
def test_an_infinite_loss_counts_only_if_its_class_does(aggregate):
    losses = [[1, np.inf], [np.inf, 1]]
    assert fuzzy_loss(losses, [[1, 0], [1, 0]], aggregate).tolist() == [1, np.inf]


def test_integers_are_positions_even_when_classes_are_absent():
    assert fuzzy_loss([[1, 2, 3], [4, 5, 6]], [2, 2]).tolist() == [3, 6]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fuzzy_loss([[1, np.nan]], [[1, 0]]), "Row 0.*nan"),
        (lambda: fuzzy_loss([1, 2], [[1, 0]]), "shape"),
        (lambda: fuzzy_loss([[1, 2, 3]], [[1, 0]]), "3 classes"),
        (lambda: fuzzy_loss([[1, 2]], [[1, 0]], "mena"), "Did you mean 'mean'"),
        (lambda: fuzzy_loss([[1, 2]], [[1, 0]], 1.5), "aggregate is 1.5"),
        (lambda: precise_losses([[1, np.inf]]), "finite"),
        (lambda: precise_losses([[1, 2]], "hing"), "'hinge'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
