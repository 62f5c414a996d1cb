"""Rounds of reweighting, on a fixed set of rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._blend import Blend
from alphacut.disambiguation._evidence import Evidence

# A dozen parameters need no more rows than this, nor more cells.
_FITTED_ROWS = 10_000
_FITTED_CELLS = 500_000


class Reweighting:
    """Some rows' recovered labels, and the blend that led to them.

    Attributes
    ----------
    targets : ndarray of shape (n_rows, n_classes)
        The recovered labels, which the members learn next.
    predicted : ndarray of shape (n_rows, n_classes)
        The last predictions, each made without its row's label.
    """

    def __init__(self, evidence: Evidence, rows: Ints, n_members: int) -> None:
        self.evidence, self.rows = evidence, rows
        self.weights = evidence.weights[rows]
        self.blend = Blend.even(n_members, evidence)
        self.predicted = np.tile(evidence.shares, (len(rows), 1))
        self.targets = evidence.posterior(rows, self.predicted, 0.0)
        most = min(_FITTED_ROWS, _FITTED_CELLS // len(evidence.shares))
        self._fitted = slice(None, None, -(-len(rows) // most))

    def refit(self, blend: Blend, outputs: Sequence[Floats], steps: int) -> Blend:
        """Fit a blend of these held-out outputs to the rows' labels."""
        some = self._fitted
        outputs = [output[some] for output in outputs]
        return blend.refit(outputs, self.evidence, self.rows[some], steps)

    def step(self, outputs: Sequence[Floats], steps: int = 8) -> float:
        """Reweight by the members' held-out outputs; return how far targets moved."""
        evidence, some, last = self.evidence, self._fitted, self.targets
        self.blend = self.refit(self.blend, outputs, steps)
        self.predicted, noise = self.blend.proba(outputs), self.blend.noise
        evidence.update(self.rows, self.predicted, noise)
        evidence.restrain(self.rows[some], self.predicted[some], noise)
        self.targets = evidence.posterior(
            self.rows, self.predicted, noise, evidence.heat
        )
        return float(np.abs(self.targets - last).sum() / 2 / len(last))

    def calibrate(self, outputs: Sequence[Floats]) -> None:
        """Flatten the blend until it is no surer than cautious recovered labels allow.

        Precise labels leave it as it is. Where only the predictions choose among
        candidates, each flattening makes those choices less sure, which asks for more.
        """
        evidence, some = self.evidence, self._fitted
        rows, weights = self.rows[some], self.weights[some]
        logits, factor = np.log(np.maximum(self.predicted[some], 1e-30)), 1.0
        for _ in range(12):
            proba = softmax(factor * logits, axis=1)
            recovered = evidence.posterior(
                rows, proba, self.blend.noise, evidence.independence
            )
            centred = logits - np.einsum("ik,ik->i", proba, logits)[:, None]
            slope = weights @ np.einsum("ik,ik->i", recovered, centred)
            curvature = weights @ np.einsum("ik,ik->i", proba, centred**2) + 1e-9
            factor = float(np.clip(factor + slope / curvature, 0.8 * factor, 1))
        self.blend = self.blend.scaled(factor)
        self.predicted = self.blend.proba(outputs)
