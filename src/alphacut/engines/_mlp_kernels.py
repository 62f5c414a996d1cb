"""The MLP's compiled passes. `parameters` holds each layer's matrix, then its bias."""

import math
from typing import NamedTuple

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints
from alphacut.engines._cross_entropy import cross_entropy


class Rows(NamedTuple):
    """Input rows: dense, or in CSR form with no columns in `dense`."""

    dense: Floats
    values: Floats
    columns: Ints
    starts: Ints


@kernel(fastmath={"contract", "nsz"})
def _add_product(rows: Rows, right: Floats, total: Floats, transposed: bool) -> None:
    """Add the product of sparse rows, or of their transpose, and `right`."""
    for row in range(len(rows.dense)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column, value = rows.columns[entry], rows.values[entry]
            into = total[column if transposed else row]
            source = right[row if transposed else column]
            for unit in range(len(into)):
                into[unit] += value * source[unit]


@kernel(fastmath={"contract", "nsz"})
def forward(rows: Rows, parameters: Floats, sizes: Ints) -> list[Floats]:
    """Return the inputs and each layer's outputs."""
    layers = [rows.dense]
    start = 0
    for depth in range(1, len(sizes)):
        n_in, n_out = sizes[depth - 1], sizes[depth]
        block = parameters[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
        start += block.size
        if layers[-1].shape[1]:
            outputs = np.dot(layers[-1], block[:n_in])
        else:
            outputs = np.zeros((len(rows.dense), n_out), parameters.dtype)
            _add_product(rows, block, outputs, False)
        floor = np.float32(0 if depth < len(sizes) - 1 else -np.inf)
        for row in range(len(outputs)):
            for unit in range(n_out):
                value = outputs[row, unit] + block[n_in, unit]
                outputs[row, unit] = floor if value < floor else value
        layers.append(outputs)
    return layers


@kernel(fastmath={"contract", "nsz"})
def _backward(
    rows: Rows, layers: list[Floats], parameters: Floats, sizes: Ints, gradient: Floats
) -> None:
    """Fill a gradient of zeros, from the logits' own in the last of the layers."""
    end, deltas = len(parameters), layers[-1]
    for depth in range(len(layers) - 2, -1, -1):
        inputs = layers[depth]
        n_in, n_out = sizes[depth], sizes[depth + 1]
        start = end - (n_in + 1) * n_out
        block = gradient[start:end].reshape(n_in + 1, n_out)
        if inputs.shape[1]:
            np.dot(inputs.T, deltas, block[:n_in])
        else:
            _add_product(rows, deltas, block, True)
        for row in range(len(deltas)):
            for unit in range(n_out):
                block[n_in, unit] += deltas[row, unit]
        if depth:
            matrix = parameters[start : end - n_out].reshape(n_in, n_out)
            deltas = np.dot(deltas, matrix.T)
            for row in range(len(deltas)):
                for unit in range(n_in):
                    deltas[row, unit] *= np.float32(inputs[row, unit] > 0)
        end = start


@kernel(fastmath={"contract", "nsz"})
def _adamw(
    parameters: Floats,
    gradient: Floats,
    scale: float,
    moments: Floats,
    step: int,
    rate: float,
    weight_decay: float,
) -> None:
    """Take a step against `scale` times the gradient, and clear the gradient."""
    stride = np.float32(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    kept = np.float32(math.exp(-rate * weight_decay))
    # Keeps the moments of a dead unit from going denormal.
    tiny = np.float32(1e-16)
    for index in range(len(parameters)):
        derivative, gradient[index] = np.float32(scale) * gradient[index] + tiny, 0
        mean = np.float32(0.9) * moments[0, index] + np.float32(0.1) * derivative
        square = (
            np.float32(0.99) * moments[1, index]
            + np.float32(0.01) * derivative * derivative
        )
        moments[0, index], moments[1, index] = mean, square
        change = stride * mean / (math.sqrt(square) + np.float32(1e-8))
        parameters[index] = kept * parameters[index] - change


@kernel
def descend(
    rows: Rows,
    targets: Floats,
    parameters: Floats,
    sizes: Ints,
    gradient: Floats,
    moments: Floats,
    n_steps: int,
    n_batches: int,
    rate: float,
    weight_decay: float,
) -> float:
    loss = 0.0
    for index in range(n_batches):
        start = index * len(targets) // n_batches
        end = (index + 1) * len(targets) // n_batches
        batch = Rows(
            rows.dense[start:end], rows.values, rows.columns, rows.starts[start:]
        )
        layers = forward(batch, parameters, sizes)
        loss += cross_entropy(layers[-1], targets[start:end])
        _backward(batch, layers, parameters, sizes, gradient)
        step = n_steps + index + 1
        _adamw(
            parameters, gradient, 1 / (end - start), moments, step, rate, weight_decay
        )
    return loss
