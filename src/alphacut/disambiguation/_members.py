"""The members of the ensemble, and which rows each of them learns from."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphacut._typing import Bools, Floats, Ints
from alphacut.disambiguation._ensemble import KernelView
from alphacut.disambiguation._evidence import Evidence, Rows
from alphacut.disambiguation._learned import LearnedKernel
from alphacut.disambiguation._rounds import Reweighting
from alphacut.disambiguation._tuning import choose_kernels
from alphacut.engines import forest
from alphacut.engines.kernel_ridge import Smoother, make_basis

_CORE_ROWS = 50_000
_CORE_CELLS = 10_000_000
_EXACT_ROWS = 3000
# Up to here, an exact kernel costs less than many landmarks.
_DEMANDING_EXACT_ROWS = 6000
_FEW_LANDMARKS = 1000
_MANY_LANDMARKS = 3000
_KERNEL_CELLS = 120_000_000
_WAVES = 2000
# The learned kernel is left out where the pilot is already this sure of its rows, and
# where its discriminants, which cost the square of the classes, would be too slow.
_EASY = 0.98
_MOST_LEARNED_CLASSES = 1000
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
        keep_rows: bool,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.features, self.n_jobs = features, n_jobs
        self._evidence, self._groups, self._keep_rows = evidence, groups, keep_rows
        self._rng = np.random.default_rng(seed)
        most = min(_CORE_ROWS, _CORE_CELLS // len(evidence.shares))
        self.core = self._sample(np.flatnonzero(evidence.weights), most)
        self._core_features = features[self.core]
        self.view = KernelView.fit(self._core_features)
        self._bins = forest.Bins.fit(self._core_features, n_jobs)
        self._core_table = self._bins.transform(self._core_features, n_jobs)

    def smoothers(self) -> list[Smoother]:
        """Choose the kernels' settings on a pilot sample, and factorise the core."""
        n_rows, n_classes = len(self.core), len(self._evidence.shares)
        size = min(max(700, n_rows // 8, 4 * n_classes), 2000)
        pilot = self._sample(self.core, size)
        trial = Reweighting(self._evidence, pilot, 2)
        choices = choose_kernels(
            self.view.transform(self.features[pilot]), trial, self._groups_of(pilot)
        )
        weights, groups = self._evidence.weights[self.core], self._groups_of(self.core)
        scaled, keep_rows = self.view.transform(self._core_features), self._keep_rows
        smoothers = []
        for choice in choices:
            rank = _rank(n_rows, choice.is_demanding) if keep_rows else _WAVES
            smoothers.append(
                make_basis(
                    scaled,
                    choice.geometry,
                    rank,
                    self._seed(),
                    keep_rows=keep_rows,
                ).smoother(choice.ridge, weights, groups)
            )
        is_easy = np.vdot(trial.predicted, trial.targets) > _EASY * len(pilot)
        has_folds = np.ptp(self.core if groups is None else groups) > 0
        if has_folds and n_classes <= _MOST_LEARNED_CLASSES and not is_easy:
            smoothers.append(
                LearnedKernel(
                    scaled, smoothers[0], weights, groups, self._seed(), keep_rows
                )
            )
        return smoothers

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
        # More features a split than is usual: the kernels already bring the variety.
        n_features = features.shape[1]
        n_tried = max(4, min(n_features // 3, 2 * int(n_features**0.5)))
        trees = forest.grow_classifier(
            table,
            targets,
            forest.ForestSettings(n_trees, n_tried),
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


def _rank(n_rows: int, is_demanding: bool) -> int:
    """Return how many landmarks a kernel gets. As many as there are rows is exact."""
    if n_rows <= (_DEMANDING_EXACT_ROWS if is_demanding else _EXACT_ROWS):
        return n_rows
    if is_demanding:
        return min(_MANY_LANDMARKS, _KERNEL_CELLS // n_rows)
    return _FEW_LANDMARKS
