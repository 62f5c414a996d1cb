import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from alphacut.engines.forest._sampling import Bootstrap, DrawnLabels


def states(n_trees):
    return np.random.default_rng(0).integers(2**63, size=(n_trees, 1), dtype=np.uint64)


def test_the_bootstrap_draws_each_row_once_on_average():
    copies, in_bag = Bootstrap(np.ones(100), None, 1.0).draw(states(2000))
    assert (copies.sum(axis=1) == 100).all()
    assert_allclose(copies.mean(axis=0), 1, atol=0.08)
    assert_allclose((copies == 0).mean(), 0.99**100, atol=0.005)
    assert_array_equal(np.unpackbits(in_bag, axis=1, count=100), copies > 0)


def test_groups_are_drawn_whole_and_weightless_rows_never():
    groups, weights = np.array([0, 0, 1, 1, 2, 3]), np.array([1, 1, 1, 0, 0, 1.0])
    copies, in_bag = Bootstrap(weights, groups, 1.0).draw(states(50))
    in_bag = np.unpackbits(in_bag, axis=1, count=6)
    assert_array_equal(copies[:, 0], copies[:, 1])
    assert (copies[:, [0, 2, 5]].sum(axis=1) == 3).all()
    assert not copies[:, 3:5].any()
    assert_array_equal(in_bag[:, 3], in_bag[:, 2])


def test_every_copy_draws_its_own_class():
    shares = np.array(
        [[2 / 3, 4 / 15, 0, 1 / 15], [0, 0, 1, 0], [0.25] * 4, [1, 0, 0, 0]]
    )
    copies = np.tile(np.array([2, 3, 1, 0], np.uint8), (20_000, 1))
    labels = DrawnLabels(shares, np.array([1, 0.5, 1, 1]))
    entries, starts = labels.sample(copies, states(len(copies)))
    entries = entries[: starts[-1]]
    drawn, sizes = np.zeros((2, 4, 4))
    place = entries["row"], entries["target"].astype(int)
    np.add.at(drawn, place, entries["weight"] / len(copies))
    np.add.at(sizes, place, entries["size"] / len(copies))
    assert_allclose(drawn, shares * np.array([[2], [1.5], [1], [0]]), atol=0.02)
    assert_allclose(sizes.sum(axis=1), [1, 1, 1, 0], atol=1e-6)
    assert not drawn[shares == 0].any()
    # The first row has two entries whenever its two copies disagree.
    n_first = (entries["row"] == 0).sum() / len(copies)
    assert_allclose(n_first, 2 - (shares[0] ** 2).sum(), atol=0.01)
