"""Models of how the labels came about: what each label says of the true class."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.optimize import minimize

from alphacut._typing import Floats, Ints
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.raters import DawidSkene

# Weak labels and confident features explain a table as well as the reverse. Charging
# this many nats for each label overruled settles it in favour of the labels.
COST_OF_OVERRULING = 0.1
# Even precise labels are taken to be wrong this often, so that doubt can rank them.
_LEAST_NOISE = 0.005
_MOST_NOISE = 0.5
_IMPOSSIBLE = -60.0


class Evidence(ABC):
    """What the labels of all rows say.

    Attributes
    ----------
    shares : ndarray of shape (n_classes,)
        How common each class is, by the labels alone.
    noise_range : tuple of float
        Bounds on the share of labels that say nothing about their row.
    """

    shares: Floats
    noise_range: tuple[float, float]

    def __init__(self, labels: FuzzyLabels, weights: Floats) -> None:
        self.labels = labels
        self.weights = weights * labels.is_labelled

    @abstractmethod
    def ratios(self, rows: Ints | slice) -> Floats:
        """Return P(label | class) / P(label) for these rows."""

    @abstractmethod
    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        """Refit to these rows' predictions, made without their own labels."""

    def posterior(self, rows: Ints | slice, predicted: Floats, noise: float) -> Floats:
        """Combine predictions with these rows' labels, by Bayes' rule."""
        joint = (1 - noise) * self.ratios(rows)
        joint += noise * (self.labels.settled[rows, None] < 0)
        joint *= np.maximum(predicted, 1e-30)
        return joint / joint.sum(axis=1, keepdims=True)

    def _count_shares(self, proba: Floats) -> None:
        counts = self.weights @ proba + 1 / proba.shape[1]
        self.shares = counts / counts.sum()


class DegreeEvidence(Evidence):
    """Reads each fuzzy label as a distribution, and divides out the class shares.

    The division keeps a class that is on most lists from swallowing the others. The
    reading is proportional to pignistic^a × exp(b × [degree is 1]). It is fitted
    through a and b, which say how far the lower degrees deserve trust.
    """

    noise_range = (_LEAST_NOISE, _MOST_NOISE)
    _AS_GIVEN = np.array([1.0, 0.0])

    def __init__(self, labels: FuzzyLabels, weights: Floats) -> None:
        super().__init__(labels, weights)
        self._pignistic = labels.to_probabilities()
        self._is_top = labels.degrees == 1
        self._is_graded = bool((labels.degrees[~self._is_top] > 0).any())
        # From a soft start, predictions can be too vague to show that it is wrong.
        self._read(np.array([1.0, 4.0]))

    def _read(self, trust: Floats) -> None:
        self._trust = trust
        self._reading = self._pignistic
        if self._is_graded:
            reading = self._pignistic ** trust[0]
            reading *= np.where(self._is_top, 1, np.exp(-trust[1]))
            self._reading = reading / reading.sum(axis=1, keepdims=True)
        self._count_shares(self._reading)

    def ratios(self, rows: Ints | slice) -> Floats:
        ratios = self._reading[rows] / self.shares
        ratios[~self.labels.is_labelled[rows]] = 1
        return ratios

    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        if not self._is_graded:
            return
        # Classes come first, so that sums over them run along whole rows of memory.
        pignistic, is_top = self._pignistic[rows].T.copy(), self._is_top[rows].T.copy()
        logs = np.log(pignistic / pignistic.max(axis=0) + np.exp(_IMPOSSIBLE))
        terms, is_lower = np.stack([logs, is_top - 1.0]), ~is_top
        weights, predicted = self.weights[rows], predicted.T.copy()
        total = weights.sum()

        def loss(trust: Floats) -> tuple[float, Floats]:
            reading = np.exp(np.tensordot(trust, terms, 1))
            reading /= reading.sum(axis=0)
            counts = (reading @ weights + 1 / len(reading))[:, None]
            joint = (1 - noise) * predicted * reading * ((total + 1) / counts)
            chance = joint.sum(axis=0) + noise
            joint *= weights / chance
            weighted = reading * weights
            charge = COST_OF_OVERRULING * weighted * is_lower
            slope = charge - joint + weighted * (joint.sum(axis=1)[:, None] / counts)
            slope -= reading * slope.sum(axis=0)
            shift = trust - self._AS_GIVEN
            value = charge.sum() - weights @ np.log(chance) + 0.025 * shift @ shift
            return value, np.tensordot(terms, slope) + 0.05 * shift

        best = minimize(
            loss,
            self._trust,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0.3, 10), (0, 20)],
            options={"maxiter": 5, "ftol": 1e-5},
        )
        self._read(best.x)


class RaterEvidence(Evidence):
    """Explains the answers by each rater's confusion matrix."""

    # The confusion matrices hold the noise.
    noise_range = (1e-6, 1e-6)

    def __init__(self, ratings: Ratings, labels: FuzzyLabels, weights: Floats) -> None:
        super().__init__(labels, weights)
        alone = DawidSkene().fit(ratings)
        self.raters, self._recovered = alone.rater_model_, alone.label_proba_
        self._votes = self.raters.votes()
        # Features cannot tell a lone rater's errors from their own. The estimates
        # would drift, so such rows count partly as they were answered.
        self._anchor = np.where(self.raters.n_raters_per_item > 1, 0, 0.5)[:, None]
        self._read()

    def _read(self) -> None:
        self._count_shares(self._recovered)
        self._ratios = self.raters.likelihood()
        self._ratios /= (self._ratios @ self.shares)[:, None]

    def ratios(self, rows: Ints | slice) -> Floats:
        return self._ratios[rows]

    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        recovered = self.posterior(rows, predicted, noise)
        recovered += self._anchor[rows] * (self._votes[rows] - recovered)
        self._recovered[rows] = recovered
        self.raters.fit(self._recovered)
        self._read()
