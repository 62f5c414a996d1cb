"""The three forms in which the regressors' models see the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._state import State, Stored
from alphacut._threads import divide
from alphacut._typing import Floats
from alphacut.preprocessing import Standardizer

VIEWS = ("given", "standard", "tempered")
_SAMPLE_ROWS = 10_000
_BLOCK_CELLS = 2**17
_NARROW_COLUMNS, _NARROW_CELLS = 300, 2**27


def dense_if_narrow(X: Any) -> Any:
    """Make a sparse table of few columns dense, since that is fitted more exactly."""
    is_narrow = X.shape[1] <= _NARROW_COLUMNS and np.prod(X.shape) <= _NARROW_CELLS
    return X.toarray() if is_narrow and sparse.issparse(X) else X


def entry_sizes(X: Any) -> Floats:
    """Return about how large each CSR column's entries are at unit variance.

    They are largest in the rarest columns, which a penalty should trust the least.
    """
    counts = np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
    return np.sqrt(X.shape[0] / np.maximum(counts, 1))


@dataclass(frozen=True)
class Views:
    """Features as given, standardised, and with their far tails drawn in.

    Sparse features are not centred, and their tempered entries are about 1.
    """

    standard: Standardizer
    middle: Floats
    reach: Floats
    tempered: Standardizer | None

    @classmethod
    def fit(cls, X: Any, weights: Floats) -> "Views":
        """Measure the columns."""
        standard = Standardizer().fit(X, sample_weight=weights)
        if sparse.issparse(X):
            return cls(standard, np.zeros(X.shape[1]), entry_sizes(X), None)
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
            tempered = np.empty(standard.shape)
            for rows in divide(len(standard), _BLOCK_CELLS // X.shape[1], 1):
                block = np.arcsinh((standard[rows] - self.middle) / self.reach)
                tempered[rows] = (
                    self.tempered.transform(block) if self.tempered else block
                )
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
        standard = Standardizer.from_state(stored.part("standard"), n_features)
        tempered = None
        if standard.centred_:
            tempered = Standardizer.from_state(stored.part("tempered"), n_features)
        return cls(
            standard,
            stored.array("middle", np.float64, (n_features,)),
            stored.array("reach", np.float64, (n_features,), low=5e-324),
            tempered,
        )
