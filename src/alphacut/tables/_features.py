"""A sheet's remaining columns, as a frame of features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from alphacut.columns import Hints, Typed, check_range, type_columns
from alphacut.tables._sheet import Sheet

_MICROSECONDS_A_DAY = 86_400_000_000


def type_features(sheet: Sheet, names: list[str], hints: Hints) -> Typed:
    """Type the named columns."""
    columns = {name: sheet.series(name) for name in names}
    with sheet.locating():
        typed = type_columns(columns, hints)
        for name, values in typed.values.items():
            if isinstance(values, np.ndarray):
                typed.values[name] = np.require(values, np.float64, "W")
                check_range(values[:, None], [name])
    return typed


def feature_frame(typed: Typed, n_rows: int, hints: Hints) -> pd.DataFrame:
    """Build the frame, with the hints by which a model reads later files alike."""
    columns, spellings = {}, {}
    for name, values in typed.values.items():
        spelling = typed.spellings[name]
        if spelling.kind == "date":
            values = np.round(values * _MICROSECONDS_A_DAY).astype("datetime64[us]")
        if spelling.kind == "category":
            values = values.copy()
        columns[name] = values
        written = {key: value for key, value in vars(spelling).items() if value}
        if written != {"kind": "number"}:
            spellings[name] = written
    frame = pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)
    # What is left has been judged on all rows, and a fold must not judge it again.
    hints = replace(
        hints,
        keep=list(columns),
        categorical=[],
        spellings=spellings,
        text=[name for name in columns if typed.spellings[name].kind == "text"],
        task_data=[],
    )
    return hints.attach(frame)
