"""Other libraries' data frames, taken by name as pandas' are."""

from typing import Any

import numpy as np
import pandas as pd

_OWN = (np.ndarray, pd.DataFrame, pd.Series, list, tuple, str, type(None))


def as_pandas(data: Any) -> Any:
    """Turn a Polars or Arrow frame or column into pandas'; leave anything else."""
    if isinstance(data, _OWN) or type(data).__module__.startswith(
        ("alphacut", "scipy")
    ):
        return data
    import narwhals.stable.v2 as nw

    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    is_tabular = isinstance(wrapped, nw.DataFrame | nw.Series)
    return wrapped.to_pandas() if is_tabular else data
