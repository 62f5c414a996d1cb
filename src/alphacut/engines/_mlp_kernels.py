"""The MLP's compiled passes. `parameters` holds each layer's matrix, then its bias."""

import math

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints

_WIDE = 256


@kernel
def _is_crowded(matrix: Floats) -> bool:
    count = 0
    for column in range(matrix.shape[1]):
        count += matrix[0, column] != 0
    return count > matrix.shape[1] // 32


@kernel(fastmath={"contract", "nsz"})
def _multiply(left: Floats, right: Floats, product: Floats, transposed: bool) -> None:
    """Multiply `left` or its transpose by `right`, skipping zeros if most are."""
    if left.shape[1] < _WIDE or _is_crowded(left):
        if transposed:
            np.dot(left.T, right, product)
        else:
            np.dot(left, right, product)
        return
    product.fill(0)
    for row in range(len(left)):
        for column in range(left.shape[1]):
            value = left[row, column]
            if value != 0:
                into = column if transposed else row
                source = row if transposed else column
                for unit in range(right.shape[1]):
                    product[into, unit] += value * right[source, unit]


@kernel
def predict(inputs: Floats, parameters: Floats, sizes: Ints, logits: Floats) -> None:
    outputs = _forward(inputs, parameters, sizes)[-1]
    for row in range(len(logits)):
        for k in range(logits.shape[1]):
            logits[row, k] = outputs[row, k]


@kernel(fastmath={"contract", "nsz"})
def _forward(inputs: Floats, parameters: Floats, sizes: Ints) -> list[Floats]:
    layers = [inputs]
    start = 0
    for depth in range(1, len(sizes)):
        n_in, n_out = sizes[depth - 1], sizes[depth]
        block = parameters[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
        start += block.size
        outputs = np.empty((len(inputs), n_out), inputs.dtype)
        _multiply(layers[-1], block[:n_in], outputs, False)
        floor = np.float32(0 if depth < len(sizes) - 1 else -np.inf)
        for row in range(len(outputs)):
            for unit in range(n_out):
                value = outputs[row, unit] + block[n_in, unit]
                outputs[row, unit] = floor if value < floor else value
        layers.append(outputs)
    return layers


@kernel(fastmath={"contract", "nsz"})
def _backward(
    layers: list[Floats], slopes: Floats, parameters: Floats, gradient: Floats
) -> None:
    end = len(parameters)
    for depth in range(len(layers) - 2, -1, -1):
        inputs = layers[depth]
        n_in, n_out = inputs.shape[1], slopes.shape[1]
        start = end - (n_in + 1) * n_out
        block = gradient[start:end].reshape(n_in + 1, n_out)
        _multiply(inputs, slopes, block[:n_in], True)
        for unit in range(n_out):
            block[n_in, unit] = 0
        for row in range(len(slopes)):
            for unit in range(n_out):
                block[n_in, unit] += slopes[row, unit]
        if depth:
            matrix = parameters[start : end - n_out].reshape(n_in, n_out)
            slopes = np.dot(slopes, matrix.T)
            for row in range(len(slopes)):
                for unit in range(n_in):
                    slopes[row, unit] *= np.float32(inputs[row, unit] > 0)
        end = start


@kernel(fastmath={"contract", "nsz", "reassoc"})
def _to_slopes(logits: Floats, targets: Floats) -> float:
    """Overwrite the logits with the gradient of their mean loss; return its sum."""
    loss = 0.0
    scale = np.float32(1 / len(logits))
    n_classes = logits.shape[1]
    for row in range(len(logits)):
        top = logits[row, 0]
        for k in range(1, n_classes):
            top = max(top, logits[row, k])
        total = weight = np.float32(0)
        for k in range(n_classes):
            shifted = logits[row, k] - top
            loss -= targets[row, k] * shifted
            weight += targets[row, k]
            # The floor keeps out denormal numbers, which slow some processors 100-fold.
            logits[row, k] = math.exp(max(shifted, np.float32(-30)))
            total += logits[row, k]
        loss += float(weight * math.log(total))
        for k in range(n_classes):
            logits[row, k] = scale * (weight / total * logits[row, k] - targets[row, k])
    return loss


@kernel(fastmath={"contract", "nsz"})
def _adamw(
    parameters: Floats,
    gradient: Floats,
    moments: Floats,
    step: int,
    rate: float,
    weight_decay: float,
) -> None:
    stride = np.float32(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    kept = np.float32(math.exp(-rate * weight_decay))
    tiny = np.float32(
        1e-16
    )  # Also keeps the moments of a dead unit from going denormal.
    for index in range(len(parameters)):
        slope = gradient[index] + tiny
        mean = np.float32(0.9) * moments[0, index] + np.float32(0.1) * slope
        square = np.float32(0.99) * moments[1, index] + np.float32(0.01) * slope * slope
        moments[0, index], moments[1, index] = mean, square
        change = stride * mean / (math.sqrt(square) + np.float32(1e-8))
        parameters[index] = kept * parameters[index] - change


@kernel
def descend(
    inputs: Floats,
    targets: Floats,
    parameters: Floats,
    sizes: Ints,
    moments: Floats,
    n_steps: int,
    n_batches: int,
    rate: float,
    weight_decay: float,
) -> float:
    gradient = np.empty_like(parameters)
    loss = 0.0
    for batch in range(n_batches):
        start = batch * len(inputs) // n_batches
        end = (batch + 1) * len(inputs) // n_batches
        layers = _forward(inputs[start:end], parameters, sizes)
        loss += _to_slopes(layers[-1], targets[start:end])
        _backward(layers, layers[-1], parameters, gradient)
        _adamw(parameters, gradient, moments, n_steps + batch + 1, rate, weight_decay)
    return loss
