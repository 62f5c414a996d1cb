"""Labels as a table to write."""

import pandas as pd

from alphacut.io._label_kinds import Labels
from alphacut.labels._fuzzy import FuzzyLabels
from alphacut.labels._ratings import Ratings


def label_frame(labels: Labels) -> pd.DataFrame:
    """Give a column of degrees per class, or the ends, or a column of positions each."""
    if isinstance(labels, Ratings):
        labels = labels.to_fuzzy()
    if isinstance(labels, FuzzyLabels):
        return pd.DataFrame(labels.degrees.round(12), columns=labels.classes)
    return labels.to_frame()
