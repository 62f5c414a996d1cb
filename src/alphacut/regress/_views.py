"""The three forms in which the regressors' models see the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.preprocessing import Standardizer

VIEWS = ("given", "standard", "tempered")
_SAMPLE_ROWS = 10_000
_FEW_COLUMNS, _FEW_CELLS, _MOST_CELLS = 300, 2**20, 2**27


def dense_if_small(X: Any) -> Any:
    """Make a narrow or small sparse table dense, since that is fitted more exactly."""
    most = _MOST_CELLS if X.shape[1] <= _FEW_COLUMNS else _FEW_CELLS
    is_small = sparse.issparse(X) and X.shape[0] * X.shape[1] <= most
    return X.toarray() if is_small else X


@dataclass(frozen=True)
class Views:
    """Features as given, standardised, and with their far tails drawn in.

    Sparse features are not centred. Their tempered view has entries of about 1 in
    every column, since at unit variance the rarest columns would shout.
    """

    standard: Standardizer
    middle: Floats
    reach: Floats
    tempered: Standardizer | None

    @classmethod
    def fit(cls, X: Any, weights: Floats) -> "Views":
        """Measure the columns."""
        standard = Standardizer().fit(X, weights)
        if sparse.issparse(X):
            counts = np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
            reach = np.sqrt(X.shape[0] / np.maximum(counts, 1))
            return cls(standard, np.zeros(X.shape[1]), reach, None)
        step = -(-len(X) // _SAMPLE_ROWS)
        sample = standard.transform(X[::step])
        low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
        reach = np.where(high > low, high - low, 1.0)
        tempered = Standardizer().fit(np.arcsinh((sample - middle) / reach))
        return cls(standard, middle, reach, tempered)

    def transform(self, X: Any) -> dict[str, Any]:
        """Return each view by name."""
        standard = self.standard.transform(X)
        if sparse.issparse(standard):
            tempered = standard.copy()
            tempered.data = np.arcsinh(standard.data / self.reach[standard.indices])
        else:
            tempered = np.arcsinh((standard - self.middle) / self.reach)
        if self.tempered is not None:
            tempered = self.tempered.transform(tempered)
        return dict(zip(VIEWS, (X, standard, tempered), strict=True))

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "standard": self.standard.to_state(),
            "middle": self.middle,
            "reach": self.reach,
            "tempered": self.tempered and self.tempered.to_state(),
        }

    @classmethod
    def from_state(cls, stored: Stored, n_features: int) -> "Views":
        """Rebuild from a model file."""
        return cls(
            Standardizer.from_state(stored.part("standard"), n_features),
            stored.array("middle", np.float64, (n_features,)),
            stored.array("reach", np.float64, (n_features,), low=5e-324),
            Standardizer.from_state(stored.part("tempered"), n_features)
            if stored.has("tempered")
            else None,
        )
