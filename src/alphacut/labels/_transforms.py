"""Between degrees, probabilities and evidence."""

from typing import Any

import numpy as np
from array_api_compat import array_namespace
from scipy import sparse

from alphacut._arrays import Tensor, columns, increments, unsort
from alphacut._errors import InputError, RowError
from alphacut._typing import Array, Bools, Floats

# Degrees that went through single precision still count as 1.
ROUNDING = 1e-6


def as_matrix(values: Any, name: str) -> Floats:
    """Return our own float copy of a rows x classes matrix, frame or sparse matrix."""
    try:
        if sparse.issparse(values):
            values = values.toarray()
        elif hasattr(values, "columns"):
            values = values.astype(np.float64)
        matrix = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be numbers, one column a class ({error})."
        ) from error
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            f"{name} has shape {matrix.shape}; pass (n_samples, n_classes)."
        )
    return matrix


def refuse_cells(invalid: Bools, matrix: Array, columns: Array, remedy: str) -> None:
    """Raise an error for the first invalid cell, if there is one."""
    if invalid.any():
        row, column = np.unravel_index(invalid.argmax(), invalid.shape)
        raise RowError(
            int(row), f"the value is {matrix[row, column]:g}; {remedy}", columns[column]
        )


def sums_to_one(totals: Any, n_terms: Any) -> Any:
    """Tell which totals are 1, allowing for terms rounded to two decimals."""
    return np.abs(totals - 1) <= np.minimum(0.005 * n_terms, 0.03) + ROUNDING


def pignistic(degrees: Tensor) -> Tensor:
    """Eq. 33: share each slice of height equally among the classes that reach it."""
    xp = array_namespace(degrees)
    order = xp.argsort(degrees, axis=1)
    heights = increments(xp.take_along_axis(degrees, order, axis=1))
    sizes = xp.astype(degrees.shape[1] - columns(degrees), degrees.dtype)
    return unsort(xp.cumulative_sum(heights / sizes, axis=1), order)


def to_probabilities(degrees: Floats) -> Floats:
    """Apply Eq. 33 to a NumPy array; sets have one slice, and need no sorting."""
    if ((degrees == 0) | (degrees == 1)).all():
        return degrees / degrees.sum(axis=1, keepdims=True)
    return pignistic(degrees)


def to_degrees(probabilities: Floats) -> Floats:
    """Invert Eq. 33: a class's degree is the sum over j of min(p_k, p_j)."""
    order = np.argsort(probabilities, axis=1)
    rising = np.take_along_axis(probabilities, order, axis=1)
    # Summing steps keeps tied classes exactly equal.
    steps = np.diff(rising, axis=1, prepend=0) * np.arange(rising.shape[1], 0, -1)
    np.put_along_axis(rising, order, np.cumsum(steps, axis=1, out=steps), axis=1)
    return over_largest(rising)


def over_largest(evidence: Floats) -> Floats:
    """Divide each row by its largest entry; a row without evidence is unlabelled."""
    largest = evidence.max(axis=1, keepdims=True)
    return np.divide(evidence, largest, out=np.ones_like(evidence), where=largest > 0)


def discount(degrees: Floats, confidence: Any) -> Floats:
    """Leave 1 - confidence to the classes that a label rules out."""
    return degrees + (1 - confidence) * (1 - degrees)
