"""Split conformal prediction: sets of the classes that reach a threshold."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from alphacut._errors import InputError
from alphacut._state import State, Stored
from alphacut._typing import Bools, Floats

_STEPS = 2000


@dataclass(frozen=True)
class SetCalibration:
    """How low the true class's probability runs on held-out rows.

    Attributes
    ----------
    quantiles : ndarray
        Its quantiles in even steps from 0, with each row's true class drawn from its
        recovered label.
    lowest : ndarray
        The rows' lowest probabilities of any candidate, sorted: all of them, or evenly
        spaced ones from the first.
    n_rows : int
    """

    quantiles: Floats
    lowest: Floats
    n_rows: int

    @classmethod
    def fit(
        cls,
        predicted: Floats,
        recovered: Floats,
        candidates: Bools,
        weights: Floats,
        pooled: bool = False,
    ) -> "SetCalibration":
        """Measure predictions that were made without these rows' labels.

        If `pooled`, fewer values are kept than there are rows, at a gain in coverage.
        """
        n_rows = len(predicted)
        n_steps = min(-(-n_rows // 3), _STEPS) if pooled else _STEPS
        predicted = _with_top_raised(predicted)
        mass = recovered * weights[:, None]
        counted = recovered > 1e-3 / recovered.shape[1]
        quantiles = np.quantile(
            predicted[counted],
            np.arange(n_steps) / n_steps,
            weights=mass[counted],
            method="inverted_cdf",
        )
        lowest = np.sort(predicted.min(axis=1, where=candidates, initial=1))
        if pooled:
            lowest = lowest[np.arange(n_steps) * n_rows // n_steps]
        return cls(quantiles, lowest, n_rows)

    @classmethod
    def from_new_rows(cls, predicted: Floats, reading: Floats) -> "SetCalibration":
        """Measure predictions of fresh rows, given their labels as distributions."""
        recovered = reading * np.sqrt(predicted + 1e-30)
        recovered /= recovered.sum(axis=1, keepdims=True)
        return cls.fit(predicted, recovered, reading > 0, np.ones(len(reading)))

    def sets(self, proba: Floats, coverage: float, strict: bool) -> Bools:
        """Return which classes each row's set holds."""
        return _with_top_raised(proba) >= self._threshold(coverage, strict)

    def _threshold(self, coverage: float, strict: bool) -> float:
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise InputError(
                f"coverage is {coverage!r}; choose a share in (0, 1), such as 0.9."
            )
        n_rows = self.n_rows
        # The small subtraction keeps 10 × 0.7 from rounding up to 8.
        n_covered = math.ceil((n_rows + 1) * coverage - 1e-9)
        if n_covered > n_rows:
            return 0.0
        if strict:
            return float(
                self.lowest[(n_rows - max(n_covered, 1)) * len(self.lowest) // n_rows]
            )
        missed = (n_rows - n_covered + 0.5) / n_rows
        return float(self.quantiles[int(missed * len(self.quantiles))])

    def to_state(self) -> State:
        """Return what a model file stores."""
        return dict(vars(self))

    @classmethod
    def from_state(cls, stored: Stored) -> "SetCalibration":
        """Rebuild from a model file."""
        quantiles, lowest = (
            stored.array(name, np.float64, (None,), low=0, high=1)
            for name in ("quantiles", "lowest")
        )
        stored.require(len(quantiles) and len(lowest), "has no quantiles")
        return cls(quantiles, lowest, stored.integer("n_rows", 1))


def _with_top_raised(proba: Floats) -> Floats:
    """Put the likeliest class above every threshold, so that no set is empty."""
    raised = proba.copy()
    raised[np.arange(len(proba)), proba.argmax(axis=1)] = 1
    return raised
