"""Labels as a table to write."""

import numpy as np
import pandas as pd

from alphacut import raters
from alphacut.io._label_kinds import Labels
from alphacut.labels._fuzzy import FuzzyLabels
from alphacut.labels._ratings import Ratings


def label_frame(labels: Labels) -> pd.DataFrame:
    """Give degrees by class, the ends of intervals, or positions by label."""
    if isinstance(labels, Ratings):
        if np.isnan(labels.known_accuracy).all():
            labels = labels.to_fuzzy()
        else:
            # Votes would hide the accuracies.
            proba = raters.DawidSkene().fit(labels).label_proba_
            proba[~labels.is_labelled] = np.nan
            labels = FuzzyLabels.from_probabilities(proba, labels.classes)
    if isinstance(labels, FuzzyLabels):
        return pd.DataFrame(labels.degrees.round(12), columns=labels.classes)
    return labels.to_frame()
