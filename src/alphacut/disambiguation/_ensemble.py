"""The fitted members and their blend: all that prediction needs."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.disambiguation._blend import Blend
from alphacut.engines._blas import threads_for
from alphacut.engines._threads import count_threads, divide, in_order
from alphacut.engines.forest import Forest
from alphacut.engines.kernel_ridge import KernelRidge
from alphacut.preprocessing import Standardizer

_MOST_SPARSE_COLUMNS = 1000
_FARTHEST = 10
_BLOCK_ROWS = 512


@dataclass(frozen=True)
class KernelView:
    """The features as kernels see them: dense, standardised, and never far out."""

    columns: Ints
    scaler: Standardizer

    @classmethod
    def fit(cls, features: Any) -> "KernelView":
        """Measure the columns. Of a wide sparse table, keep the fullest ones."""
        columns = np.arange(features.shape[1])
        if sparse.issparse(features):
            counts = np.bincount(features.indices, minlength=len(columns))
            columns = np.sort(np.argsort(-counts, kind="stable")[:_MOST_SPARSE_COLUMNS])
        return cls(columns, Standardizer().fit(_dense(features, columns)))

    def transform(self, features: Any) -> Floats:
        """Return a single-precision copy."""
        scaled = self.scaler.transform(_dense(features, self.columns))
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled).astype(np.float32)


def _dense(features: Any, columns: Ints) -> Floats:
    if len(columns) < features.shape[1]:
        features = features[:, columns]
    return features.toarray() if sparse.issparse(features) else features


@dataclass(frozen=True)
class Ensemble:
    """Kernel ridge models and a forest, blended into class probabilities."""

    view: KernelView
    kernels: list[KernelRidge]
    forest: Forest
    blend: Blend

    def predict_proba(self, features: Any, n_jobs: int | None = None) -> Floats:
        """Return rows × classes probabilities."""
        votes = self.forest.predict(features, n_jobs=n_jobs)
        return self.blended(features, votes, n_jobs)

    def blended(self, features: Any, votes: Floats, n_jobs: int | None) -> Floats:
        """Blend the kernels' predictions into the forest's votes, in place."""

        def blend(rows: slice) -> Floats:
            scaled = self.view.transform(features[rows])
            outputs = [kernel.predict(scaled) for kernel in self.kernels]
            return self.blend.proba([*outputs, votes[rows]])

        # The blocks are the same for any threads, and so is their rounding.
        blocks = divide(len(votes), _BLOCK_ROWS, 1)
        n_threads = count_threads(n_jobs, len(blocks))
        with threads_for(0):
            for rows, proba in zip(
                blocks, in_order(blend, blocks, n_threads), strict=True
            ):
                votes[rows] = proba
        return votes

    def pruned(self) -> "Ensemble":
        """Drop the kernels that the blend gives no weight."""
        is_kept = np.append(self.blend.weights[:-1].any(axis=1), True)
        return replace(
            self,
            kernels=list(compress(self.kernels, is_kept)),
            blend=replace(self.blend, weights=self.blend.weights[is_kept]),
        )

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "kernel_columns": self.view.columns.astype(np.int64),
            "scaler": self.view.scaler.to_state(),
            "kernels": [kernel.to_state() for kernel in self.kernels],
            "forest": self.forest.to_state(),
            "blend": self.blend.to_state(),
        }

    @classmethod
    def from_state(cls, stored: Stored, n_features: int, n_classes: int) -> "Ensemble":
        """Rebuild from a model file."""
        columns = stored.array(
            "kernel_columns", np.int64, (None,), low=0, high=n_features - 1
        )
        stored.require(
            len(columns) and (np.diff(columns) > 0).all(), "has columns out of order"
        )
        scaler = Standardizer.from_state(stored.part("scaler"), len(columns))
        kernels = [
            KernelRidge.from_state(part, len(columns), n_classes)
            for part in stored.parts("kernels")
        ]
        return cls(
            KernelView(columns, scaler),
            kernels,
            Forest.from_state(
                stored.part("forest"), n_features=n_features, n_classes=n_classes
            ),
            Blend.from_state(stored.part("blend"), len(kernels) + 1, n_classes),
        )
