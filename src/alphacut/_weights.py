"""Sample weights."""

from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError
from alphacut._typing import Floats


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Return one finite, non-negative weight a row, in an array of our own."""
    weights = np.array(
        1.0 if sample_weight is None else sample_weight, dtype=np.float64
    )
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {weights.shape}; give one weight for each of the "
            f"{n_rows:,} rows."
        )
    if (invalid := ~((weights >= 0) & np.isfinite(weights))).any():
        row = int(invalid.argmax())
        raise RowError(
            row, f"sample_weight is {weights[row]}; use a number, 0 or more."
        )
    if not weights.any():
        raise InputError(
            "Every sample weight is zero; give some row a positive weight."
        )
    return weights
