"""One round of reweighting, on a fixed set of rows."""

from collections.abc import Sequence

import numpy as np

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
        self.blend = Blend.even(n_members, evidence.shares, evidence.labels.ordered)
        self.predicted = np.tile(evidence.shares, (len(rows), 1))
        self.targets = evidence.posterior(rows, self.predicted, 0.0)
        most = min(_FITTED_ROWS, _FITTED_CELLS // len(evidence.shares))
        self._fitted = slice(None, None, -(-len(rows) // most))

    def refit(self, blend: Blend, outputs: Sequence[Floats], steps: int = 8) -> Blend:
        """Fit a blend of these held-out outputs to the rows' labels."""
        some = self._fitted
        return blend.refit(
            [output[some] for output in outputs],
            self.evidence.ratios(self.rows[some]),
            self.weights[some],
            self.evidence.noise_range,
            steps,
        )

    def step(self, outputs: Sequence[Floats], steps: int = 8) -> float:
        """Reweight by the members' held-out outputs; return how far targets moved."""
        self.blend = self.refit(self.blend, outputs, steps)
        self.predicted, noise = self.blend.proba(outputs), self.blend.noise
        self.evidence.update(self.rows, self.predicted, noise)
        last = self.targets
        self.targets = self.evidence.posterior(self.rows, self.predicted, noise)
        return float(np.abs(self.targets - last).sum() / 2 / len(last))
