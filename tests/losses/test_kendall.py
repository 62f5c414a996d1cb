import itertools

import numpy as np
import pytest

from alphacut import Rankings
from alphacut._errors import RowError
from alphacut.losses._kendall import kendall_loss, nearest_completion


def before(positions):
    return positions[..., :, None] < positions[..., None, :]


@pytest.mark.parametrize("n_labels", [2, 3, 4, 5, 6])
def test_the_loss_is_the_least_over_all_linear_extensions(n_labels):
    rng = np.random.default_rng(n_labels)
    every = np.array(list(itertools.permutations(range(1, n_labels + 1))))
    observed = rng.integers(1, 9, (200, n_labels)).astype(float)
    observed[rng.random(observed.shape) < rng.random((200, 1))] = np.nan
    predicted = every[rng.integers(len(every), size=200)]
    losses = kendall_loss(observed, predicted)
    nearest = nearest_completion(observed, predicted)
    for row in range(200):
        extends = (before(every) >= before(observed[row])).all(axis=(1, 2))
        distances = (before(every) & before(-predicted[row])).sum(axis=(1, 2))
        assert losses[row] == distances[extends].min()
        best = every[extends & (distances == losses[row])]
        assert nearest[row].tolist() in best.tolist()


def test_a_prediction_must_be_complete():
    y = Rankings.parse(["a>b>c"] * 2)
    with pytest.raises(RowError, match="Row 1: the prediction has a tie"):
        kendall_loss(y, [[1, 2, 3], [1, 1, 2]])
    with pytest.raises(RowError, match="Row 1, column 'c'"):
        kendall_loss(y, ["a>b>c", "a>b"])
