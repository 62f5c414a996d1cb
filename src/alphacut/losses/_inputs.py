"""Checks shared by the public losses of class labels."""

from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError
from alphacut._typing import Bools, Floats
from alphacut.labels import FuzzyLabels, as_fuzzy


def as_matrix(values: Any, name: str) -> Floats:
    """Return rows × classes numbers, none of them NaN."""
    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(
            f"{name} has shape {matrix.shape}; pass one row for each label and one "
            "column for each class."
        )
    refuse(np.isnan(matrix), matrix, name, "use a number")
    return matrix


def refuse(invalid: Bools, matrix: Floats, name: str, remedy: str) -> None:
    """Name the first invalid entry, if there is one."""
    if invalid.any():
        row, column = np.argwhere(invalid)[0]
        raise RowError(row, f"{name} holds {matrix[row, column]}; {remedy}.", column)


def degrees_for(matrix: Floats, y: Any, name: str) -> Floats:
    """Return the degrees of `y`, one for each entry of `matrix`."""
    degrees = _read(y, matrix.shape[1]).degrees
    if degrees.shape != matrix.shape:
        raise InputError(
            f"{name} has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} classes, but "
            f"y has {degrees.shape[0]:,} and {degrees.shape[1]:,}. If y lacks some "
            "classes, name them all: FuzzyLabels.from_labels(y, classes=...)."
        )
    return degrees


def _read(y: Any, n_classes: int) -> FuzzyLabels:
    # Unlike a learner, a loss is defined for a batch that lacks classes or labels.
    if isinstance(y, FuzzyLabels):
        return y
    if isinstance(y, np.ndarray | list | tuple):
        try:
            values = np.asarray(y)
        except ValueError:  # Candidate lists of unequal length.
            return as_fuzzy(y)
        positions, kind = np.arange(n_classes), values.dtype.kind
        if values.ndim == 1 and kind in "iu" and np.isin(values, positions).all():
            return FuzzyLabels.from_labels(values, classes=positions)
        if values.ndim == 2 and kind in "biuf" and (values == 1).any(axis=1).all():
            return FuzzyLabels(values)
    return as_fuzzy(y)
