"""The evidence in raters' answers."""

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._evidence import Evidence, Rows
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.raters import DawidSkene

# The correlation between two raters' errors: a hard item misleads them all.
_SHARED_ERROR = 0.15
# How far biased raters can move a class's log share, over their error rate.
_BIAS = 0.7
_GRIP = 25.0


class AnswerEvidence(Evidence):
    """Explains the answers by each rater's confusion matrix."""

    # The confusion matrices already leave every class possible.
    least_noise = 1e-6
    independence = 0.6
    _leeway = 0.0

    def __init__(self, ratings: Ratings, labels: FuzzyLabels, weights: Floats) -> None:
        super().__init__(labels, weights)
        alone = DawidSkene().fit(ratings)
        self.raters, self._recovered = alone.rater_model_, alone.label_proba_
        self._votes = self.raters.votes()
        self._read()

        others = np.maximum(self.raters.n_raters_per_item - 1, 0)
        self._power = 1 / (1 + _SHARED_ERROR * others[:, None])
        # Features cannot tell a lone rater's errors from their own, and the estimates
        # would drift. So such rows count half as they were answered.
        self._anchor = np.where(others > 0, 0, 0.5)[:, None]
        checked = np.average(others / (others + 1), weights=weights)
        self._grip = np.full(len(self.shares), _GRIP * checked)

        # As much of the imbalance as a shared bias could cause is put down to it.
        agreed = np.einsum("ik,ik->i", self._votes, self._recovered)
        bias = _BIAS * (1 - np.average(agreed, weights=weights))
        spread = np.log(self.shares).var(ddof=1)
        self._unbiased = self.shares ** max(0, 1 - bias**2 / (spread + 1e-9))
        self._unbiased /= self._unbiased.sum()

    def _read(self) -> None:
        self.shares = self._shares_of(self._recovered)
        self._ratios = self.raters.likelihood()
        self._ratios /= (self._ratios @ self.shares)[:, None]

    def _expected_shares(self, rows: Ints) -> Floats:
        return self._unbiased

    def ratios(self, rows: Rows) -> Floats:
        return self._ratios[rows]

    def _heeded(self, rows: Rows) -> Floats:
        heeded = self._ratios[rows] ** self._power[rows]
        settled = self.labels.settled[rows, None]
        return heeded * ((settled < 0) | (settled == np.arange(len(self.shares))))

    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        recovered = self.posterior(rows, predicted, noise)
        recovered += self._anchor[rows] * (self._votes[rows] - recovered)
        self._recovered[rows] = recovered
        self.raters.fit(self._recovered)
        self._read()
