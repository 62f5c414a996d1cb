"""From the members' outputs to one probability for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize
from scipy.special import softmax

from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.disambiguation._evidence import Evidence

_LEAST_WEIGHT = 0.05
_MOST_WEIGHT = 50.0
_PENALTY = 1.5
# Members that learn wrong labels predict them too, so from a start of no noise none is
# ever found. Wrong labels and overlapping classes look much alike; a cost in nats for
# each wrong label decides for the overlap unless the rows say otherwise.
_FIRST_NOISE = 0.3
_MOST_NOISE = 0.5
_COST_OF_NOISE = 0.02


@dataclass(frozen=True)
class Blend:
    """A softmax of the members' scores, with weights of 0 or more.

    Each member's output gives several scores: itself, which suits classes that are well
    apart; roughly its logarithm, which suits classes that overlap; and, for ordered
    classes, the same after blurring it over neighbouring grades.

    Attributes
    ----------
    weights : ndarray of shape (n_members, 2 + n_blurs)
    blurs : ndarray of shape (n_blurs,)
        Standard deviations, in grades.
    log_shares : ndarray of shape (n_classes,)
        One more score, which is all that is left when the features say nothing.
    share_weight : float
    noise : float
        The share of labels that say nothing about their row.
    loss : float
        What `refit` reached, in nats a row.
    """

    weights: Floats
    blurs: Floats
    log_shares: Floats
    share_weight: float = 0.0
    noise: float = 0.0
    loss: float = np.inf

    @classmethod
    def even(cls, n_members: int, evidence: Evidence) -> "Blend":
        """Start near the members' geometric mean."""
        n_classes, blurs = len(evidence.shares), np.empty(0)
        if evidence.labels.ordered and n_classes > 2:
            blurs = np.unique(np.maximum(n_classes / np.array([50, 20, 8]), 0.7))
        weights = _even_weights(n_members, 2 + len(blurs))
        return cls(weights, blurs, np.log(evidence.shares), noise=_FIRST_NOISE)

    def _scores(self, outputs: Sequence[Floats]) -> Iterator[Floats]:
        n_classes = len(self.log_shares)
        for output in outputs:
            yield output
            yield np.arcsinh(n_classes * output)
            for blur in self.blurs:
                yield np.arcsinh(n_classes * gaussian_filter1d(output, blur, axis=1))

    def proba(self, outputs: Sequence[Floats]) -> Floats:
        """Return rows × classes probabilities from each member's rows × classes."""
        logits = np.zeros(outputs[0].shape) + self.share_weight * self.log_shares
        for weight, score in zip(self.weights.flat, self._scores(outputs), strict=True):
            logits += weight * score
        return softmax(logits, axis=1)

    def scaled(self, factor: float) -> "Blend":
        """Multiply the logits."""
        return replace(
            self, weights=factor * self.weights, share_weight=factor * self.share_weight
        )

    def unblurred(self) -> "Blend":
        """Give the blurred scores' weights to the sharp ones."""
        weights = np.column_stack([self.weights[:, 0], self.weights[:, 1:].sum(axis=1)])
        return replace(self, weights=weights, blurs=np.empty(0))

    def refit(
        self, outputs: Sequence[Floats], evidence: Evidence, rows: Ints, steps: int
    ) -> "Blend":
        """Raise these rows' labels' likelihood, given outputs that did not see them."""
        ratios, weights = evidence.ratios(rows), evidence.weights[rows]
        blind, total = (ratios @ evidence.guess).astype(np.float32), weights.sum()
        weights = (weights / total).astype(np.float32)
        # Classes come first, so that sums over them run along whole rows of memory.
        ratios = np.array(ratios.T, np.float32, order="C")
        scores = np.empty((self.weights.size + 1, *ratios.shape), np.float32)
        for place, score in enumerate(self._scores(outputs)):
            scores[place] = score.T
        scores[-1] = self.log_shares[:, None]
        scores -= scores.mean(axis=1, keepdims=True)
        scores = scores.reshape(len(scores), -1)
        usual = np.append(_even_weights(*self.weights.shape), 0)
        # The search is quickest when each step changes the logits about equally.
        units = np.append(2 / (scores.std(axis=1) + 0.05), 0.1).astype(float)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            factors, noise = (scaled * units)[:-1], float(scaled[-1] * units[-1])
            logits = (factors.astype(np.float32) @ scores).reshape(ratios.shape)
            proba = np.exp(np.maximum(logits - logits.max(axis=0), -40))
            proba /= proba.sum(axis=0)
            fit = np.einsum("ki,ki->i", proba, ratios)
            chance = (1 - noise) * fit + noise * blind + 1e-12
            pull = weights / chance
            proba *= (fit - ratios) * pull
            shift = (factors - usual) * (_PENALTY / total)
            value = shift @ (factors - usual) / 2 + _COST_OF_NOISE * noise
            value -= weights.astype(float) @ np.log(chance)
            slopes = (1 - noise) * (scores @ proba.ravel()) + shift
            noise_slope = _COST_OF_NOISE + pull @ (fit - blind)
            return value, np.append(slopes, noise_slope) * units

        limits = [(0, 1), (evidence.least_noise, _MOST_NOISE)]
        bounds = np.vstack([self._bounds(evidence.echoes), limits])
        best = minimize(
            loss,
            np.append(self.weights, [self.share_weight, self.noise]) / units,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds / units[:, None],
            options={"maxiter": steps, "ftol": 2e-5, "maxls": 6},
        )
        found = best.x * units
        return replace(
            self,
            weights=found[:-2].reshape(self.weights.shape),
            share_weight=float(found[-2]),
            noise=float(found[-1]),
            loss=float(best.fun),
        )

    def _bounds(self, echoes: bool) -> Floats:
        """Return the least and the most of each weight."""
        bounds = np.tile([0, _MOST_WEIGHT], (*self.weights.shape, 1))
        # With one row a class, no member can prove itself, yet one must decide.
        bounds[-1, 0, 0] = _LEAST_WEIGHT
        if echoes and len(self.blurs):
            # What sets a grade apart from the next one is then mostly the echo.
            bounds[:, :2] = 0
        return bounds.reshape(-1, 2)

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "weights": self.weights,
            "blurs": self.blurs,
            "log_shares": self.log_shares,
            "share_weight": self.share_weight,
            "noise": self.noise,
        }

    @classmethod
    def from_state(cls, stored: Stored, n_members: int, n_classes: int) -> "Blend":
        """Rebuild from a model file."""
        blurs = stored.array("blurs", np.float64, (None,), low=0.1, high=n_classes)
        return cls(
            stored.array("weights", np.float64, (n_members, 2 + len(blurs))),
            blurs,
            stored.array("log_shares", np.float64, (n_classes,)),
            stored.number("share_weight"),
            stored.number("noise", 0, 1),
        )


def _even_weights(n_members: int, n_scores: int) -> Floats:
    weights = np.zeros((n_members, n_scores))
    weights[:, 1] = 1 / n_members
    return weights
