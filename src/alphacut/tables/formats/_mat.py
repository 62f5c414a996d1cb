"""The MATLAB files in which partial-label data sets are published."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

from alphacut._errors import InputError
from alphacut._typing import Array
from alphacut.labels import check_class_count
from alphacut.tables.formats._files import File
from alphacut.tables.formats._parquet import FrameSource
from alphacut.tables.formats._source import Source

_NAMES = ("data", "partial_target", "target")


def open_mat(file: File) -> Source:
    """Read `data`, `partial_target` and `target` as x1, x2, ..., label and truth."""
    try:
        with warnings.catch_warnings(action="error"):
            # SciPy warns of damaged variables, but also of its own changes.
            warnings.simplefilter("ignore", DeprecationWarning)
            found = scipy.io.loadmat(file.path, variable_names=_NAMES, spmatrix=False)
    except Exception as error:  # SciPy has no one error for a damaged file.
        raise InputError(
            f"{file.name} is not a readable MATLAB file ({error}). Save it with -v7."
        ) from None
    for name in _NAMES:
        matrix = found.get(name)
        is_matrix = getattr(matrix, "ndim", 0) == 2 and matrix.dtype.kind in "biuf"
        if not is_matrix and (name != "target" or name in found):
            raise InputError(
                f"{file.name} has no matrix {name!r}. A partial-label file holds "
                "'data' (rows × features) and 'partial_target' (classes × rows)."
            )
    data = _dense(found["data"])
    frame = pd.DataFrame(data, columns=[f"x{j + 1}" for j in range(data.shape[1])])
    implied: dict[str, Any] = {}
    for name, column in [("partial_target", "label"), ("target", "truth")]:
        if name in found:
            mask = _by_row(found[name], len(data), f"{name!r} in {file.name}")
            frame[column] = ["|".join(map(str, np.flatnonzero(row))) for row in mask]
            implied.setdefault("classes", tuple(map(str, range(mask.shape[1]))))
            implied[column] = column
    source = FrameSource(frame, file.name)
    source.implied = implied
    return source


def _dense(matrix: Any) -> Array:
    if not sparse.issparse(matrix):
        return matrix.astype(np.float64)
    matrix = sparse.csc_array(matrix)
    try:
        matrix.check_format()
    except ValueError as error:
        raise InputError(f"The MATLAB file is damaged: {error}.") from None
    return matrix.toarray()


def _by_row(matrix: Any, n_rows: int, what: str) -> Array:
    if n_rows not in matrix.shape:
        raise InputError(f"{what} has shape {matrix.shape}, for {n_rows:,} rows.")
    if matrix.shape[1] == n_rows:
        matrix = matrix.T
    check_class_count(*matrix.shape)
    mask = _dense(matrix)
    if not np.isin(mask, (-1, 0, 1)).all():
        raise InputError(f"{what} must hold 1 for a candidate class and 0 otherwise.")
    return mask > 0
