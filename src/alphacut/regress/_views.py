"""The three forms in which the regressors' models see the features."""

from dataclasses import dataclass

import numpy as np

from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.preprocessing import Standardizer

VIEWS = ("given", "standard", "tempered")
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class Views:
    """Features as given, standardised, and with their far tails drawn in."""

    standard: Standardizer
    middle: Floats
    reach: Floats
    tempered: Standardizer

    @classmethod
    def fit(cls, X: Floats, weights: Floats) -> "Views":
        """Measure the columns."""
        standard = Standardizer().fit(X, weights)
        step = -(-len(X) // _SAMPLE_ROWS)
        sample = standard.transform(X[::step])
        low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
        reach = np.where(high > low, high - low, 1.0)
        tempered = Standardizer().fit(np.arcsinh((sample - middle) / reach))
        return cls(standard, middle, reach, tempered)

    def transform(self, X: Floats) -> dict[str, Floats]:
        """Return each view by name."""
        standard = self.standard.transform(X)
        drawn_in = np.arcsinh((standard - self.middle) / self.reach)
        tempered = self.tempered.transform(drawn_in)
        return dict(zip(VIEWS, (X, standard, tempered), strict=True))

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "standard": self.standard.to_state(),
            "middle": self.middle,
            "reach": self.reach,
            "tempered": self.tempered.to_state(),
        }

    @classmethod
    def from_state(cls, stored: Stored, n_features: int) -> "Views":
        """Rebuild from a model file."""
        return cls(
            Standardizer.from_state(stored.part("standard"), n_features),
            stored.array("middle", np.float64, (n_features,)),
            stored.array("reach", np.float64, (n_features,), low=5e-324),
            Standardizer.from_state(stored.part("tempered"), n_features),
        )
