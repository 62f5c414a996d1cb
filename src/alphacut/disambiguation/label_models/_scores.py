"""Reading labels as a softmax of scores, and fitting the scores' weights.

A reading g is P(class | label). By Bayes' rule, P(label | class) / P(label) is g over
its mean. So the weights can be fitted by likelihood against predictions from features,
with no model of how a label came about and no assumption that raters are independent.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from alphacut._typing import Bools, Floats

_STEPS = 6


class Scores:
    """Some labels' scores. Classes come first, so that sums run along memory.

    Parameters
    ----------
    dense : ndarray of shape (n_scores, n_classes, n_rows)
        Their weights are 0 or more, but for the last. That is the log class prior,
        which counts against a class that is listed whether it is true or not.
    support : ndarray of shape (n_classes, n_rows)
        Which classes a label allows at all.
    votes : sparse array of shape (n_classes * n_rows, n_raters), optional
        One more score for each rater, whose weight may have either sign.
    """

    def __init__(self, dense: Floats, support: Bools, votes: Any = None) -> None:
        self._dense, self._support = dense, support
        self._votes = sparse.coo_array((support.size, 0)) if votes is None else votes
        self._floor = np.where(support, 0, -1e4)
        self.is_ambiguous = np.count_nonzero(support) > support.shape[1]

    def reading(self, trust: Floats) -> Floats:
        """Return the classes × rows softmax, given a weight for each score."""
        n_dense = len(self._dense)
        logits = np.tensordot(trust[:n_dense], self._dense, 1) + self._floor
        if len(trust) > n_dense:
            logits += (self._votes @ trust[n_dense:]).reshape(logits.shape)
        logits -= logits.max(axis=0)
        reading = np.exp(np.maximum(logits, -60, out=logits), out=logits)
        reading *= self._support
        reading /= reading.sum(axis=0)
        return reading

    def loss(
        self, trust: Floats, predicted: Floats, weights: Floats
    ) -> tuple[float, Floats]:
        """Return the labels' log loss, and its gradient by the weights."""
        value, gradient = self._loss_by_logits(trust, predicted, weights)
        gradients = (
            np.tensordot(self._dense, gradient),
            self._votes.T @ gradient.ravel(),
        )
        return value, np.concatenate(gradients, axis=None)

    def vote_information(
        self, trust: Floats, predicted: Floats, weights: Floats
    ) -> Floats:
        """Return the Fisher information that the predictions give on each rater."""
        gradient = self._loss_by_logits(trust, predicted, weights)[1]
        return (self._votes.T * self._votes.T) @ gradient.ravel() ** 2

    def _loss_by_logits(
        self, trust: Floats, predicted: Floats, weights: Floats
    ) -> tuple[float, Floats]:
        reading = self.reading(trust)
        weighted = reading * weights
        counts = weighted.sum(axis=1, keepdims=True) + 0.01 / len(reading)
        joint = predicted * reading * (counts.sum() / counts)
        chance = joint.sum(axis=0) + 1e-12
        joint *= weights / chance
        gradient = weighted * (joint.sum(axis=1, keepdims=True) / counts) - joint
        gradient -= reading * gradient.sum(axis=0)
        return float(-weights @ np.log(chance)), gradient

    def fitted(
        self,
        start: Floats,
        usual: Floats,
        precision: Floats,
        predicted: Floats,
        weights: Floats,
    ) -> Floats:
        """Return likelier weights, under a normal prior around the `usual` ones."""
        # The search is quickest when each step changes the loss about equally.
        units = (self._curvature(start, weights) + precision) ** -0.5

        def loss(scaled: Floats) -> tuple[float, Floats]:
            value, gradients = self.loss(scaled * units, predicted, weights)
            shift = scaled * units - usual
            pull = precision * shift
            return value + float(pull @ shift) / 2, (gradients + pull) * units

        bounds = np.tile([-np.inf, np.inf], (len(units), 1))
        bounds[: len(self._dense) - 1, 0] = 0
        options = {"maxiter": _STEPS, "ftol": 1e-4}
        best = minimize(
            loss, start / units, (), "L-BFGS-B", True, bounds=bounds, options=options
        )
        return best.x * units

    def _curvature(self, trust: Floats, weights: Floats) -> Floats:
        # A sure reading has none, yet a long step would change it.
        reading = self.reading(trust) + 0.02 * self._support / len(self._support)
        reading /= reading.sum(axis=0)
        centred = self._dense - (self._dense * reading).sum(axis=1, keepdims=True)
        of_votes = self._votes.T @ (reading * (1 - reading) * weights).ravel()
        return np.append(np.tensordot(centred**2, reading * weights), of_votes)
