"""What the labels say of each row's true class, whatever their kind."""

from abc import ABC, abstractmethod

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.engines.kernel_ridge import Smoother
from alphacut.labels import FuzzyLabels

Rows = Ints | slice


class Evidence(ABC):
    """A model of how the labels came about from the true classes.

    With probability `noise`, a label describes a class drawn from `guess` and not the
    row's own. The blend estimates `noise`, so the methods take it as an argument.

    Attributes
    ----------
    shares : ndarray of shape (n_classes,)
        How common each class is.
    guess : ndarray of shape (n_classes,)
        Even over the classes that some label allows.
    least_noise : float
    independence : float
        1 if a label's faults had nothing to do with its row's features. The lower it
        is, the less a prediction proves about which reading of a label is true.
    heat : float
        The like for the rounds. A row's label comes back to it through the neighbours
        that it helped to reread, so its prediction is worth less than it seems.
    echoes : bool
        Whether a trial showed that to matter more than usual.
    """

    heat = 0.7
    echoes = False
    shares: Floats
    least_noise: float
    independence: float
    # Each class's recovered log share may stray from `_expected_shares` by the leeway.
    # Past that, its log odds are pushed back by the grip times the excess.
    _leeway: float
    _grip: Floats

    def __init__(self, labels: FuzzyLabels, weights: Floats) -> None:
        self.labels, self.weights = labels, weights
        is_allowed = weights @ labels.degrees > 0
        self.guess = is_allowed / is_allowed.sum()
        self._tilt = np.ones(len(labels.classes))

    @abstractmethod
    def ratios(self, rows: Rows) -> Floats:
        """Return P(label | class) / P(label) for these rows."""

    @abstractmethod
    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        """Refit to these rows' predictions, made without their own labels."""

    @abstractmethod
    def _expected_shares(self, rows: Ints) -> Floats: ...

    def examine(self, rows: Ints, recovered: Floats, smoother: Smoother) -> None:
        """Check the model's assumptions against the features. Most need no check."""
        return

    def discount(self, trust: float) -> None:
        """Let predictions count for only this share of what they did."""
        self.heat *= trust
        self.independence *= trust
        self.echoes = trust < 1

    def _heeded(self, rows: Rows) -> Floats:
        """Return the ratios as they count toward a recovered label."""
        return self.ratios(rows)

    def _shares_of(self, proba: Floats, rows: Rows = slice(None)) -> Floats:
        counts = self.weights[rows] @ proba[rows] + 1 / proba.shape[1]
        return counts / counts.sum()

    def posterior(
        self, rows: Rows, predicted: Floats, noise: float, heat: float = 1.0
    ) -> Floats:
        """Combine predictions with these rows' labels, by Bayes' rule.

        With `heat` below 1, the predictions are first drawn toward the class shares.
        """
        ratios = self._heeded(rows)
        blind = noise * (ratios @ self.guess) * (self.labels.settled[rows] < 0)
        joint = np.maximum(predicted, 1e-30) ** heat
        joint *= self._tilt * self.shares ** (1 - heat)
        joint *= (1 - noise) * ratios + blind[:, None]
        joint /= joint.sum(axis=1, keepdims=True)
        is_labelled = self.labels.is_labelled[rows, None]
        np.copyto(joint, predicted, where=~is_labelled)
        return joint

    def restrain(self, rows: Ints, predicted: Floats, noise: float) -> None:
        """Tilt the posterior, so that no class's share drifts far from the expected.

        Left alone, a class that gains rows is predicted more, and so gains more rows.
        """
        if not self._grip.any():
            return
        self._tilt = np.ones(len(self._tilt))
        proba = self.posterior(rows, predicted, noise, self.heat)
        weights, slack = self.weights[rows] / self.weights[rows].sum(), 1 / len(rows)
        expected = self._expected_shares(rows) + slack
        for _ in range(30):
            shares = (weights / (proba @ self._tilt)) @ proba * self._tilt + slack
            gap = np.log(expected / shares)
            wanted = self._grip * (gap - gap.clip(-self._leeway, self._leeway))
            self._tilt *= np.exp((wanted - np.log(self._tilt)) / (1 + self._grip / 2))
