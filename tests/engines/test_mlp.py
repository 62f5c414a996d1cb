import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import log_softmax

from alphacut import InputError
from alphacut._state import Stored
from alphacut.engines._mlp import Network, Optimizer


def plain_logits(parameters, sizes, inputs):
    for depth in range(1, len(sizes)):
        length = (sizes[depth - 1] + 1) * sizes[depth]
        block, parameters = (
            parameters[:length].reshape(-1, sizes[depth]),
            parameters[length:],
        )
        inputs = (np.maximum(inputs, 0) if depth > 1 else inputs) @ block[:-1] + block[
            -1
        ]
    return inputs


@pytest.mark.parametrize("sizes", [[3, 2], [3, 5, 4], [1, 4, 3, 2]])
def test_steps_equal_adamw_on_numerical_gradients(sizes):
    rng = np.random.default_rng(0)
    network = Network.random(sizes, rng)
    inputs, targets = rng.normal(size=(9, sizes[0])), rng.random((9, sizes[-1]))
    expected = network.parameters.astype(float)
    assert_allclose(
        network.logits(inputs, np.float64), plain_logits(expected, sizes, inputs)
    )

    def loss(parameters):
        logits = plain_logits(parameters, sizes, inputs)
        return -(targets * log_softmax(logits, axis=1)).sum() / 9

    optimizer, mean, square = Optimizer(network, 9, weight_decay=0.5), 0, 0
    for step in range(1, 5):
        assert_allclose(
            optimizer.descend(inputs, targets, 0.05), 9 * loss(expected), 1e-4
        )
        shifts = 1e-6 * np.eye(len(expected))
        slopes = (
            np.array([loss(expected + s) - loss(expected - s) for s in shifts]) / 2e-6
        )
        mean, square = 0.9 * mean + 0.1 * slopes, 0.99 * square + 0.01 * slopes**2
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
        expected = np.exp(-0.05 * 0.5) * expected - 0.05 * direction
    assert_allclose(network.parameters, expected, atol=1e-4)


@pytest.mark.parametrize("sizes", [[3, 6, 2], [4, 5, 2], [3, 0, 2], [3]])
def test_layers_that_do_not_fit_are_refused(sizes):
    state = Network.random([3, 5, 2], np.random.default_rng(0)).to_state()
    with pytest.raises(InputError, match="damaged"):
        Network.from_state(Stored(state | {"sizes": np.array(sizes)}), 3, 2)


@pytest.mark.parametrize("sizes", [[300, 3], [300, 4, 3]])
def test_sparse_rows_give_the_dense_steps(sizes):
    rng = np.random.default_rng(0)
    inputs = sparse.random_array((20, 300), density=0.01, format="csr", rng=rng)
    targets, results = rng.random((20, 3)), []
    for given in (inputs, inputs.toarray()):
        network = Network.random(sizes, np.random.default_rng(1))
        Optimizer(network, 7, weight_decay=0).descend(given, targets, 0.05)
        results.append(np.r_[network.parameters, network.logits(given).ravel()])
    assert_allclose(*results, atol=1e-5)
