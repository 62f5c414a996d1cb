"""A decision threshold that reaches a wanted sensitivity."""

from typing import Any

import numpy as np

from alphacut._errors import InputError, check_choice, listed
from alphacut._typing import Array, Floats
from alphacut.io import Table
from alphacut.metrics import threshold_for_sensitivity
from alphacut.model_selection import FuzzyKFold
from alphacut.workflows._held_out import N_FOLDS


def positive_column(labels: Any, positive: str | None, sensitivity: float) -> int:
    """Return the position of the class to detect, or refuse the request."""
    names = [str(name) for name in getattr(labels, "classes", ())]
    if len(names) != 2:
        raise InputError(
            f"A threshold needs two classes, and the labels have {len(names)}."
        )
    if not 0 < sensitivity < 1:
        raise InputError(f"The sensitivity is {sensitivity}; use a share such as 0.9.")
    if positive is None and (labels.ordered or names == ["0", "1"]):
        return 1
    if positive is None:
        raise InputError(f"Say which class to detect with --positive: {listed(names)}.")
    check_choice("--positive", positive, names)
    return names.index(positive)


def choose_threshold(
    table: Table, held_out: Floats, recovered: Floats, positive: int, sensitivity: float
) -> tuple[float, Array]:
    """Return the threshold, and each row's class under one chosen without that row.

    Cases are counted by their recovered labels: true labels are for scoring only.
    """
    score = held_out[:, positive]
    is_case = np.where(table.labels.is_labelled, recovered[:, positive], np.nan)
    threshold = threshold_for_sensitivity(is_case, score, sensitivity)
    flagged = np.zeros(len(table), dtype=bool)
    for rest, fold in FuzzyKFold(N_FOLDS).split(score, table.labels, table.groups):
        without = threshold_for_sensitivity(is_case[rest], score[rest], sensitivity)
        flagged[fold] = score[fold] >= without
    classes = table.labels.classes
    return threshold, classes[np.where(flagged, positive, 1 - positive)]
