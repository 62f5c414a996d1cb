"""Lazy predictions for a Dask frame."""

from typing import Any

import dask
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from alphacut._errors import InputError
from alphacut.dask._schema import locating


def predict(model: Any, frame: Any) -> Any:
    """Predict every row of a Dask frame, lazily.

    Parameters
    ----------
    model : fitted estimator
        Any of alphacut's, or another with scikit-learn's interface.
    frame : dask.dataframe.DataFrame
        A model that was fitted on a frame finds its columns by name.

    Returns
    -------
    dask.dataframe.Series or DataFrame
        The Series "prediction", with the frame's index. A ranker gives a frame with
        each label's position.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from alphacut import RRLClassifier
    >>> table = pd.DataFrame({"kg": [3.0, 4, 30, 35] * 5})
    >>> pets = ["cat", "cat", "dog", "dog"] * 5
    >>> model = RRLClassifier(random_state=0).fit(table, pets)
    >>> predict(model, dd.from_pandas(table, npartitions=2)).head(3).tolist()
    ['cat', 'cat', 'dog']
    """
    check_is_fitted(model)
    if hasattr(model, "classes_"):
        empty = pd.Series(model.classes_, name="prediction")[:0]
    elif hasattr(model, "labels_"):
        empty = pd.DataFrame(columns=model.labels_, dtype=np.int64)
    else:
        empty = pd.Series(name="prediction", dtype=float)
    return _lazily(model, "predict", frame, empty)


def predict_proba(model: Any, frame: Any) -> Any:
    """Return a lazy frame with a classifier's probability for each class.

    Parameters
    ----------
    model : estimator
        A fitted one.
    frame : dask.dataframe.DataFrame

    Returns
    -------
    dask.dataframe.DataFrame
    """
    check_is_fitted(model)
    if not hasattr(model, "predict_proba"):
        raise InputError(f"{type(model).__name__} gives no probabilities; use predict.")
    empty = pd.DataFrame(columns=model.classes_, dtype=float)
    return _lazily(model, "predict_proba", frame, empty)


def check_frame(frame: Any) -> None:
    """Refuse anything but a Dask frame."""
    if not (dask.is_dask_collection(frame) and hasattr(frame, "columns")):
        raise InputError(
            f"frame is a {type(frame).__name__}; pass a Dask DataFrame, such as "
            "dask.dataframe.from_pandas(table, npartitions=4)."
        )


def _lazily(model: Any, method: str, frame: Any, empty: Any) -> Any:
    check_frame(frame)
    empty.index = pd.Index([], dtype=frame.index.dtype, name=frame.index.name)
    # As a task of its own, the model travels once a worker and not once a partition.
    shared = dask.delayed((model, method, empty), traverse=False)
    return frame.map_partitions(_answer, shared, meta=empty)


def _answer(
    partition: pd.DataFrame, shared: tuple[Any, str, Any], partition_info: Any = None
) -> Any:
    model, method, empty = shared
    if not len(partition):
        return empty
    if getattr(model, "encoder_", None) is not None:
        features = partition
    elif hasattr(model, "feature_names_in_"):
        features = partition[list(model.feature_names_in_)]
    else:
        features = partition.to_numpy()
    with locating(partition_info["number"]):
        values = getattr(model, method)(features)
    if empty.ndim == 2:
        return pd.DataFrame(values, partition.index, empty.columns)
    return pd.Series(values, partition.index, empty.dtype, empty.name)
