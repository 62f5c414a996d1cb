"""The label model of precise labels, candidate sets and degrees."""

import numpy as np
import pandas as pd

from alphacut._typing import Bools, Floats, Ints
from alphacut.disambiguation.label_models._protocol import LabelModel, Rows, spread
from alphacut.disambiguation.label_models._scores import Scores
from alphacut.labels import FuzzyLabels

# For the log pignistic probability, a degree of 1, and the log class prior.
USUAL = np.array([1.0, 0.0, 0.0])
PRECISION = np.array([0.5, 0.2, 4.0])
# From a soft start, predictions can be too vague to show that lower degrees mislead.
START = np.array([1.0, 4.0, 0.0])
_PRIOR_ROWS = 10_000


class DegreeModel(LabelModel):
    """Reads a label by its pignistic probabilities, its top classes and their prior.

    The weights say how far lower degrees deserve trust, and whether a common class is
    the likelier candidate or is only listed often.
    """

    def __init__(self, labels: FuzzyLabels, weights: Floats) -> None:
        self._pignistic = labels.to_probabilities()
        self._is_graded = bool(np.any(labels.degrees, where=labels.degrees < 1))
        rows = spread(np.flatnonzero(weights), _PRIOR_ROWS)
        self._log_prior = np.log(_coarsened_prior(self._pignistic[rows], weights[rows]))
        super().__init__(labels, weights, USUAL, PRECISION, START)

    def _scores(self, rows: Rows) -> Scores:
        pignistic = self._pignistic[rows].T
        support = pignistic > 0
        dense = np.zeros((3, *support.shape))
        dense[2] = self._log_prior[:, None]
        if self._is_graded:
            np.log(pignistic / pignistic.max(axis=0), out=dense[0], where=support)
            dense[1] = self.labels.degrees[rows].T == 1
        return Scores(dense, np.ascontiguousarray(support))

    def beyond_class(
        self, rows: Ints, predicted: Floats, recovered: Floats
    ) -> tuple[Floats, Bools] | None:
        # A set's wrong candidates follow the features too, but it has no finer reading.
        if not self._is_graded:
            return None
        given = pd.DataFrame(self._pignistic[rows])
        left = given - given.groupby(recovered.argmax(axis=1)).transform("mean")
        return left.to_numpy(), np.ones(left.shape, bool)


def _coarsened_prior(pignistic: Floats, weights: Floats) -> Floats:
    """Return the likeliest class prior, if the labels were coarsened at random."""
    prior = np.ones(pignistic.shape[1])
    for _ in range(30):
        prior = prior * ((weights / (pignistic @ prior)) @ pignistic) + 1
    return prior / prior.sum()
