"""Whose order a matrix's columns are in: the labels' own, or scikit-learn's."""

from typing import Any

import numpy as np

from alphacut._frames import as_pandas
from alphacut._typing import Floats
from alphacut.labels._class_rows import ClassRows
from alphacut.labels._names import reordered, sorted_names

# In standard errors of the rows' gain from the other order.
_CLEAR_LEAD = 3


def in_label_order(proba: Any, labels: ClassRows) -> Floats:
    """Return rows × classes probabilities with their columns as `labels.classes`.

    A frame's columns go by name. A bare matrix may come from a classifier, whose
    classes are sorted; it is taken so only where that clearly fits the labels better.
    """
    proba = as_pandas(proba)
    values, names = np.asarray(proba, np.float64), list(getattr(proba, "columns", ()))
    if values.shape != labels.shape:
        return values
    if set(names) == set(labels.classes.tolist()):
        return reordered(values, names, labels.classes)
    in_sorted = sorted_names(labels.classes)
    if in_sorted.tolist() == labels.classes.tolist():
        return values
    other = reordered(values, in_sorted, labels.classes)
    said = reordered(np.asarray(labels), in_sorted, labels.classes)
    gains = np.nan_to_num(np.einsum("ik,ik->i", said, other - values))
    return other if gains.sum() > _CLEAR_LEAD * np.linalg.norm(gains) else values
