"""The members of the ensemble, and which rows each of them learns from."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphacut._typing import Bools, Floats, Ints
from alphacut.disambiguation._ensemble import KernelView
from alphacut.disambiguation._evidence import Evidence, Rows
from alphacut.disambiguation._rounds import Reweighting
from alphacut.disambiguation._tuning import choose_kernels
from alphacut.engines import forest
from alphacut.engines.kernel_ridge import Smoother, make_basis

_CORE_ROWS = 50_000
_CORE_CELLS = 10_000_000
_EXACT_ROWS = 2000
_PILOT_ROWS = 700
_EARLY_TREES = 60
_BATCH_ROWS = 50_000


class Members:
    """Prepares kernels and grows forests that predict rows without their labels.

    Attributes
    ----------
    core : ndarray
        The labelled rows, or a sample of them if there are very many.
    view : KernelView
    """

    def __init__(
        self,
        features: Any,
        evidence: Evidence,
        groups: Ints | None,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.features, self.n_jobs = features, n_jobs
        self._evidence, self._groups = evidence, groups
        self._rng = np.random.default_rng(seed)
        most = min(_CORE_ROWS, _CORE_CELLS // len(evidence.shares))
        self.core = self._sample(np.flatnonzero(evidence.weights), most)
        self._core_features = features[self.core]
        self.view = KernelView.fit(self._core_features)
        self._bins = forest.Bins.fit(self._core_features, n_jobs)
        self._core_table = self._bins.transform(self._core_features, n_jobs)

    def smoothers(self, keep_rows: bool) -> list[Smoother]:
        """Choose the kernels' settings on a pilot sample, and factorise the core."""
        n_rows, n_classes = len(self.core), len(self._evidence.shares)
        size = min(max(_PILOT_ROWS, n_rows // 8, 4 * n_classes), _EXACT_ROWS)
        pilot = self._sample(self.core, size)
        choices = choose_kernels(
            self.view.transform(self.features[pilot]),
            Reweighting(self._evidence, pilot, 2),
            self._groups_of(pilot),
        )
        scaled = self.view.transform(self._core_features)
        weights, groups = self._evidence.weights[self.core], self._groups_of(self.core)
        rank = _rank(n_rows) if keep_rows else _EXACT_ROWS
        return [
            make_basis(
                scaled, choice.geometry, rank, self._seed(), keep_rows=keep_rows
            ).smoother(choice.ridge, weights, groups)
            for choice in choices
        ]

    def early_forest(self, targets: Floats) -> tuple[forest.Forest, Floats]:
        """Grow a small forest on the core; return it and its out-of-bag predictions."""
        table, features = self._core_table, self._core_features
        return self._grow(table, features, targets, self.core, _EARLY_TREES)

    def last_forest(self, targets: Floats) -> tuple[forest.Forest, Floats]:
        """Grow the model's forest on all rows; return as `early_forest` does."""
        n_used = np.count_nonzero(self._evidence.weights)
        n_trees = int(np.clip(1e7 // n_used, 100, 300))
        table = self._bins.transform(self.features, self.n_jobs)
        return self._grow(table, self.features, targets, slice(None), n_trees)

    def batches(self, is_wanted: Bools) -> list[Ints]:
        """Split some rows into parts small enough to copy."""
        rows = np.flatnonzero(is_wanted)
        return [rows[at : at + _BATCH_ROWS] for at in range(0, len(rows), _BATCH_ROWS)]

    def _grow(
        self, table: Any, features: Any, targets: Floats, rows: Rows, n_trees: int
    ) -> tuple[forest.Forest, Floats]:
        trees = forest.grow_classifier(
            table,
            targets,
            _settings(n_trees, features.shape[1]),
            sample_weight=self._evidence.weights[rows],
            groups=self._groups_of(rows),
            random_state=self._seed(),
            n_jobs=self.n_jobs,
        )
        votes = trees.predict(features, out_of_bag=True, n_jobs=self.n_jobs)
        np.copyto(votes, self._evidence.shares, where=np.isnan(votes))
        return replace(trees, in_bag=None), votes

    def _sample(self, rows: Ints, size: int) -> Ints:
        """Draw some rows: whole groups where those are small, so that none is split."""
        if len(rows) <= size:
            return rows
        rows = self._rng.permutation(rows)
        if self._groups is not None:
            groups = self._groups[rows]
            place = pd.Series(groups).groupby(groups).cumcount().to_numpy()
            turn = self._rng.permutation(groups.max() + 1)[groups]
            rows = rows[np.lexsort((turn, place // max(size // 50, 1)))]
        return np.sort(rows[:size])

    def _groups_of(self, rows: Rows) -> Ints | None:
        return None if self._groups is None else self._groups[rows]

    def _seed(self) -> int:
        return int(self._rng.integers(2**31))


def _settings(n_trees: int, n_features: int) -> forest.ForestSettings:
    return forest.ForestSettings(
        n_trees, max(4, min(n_features // 3, 2 * int(n_features**0.5)))
    )


def _rank(n_rows: int) -> int:
    """Return how many landmarks to use.

    Past the exact size they fall gradually, at a steady cost, and rise again once the
    table is large enough to pay for them.
    """
    steady = _EXACT_ROWS * (_EXACT_ROWS / n_rows) ** 0.5
    return int(max(steady, min(12 * n_rows**0.5, _EXACT_ROWS)))
